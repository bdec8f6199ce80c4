"""Verifies an index, and rebuilds what is damaged from what is not."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from findling.decoding import decode_string
from findling.errors import DamagedIndexError
from findling.storage import annotations, tombstones
from findling.storage.catalog import Catalog, Entry, read_commit
from findling.storage.lexicon import Lexicon
from findling.storage.mapped import MappedFile, Offsets
from findling.storage.record import decode_record
from findling.storage.segment import SegmentFiles, TermFile
from findling.storage.shorthand import BLOCK
from findling.storage.snapshot import deletions, open_segment
from findling.storage.store import Store
from findling.storage.transaction import Transaction, advance, remove_garbage
from findling.storage.workshop import new_name, open_workshop
from findling.storage.writer import StoredRecord

SET_ASIDE = "damaged"  # The folder that keeps what repairs have replaced.


@dataclass
class CheckReport:
    """What was wrong and, after a repair, what became of it."""

    problems: list[str] = field(default_factory=list)
    saved: int = 0
    lost: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems


def check(
    catalog: Catalog, languages: Callable[[], tuple[str, ...]], memory: int, repair: bool
) -> CheckReport:
    report = CheckReport()
    try:
        catalog.open(languages)
        entries = _verify_catalog(catalog)
    except DamagedIndexError as error:
        report.problems.append(f"{error.path}: {error.problem}")
        if repair:
            _rebuild_catalog(catalog, languages, memory, report)
        return report
    damaged = {entry: problem for entry in entries if (problem := _find_damage(catalog, entry))}
    # A segment that was merged away meanwhile is missing, and rightly so.
    live = {name for entry in _entries(catalog) for name in entry.files}
    damaged = {entry: problem for entry, problem in damaged.items() if live.issuperset(entry.files)}
    report.problems += damaged.values()
    if repair and damaged:
        _replace_segments(catalog, {entry.name for entry in damaged}, memory, report)
    return report


def _entries(catalog: Catalog) -> list[Entry]:
    with catalog.reading() as db:
        return read_commit(db).entries


def _verify_catalog(catalog: Catalog) -> list[Entry]:
    # A kept connection would check the pages that it remembers, not those in the file.
    with catalog.explaining_errors(), closing(catalog.connect()) as db:
        (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise DamagedIndexError(catalog.path, verdict)
        annotations.verify(db, catalog.path)
    entries = _entries(catalog)
    for entry in entries:
        deletions(catalog, entry)
    return entries


def _find_damage(catalog: Catalog, entry: Entry) -> str | None:
    try:
        segment = open_segment(catalog, entry)
        for file in filter(None, (segment.files, segment.overlay)):
            _verify_terms(file)
        _verify_records(segment.files)
    except DamagedIndexError as error:
        return f"{error.path}: {error.problem}"
    return None


def _verify_terms(file: TermFile) -> None:
    file.file.verify_all()
    for one in file.fields.values():
        one.verify()


def _verify_records(files: SegmentFiles) -> None:
    starts = files.record_starts
    size = count = 0
    for count, record in enumerate(files.store.records(), 1):
        size += len(record)
        if size != starts[count]:
            raise DamagedIndexError(files.store.path, "it belongs to another segment")
    if count != files.doc_count:
        raise DamagedIndexError(files.store.path, "it is truncated")


def _replace_segments(catalog: Catalog, names: set[str], memory: int, report: CheckReport) -> None:
    with open_workshop(catalog, memory) as workshop, catalog.writing() as db:
        entries = [entry for entry in read_commit(db).entries if entry.name in names]
        drafts = [
            draft for entry in entries for draft in workshop.write(_salvage(catalog, entry, report))
        ]
        for entry in entries:
            _set_aside(catalog, [catalog.segments / name for name in entry.files], report)
            db.execute("DELETE FROM segments WHERE name = ?", (entry.name,))
        advance(catalog, db)
        transaction = Transaction(catalog, db, None)
        transaction.publish(workshop, drafts)
        transaction.finish()
    remove_garbage(catalog)


def _rebuild_catalog(
    catalog: Catalog, languages: Callable[[], tuple[str, ...]], memory: int, report: CheckReport
) -> None:
    """Index every stored document again, oldest file first, under a new catalog.

    That is built aside, and no old file goes before it is in place, so a repair that is cut short
    can be made again.
    """
    catalog.close()
    catalog.drafts.mkdir(0o700, exist_ok=True)
    catalog.segments.mkdir(0o700, exist_ok=True)
    files = [*catalog.segments.glob("*.docs"), *catalog.segments.glob("*.terms")]
    files.sort(key=lambda path: path.stat().st_mtime_ns)
    names, deleted = dict.fromkeys(path.stem for path in files), tombstones.load(catalog)
    entries = [Entry(name, deleted.get(name), None) for name in names]
    damaged = [entry for entry in entries if _find_damage(catalog, entry)]
    paths = [catalog.segments / name for entry in damaged for name in entry.files]
    _set_aside(catalog, [*catalog.folder.glob(f"{catalog.path.name}*"), *paths], report)
    chosen = _languages_of(files)
    with (
        open_workshop(catalog, memory) as site,
        closing(Catalog(site.folder)) as fresh,
        catalog.map_beacon() as beacon,
    ):
        fresh.open(languages if chosen is None else lambda: chosen)
        fresh.segments = catalog.segments
        workshop = replace(site, languages=fresh.languages)
        drafts = [
            draft for entry in entries for draft in workshop.write(_salvage(catalog, entry, report))
        ]
        with fresh.writing() as db:
            # Processes that have the index open must not take a new generation for their own.
            generation = int.from_bytes(beacon[:4], "little")
            db.execute("REPLACE INTO catalog VALUES ('generation', ?)", (generation,))
            transaction = Transaction(fresh, db, None)
            transaction.publish(workshop, drafts)
            transaction.finish()
        fresh.close()
        catalog.install(fresh.path)
    catalog.open(languages)
    with catalog.writing() as db:
        advance(catalog, db)
    remove_garbage(catalog)
    report.problems.append("The catalog alone knew the sources: add them again.")


def _languages_of(files: list[Path]) -> tuple[str, ...] | None:
    for path in files:
        with suppress(DamagedIndexError):
            return tuple(MappedFile(path.with_suffix(".terms")).facts["languages"])
    return None


def _set_aside(catalog: Catalog, paths: list[Path], report: CheckReport) -> None:
    """Copy, so that the last commit stays as it is until the repair is committed."""
    folder = catalog.folder / SET_ASIDE / new_name()
    folder.mkdir(0o700, parents=True)
    for path in filter(os.path.exists, paths):
        report.set_aside.append(str(shutil.copy2(path, folder)))


def discard_set_aside(catalog: Catalog) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(catalog.folder / SET_ASIDE)


def _salvage(catalog: Catalog, entry: Entry, report: CheckReport) -> Iterator[StoredRecord]:
    """The segment's live records that can still be read. The others are reported lost."""
    path = catalog.segments / entry.name
    deleted = deletions(catalog, entry)
    for doc, found in _readable(path):
        if doc // 8 >= len(deleted) or not deleted[doc // 8] >> doc % 8 & 1:
            if isinstance(found, str):
                report.lost.append(found)
            else:
                report.saved += 1
                yield StoredRecord(found)


