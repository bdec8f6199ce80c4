"""Clocks and meters: the latency of a call, and the time and memory of a process."""

import math
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

from benchmarks.cache import PROJECT

T = TypeVar("T")

MEGABYTE = 1e6
_MEMORY_POLL_SECONDS = 0.05


def latencies(
    call: Callable[[T], object], inputs: Sequence[T], rounds: int = 5, patience: float = 3.0
) -> list[float]:
    """Each input's best time, in µs. A round calls every input once, so none is met twice running.

    Rounds after the second are left out once `patience` seconds have passed.
    """
    best = [math.inf] * len(inputs)
    clock = time.perf_counter
    deadline = clock() + patience
    for finished in range(rounds):
        if finished >= 2 and clock() > deadline:
            break
        for number, value in enumerate(inputs):
            start = clock()
            call(value)
            best[number] = min(best[number], clock() - start)
    return [seconds * 1e6 for seconds in best]


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@dataclass(frozen=True)
class Usage:
    """What a command and the processes that it started used."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    output: str


def run(command: Iterable[object], **environment: str) -> Usage:
    """Run a command to its end. A failure raises, with the end of its messages."""
    arguments = [str(argument) for argument in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            arguments, stdout=output, stderr=messages, cwd=PROJECT, env=os.environ | environment
        )
        with Meter(process.pid) as meter:
            _, status, used = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            messages.seek(0)
            ending = messages.read()[-2000:].decode(errors="replace")
            raise RuntimeError(f"{arguments[:6]} ended with {process.returncode}:\n{ending}")
        output.seek(0)
        return Usage(elapsed, used.ru_utime + used.ru_stime, meter.peak, output.read())


class Meter:
    """Samples the memory of a process and its descendants while the block runs."""

    def __init__(self, pid: int) -> None:
        self.peak = 0.0
        self._pid = pid
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> "Meter":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._done.wait(_MEMORY_POLL_SECONDS):
            self.peak = max(self.peak, megabytes_in_use(self._pid))


def megabytes_in_use(pid: int) -> float:
    """Resident memory of a process tree, less mapped files, which the system can take back."""
    total = 0
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                total += memory.rss - memory.shared
    return total / MEGABYTE


def megabytes_on_disk(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / MEGABYTE
