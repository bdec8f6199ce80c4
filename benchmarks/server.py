"""Searching the manuals over HTTP, ten snippets to a reply, under load from wrk."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from urllib.request import Request, urlopen

import psutil

from benchmarks import corpora, engines, measure, queries
from benchmarks.cache import program, scratch
from benchmarks.options import OURS, Options, log
from benchmarks.programs import (
    LOOPBACK,
    TOKEN,
    background,
    findling,
    findling_server,
    free_port,
    serving,
)
from benchmarks.report import Table
from benchmarks.web import meilisearch

QUERIES = 5000
CONNECTIONS = 8
SECONDS = 8
TANTIVY = "Tantivy"
SEARCH = "/api/search?q="
_SCRIPT = Path(__file__).parent / "web" / "load.lua"
_RATE = "requests a second"
_BETTER = {_RATE: "higher", "p50, ms": "lower", "p99, ms": "lower", "errors": None}


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    paths: list[str]

    def load(self, seconds: int) -> dict[str, float]:
        with scratch() as folder:
            (folder / "paths").write_text("\n".join(self.paths))
            command = [program("wrk"), "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout=30s"]
            command += ["-H", f"Authorization: Bearer {TOKEN}", "-s", _SCRIPT]
            usage = measure.run([*command, self._url("/"), "--", folder / "paths"])
        return json.loads(usage.output.splitlines()[-1])

    def hits(self, path: str) -> int:
        request = Request(self._url(path), headers={"Authorization": f"Bearer {TOKEN}"})
        with urlopen(request) as reply:
            return len(json.load(reply)["hits"])

    def cpu_seconds(self) -> float:
        times = psutil.Process(self.pid).cpu_times()
        return times.user + times.system

    def add_footprint(self, table: Table, moment: str) -> None:
        table.add(moment, "memory, MB", measure.megabytes_in_use(self.pid), None)
        table.add(moment, "open files", psutil.Process(self.pid).num_fds(), None)

    def _url(self, path: str) -> str:
        return f"http://{LOOPBACK}:{self.port}{path}"


def run(options: Options) -> Iterator[Table]:
    corpus = corpora.manual_texts(options.fraction)
    runs = queries.word_runs([text for _, text in corpora.read(corpus)][::5], QUERIES)
    asked = ["%20".join(words) for words in runs]
    seconds = options.scaled(SECONDS, 2)
    table = Table(
        "Search over HTTP",
        f"wrk, {CONNECTIONS} connections for {seconds} s, {QUERIES:,} queries of 2 to 4 words. "
        "Tantivy stands behind a bare FastAPI route.",
    )
    with scratch() as index:
        measure.run(findling(index, "add", corpora.manuals(options.fraction)))
        for system in options.systems(TANTIVY, "Meilisearch"):
            with _started(system, index, corpus, asked) as server:
                log(f"{system}: under load")
                hits = fmean(map(server.hits, server.paths[:20]))
                server.load(2)
                before, figures = server.cpu_seconds(), server.load(seconds)
                for label, value in figures.items():
                    table.add(label, system, value, _BETTER[label])
                spent, requests = server.cpu_seconds() - before, figures[_RATE] * seconds
                table.add("CPU time, ms a request", system, spent / requests * 1000)
                table.add("hits in a reply", system, hits, None)
                table.add("memory, MB", system, measure.megabytes_in_use(server.pid))
        yield table
        if options.wants("endurance"):
            with _started(OURS, index, corpus, asked) as server:
                yield _endurance(server, index, corpora.kernel(options.fraction), seconds // 2)


def _endurance(server: Server, index: Path, folder: Path, seconds: int) -> Table:
    table = Table("Findling's server over time", f"Successive loads of {seconds} s.")
    table.note += " The server watches its folders, so it takes over an interrupted run."

    def load(moment: str) -> None:
        for label, value in server.load(seconds).items():
            table.add(moment, label, value, None)
        server.add_footprint(table, moment)

    for moment in ("first load", "second load", "third load"):
        load(moment)
    with background(findling(index, "add", folder)) as indexing:
        for moment in ("while the kernel tree is indexed", "still indexing"):
            load(moment)
        if indexing.poll() is not None:
            table.note += f" **Indexing ended early, with status {indexing.returncode}.**"
    load("after that run is interrupted")
    return table


@contextmanager
def _started(system: str, index: Path, corpus: Path, asked: list[str]) -> Iterator[Server]:
    if system == OURS:
        running, route = findling_server(index), SEARCH
    elif system == TANTIVY:
        running, route = _tantivy_server(corpus), SEARCH
    else:
        running, route = meilisearch.server(corpus), meilisearch.SEARCH
    with running as (port, pid):
        yield Server(port, pid, [route + query for query in asked])


@contextmanager
def _tantivy_server(corpus: Path) -> Iterator[tuple[int, int]]:
    folder, port = engines.build(TANTIVY, corpus).folder, free_port()
    with serving([sys.executable, "-m", "benchmarks.web.tantivy_api", port, folder], port) as pid:
        yield port, pid
