"""Search libraries behind one face: index a file of passages, then time queries on it.

A Python engine is a module here with `build(folder, passages)` and a class `Searcher(folder)`,
whose `spell(query)` gives the query in the engine's syntax, `top(text)` finds the ten best
scored hits, and `count(text)` counts the matches. Lucene does the same in a process of its own.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from benchmarks import measure
from benchmarks.cache import scratch_until_exit
from benchmarks.options import log
from benchmarks.queries import Query

LIMIT = 10
MEMORY_MB = 768
"""The indexing buffer that each peer gets: Findling's default budget."""


@dataclass(frozen=True)
class Build:
    folder: Path
    documents: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    megabytes: float


@dataclass(frozen=True)
class Answer:
    query: Query
    microseconds: float
    matches: int


def module(engine: str) -> ModuleType:
    return import_module(f"{__name__}.{engine.lower()}")


@cache
def build(engine: str, corpus: Path) -> Build:
    """Index the corpus in a new process, on one thread, once in a run."""
    log(f"{engine}: indexing {corpus.name}")
    folder = scratch_until_exit()
    if engine == "Lucene":
        command = module(engine).command("index", folder, corpus, MEMORY_MB)
    else:
        command = [sys.executable, "-m", __name__, engine, folder, corpus]
    usage = measure.run(command)
    return Build(
        folder,
        **json.loads(usage.output),
        peak_megabytes=usage.peak_megabytes,
        megabytes=measure.megabytes_on_disk(folder),
    )


def ask(engine: str, folder: Path, queries: Sequence[Query], **options: str) -> list[Answer]:
    """Time each query's top ten. Matches are counted apart, to show that engines agree."""
    log(f"{engine}: {len(queries)} queries")
    if engine == "Lucene":
        figures = module(engine).time_queries(folder, queries)
    else:
        searcher = module(engine).Searcher(folder, **options)
        texts = [searcher.spell(query) for query in queries]
        times = measure.latencies(searcher.top, texts, rounds=100, patience=6)
        figures = zip(times, map(searcher.count, texts), strict=True)
    return [Answer(query, *pair) for query, pair in zip(queries, figures, strict=True)]
