"""The jobs that wait for a worker, and how they are cut into batches.

Each batch becomes a segment, and each segment repeats much of the dictionary, so batches should be
few. But the workers should also finish together, and only a guess can be made at a job's cost.
"""

import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Generic, TypeVar

Job = TypeVar("Job")

MAX_BATCH_JOBS = 20_000
SHORTEST_BATCH_SECONDS = 0.5
BATCH_SECONDS = 5.0
"""A worker hands back what it has not begun by then. Long, as small segments must be merged."""
RESERVE = 0.15
"""The part of a fair share that is kept back, to even out what the guesses got wrong."""
FILE_WEIGHT, LEAST_BATCH_WEIGHT, MAX_WEIGHT = 4 << 10, 256 << 10, 4 << 20


def weigh(size: int) -> int:
    """Work is reckoned in bytes. A very large file is often a film, of which nothing is read."""
    return min(size + FILE_WEIGHT, MAX_WEIGHT)


@dataclass(frozen=True, eq=False)
class Batch(Generic[Job]):
    jobs: list[Job]
    weight: int
    started: float


class Backlog(Generic[Job]):
    def __init__(self, weight_of: Callable[[Job], int]) -> None:
        self._weight_of = weight_of
        self._jobs: deque[Job] = deque()
        self._begun: deque[Job] = deque()
        self._weight = 0
        self._rate = 0.0  # One worker's weight a second, in the latest batch.

    def __len__(self) -> int:
        return len(self._jobs) + len(self._begun)

    def add(self, job: Job) -> None:
        self._jobs.append(job)
        self._weight += self._weight_of(job)

    def add_begun(self, job: Job) -> None:
        """The rest of a long job. It goes first, and alone, so that no other waits behind it."""
        self._begun.append(job)

    def take(self, workers: int, running: Collection[Batch[Job]]) -> Batch[Job]:
        """One worker's share of all that remains to be done, here and in the running batches."""
        now = time.monotonic()
        if self._begun:
            job = self._begun.popleft()
            return Batch([job], self._weight_of(job), now)
        begun = sum(max(0, one.weight - self._rate * (now - one.started)) for one in running)
        share = (self._weight + begun) / workers
        least = max(LEAST_BATCH_WEIGHT, self._rate * SHORTEST_BATCH_SECONDS)
        if workers > 1 and share > 3 * least:
            share *= 1 - RESERVE
        share = max(share, least)
        if self._weight - share < least / 2:
            share = self._weight
        jobs: list[Job] = []
        weight = 0
        while weight < share and self._jobs and len(jobs) < MAX_BATCH_JOBS:
            jobs.append(self._jobs.popleft())
            weight += self._weight_of(jobs[-1])
        self._weight -= weight
        return Batch(jobs, weight, now)

    def settle(self, batch: Batch[Job], done: int) -> None:
        """Take back what the worker had no time for, and learn its pace."""
        left = sum(map(self._weight_of, batch.jobs[done:]))
        self._jobs.extendleft(reversed(batch.jobs[done:]))
        self._weight += left
        self._rate = (batch.weight - left) / max(time.monotonic() - batch.started, 0.001)
