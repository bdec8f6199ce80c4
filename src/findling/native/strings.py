"""Byte strings, numbered in order of arrival and found again by hash."""

import os

import cython
from cython import cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import (
    GOLDEN,
    i64,
    load64,
    u8_p,
    u32,
    u64,
    u64_p,
)
from cython.cimports.libc.string import memcmp, memcpy, memset

NUMBER = cython.declare(u64, 0xFFFFFFFF)

# The next bytes of a string, as a number that sorts as they do.
SortKey = cython.struct(prefix=u64, number=u64)


def text_of(data: bytes) -> Text:
    """Borrow the bytes, which the caller keeps alive."""
    return Text(cast(u8_p, data), len(data))


def bytes_of(text: Text) -> bytes:
    return text.data[: text.size]


def utf8_of(text: str) -> bytes:
    """As `decoding.encode_string`, without a Python call."""
    return text.encode("utf-8", "surrogatepass") if text else b""


def count_characters(text: Text) -> size_t:
    count: size_t = 0
    i: size_t
    for i in range(text.size):
        count += text.data[i] & 0xC0 != 0x80
    return count


def hash_text(text: Text, seed: u64) -> u64:
    """Part of the file format: lexicons are searched, and texts recognised, by this hash."""
    state: u64 = seed + text.size
    tail: u64 = 0
    i: size_t = 0
    while i + 8 <= text.size:
        state = _mix(state ^ load64(text.data + i))
        i += 8
    while i < text.size:
        tail = tail << 8 | text.data[i]
        i += 1
    return _mix(state ^ tail)


@cfunc
@nogil
@exceptval(check=False)
def _mix(state: u64) -> u64:
    """Twice, or a change in one word's last byte could be undone by the next word."""
    state *= GOLDEN
    state = (state ^ state >> 32) * GOLDEN
    return state ^ state >> 32


def compare_texts(left: Text, right: Text) -> cython.int:
    order: cython.int = memcmp(left.data, right.data, min(left.size, right.size))
    return order if order else (left.size > right.size) - (left.size < right.size)


@cython.final
@cython.cclass
class StringTable:
    """Open addressing. A slot is 0, or half of a string's hash above its number plus one."""

    def __init__(self) -> None:
        self.seed = int.from_bytes(os.urandom(8))  # So that no text can be made to collide.
        self.blob, self.starts, self.slots = Buffer(), Buffer(), Buffer()
        self.blob.reserve(0)
        self.starts.push(0)
        self.slots.zeros(8 * 64)
        self.mask = 63

    def at(self, number: u32) -> Text:
        starts: u64_p = cast(u64_p, self.starts.data)
        return Text(self.blob.data + starts[number], starts[number + 1] - starts[number])

    def find(self, text: Text) -> i64:
        """The string's number, or -1."""
        return cast(i64, self._slot(text, hash_text(text, self.seed) >> 32)[0] & NUMBER) - 1

    def intern(self, text: Text) -> i64:
        """The string's number, which is the next one if the string is new."""
        tag: u64 = hash_text(text, self.seed) >> 32
        slot: u64_p = self._slot(text, tag)
        if slot[0]:
            return (slot[0] & NUMBER) - 1
        self._fill(slot, text, tag)
        return self.count - 1

    def append(self, text: Text) -> i64:
        """Give the string the next number even if it has one. Return the old number, or -1."""
        tag: u64 = hash_text(text, self.seed) >> 32
        slot: u64_p = self._slot(text, tag)
        previous: i64 = cast(i64, slot[0] & NUMBER) - 1
        self._fill(slot, text, tag)
        return previous

    def memory(self) -> size_t:
        return self.blob.size + self.starts.size + self.slots.size

    def _slot(self, text: Text, tag: u64) -> u64_p:
        slots: u64_p = cast(u64_p, self.slots.data)
        i: u64 = tag & self.mask
        while slots[i]:
            if slots[i] >> 32 == tag and not compare_texts(self.at((slots[i] & NUMBER) - 1), text):
                break
            i = (i + 1) & self.mask
        return slots + i

    def _fill(self, slot: u64_p, text: Text, tag: u64) -> cython.int:
        self.blob.append(text.data, text.size)
        self.starts.push(self.blob.size)
        self.count += 1
        slot[0] = tag << 32 | self.count
        return self._grow() if 3 * cast(u64, self.count) > 2 * self.mask else 0

    def _grow(self) -> cython.int:
        """Double the slots. The old ones wait behind the new while they are moved."""
        size: size_t = self.mask + 1
        self.slots.reserve(16 * size)
        self.slots.size = 16 * size
        slots: u64_p = cast(u64_p, self.slots.data)
        old: u64_p = cast(u64_p, memcpy(slots + 2 * size, slots, 8 * size))
        memset(slots, 0, 16 * size)
        self.mask = 2 * size - 1
        i: size_t
        for i in range(size):
            if old[i]:
                at: u64 = old[i] >> 32 & self.mask
                while slots[at]:
                    at = (at + 1) & self.mask
                slots[at] = old[i]
        return 0

    def sorted_numbers(self) -> Buffer:
        """The numbers, as u64, in the byte order of their strings, which hold no NUL."""
        numbers: Buffer = Buffer()
        keys: cython.pointer[SortKey] = cast(
            cython.pointer[SortKey], numbers.reserve(2 * cython.sizeof(SortKey) * self.count)
        )
        i: size_t
        with cython.nogil:
            for i in range(self.count):
                keys[i].number = i
            _radix_sort(self, keys, keys + self.count, self.count, 0)
            for i in range(self.count):
                cast(u64_p, numbers.data)[i] = keys[i].number
        numbers.size = 8 * cast(size_t, self.count)
        return numbers


