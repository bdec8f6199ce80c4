"""Lists of byte strings as blobs in the catalog. Compressed together, they share what repeats."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TypeVar

from findling.errors import DamagedIndexError
from findling.storage.catalog import FILE_NAME
from findling.storage.store import compress, decompress

_MOST_BYTES = 1 << 32

T = TypeVar("T")


def cut(rows: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """The rows in runs, each ending with the row that makes its size reach the limit."""
    run, size = [], 0
    for row in rows:
        run.append(row)
        size += size_of(row)
        if size >= limit:
            yield run
            run, size = [], 0
    if run:
        yield run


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
