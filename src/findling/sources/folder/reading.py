"""What a worker does with a batch of files."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from findling import links
from findling.document import Document
from findling.errors import UsageError
from findling.extract import Bookmark, Extracted, Limits, Reason, Result, Skipped, watch
from findling.extract.extraction import extract_file
from findling.sources.folder import mailboxes
from findling.sources.folder.jobs import Job, Reading
from findling.sources.folder.members import MemberRules
from findling.sources.folder.stamps import Resume
from findling.sources.source import Skip

if TYPE_CHECKING:
    from findling.storage.workshop import Draft, Workshop

NO_FAILURE = (Reason.UNSUPPORTED, Reason.NO_TEXT, Reason.PRIVATE_KEY)
"""The file was read, and has no text to give."""
STEP_RATIO = 5
"""A step in a container lasts this many times as long as it took to find its place..."""
SHORTEST_STEP, LONGEST_STEP = 0.25, 30
"""...within these multiples of a batch's time. The first lets small containers end in one step."""
LARGE_TEXT = 1 << 24
"""In characters. Less cannot hold too many different words."""
SECOND_NS = 10**9

Refusals = dict[str, tuple[Reason, str]]


def read_files(
    workshop: Workshop, jobs: Sequence[Job], limits: Limits, seconds: float
) -> tuple[list[Draft], list[Reading]]:
    """Read files in turn until the time is up. There is a reading for each one that was begun.

    If a large document is too much for the segment's writer, they are read again without its text.
    """
    refusals: Refusals = {}
    while True:
        batch = _Batch(limits, seconds, refusals)
        try:
            return workshop.write(batch.documents(jobs)), batch.readings
        except (UsageError, MemoryError) as error:
            if batch.being_written is None:
                raise
            watch.rest()
            refusals[batch.being_written] = (
                (Reason.OUT_OF_MEMORY, "the system refused more memory")
                if isinstance(error, MemoryError)
                else (Reason.TOO_LARGE, str(error))
            )


class _Batch:
    def __init__(self, limits: Limits, seconds: float, refusals: Refusals) -> None:
        self.readings: list[Reading] = []
        self.being_written: str | None = None  # The id of a large document.
        self._limits = limits
        self._seconds = seconds
        self._refusals = refusals
        self._deadline = time.monotonic() + seconds

    def documents(self, jobs: Sequence[Job]) -> Iterator[Document]:
        for job in jobs:
            reading = Reading()
            self.readings.append(reading)
            for result in self._results(job, reading):
                if refusal := self._refusals.get(result.document.id):
                    result = Skipped(_without_content(result.document), *refusal)
                if _note(job, result, reading):
                    yield from self._hand_over(result.document, job)
            if time.monotonic() >= self._deadline:
                return

    def _hand_over(self, document: Document, job: Job) -> Iterator[Document]:
        """Writing a large document costs more than reading it, so the same limits hold."""
        if len(document.text) >= LARGE_TEXT:
            self.being_written = document.id
            watch.begin(document.id, job.file.name, self._limits)
        yield document
        self.being_written = None
        watch.rest()

    def _results(self, job: Job, reading: Reading) -> Iterator[Result]:
        """To the file's end or, if it is a container and the time is up, to a member's end."""
        _let_settle(job.file.changed_ns)
        began, deadline = time.monotonic(), self._deadline
        bookmark = start = _starting_point(job)
        reading.continued = bool(start.place)
        sieve = partial(MemberRules, job.rules, reading.skips.append)
        for result in extract_file(
            job.file.name, source=job.source, limits=self._limits, sieve=sieve, after=start
        ):
            yield result
            if not result.bookmark.place:  # The file's own result, which is the last.
                if isinstance(result, Extracted) and result.document.type == "mbox":
                    reading.resume = mailboxes.seal(job.file, bookmark)
                continue
            now = time.monotonic()
            if bookmark is start:
                step = min(STEP_RATIO * (now - began), LONGEST_STEP * self._seconds)
                deadline = max(deadline, now + max(step, SHORTEST_STEP * self._seconds))
            bookmark = result.bookmark
            if now >= deadline:
                reading.resume = Resume(bookmark)
                return


def _without_content(one: Document) -> Document:
    return Document(one.id, name=one.name, type=one.type, date=one.date, source=one.source)


def _starting_point(job: Job) -> Bookmark:
    if job.resume and (job.resume.is_pause or mailboxes.has_only_grown(job.file, job.resume)):
        return job.resume.bookmark
    return Bookmark()


def _note(job: Job, result: Result, reading: Reading) -> bool:
    """Add a result to the reading. Returns whether its document goes into the index."""
    id = result.document.id
    is_own = id == job.file.name
    if isinstance(result, Skipped):
        reading.skips.append(Skip(id, str(result.reason), result.detail))
        if is_own and result.reason not in NO_FAILURE:
            reading.failure = result.reason
            reading.missing = not os.path.lexists(id)
            if job.known or reading.missing:
                return False
    elif result.omission:
        reason, detail = result.omission
        reading.skips.append(Skip(id, str(reason), detail))
    if is_own:
        found, base = (result.links, result.base) if isinstance(result, Extracted) else ((), "")
        reading.outlinks = links.pack_file(job.source, id, found, base)
    reading.ids.append(id)
    return True


def _let_settle(changed_ns: int) -> None:
    """Wait until a further edit would change the file's stamp.

    File times advance in ticks: of milliseconds, or of two seconds on FAT. An edit after our read
    but within the tick of the last one would never be noticed.
    """
    tick = 2 * SECOND_NS if changed_ns % SECOND_NS == 0 else SECOND_NS // 50
    if 0 <= (age := time.time_ns() - changed_ns) < tick:
        time.sleep((tick - age) / SECOND_NS)
