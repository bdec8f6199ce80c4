"""From positions to the bytes of a text, and from those to a line that can be shown."""

import cython
from cython import Py_ssize_t, address, bint, cast, cfunc, size_t
from cython.cimports.cpython.unicode import PyUnicode_4BYTE_KIND, PyUnicode_FromKindAndData
from cython.cimports.findling.analysis.tokenizer import (
    BATCH_ROOM,
    SPAN,
    Token,
    decode_character,
    scan,
)
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import u32, u32_p
from cython.cimports.findling.native.strings import Text, count_characters, text_of

MAX_CHARACTERS = 400
LONGEST_LEAD = cython.declare(size_t, 200)  # bytes before the first match


@cython.final
@cython.cclass
class Excerpt:
    """A stretch of UTF-8 text whose first token is at position `base`, scanned up to `end`."""

    data: bytes
    base: size_t
    count: size_t
    ranges: Buffer  # The first byte and the end of each position.

    def __init__(self, data: bytes, base: size_t, end: size_t) -> None:
        self.data, self.base, self.ranges = data, base, Buffer()
        text: Text = text_of(data)
        tokens: Token[BATCH_ROOM]
        offset: size_t = 0
        i: size_t
        while offset < text.size and base + self.count < end:
            for i in range(scan(text, address(offset), tokens)):
                if not tokens[i].flags & SPAN:
                    pair: u32_p = cast(u32_p, self.ranges.extend(8))
                    pair[0], pair[1] = tokens[i].start, tokens[i].start + tokens[i].size
                    self.count += 1

    @cython.ccall
    def start(self, position: size_t) -> size_t:
        """Where a position begins; the end of the text if that comes first."""
        return self._edge(position, 0)

    @cython.ccall
    def stop(self, position: size_t) -> size_t:
        return self._edge(position, 1)

    @cfunc
    def _edge(self, position: size_t, side: size_t) -> size_t:
        if position - self.base >= self.count:
            return len(self.data)
        return cast(u32_p, self.ranges.data)[2 * (position - self.base) + side]

    def marks(self, spans: list) -> list[tuple[int, int]]:
        """The byte ranges of rising spans of positions. Those that touch become one."""
        marks: list = []
        low: size_t = 0
        high: size_t = 0
        first: size_t
        end: size_t
        for first, end in spans:
            if first - self.base >= self.count:
                break
            if marks and self.start(first) <= high:
                marks.pop()
            else:
                low = self.start(first)
            high = max(high, self.stop(min(end, self.base + self.count) - 1))
            marks.append((low, high))
        return marks

    def in_characters(self, marks: list) -> list[tuple[int, int]]:
        """Rising byte ranges as offsets in characters."""
        if self.data.isascii():
            return marks
        text: Text = text_of(self.data)
        found: list = []
        byte: size_t = 0
        character: size_t = 0
        start: size_t
        end: size_t
        for start, end in marks:
            first: size_t = character + _characters(text, byte, start)
            byte, character = end, first + _characters(text, start, end)
            found.append((first, character))
        return found

    def line(self, low: size_t, high: size_t, marks: list) -> tuple[str, list[tuple[int, int]]]:
        """These bytes as one line without control characters, and the marks as its offsets."""
        line: Line = Line(self.data, low, high)
        highlights: list = []
        start: size_t
        end: size_t
        for start, end in marks:
            if not highlights:
                line.skip_to(max(start, LONGEST_LEAD) - LONGEST_LEAD)
            line.copy_to(start)
            first: Py_ssize_t = line.size
            line.copy_to(end)
            if line.size > first:
                highlights.append((first, line.size))
        line.copy_to(high)
        size: Py_ssize_t = line.size - (line.size and line.after_blank)
        return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, line.out.data, size), highlights


@cython.final
@cython.cclass
class Line:
    text: Text
    at: size_t
    out: Buffer
    size: Py_ssize_t
    room: Py_ssize_t
    after_blank: bint

    def __init__(self, data: bytes, low: size_t, high: size_t) -> None:
        self.text = Text(text_of(data).data, min(high, cast(size_t, len(data))))
        self.at, self.out, self.room, self.after_blank = low, Buffer(), MAX_CHARACTERS, True
        self.out.reserve(4 * self.room)

    @cfunc
    def skip_to(self, offset: size_t):
        self.at = max(self.at, offset)
        while self.at < self.text.size and self.text.data[self.at] & 0xC0 == 0x80:
            self.at += 1

    @cfunc
    def copy_to(self, offset: size_t):
        while self.at < min(offset, self.text.size) and self.size < self.room:
            character: u32 = decode_character(self.text, address(self.at))
            blank: bint = character <= 32 or (character >= 127 and _is_blank(character))
            if not (blank and self.after_blank):
                character = 0xFFFD if 0xD800 <= character <= 0xDFFF else character
                cast(u32_p, self.out.data)[self.size] = 32 if blank else character
                self.size += 1
            self.after_blank = blank


@cfunc
@cython.exceptval(check=False)
def _characters(text: Text, start: size_t, end: size_t) -> size_t:
    end = min(end, text.size)
    return count_characters(Text(text.data + start, end - start)) if start < end else 0


@cfunc
def _is_blank(character: u32) -> bint:
    return character <= 0x9F or cast(cython.Py_UCS4, character).isspace()
