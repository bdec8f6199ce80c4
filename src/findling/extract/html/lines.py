"""Lays out UTF-8 text in lines as a browser does, collapsing its white space."""

import cython
from cython import address, bint, size_t
from cython.cimports.findling.analysis.tokenizer import decode_character
from cython.cimports.findling.extract.html.utf8 import string_of
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import u8, u8_p
from cython.cimports.findling.native.strings import Text

# The bytes that begin white space outside ASCII, such as the no-break space.
MAY_BE_SPACE = cython.declare(u8[256])
for _byte in (0xC2, 0xE1, 0xE2, 0xE3):
    MAY_BE_SPACE[_byte] = True


@cython.final
@cython.cclass
class Lines:
    """`written` begins with a line end. If `spaced`, it ends in white space that collapses."""

    def __init__(self) -> None:
        self.written = Buffer()
        self.clear()

    def clear(self) -> cython.int:
        self.written.size = 0
        self.written.extend(1)[0] = ord("\n")
        self.spaced = True
        return 0

    def flow(self, text: Text) -> cython.int:
        """Add text, with one space for each run of white space."""
        out: u8_p = self.written.reserve(text.size)
        spaced: bint = self.spaced
        i: size_t = 0
        while i < text.size:
            byte: u8 = text.data[i]
            if MAY_BE_SPACE[byte]:
                after: size_t = i
                character: cython.Py_UCS4 = decode_character(text, address(after))
                if character.isspace():
                    byte, i = ord(" "), after - 1
            # No branch on this: where words end cannot be predicted.
            is_space: bint = byte <= ord(" ")
            out[0] = max(byte, 32)
            out += not (is_space & spaced)
            spaced = is_space
            i += 1
        self.written.size = out - self.written.data
        self.spaced = spaced
        return 0

    def keep(self, text: Text) -> cython.int:
        """Add preformatted text, with its spaces and line ends."""
        start: size_t = 0
        i: size_t
        for i in range(text.size):
            if text.data[i] == ord(" ") or text.data[i] == ord("\n"):
                if i > start:
                    self.flow(Text(text.data + start, i - start))
                start = i + 1
                if text.data[i] == ord("\n"):
                    self.end_line()
                else:
                    self.written.extend(1)[0] = ord(" ")
                    self.spaced = False
        return self.flow(Text(text.data + start, text.size - start))

    def space(self) -> cython.int:
        if not self.spaced:
            self.written.extend(1)[0] = ord(" ")
            self.spaced = True
        return 0

    def end_line(self) -> cython.int:
        """No line is empty, or ends in a space that collapses."""
        self.space()
        self.written.data[self.written.size - 1] = ord("\n")
        return 0

    def since(self, start: size_t) -> Text:
        """What was added since `written` had this size. It lasts until more is added."""
        return Text(self.written.data + start, self.written.size - start)

    def string(self) -> str:
        text: Text = self.since(1)
        return string_of(Text(text.data, text.size - (self.spaced and text.size > 0)))
