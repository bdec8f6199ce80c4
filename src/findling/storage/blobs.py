"""Lists of byte strings as blobs in the catalog. Compressed together, they share what repeats."""

from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

from findling.errors import DamagedIndexError
from findling.storage.catalog import FILE_NAME
from findling.storage.frames import compress, decompress

_MOST_BYTES = 1 << 32


def pack(strings: Sequence[bytes]) -> bytes:
    sizes = array("I", [len(strings), *map(len, strings)])
    return compress(b"".join([sizes, *strings]))


def unpack(blob: object, path: Path = Path(FILE_NAME)) -> list[bytes]:
    if not isinstance(blob, bytes):
        raise DamagedIndexError(path, "its link data is malformed")
    data = decompress(blob, _MOST_BYTES, path)
    first = 4 + 4 * int.from_bytes(data[:4], "little")
    bounds = accumulate(array("I", data[4:first]), initial=first)
    return [data[start:end] for start, end in pairwise(bounds)]
