"""Zstandard frames, each with its size and checksum."""

import threading
from functools import cached_property
from pathlib import Path

import zstandard

from findling.errors import DamagedIndexError


class _Contexts(threading.local):
    """Making a context takes a third as long as reading a block, and threads cannot share one."""

    @cached_property
    def compressor(self) -> zstandard.ZstdCompressor:
        # A match of four bytes is two of the shorthand's codes.
        options = zstandard.ZstdCompressionParameters(
            compression_level=3, min_match=4, write_checksum=True
        )
        return zstandard.ZstdCompressor(compression_params=options)

    @cached_property
    def decompressor(self) -> zstandard.ZstdDecompressor:
        return zstandard.ZstdDecompressor()


_contexts = _Contexts()


def compress(data: bytes) -> bytes:
    return _contexts.compressor.compress(data)


def decompress(frame: bytes, limit: int, path: Path) -> bytes:
    """The content of a frame, which is at most `limit` bytes and matches its checksum."""
    try:
        size = zstandard.frame_content_size(frame)
        # The library takes a size of 0 at its word, without reading on.
        if size > limit or (size <= 0 and frame != compress(b"")):
            raise DamagedIndexError(path, "a compressed block has a wrong size")
        return _contexts.decompressor.decompress(frame)
    except zstandard.ZstdError as error:
        raise DamagedIndexError(path, str(error)) from error
