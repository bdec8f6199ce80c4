"""The work behind the pages: updates and removals on request, watching, and scheduled refreshes."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from findling.errors import FindlingError
from findling.library import Kind, Library, Progress, RunError, Summary
from findling.web.intake import discard_upload

log = logging.getLogger(__name__)

MOST_UPDATES_AT_ONCE = 4  # Each has workers and a memory budget of its own.
_SCHEDULE_SECONDS = 30
_REWATCH_SECONDS = 30  # After the watcher has failed.


@dataclass(frozen=True)
class Activity:
    """What is being done to a source: a phase of a run, "queued" or "removing"."""

    phase: str
    done: int = 0
    total: int | None = None


@dataclass(eq=False)
class _Job:
    activities: dict[str, Activity]
    removes: bool = False
    stop: threading.Event = field(default_factory=threading.Event)
    ended: threading.Event = field(default_factory=threading.Event)

    def note(self, progress: Progress) -> None:
        # Replaced whole, since other threads read it.
        concerned = [progress.source] if progress.source else self.activities
        activity = Activity(progress.phase, progress.done, progress.total)
        self.activities = self.activities | dict.fromkeys(concerned, activity)


class Keeper:
    """Runs the library's long calls on threads. As a context, it also keeps sources current."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._lock = threading.RLock()
        self._jobs: list[_Job] = []
        self._turns = threading.Semaphore(MOST_UPDATES_AT_ONCE)
        self._closing = threading.Event()
        self._attempted: dict[str, float] = {}
        self.failures: dict[str, str] = {}
        """Why the last job on a source broke off. The watcher's is under the empty location."""

    def __enter__(self) -> Self:
        self._routines = [
            threading.Thread(target=routine) for routine in (self._watch, self._keep_schedule)
        ]
        for routine in self._routines:
            routine.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Stop the runs, which the next start resumes, and let removals finish."""
        with self._lock:
            self._closing.set()
            jobs = list(self._jobs)
        for job in jobs:
            if not job.removes:
                job.stop.set()
        for job in jobs:
            job.ended.wait()
        for routine in self._routines:
            routine.join()

    def activities(self) -> dict[str, Activity]:
        """By source. Of two jobs on one source, the one that is getting on speaks for it."""
        with self._lock:
            pairs = [pair for job in self._jobs for pair in job.activities.items()]
        weights = {"queued": -1, "waiting": -1, "removing": 1}
        return dict(sorted(pairs, key=lambda pair: weights.get(pair[1].phase, 0)))

    def update(self, locations: Sequence[str], *, wait: bool = True) -> None:
        """Start updating those sources that are not already in hand."""
        with self._lock:
            if not (idle := [one for one in locations if one not in self.activities()]):
                return
            self._attempted |= dict.fromkeys(idle, time.time())
            job = _Job(dict.fromkeys(idle, Activity("queued")))

            def work() -> None:
                with self._turns:
                    self._library.update(*idle, wait=wait, progress=job.note, stop=job.stop)

            self._start(job, work)

    def stop(self, location: str) -> None:
        """Stop the runs on a source. Other sources in those runs become due again."""
        with self._lock:
            for job in self._jobs:
                if location in job.activities and not job.removes:
                    job.stop.set()
                    for other in job.activities.keys() - {location}:
                        self._attempted.pop(other, None)

    def remove(self, location: str) -> None:
        def work() -> None:
            self._library.remove(location)
            discard_upload(self._library, location)

        with self._lock:
            self.stop(location)
            self._start(_Job({location: Activity("removing")}, removes=True), work)

    def _start(self, job: _Job, work: Callable[[], None]) -> None:
        with self._lock:
            if self._closing.is_set():
                job.ended.set()
                return
            for location in job.activities or [""]:
                self.failures.pop(location, None)
            self._jobs.append(job)
            threading.Thread(target=self._run, args=(job, work)).start()

    def _run(self, job: _Job, work: Callable[[], None]) -> None:
        locations = list(job.activities) or [""]
        try:
            work()
        except RunError:
            pass  # The library keeps the cause with each source that failed.
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, FindlingError))
            self.failures |= dict.fromkeys(locations, str(error))
        finally:
            with self._lock:
                self._jobs.remove(job)
            job.ended.set()

    def _watch(self) -> None:
        """A removal stops the watcher to get the source's lease, so it is started again."""
        while not self._closing.is_set():
            job = _Job({})
            rest = partial(self._rest, job)
            watch = partial(self._library.watch, stop=job.stop, progress=job.note, report=rest)
            self._start(job, watch)
            job.ended.wait()
            with self._lock:
                removals = [other for other in self._jobs if other.removes]
            for removal in removals:
                removal.ended.wait()
            if "" in self.failures:
                self._closing.wait(_REWATCH_SECONDS)

    def _rest(self, watcher: _Job, summary: Summary) -> None:
        watcher.activities = {}
        for location in summary.sources:
            self.failures.pop(location, None)

    def _keep_schedule(self) -> None:
        settings = self._library.settings
        periods: dict[tuple[Kind, ...], float] = {
            (Kind.FEED, Kind.FEED_LIST, Kind.OPML): settings.feed_refresh_minutes * 60,
            (Kind.SITE,): settings.site_refresh_minutes * 60,
        }
        periods = {kinds: seconds for kinds, seconds in periods.items() if seconds}
        while periods and not self._closing.is_set():
            try:
                for kinds, seconds in periods.items():
                    self.update(self._due(kinds, time.time() - seconds), wait=False)
            except FindlingError as error:
                log.error("%s", error)
            self._closing.wait(min(_SCHEDULE_SECONDS, *periods.values()))

    def _due(self, kinds: Sequence[Kind], cutoff: float) -> list[str]:
        """Sources neither updated nor tried since the cutoff, so a dead one is not hammered."""
        return [
            source.location
            for source in self._library.sources()
            if source.kind in kinds
            and (source.updated is None or source.updated.timestamp() <= cutoff)
            and self._attempted.get(source.location, cutoff) <= cutoff
        ]