@cfunc
@nogil
@exceptval(check=False)
def _radix_sort(
    table: StringTable,
    keys: cython.pointer[SortKey],
    spare: cython.pointer[SortKey],
    count: size_t,
    depth: size_t,
) -> cython.void:
    """Sort strings that share their first `depth` bytes, most significant byte first."""
    i: size_t
    if depth % 8 == 0:
        for i in range(count):
            keys[i].prefix = _prefix(table.at(keys[i].number), depth)
    if count < 48:
        _insertion_sort(table, keys, count)
        return
    shift: u32 = 56 - 8 * (depth % 8)
    ends: u32[257]
    memset(ends, 0, cython.sizeof(ends))
    for i in range(count):
        ends[(keys[i].prefix >> shift & 255) + 1] += 1
    for i in range(256):
        ends[i + 1] += ends[i]
    for i in range(count):
        byte: u32 = keys[i].prefix >> shift & 255
        spare[ends[byte]] = keys[i]
        ends[byte] += 1
    memcpy(keys, spare, count * cython.sizeof(SortKey))
    for i in range(255):
        if ends[i + 1] - ends[i] > 1:
            _radix_sort(table, keys + ends[i], spare, ends[i + 1] - ends[i], depth + 1)


@cfunc
@nogil
@exceptval(check=False)
def _prefix(text: Text, depth: size_t) -> u64:
    prefix: u64 = 0
    i: size_t
    for i in range(depth, depth + 8):
        prefix = prefix << 8 | (text.data[i] if i < text.size else 0)
    return prefix


@cfunc
@nogil
@exceptval(check=False)
def _insertion_sort(
    table: StringTable, keys: cython.pointer[SortKey], count: size_t
) -> cython.void:
    i: size_t
    for i in range(1, count):
        key: SortKey = keys[i]
        j: size_t = i
        while j and _precedes(table, key, keys[j - 1]):
            keys[j] = keys[j - 1]
            j -= 1
        keys[j] = key


@cfunc
@nogil
@exceptval(check=False)
def _precedes(table: StringTable, left: SortKey, right: SortKey) -> cython.bint:
    if left.prefix != right.prefix:
        return left.prefix < right.prefix
    return compare_texts(table.at(left.number), table.at(right.number)) < 0
