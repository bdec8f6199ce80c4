"""Answers wait for a worker in files of the run's workshop.

So a batch can be far larger than the memory that it may take, and no body passes through a pipe.
The files are not synced: they are of no use to a later run, which sweeps them away.
"""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from findling.batching import batches
from findling.errors import StorageError
from findling.fetch.messages import Answer, size_of
from findling.sources.backlog import weigh
from findling.sources.web.visit import Visit

Fetched = tuple[Visit, Answer]

_PARCEL_WEIGHT = 1 << 20


class Parcel(NamedTuple):
    """A file of answers. It is the least that a worker reads, and the most that it holds."""

    path: Path
    size: int
    weight: int

    def unpack(self) -> list[Fetched]:
        with _explaining_errors(self.path), open(self.path, "rb") as file:
            answers: list[Fetched] = pickle.load(file)
        return answers


class Spool:
    def __init__(self, folder: Path) -> None:
        self.size = 0
        """The bytes of all parcels that have not been discarded."""
        self._paths = (folder / f"{number}.answers" for number in count())

    def pack(self, answers: Iterable[Fetched]) -> Iterator[Parcel]:
        return map(self._write, batches(answers, _weight_of, _PARCEL_WEIGHT))

    def discard(self, parcels: Iterable[Parcel]) -> None:
        for parcel in parcels:
            with _explaining_errors(parcel.path):
                parcel.path.unlink()
            self.size -= parcel.size

    def _write(self, answers: list[Fetched]) -> Parcel:
        path = next(self._paths)
        with _explaining_errors(path), open(path, "wb") as file:
            pickle.dump(answers, file, pickle.HIGHEST_PROTOCOL)
            self.size += file.tell()
            return Parcel(path, file.tell(), sum(map(_weight_of, answers)))


def _weight_of(fetched: Fetched) -> int:
    return weigh(size_of(fetched[1]))


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot keep fetched pages in {path.parent}: {error}") from error
