"""What a worker does with a batch of files."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from findling import __version__, extract, links
from findling.document import Document
from findling.extract import Extracted, Limits, Reason, Skipped
from findling.settings import Settings
from findling.sources.source import Skip

if TYPE_CHECKING:
    from findling.storage.workshop import Draft, Workshop

NO_FAILURE = (Reason.UNSUPPORTED, Reason.NO_TEXT, Reason.PRIVATE_KEY)
"""The file was read, and has no text to give."""
SECOND_NS = 10**9


class Job(NamedTuple):
    source: str
    path: str
    stamp: str
    size: int
    known: bool
    """The index has an earlier version, which is better than none."""


@dataclass(slots=True)
class Reading:
    """What came of one job."""

    ids: list[str] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    outlinks: links.Outlinks | None = None
    failure: Reason | None = None
    missing: bool = False


def stamp_of_failure(stamp: str, settings: Settings) -> str:
    """What could not be read is tried again under other limits, or by another release."""
    limits = settings.max_file_mb, settings.reader_seconds, settings.reader_memory_mb
    return f"{stamp} {__version__} {limits}"


def read_files(
    workshop: Workshop, jobs: Sequence[Job], limits: Limits, seconds: float
) -> tuple[list[Draft], list[Reading]]:
    """Read files in turn until the time is up. There is a reading for each one that was begun."""
    readings: list[Reading] = []

    def documents() -> Iterator[Document]:
        deadline = time.monotonic() + seconds
        for job in jobs:
            readings.append(Reading())
            yield from _read(job, limits, readings[-1])
            if time.monotonic() > deadline:
                return

    return workshop.write(documents()), readings


def _read(job: Job, limits: Limits, reading: Reading) -> Iterator[Document]:
    _let_settle(job.stamp)
    for result in extract.extract_file(job.path, source=job.source, limits=limits):
        document = result.document
        is_own = document.id == job.path
        if isinstance(result, Skipped):
            reading.skips.append(Skip(result.id, str(result.reason), result.detail))
            if is_own and result.reason not in NO_FAILURE:
                reading.failure = result.reason
                reading.missing = not os.path.lexists(job.path)
                if job.known or reading.missing:
                    continue
        elif result.omission:
            reason, detail = result.omission
            reading.skips.append(Skip(document.id, str(reason), detail))
        if is_own:
            found, base = (result.links, result.base) if isinstance(result, Extracted) else ((), "")
            reading.outlinks = links.pack_file(job.source, job.path, found, base)
        reading.ids.append(document.id)
        yield document


def _let_settle(stamp: str) -> None:
    """Wait until a further edit would change the file's stamp.

    File times advance in ticks: of milliseconds, or of two seconds on FAT. An edit after our read
    but within the tick of the last one would never be noticed.
    """
    changed = int(stamp.split()[2], 16)
    tick = 2 * SECOND_NS if changed % SECOND_NS == 0 else SECOND_NS // 50
    if 0 <= (age := time.time_ns() - changed) < tick:
        time.sleep((tick - age) / SECOND_NS)
