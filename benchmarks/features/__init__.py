"""Every feature of the Python interface, on 100 documents and on the passages, beside Tantivy.

ours.py and theirs.py each hold a class with one method for a feature. A feature that Tantivy
lacks has no method there, and gets no figure.
"""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks import corpora, measure, queries
from benchmarks.cache import scratch
from benchmarks.corpora import Passage
from benchmarks.features import workloads
from benchmarks.features.ours import Ours
from benchmarks.features.theirs import Theirs
from benchmarks.features.workloads import INPUTS, Workload
from benchmarks.options import OURS, SEED, Options, log, sample
from benchmarks.report import Table

CHINESE_DOCUMENTS = 20_000
LONG_DOCUMENTS = 12
LONG_PASSAGES = 8000
CHURN_SHARE = 0.25
CHURN_COMMITS = 27
THREAD_SECONDS = 1.0
_NOTE = f"Mean µs for a call, over up to {INPUTS} inputs."

Engines = dict[str, Ours | Theirs]


def run(options: Options) -> Iterator[Table]:
    systems = options.systems("Tantivy")
    if options.wants("small"):
        yield from _everything(systems, corpora.few_passages(), threads=False)
    if options.wants("large"):
        yield from _everything(systems, corpora.passages(options.fraction), threads=True)
    if options.wants("chinese"):
        yield _chinese(systems, options.scaled(CHINESE_DOCUMENTS))
    if options.wants("long"):
        yield _long_documents(systems, options)
    if options.wants("churn"):
        yield _churn(systems, corpora.passages(options.fraction * CHURN_SHARE))


@contextmanager
def _indexed(systems: list[str], passages: Sequence[Passage], **kind: bool) -> Iterator[Engines]:
    with ExitStack() as stack:
        engines = {}
        for system in systems:
            engine = (Ours if system == OURS else Theirs)(stack.enter_context(scratch()), **kind)
            stack.callback(engine.close)
            engine.add(passages)
            engines[system] = engine
        yield engines


def _time(table: Table, engines: Engines, loads: Sequence[Workload]) -> Table:
    log(table.title)
    for label, method, inputs in loads:
        for system, engine in engines.items():
            if call := getattr(engine, method, None):
                table.add(label, system, fmean(measure.latencies(call, inputs, patience=0.3)))
    return table


def _everything(systems: list[str], corpus: Path, threads: bool) -> Iterator[Table]:
    passages = list(corpora.read(corpus))
    title, loads = f"Features, {len(passages):,} documents", workloads.everything(passages)
    with _indexed(systems, passages) as engines:
        del passages  # Or the garbage collector would walk them in the middle of a timing.
        table = _time(Table(title, _NOTE), engines, loads)
        if threads:
            yield _threads(engines, loads)
        with scratch() as folder:
            for system, engine in engines.items():
                (taken,) = measure.latencies(engine.export, [folder / f"{system}.jsonl"])
                table.add("export everything as JSON Lines", system, taken)
        for system, engine in engines.items():
            table.add("commit one document and find it", system, _commit_time(engine))
        yield table


def _commit_time(engine: Ours | Theirs) -> float:
    """A mean and no best, since the merges that commits cause are part of their cost."""
    start = time.perf_counter()
    for number in range(INPUTS):
        engine.add([(f"note/{number}", f"A note on the walrus{number} and its ledger.")])
        engine.top(f"walrus{number}")
    return (time.perf_counter() - start) / INPUTS * 1e6


def _threads(engines: Engines, loads: Sequence[Workload]) -> Table:
    table = Table("Two threads on one index")
    for label, method, inputs in loads:
        if label in workloads.HEAVY:
            for system, engine in engines.items():
                one, two = (_throughput(getattr(engine, method), inputs, n) for n in (1, 2))
                table.add(f"{label}, queries a second on two", system, two, "higher")
                table.add(f"{label}, two threads over one", system, two / one, None)
    return table


def _throughput(call: Callable[[str], object], inputs: Sequence[str], threads: int) -> float:
    def rate(_: int) -> float:
        start, calls = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - start) < THREAD_SECONDS:
            for text in inputs:
                call(text)
            calls += len(inputs)
        return calls / elapsed

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(rate, range(threads)))


def _chinese(systems: list[str], documents: int) -> Table:
    passages = workloads.chinese_passages(documents)
    table = Table(f"Chinese, {documents:,} documents", _NOTE)
    with _indexed(systems, passages, chinese=True) as engines:
        questions = queries.questions("xquad-zh", INPUTS)
        pairs = [word[:2] for question in questions for word in question.split() if len(word) > 1]
        loads = [("a question", "chinese", questions), ("two characters", "top", pairs[:INPUTS])]
        return _time(table, engines, loads)


def _long_documents(systems: list[str], options: Options) -> Table:
    texts = [text for _, text in corpora.read(corpora.passages(options.fraction * CHURN_SHARE))]
    random.Random(SEED).shuffle(texts)
    size = min(LONG_PASSAGES, len(texts) // LONG_DOCUMENTS)
    books = [(f"book/{n}", " ".join(texts[n * size :][:size])) for n in range(LONG_DOCUMENTS)]
    megabytes = len(books[0][1]) / measure.MEGABYTE
    table = Table(f"{LONG_DOCUMENTS} documents of {megabytes:.1f} MB each", _NOTE)
    loads = workloads.three_kinds(texts[: size * LONG_DOCUMENTS])
    loads += [(f"{label}, ten snippets", "snippets", some[:3]) for label, _, some in loads[::2]]
    with _indexed(systems, books) as engines:
        return _time(table, engines, loads)


def _churn(systems: list[str], corpus: Path) -> Table:
    passages = list(corpora.read(corpus))
    table = Table(f"{len(passages):,} documents in {CHURN_COMMITS} commits, a fifth deleted", _NOTE)
    doomed = [id for id, _ in sample(passages, len(passages) // 5)]
    with _indexed(systems, []) as engines:
        for system, engine in engines.items():
            for number in range(CHURN_COMMITS):
                engine.add(passages[number::CHURN_COMMITS])
            taken = measure.seconds(partial(engine.delete, doomed))
            table.add("deleting them, for each document", system, taken / len(doomed) * 1e6)
            table.add("segments left by its own merge policy", system, engine.segments(), None)
        return _time(table, engines, workloads.three_kinds([text for _, text in passages]))
