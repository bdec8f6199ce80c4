"""Brings folders up to date: surveys them, hands out batches and commits what comes back."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import chain, groupby
from typing import TYPE_CHECKING

from findling import links
from findling.extract import Limits, Reason
from findling.platform import mount_points
from findling.sources.commit import Commit, Yield
from findling.sources.folder.backlog import Backlog, Batch
from findling.sources.folder.focus import Focus
from findling.sources.folder.reading import Job, Reading, read_files, stamp_of_failure
from findling.sources.folder.survey import Edit, Survey
from findling.sources.progress import Progress
from findling.sources.run import Run
from findling.sources.source import Source, SourceError

if TYPE_CHECKING:
    from findling.storage.workshop import Draft

FIRST_BATCH_SECONDS = 0.4
"""Short, so that there are results to search almost at once."""
BATCH_SECONDS = 5.0
"""Long, because each batch is a segment, and small segments must be merged."""
POLL_SECONDS = 0.1
MAX_BACKLOG_FILES = 100_000
MAX_EDITS = 10_000


def update(run: Run, sources: Sequence[Source], focus: Focus | None = None) -> None:
    mounted = mount_points()
    surveys = [Survey(run, source, mounted, focus) for source in sources]
    _Pipeline(run, sources, chain.from_iterable(surveys)).drain()
    if not focus and not run.stop.is_set():
        for survey in surveys:
            run.finish(survey.source, survey.error)


class _Pipeline:
    def __init__(
        self, run: Run, sources: Sequence[Source], findings: Iterator[Job | Edit | None]
    ) -> None:
        self._run = run
        self._sources = {source.location: source for source in sources}
        self._findings = findings
        self._surveyed = False
        self._backlog = Backlog()
        self._edits: list[Edit] = []
        self._running: dict[Future[tuple[list[Draft], list[Reading]]], Batch] = {}
        self._seconds = FIRST_BATCH_SECONDS
        self._location = sources[0].location
        self._done = self._found = 0

    def drain(self) -> None:
        while not self._run.stop.is_set():
            surveying = self._survey()
            self._hand_out()
            total = self._found if self._surveyed else None
            self._run.report(Progress("reading", self._location, self._done, total))
            if self._surveyed and not self._running:
                break
            finished, _ = wait(self._running, 0 if surveying else POLL_SECONDS, FIRST_COMPLETED)
            for future in finished:
                self._collect(future)
        self._commit_edits()

    def _survey(self) -> bool:
        """Go on with the survey for a moment. Returns whether there is more to do right away."""
        if len(self._backlog) >= MAX_BACKLOG_FILES:
            return False
        deadline = time.monotonic() + POLL_SECONDS
        for finding in self._findings:
            if isinstance(finding, Job):
                self._backlog.add(finding)
                self._found += 1
            elif finding:
                self._edits.append(finding)
                if len(self._edits) >= MAX_EDITS:
                    self._commit_edits()
            if time.monotonic() > deadline:
                return True
        self._surveyed = True
        return False

    def _hand_out(self) -> None:
        limits = Limits.of(self._run.settings)
        while self._backlog and len(self._running) < (workers := self._run.workers).count:
            batch = self._backlog.take(workers.count, self._running.values())
            future = workers.submit(read_files, batch.jobs, limits, self._seconds)
            self._running[future] = batch
            self._location = batch.jobs[0].source
            self._seconds = BATCH_SECONDS

    def _collect(self, future: Future[tuple[list[Draft], list[Reading]]]) -> None:
        batch = self._running.pop(future)
        drafts, readings = future.result()
        self._backlog.settle(batch, len(readings))
        self._hand_out()
        with self._run.commit() as commit:
            self._apply_edits(commit)
            commit.publish(drafts)
            read = zip(batch.jobs, readings, strict=False)
            for location, some in groupby(read, lambda pair: pair[0].source):
                yields = [self._yield(commit, *pair) for pair in some]
                commit.hold_all(self._sources[location], yields)
            links.record(commit.db, [one.outlinks for one in readings if one.outlinks])
        self._done += len(readings)

    def _yield(self, commit: Commit, job: Job, reading: Reading) -> Yield:
        source = self._sources[job.source]
        if reading.missing and self._run.workers.remote and os.path.lexists(job.path):
            raise SourceError(
                f"A worker of the cluster cannot see {job.path}. "
                f"Every worker needs {job.source} at that same path."
            )
        ids = reading.ids
        if reading.failure:
            earlier = {job.path, *commit.held(source, job.path)}
            ids = [*(id for id in earlier if id in self._run.index), *ids]
        stamp: str | None = job.stamp
        if reading.failure is Reason.UNREADABLE:
            stamp = None  # The fault may be the disk's or the network's, and pass.
        elif reading.skips:
            stamp = stamp_of_failure(job.stamp, self._run.settings)
        return Yield(job.path, ids, stamp, reading.skips)

    def _commit_edits(self) -> None:
        if self._edits:
            with self._run.commit() as commit:
                self._apply_edits(commit)

    def _apply_edits(self, commit: Commit) -> None:
        for edit in self._edits:
            edit(commit)
        self._edits.clear()
