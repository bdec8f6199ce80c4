"""Numbered strings on disk, found by hash: stems, ids and labels."""

import cython
from cython import address, cast, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import i64, u32, u64, u64_p
from cython.cimports.findling.native.strings import (
    StringTable,
    Text,
    bytes_of,
    compare_texts,
    hash_text,
    text_of,
)
from cython.cimports.findling.storage.mapped import MappedFile

from findling.storage.packed import framed, packed

TAG_BITS = cython.declare(u32, 3)  # Of the hash, beside each number: most misses read no string.
TAG = cython.declare(u64, 7)


def write_lexicon(container: object, name: str, table: StringTable) -> None:
    slots: Buffer = Buffer()
    slots.append(table.slots.data, table.slots.size)
    values: u64_p = cast(u64_p, slots.data)
    i: size_t
    for i in range(table.mask + 1):
        values[i] = cast(u64, cast(u32, values[i])) << TAG_BITS | values[i] >> (64 - TAG_BITS)
    seed: Buffer = Buffer()
    seed.push(table.seed)
    container.add(f"{name}.seed", seed)
    container.add(f"{name}.strings", table.blob)
    container.add(f"{name}.starts", framed(table.starts))
    container.add(f"{name}.slots", packed(slots))


@cython.final
@cython.cclass
class Lexicon:
    def __init__(self, file: MappedFile, name: str) -> None:
        self.file = file
        self.seed = int.from_bytes(file.contents(f"{name}.seed")[:8], "little")
        self.blob = file.section(f"{name}.strings")
        self.starts = file.framed(f"{name}.starts")
        self.slots = file.packed(f"{name}.slots")
        self.count = self.starts.last

    def load(self, number: size_t, out: cython.pointer[Text]) -> cython.int:
        self.file.piece(self.blob, address(self.starts), number, out)
        return self.file.verify(out.data, out.size)

    def lookup(self, text: Text) -> i64:
        """The string's number, or -1."""
        code: u64 = hash_text(text, self.seed)
        found: Text
        i: size_t
        for i in range(self.slots.last + 1):
            slot: u64 = self.file.read(address(self.slots), ((code >> 32) + i) & self.slots.last)
            if not 0 < slot >> TAG_BITS <= self.count:
                break
            if slot & TAG == code >> (64 - TAG_BITS):
                self.load((slot >> TAG_BITS) - 1, address(found))
                if not compare_texts(found, text):
                    return (slot >> TAG_BITS) - 1
        return -1

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: size_t) -> bytes:
        if number >= self.count:
            raise IndexError(number)
        found: Text
        self.load(number, address(found))
        return bytes_of(found)

    def find(self, key: bytes) -> int:
        """The string's number, or -1."""
        return self.lookup(text_of(key))
