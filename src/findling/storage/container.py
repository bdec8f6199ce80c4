"""Writes a file of named sections, with a checksum for every page. `mapped` reads it."""

import json
import os
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from xxhash import xxh3_64_intdigest as checksum

MAGIC = b"findling"
PAGE = 1 << 15  # bytes
# The size of the sections, the size of the directory, the checksum of all after the sections.
TRAILER = struct.Struct("<QQQ8s")


def create_private(path: Path) -> IO[bytes]:
    """Create a file that only its owner can read."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def close_durably(file: IO[bytes]) -> None:
    with file:
        file.flush()
        os.fsync(file.fileno())


class ContainerWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._size = 0
        self._section_start = 0
        self._sections: dict[str, tuple[int, int]] = {}
        self._partial_page = bytearray()
        self._checksums: list[int] = []

    def write(self, data: memoryview) -> None:
        """Add bytes to the section that `end_section` will name."""
        self._file.write(data)
        self._size += len(data)
        missing = PAGE - len(self._partial_page)
        self._partial_page += data[:missing]
        if len(self._partial_page) == PAGE:
            self._checksums.append(checksum(self._partial_page))
            whole = len(data) - (len(data) - missing) % PAGE
            self._checksums += (
                checksum(data[at : at + PAGE]) for at in range(missing, whole, PAGE)
            )
            self._partial_page = bytearray(data[whole:])

    def end_section(self, name: str) -> None:
        self._sections[name] = (self._section_start, self._size - self._section_start)
        self.write(memoryview(bytes(-self._size % 8)))
        self._section_start = self._size

    def add(self, name: str, buffer: Any) -> None:
        """Write a Buffer as a whole section."""
        self.write(buffer.view())
        self.end_section(name)

    def finish(self, facts: Mapping[str, Any]) -> None:
        checksums = [*self._checksums, checksum(self._partial_page)]
        directory = json.dumps({**facts, "sections": self._sections}).encode()
        footer = struct.pack(f"<{len(checksums)}Q", *checksums) + directory
        self._file.write(footer + TRAILER.pack(self._size, len(directory), checksum(footer), MAGIC))
        close_durably(self._file)
