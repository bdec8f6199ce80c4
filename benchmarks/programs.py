"""Running Findling's command line, and servers on loopback."""

import json
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks import measure
from benchmarks.cache import PROJECT, program, scratch

LOOPBACK = "127.0.0.1"
TOKEN = "benchmark-token-for-loopback"
_START_SECONDS = 60
_STOP_SECONDS = 20


def findling(index: Path, *arguments: object) -> list[object]:
    """The installed `findling` command, as a user runs it."""
    return [Path(sys.executable).with_name("findling"), "--index", index, *arguments]


def findling_json(index: Path, *arguments: object) -> dict:
    return json.loads(measure.run(findling(index, *arguments, "--json")).output)


def milliseconds(command: list[object], runs: int = 20) -> float:
    """A whole process's median time, by hyperfine. The command must succeed."""
    measure.run(command)  # Warms up, and shows the message of a failure, which hyperfine hides.
    with scratch() as folder:
        results = folder / "results.json"
        options = ["--shell=none", f"--runs={runs}", "--export-json", results]
        measure.run([program("hyperfine"), *options, shlex.join(map(str, command))])
        return json.loads(results.read_text())["results"][0]["median"] * 1000


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def background(command: Iterable[object], cwd: Path = PROJECT) -> Iterator[subprocess.Popen]:
    """Keep a process for the length of the block, then stop it as Ctrl-C would."""
    with tempfile.TemporaryFile() as messages:
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=messages,
            stderr=messages,
            cwd=cwd,
            # A shell's background job inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        try:
            yield process
        finally:
            if process.poll():
                messages.seek(0)
                sys.stderr.write(messages.read()[-2000:].decode(errors="replace"))
            process.send_signal(signal.SIGINT)
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


@contextmanager
def serving(command: Iterable[object], port: int, cwd: Path = PROJECT) -> Iterator[int]:
    """Start a server, wait until it listens, and give its process id."""
    with background(command, cwd) as process:
        deadline = time.monotonic() + _START_SECONDS
        while not _listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{process.args} did not start to listen")
            time.sleep(0.05)
        yield process.pid


@contextmanager
def findling_server(index: Path) -> Iterator[tuple[int, int]]:
    """`findling serve`: its port and process id."""
    port = free_port()
    command = findling(index, "serve", "--port", port, "--token", TOKEN, "--no-browser")
    with serving(command, port) as pid:
        yield port, pid


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
