"""While a run lasts: a progress bar on a terminal, and a clean stop on Ctrl-C."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, current_thread, main_thread
from typing import TYPE_CHECKING

from findling.cli.terminal import safe, tell
from findling.sources.progress import Listener, Progress

if TYPE_CHECKING:
    import rich.progress

LABELS = {
    "waiting": "Waiting for another run to finish with",
    "reading": "Reading",
    "removing": "Removing",
    "wiping": "Wiping the removed text",
    "ranking": "Ranking links",
    "merging": "Merging segments",
    "embedding": "Embedding",
}
SOURCE_WIDTH = 40


@contextmanager
def stop_on_signal() -> Iterator[Event]:
    """The first Ctrl-C asks the run to stop. The second ends the process, which is safe too."""
    stop = Event()

    def request_stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    before = {number: signal.signal(number, request_stop) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def show_progress() -> Iterator[Listener]:
    if not sys.stderr.isatty():
        yield _WaitNotice()
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[count]}"),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as display:
        yield _Bar(display)


class _Bar:
    def __init__(self, display: rich.progress.Progress) -> None:
        self._display = display
        self._task = display.add_task("Starting", total=None, count="")

    def __call__(self, event: Progress) -> None:
        source = safe(event.source.encode(errors="replace").decode())
        if len(source) > SOURCE_WIDTH:
            source = "…" + source[1 - SOURCE_WIDTH :]
        count = f"{event.done:,}/{event.total:,}" if event.total else f"{event.done or '':}"
        # A task that has reached its total counts as finished for good, and its clock stops.
        self._display.tasks[0].total = event.total + 0.01 if event.total else None
        label = f"{LABELS[event.phase]} {source}"
        self._display.update(self._task, description=label, completed=event.done, count=count)


class _WaitNotice:
    """Without a terminal, only a wait needs explaining."""

    def __init__(self) -> None:
        self._told: set[str] = set()

    def __call__(self, event: Progress) -> None:
        if event.phase == "waiting" and event.source not in self._told:
            self._told.add(event.source)
            tell(f"{LABELS['waiting']} {event.source}")
