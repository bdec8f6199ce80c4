"""The system's word of which files changed.

It is taken in a process of its own. watchfiles holds the interpreter's lock while it sets a watch
on every folder, which for a large tree would stop a server from answering for seconds.
"""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import wait
from contextlib import suppress
from functools import cache
from threading import Event

from findling.extract.isolation import ReaderPool, WorkerError

TICK_SECONDS = 0.3
BLIND_SURVEY_SECONDS = 1.0
"""The pause between surveys while the system refuses to watch, as when it is out of watches."""

Changes = set[str] | None
"""The paths that changed. None: anything may have."""


def notices(roots: tuple[str, ...], stop: Event) -> Generator[Changes, None, None]:
    """What changed since the last tick. The first answer, None, comes once the watches are set."""
    if not roots:
        yield None
        while not stop.wait(TICK_SECONDS):
            yield set()
        return
    pool = ReaderPool(1)
    try:
        answer = pool.submit(_next_changes, roots)
        while not stop.is_set():
            if wait([answer], TICK_SECONDS).done:
                try:
                    yield answer.result()
                except WorkerError:  # It was killed, and another will take its place.
                    yield None
                    stop.wait(BLIND_SURVEY_SECONDS)
                answer = pool.submit(_next_changes, roots)
    finally:
        pool.shutdown(cancel_futures=True)


def _next_changes(roots: tuple[str, ...]) -> Changes:
    return next(_watch(roots))


@cache  # The watches last from one call in the process to the next.
def _watch(roots: tuple[str, ...]) -> Iterator[Changes]:
    import watchfiles

    tick = int(TICK_SECONDS * 1000)
    while True:
        with suppress(OSError, RuntimeError, UnicodeError):
            batches = watchfiles.watch(
                *roots,
                watch_filter=None,
                debounce=tick,
                rust_timeout=tick,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            for number, changes in enumerate(batches):
                yield {path for _, path in changes} if number else None
        yield None
        time.sleep(BLIND_SURVEY_SECONDS)
