"""Files that are named by their checksum, and appear whole or not at all."""

import os
from pathlib import Path

import xxhash

from findling.errors import DamagedIndexError
from findling.platform import sync_folder

DRAFT_NAME = "draft"
"""The file being written. One name is enough, because writers hold the store's lock."""

_BLOCK = 1 << 20


def write_file(target: Path, content: bytes) -> None:
    draft = target.with_name(DRAFT_NAME)
    draft.write_bytes(content)
    publish(draft, target)


def publish(draft: Path, target: Path) -> None:
    """Give a finished file its name, durably."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)
    sync_folder(target.parent)


def checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK):
            digest.update(block)
    return digest.hexdigest()


def verify(path: Path, expected: str = "") -> None:
    """Compare a file with a checksum, by default the one before the suffix of its name."""
    try:
        found = checksum(path)
    except FileNotFoundError:
        raise DamagedIndexError(path, "it is missing") from None
    if not (expected or path.stem).endswith(found):
        raise DamagedIndexError(path, "its checksum is wrong")