def _readable(path: Path) -> Iterator[tuple[int, bytes | str]]:
    """Each document's record or, failing that, its id.

    The store is read in order up to its first damage. From there on, the terms file tells where
    each record lies.
    """
    count = 0
    try:
        for record in Store(path.with_suffix(".docs")).records():
            yield count, record
            count += 1
        whole = True
    except DamagedIndexError:
        whole = False
    try:
        terms = TermFile(path.with_suffix(".terms"))
        ids = Lexicon(terms.file, "ids")
        store = None
        with suppress(DamagedIndexError):
            store = Store(path.with_suffix(".docs"))
            store = Store(store.path, bytes(terms.file.contents("shorthand")))
        for doc in range(count, len(ids)):
            yield doc, _read_alone(store, terms, doc) or decode_string(ids[doc])
    except DamagedIndexError:
        if not whole:
            yield 1 << 32, f"all but the first {count} documents of {path}, whose ids are lost too"


def _read_alone(store: Store | None, terms: TermFile, doc: int) -> bytes | None:
    if store is not None:
        starts = Offsets(terms.file, "record_starts")
        block, skip = divmod(starts[doc], BLOCK)
        with suppress(DamagedIndexError, ValueError):
            size = starts[doc + 1] - starts[doc]
            record = store.read(terms.column("block_starts")[block], skip, size)
            decode_record(record)
            return record
    return None
