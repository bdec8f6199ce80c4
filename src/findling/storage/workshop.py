"""Where a run writes segments before they are published."""

import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from findling.document import Document
from findling.errors import StorageError
from findling.storage.catalog import Catalog
from findling.storage.writer import SegmentWriter, StoredRecord

if TYPE_CHECKING:
    from filelock import FileLock


def new_name() -> str:
    return os.urandom(10).hex()


@dataclass(frozen=True)
class Draft:
    """A segment that is written and synced, and not yet published."""

    name: str
    documents: int

    @property
    def files(self) -> tuple[str, ...]:
        return f"{self.name}.docs", f"{self.name}.terms"


@dataclass(frozen=True)
class Workshop:
    """All that a worker needs to write segments. `memory` is one writer's budget in bytes."""

    folder: Path
    languages: tuple[str, ...]
    memory: int

    def write(self, documents: Iterable[Document | StoredRecord]) -> list[Draft]:
        """Write as many segments as the budget makes necessary. Of equal ids the last wins."""
        drafter = Drafter(self)
        try:
            drafter.add(documents)
            drafter.flush()
        finally:
            drafter.abandon()
        return drafter.drafts


class Drafter:
    """Fills one segment after another. After a StorageError it can only be abandoned."""

    def __init__(self, workshop: Workshop, helper: Executor | None = None) -> None:
        self.drafts: list[Draft] = []
        self._workshop, self._helper = workshop, helper
        self._writer: SegmentWriter | None = None
        self._name = ""

    def add(self, documents: Iterable[Document | StoredRecord]) -> None:
        for document in documents:
            try:
                writer = self._writer or self._begin()
                writer.add(document)
            except OSError as error:
                raise self._failure(error) from error
            if writer.full:
                self.flush()

    def discard(self, id: bytes) -> None:
        """Drop a document from the segment that is being filled."""
        if self._writer:
            self._writer.discard(id)

    def flush(self) -> None:
        if self._writer:
            try:
                documents = self._writer.finish()
            except OSError as error:
                raise self._failure(error) from error
            self._writer = None
            if documents:
                self.drafts.append(Draft(self._name, documents))

    def abandon(self) -> None:
        if self._writer:
            self._writer.abandon()
            self._writer = None

    def _begin(self) -> SegmentWriter:
        self._name = new_name()
        shop = self._workshop
        self._writer = SegmentWriter(
            shop.folder / self._name, shop.languages, shop.memory, self._helper
        )
        return self._writer

    def _failure(self, error: OSError) -> StorageError:
        return StorageError(f"cannot write to {self._workshop.folder}: {error}")


@contextmanager
def open_workshop(catalog: Catalog, memory: int) -> Iterator[Workshop]:
    """A folder for one run. Its lock dies with the run, and so tells others to sweep it away."""
    folder = catalog.drafts / new_name()
    lock = _lock_of(folder)
    with catalog.explaining_errors():
        catalog.drafts.mkdir(0o700, exist_ok=True)
        sweep_workshops(catalog)
        lock.acquire()
    try:
        with catalog.explaining_errors():
            folder.mkdir(0o700)
        yield Workshop(folder, catalog.languages, memory)
    finally:
        _dismantle(folder, lock)


def sweep_workshops(catalog: Catalog) -> None:
    for folder in catalog.drafts.glob("*"):
        if not folder.suffix:
            lock = _lock_of(folder)
            with suppress(TimeoutError):
                lock.acquire(blocking=False)
                _dismantle(folder, lock)


def _lock_of(folder: Path) -> "FileLock":
    from filelock import FileLock  # Slow to import, and a worker locks nothing.

    return FileLock(folder.with_suffix(".lock"), mode=0o600, thread_local=False)


def _dismantle(folder: Path, lock: "FileLock") -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)
