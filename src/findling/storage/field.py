"""Gathers a field's tokens as integers, for the inverter to sort."""

import cython
from cython import address, cast, size_t
from cython.cimports.findling.analysis.tokenizer import BATCH_ROOM, PART, SPAN, Token, scan
from cython.cimports.findling.analysis.vocabulary import Vocabulary
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import u8_p, u32, u32_p
from cython.cimports.findling.native.strings import Text
from cython.cimports.libc.string import memchr


@cython.final
@cython.cclass
class Field:
    """The token codes of one field, document after document."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.codes, self.ends, self.lengths = Buffer(), Buffer(), Buffer()

    def add(
        self, text: Text, mark_positions: Buffer | None, mark_offsets: Buffer | None
    ) -> cython.int:
        """Add text that lies in a Buffer. Marks, unless None, note where each later batch began."""
        tokens: Token[BATCH_ROOM]
        offset: size_t = 0
        i: size_t
        while offset < text.size:
            if offset and mark_positions is not None:
                mark_positions.push(self.position)
                mark_offsets.push(offset)
            count: size_t = scan(text, address(offset), tokens)
            codes: u32_p = cast(u32_p, self.codes.extend(4 * count))
            self.vocabulary.encode(text, tokens, count, codes)
            words: u32 = 0
            positions: u32 = 0
            for i in range(count):
                words += not codes[i] & PART
                positions += not codes[i] & SPAN
            self.length += words
            self.position += positions
        return 0

    def add_lines(self, text: Text) -> cython.int:
        """Add each line as a value of its own, so that no phrase runs from one to the next."""
        end: u8_p = text.data + text.size
        while text.data < end:
            stop: u8_p = cast(u8_p, memchr(text.data, ord("\n"), end - text.data))
            stop = stop if stop else end
            self.separate()
            self.add(Text(text.data, stop - text.data), None, None)
            text.data = stop + 1
        return 0

    def separate(self) -> cython.int:
        if self.position:
            cast(u32_p, self.codes.extend(4))[0] = SEPARATOR
        return 0

    def end_document(self) -> cython.int:
        self.ends.push(self.codes.size // 4)
        self.lengths.push(self.length)
        self.total_length += self.length
        self.filled += self.length > 0
        self.length = self.position = 0
        return 0

    def memory(self) -> size_t:
        """Bytes held now and, for the occurrences, while inverting."""
        return 3 * self.codes.size + self.ends.size + self.lengths.size
