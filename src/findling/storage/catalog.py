"""The one commit point: an SQLite database that lists the live segments."""

import mmap
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from findling.errors import DamagedIndexError, NewerFormatError, StorageError

FORMAT = 1
FILE_NAME = "catalog.db"
SIGNS = (FILE_NAME, "segments")  # A folder with either of these is an index, whole or not.
LOCK_SECONDS = 3600  # How long a commit waits for another.

_SCHEMA = (
    "CREATE TABLE catalog (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    """CREATE TABLE segments (
        name TEXT PRIMARY KEY, place INTEGER NOT NULL, deleted BLOB, overlay TEXT)""",
    """CREATE TABLE annotations (
        id BLOB PRIMARY KEY, rank REAL NOT NULL DEFAULT 0, anchors BLOB NOT NULL DEFAULT x'',
        offline INTEGER NOT NULL DEFAULT 0)""",
    f"PRAGMA user_version = {FORMAT}",
)


class Entry(NamedTuple):
    """A live segment. `deleted` is a compressed bitmap; `overlay` names a file."""

    name: str
    deleted: bytes | None
    overlay: str | None

    @property
    def files(self) -> list[str]:
        return [f"{self.name}.docs", f"{self.name}.terms", *filter(None, [self.overlay])]


class Commit(NamedTuple):
    generation: int
    time: float | None
    entries: list[Entry]


def read_commit(db: sqlite3.Connection) -> Commit:
    """The caller holds a transaction, so that the rows belong together."""
    facts = dict(db.execute("SELECT key, value FROM catalog"))
    rows = db.execute("SELECT name, deleted, overlay FROM segments ORDER BY place, rowid")
    return Commit(facts["generation"], facts.get("time"), [Entry(*row) for row in rows])


class Catalog:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / FILE_NAME
        self.segments = folder / "segments"
        self.drafts = folder / "drafts"
        self.languages: tuple[str, ...] = ()
        self.beacon: mmap.mmap | bytes = b""
        """Eight bytes that hold the newest generation, or the one that is being committed.

        Comparing them spares each search a question to SQLite.
        """
        self._reader: sqlite3.Connection | None = None
        self._writer: sqlite3.Connection | None = None
        self._read_lock, self._write_lock = threading.RLock(), threading.RLock()

    def open(self, languages: Callable[[], tuple[str, ...]]) -> None:
        """Open the catalog, or create it with these languages."""
        with self.explaining_errors():
            if not self.path.exists():
                self._create(languages())
            self._read_languages()
            self.segments.mkdir(0o700, exist_ok=True)
            descriptor = os.open(self.folder / "generation", os.O_RDWR | os.O_CREAT, 0o600)
            with open(descriptor, "r+b") as file:
                if os.fstat(descriptor).st_size != 8:
                    file.truncate(8)
                self.beacon = mmap.mmap(descriptor, 8)

    def _read_languages(self) -> None:
        with self.reading() as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise NewerFormatError(
                    f"{self.folder} has format {version}, and this release reads up to format "
                    f"{FORMAT}. Upgrade Findling to open it."
                )
            if version < 1:
                raise DamagedIndexError(self.path, "it is empty")
            (names,) = db.execute("SELECT value FROM catalog WHERE key = 'languages'").fetchone()
        self.languages = tuple(names.split())

    def _create(self, languages: tuple[str, ...]) -> None:
        """Build it aside and move it in, so that nobody sees half a catalog."""
        from filelock import FileLock

        from findling.platform import sync_folder

        with FileLock(self.folder / "create.lock", mode=0o600):
            if self.path.exists():
                return
            if self.segments.is_dir() and any(self.segments.iterdir()):
                raise DamagedIndexError(self.path, "it is missing")
            draft = self.path.with_suffix(".new")
            draft.unlink(missing_ok=True)
            draft.touch(0o600)
            db = sqlite3.connect(draft)
            try:
                with db:
                    db.execute("BEGIN")
                    for statement in _SCHEMA:
                        db.execute(statement)
                    facts: list[tuple[str, Any]] = [("languages", " ".join(languages))]
                    db.executemany("INSERT INTO catalog VALUES (?, ?)", [*facts, ("generation", 0)])
                db.execute("PRAGMA journal_mode = WAL")
            finally:
                db.close()
            draft.replace(self.path)
            sync_folder(self.folder)

    def connect(self) -> sqlite3.Connection:
        with self.explaining_errors():
            db = sqlite3.connect(
                f"{self.path.as_uri()}?mode=rw",
                LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            db.execute("PRAGMA synchronous = FULL")
            db.execute("PRAGMA fullfsync = ON")
            db.execute("PRAGMA secure_delete = ON")
        return db

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._read_lock, self.explaining_errors():
            self._reader = db = self._reader or self.connect()
            with db:
                db.execute("BEGIN")
                yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Hold the write lock, which dies with its process. Commits on leaving."""
        with self._write_lock, self.explaining_errors():
            self._writer = db = self._writer or self.connect()
            db.execute("BEGIN IMMEDIATE")
            with db:
                yield db

    def announce(self, generation: int) -> None:
        """Called under the write lock, just before the commit."""
        assert isinstance(self.beacon, mmap.mmap)
        self.beacon[:] = generation.to_bytes(8, "little")

    def empty_log(self) -> None:
        """Move the write-ahead log into the database, so that it keeps no old pages."""
        with self._write_lock, self.explaining_errors():
            self._writer = self._writer or self.connect()
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise DamagedIndexError(self.path, str(error)) from error
            if isinstance(error, sqlite3.OperationalError):
                raise StorageError(f"{self.path}: {error}") from error
            raise
        except OSError as error:
            raise StorageError(f"cannot use the index in {self.folder}: {error}") from error

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            for db in filter(None, (self._reader, self._writer)):
                with suppress(sqlite3.Error):
                    db.close()
            self._reader = self._writer = None
            self.beacon = b""
