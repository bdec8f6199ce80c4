"""Arrays of integers at a fixed width in bits. Any element is read directly, without decoding.

Reading may touch eight bytes past an array, which files and Buffers both allow.
"""

import cython
from cython import address, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import (
    ONE,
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


def write_ascending(out: Buffer, values: u64_p, count: size_t) -> cython.int:
    """Write values that never fall, of which there is at least one."""
    blocks: size_t = (count + BLOCK - 1) >> BLOCK_BITS
    spread: u64 = 0
    i: size_t
    writer: BitWriter = _begin(out.reserve(2 + 7 * (count + blocks)), values[(blocks - 1) * BLOCK])
    for i in range(blocks):
        _put(address(writer), values[i * BLOCK])
        spread |= values[min(i * BLOCK + BLOCK, count) - 1] - values[i * BLOCK]
    writer = _begin(_end(address(writer)), spread)
    if spread:
        for i in range(count):
            _put(address(writer), values[i] - values[i >> BLOCK_BITS << BLOCK_BITS])
    out.size = _end(address(writer)) - out.data
    return 0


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


def read_ascending(reader: Readers, count: size_t) -> Ascending:
    bases: Packed = read_packed(reader, (count + BLOCK - 1) >> BLOCK_BITS)
    return Ascending(bases, read_packed(reader, count))


def packed(values: Buffer) -> Buffer:
    """A section that holds these u64 values."""
    out: Buffer = Buffer()
    out.push_varint(values.size // 8)
    write_packed(out, cast(u64_p, values.data), values.size // 8)
    return out


def ascending(values: Buffer) -> Buffer:
    """A section that holds these u64 values, which never fall."""
    out: Buffer = Buffer()
    out.push_varint(values.size // 8)
    write_ascending(out, cast(u64_p, values.data), values.size // 8)
    return out


def numbers(values: object) -> Buffer:
    """An iterable's integers as u64 values."""
    out: Buffer = Buffer()
    for value in values:
        out.push(value)
    return out
