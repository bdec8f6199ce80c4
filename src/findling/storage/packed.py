"""Arrays of integers at a fixed width in bits. Any element is read directly, without decoding.

Reading may touch eight bytes past an array, which files and Buffers both allow.
"""

import cython
from cython import address, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import (
    ONE,
    dispatched,
    leading_zeros,
    store64,
    u8_p,
    u32,
    u64,
    u64_p,
)

Readers = cython.typedef(cython.pointer[Reader])
BitWriter = cython.struct(at=u8_p, pending=u64, filled=u32, width=u32)

MAX_WIDTH = cython.declare(u32, 56)  # So that one unaligned word holds any element.


def bit_width(value: u64) -> u32:
    return 64 - leading_zeros(value) if value else 0


def write_packed(out: Buffer, values: u64_p, count: size_t) -> cython.int:
    seen: u64 = 0
    i: size_t
    for i in range(count):
        seen |= values[i]
    writer: BitWriter = _begin(out.reserve(1 + 7 * count), seen)
    if seen:
        for i in range(count):
            _put(address(writer), values[i])
    out.size = _end(address(writer)) - out.data
    return 0


def write_framed(out: Buffer, values: u64_p, count: size_t) -> cython.int:
    """Write at least one value. Those that lie close to their neighbours take few bits."""
    blocks: size_t = (count + BLOCK - 1) >> BLOCK_BITS
    room: size_t = 16 + 14 * blocks + 7 * count
    bases: u64_p = cast(u64_p, cast(size_t, out.reserve(room + 16 * blocks + 16) + room) + 7 & ~7)
    frames: u64_p = bases + blocks
    _find_frames(values, count, bases, frames)
    write_packed(out, bases, blocks)
    write_packed(out, frames, blocks)
    writer: BitWriter = BitWriter(out.data + out.size, 0, 0, 0)
    block: size_t
    i: size_t
    for block in range(blocks):
        writer.width = frames[block] & 63
        base: u64 = bases[block]
        for i in range(block * BLOCK, min(block * BLOCK + BLOCK, count) if writer.width else 0):
            _put(address(writer), values[i] - base)
    out.size = _end(address(writer)) - out.data
    return 0


@cfunc
@nogil
@exceptval(check=False)
def _find_frames(values: u64_p, count: size_t, bases: u64_p, frames: u64_p) -> dispatched:
    start: u64 = 0
    block: size_t
    i: size_t
    for block in range((count + BLOCK - 1) >> BLOCK_BITS):
        least: u64 = values[block * BLOCK]
        most: u64 = least
        for i in range(block * BLOCK, min(block * BLOCK + BLOCK, count)):
            least, most = min(least, values[i]), max(most, values[i])
        bases[block], frames[block] = least, start << 6 | bit_width(most - least)
        start += bit_width(most - least)


@cfunc
@nogil
@exceptval(check=False)
def _begin(at: u8_p, largest: u64) -> BitWriter:
    at[0] = bit_width(largest)
    return BitWriter(at + 1, 0, 0, at[0])


@cfunc
@nogil
@exceptval(check=False)
def _put(writer: cython.pointer[BitWriter], value: u64) -> cython.void:
    writer.pending |= value << writer.filled
    writer.filled += writer.width
    store64(writer.at, writer.pending)
    writer.at += writer.filled >> 3
    writer.pending >>= writer.filled & 56
    writer.filled &= 7


@cfunc
@nogil
@exceptval(check=False)
def _end(writer: cython.pointer[BitWriter]) -> u8_p:
    return writer.at + (writer.filled > 0)


def read_bytes(reader: Readers, size: size_t) -> u8_p:
    """Past the end, this sets `overrun`, which the caller checks before following any result."""
    start: u8_p = reader.at
    if size > cast(size_t, reader.end - start):
        reader.overrun = True
    else:
        reader.at += size
    return start


def read_varint(reader: Readers) -> u64:
    value: u64 = 0
    shift: u32 = 0
    while shift < 64 and reader.at < reader.end:
        byte: u64 = reader.at[0]
        reader.at += 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value
        shift += 7
    reader.overrun = True
    return 0


def read_packed(reader: Readers, count: size_t) -> Packed:
    width: u32 = read_bytes(reader, 1)[0]
    if width > MAX_WIDTH or count >> 40:
        reader.overrun, width = True, 0
    data: u8_p = read_bytes(reader, (count * width + 7) >> 3)
    return Packed(data, (ONE << width) - 1, count - (count > 0), width)


def read_framed(reader: Readers, count: size_t) -> Framed:
    blocks: size_t = (count + BLOCK - 1) >> BLOCK_BITS
    array: Framed
    array.bases = read_packed(reader, blocks)
    array.frames = read_packed(reader, blocks)
    array.last = count - (count > 0)
    frame: u64 = 0 if reader.overrun else unpack(address(array.frames), blocks)
    array.size = (frame >> 6 << 2) + (((array.last % BLOCK + 1) * (frame & 63) + 7) >> 3)
    array.data = read_bytes(reader, array.size)
    return array


def packed(values: Buffer) -> Buffer:
    """A section that holds these u64 values."""
    out: Buffer = Buffer()
    out.push_varint(values.size // 8)
    write_packed(out, cast(u64_p, values.data), values.size // 8)
    return out


def framed(values: Buffer) -> Buffer:
    """A section that holds these u64 values, of which there is at least one, in frames."""
    out: Buffer = Buffer()
    out.push_varint(values.size // 8)
    write_framed(out, cast(u64_p, values.data), values.size // 8)
    return out


def numbers(values: object) -> Buffer:
    """An iterable's integers as u64 values."""
    out: Buffer = Buffer()
    for value in values:
        out.push(value)
    return out
