"""The stored documents: one stream of records, compressed in blocks of a fixed size.

The file describes itself, so a segment can be rebuilt from it alone.
"""

import struct
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO

from findling.errors import DamagedIndexError
from findling.storage.mapped import map_file
from findling.storage.record import MAX_HEADER, measure

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK = 1 << 15  # bytes before compression; a snippet costs one or two of these.
_SIZE = struct.Struct("<I")
_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 3,
    zstd.CompressionParameter.checksum_flag: 1,
}


def compress(data: bytes) -> bytes:
    return zstd.compress(data, options=_OPTIONS)


def decompress(frame: bytes, limit: int, path: Path) -> bytes:
    """The content of a frame, which is at most `limit` bytes and matches its checksum."""
    decompressor = zstd.ZstdDecompressor()
    try:
        data = decompressor.decompress(frame, limit + 1)
    except zstd.ZstdError as error:
        raise DamagedIndexError(path, str(error)) from error
    if not decompressor.eof:
        raise DamagedIndexError(path, "a compressed block is incomplete")
    return data


class StoreWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self.block_starts = [0]
        self._file = file
        self._compressor = zstd.ZstdCompressor(options=_OPTIONS)

    def write(self, data: bytes | memoryview) -> None:
        """Write whole blocks or, last of all, what remains."""
        data = memoryview(data)
        frames = []
        for at in range(0, len(data), BLOCK):
            frame = self._compressor.compress(
                data[at : at + BLOCK], zstd.ZstdCompressor.FLUSH_FRAME
            )
            frames += [_SIZE.pack(len(frame)), frame]
            self.block_starts.append(self.block_starts[-1] + _SIZE.size + len(frame))
        self._file.write(b"".join(frames))


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._mapping = mapping = map_file(path)

        @lru_cache(maxsize=64)  # Enough for the headers and snippets of a page of hits.
        def block(start: int) -> tuple[bytes, int]:
            """The block whose frame is at this byte of the file, and where the next one is."""
            body = start + _SIZE.size
            end = body + int.from_bytes(mapping[start:body], "little")
            return decompress(mapping[body:end], BLOCK, path), end

        self.block = block

    def __len__(self) -> int:
        return len(self._mapping)

    def read(self, frame: int, skip: int, size: int) -> bytes:
        """`size` bytes of the stream, from `skip` bytes into the block at byte `frame`."""
        pieces = []
        while size > 0:
            block, frame = self.block(frame)
            pieces.append(block[skip : skip + size])
            size -= BLOCK - skip
            skip = 0
        return b"".join(pieces)

    def records(self) -> Iterator[bytes]:
        """Every record in order, up to any damage."""
        pending = bytearray()
        frame = 0
        while frame < len(self):
            block, frame = self.block(frame)
            pending += block
            while pending:
                try:
                    _, size = measure(bytes(pending[:MAX_HEADER]))
                except ValueError:
                    break  # The header goes on in the next block.
                if size > len(pending):
                    break
                yield bytes(pending[:size])
                del pending[:size]
        if pending:
            raise DamagedIndexError(self.path, "it is truncated")
