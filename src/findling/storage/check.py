"""Verifies an index, and rebuilds what is damaged from what is not."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from findling.errors import DamagedIndexError
from findling.storage import tombstones
from findling.storage.catalog import Catalog, Entry, read_commit
from findling.storage.mapped import MappedFile
from findling.storage.salvage import readable_records
from findling.storage.snapshot import deletions
from findling.storage.transaction import Transaction, advance, remove_garbage
from findling.storage.verify import find_damage, live_entries, verify_catalog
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
        entries = verify_catalog(catalog)
    except DamagedIndexError as error:
        report.problems.append(f"{error.path}: {error.problem}")
        if repair:
            _rebuild_catalog(catalog, languages, memory, report)
        return report
    damaged = {entry: problem for entry in entries if (problem := find_damage(catalog, entry))}
    # A segment that was merged away meanwhile is missing, and rightly so.
    live = {name for entry in live_entries(catalog) for name in entry.files}
    damaged = {entry: problem for entry, problem in damaged.items() if live.issuperset(entry.files)}
    report.problems += damaged.values()
    if repair and damaged:
        _replace_segments(catalog, {entry.name for entry in damaged}, memory, report)
    return report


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
    damaged = [entry for entry in entries if find_damage(catalog, entry)]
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
    for doc, found in readable_records(path):
        if doc // 8 >= len(deleted) or not deleted[doc // 8] >> doc % 8 & 1:
            if isinstance(found, str):
                report.lost.append(found)
            else:
                report.saved += 1
                yield StoredRecord(found)
