"""Indexing and top-ten search on the passages, beside other search libraries."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean, median

from benchmarks import corpora, engines, queries
from benchmarks.engines import Answer
from benchmarks.measure import MEGABYTE
from benchmarks.options import OURS, Options
from benchmarks.queries import ANY, KINDS, Query
from benchmarks.report import Table

QUERIES = 300
SLOW_SHARE = 0.1
SLOW_QUERIES = 100
AGREEMENT = 0.8
"""The least ratio between two engines' match counts that stemmers and word splitting explain."""

Answers = dict[str, list[Answer]]


def run(options: Options) -> Iterator[Table]:
    if options.wants("passages"):
        yield from _on_passages(options)
    if options.wants("sample") and len(systems := options.systems("FTS5", "bm25s")) > 1:
        corpus = corpora.passages(options.for_slow_peers(SLOW_SHARE))
        yield _indexing("Indexing a sample", systems, corpus)
        answers = _ask(systems, corpus, queries.from_text(corpus, SLOW_QUERIES))
        yield _searching("Top 10 in a sample", answers)


def _on_passages(options: Options) -> Iterator[Table]:
    systems = options.systems("Tantivy", "Lucene")
    corpus = corpora.passages(options.fraction)
    yield _indexing("Indexing the passages", systems, corpus)

    from_text = queries.from_text(corpus, QUERIES)
    answers = _ask(systems, corpus, from_text + queries.from_web())
    own = {system: found[: len(from_text)] for system, found in answers.items()}
    web = {system: found[len(from_text) :] for system, found in answers.items()}
    yield _searching("Top 10, words from the text", own)
    yield _searching("Top 10, web queries", web)

    best = engines.ask(OURS, engines.build(OURS, corpus).folder, from_text, rank="best")
    yield _searching("Top 10, Findling's `best` beside the peers' plain BM25", own | {OURS: best})


def _indexing(title: str, systems: Sequence[str], corpus: Path) -> Table:
    table = Table(title)
    for system in systems:
        build = engines.build(system, corpus)
        table.add("CPU time, s", system, build.cpu_seconds)
        table.add("elapsed, s", system, build.seconds)
        table.add("index, MB", system, build.megabytes)
        table.add("peak memory, MB", system, build.peak_megabytes)
    size = corpus.stat().st_size / MEGABYTE
    table.note = (
        f"{build.documents:,} documents, {size:,.0f} MB, one writer thread, through commit."
    )
    return table


def _ask(systems: Sequence[str], corpus: Path, asked: Sequence[Query]) -> Answers:
    answers = {}
    for system in systems:
        possible = [query for query in asked if system != "bm25s" or query.kind == ANY]
        answers[system] = engines.ask(system, engines.build(system, corpus).folder, possible)
    return answers


def _searching(title: str, answers: Answers) -> Table:
    table = Table(title, f"{len(answers[OURS]):,} queries.")
    add_latencies(table, answers)
    for system, found in answers.items():
        for kind, some in _by_kind(found).items():
            table.add(f"{kind}, median µs", system, median(one.microseconds for one in some))
    for system, found in answers.items():
        for kind, some in _by_kind(found).items():
            table.add(f"{kind}, mean matches", system, fmean(one.matches for one in some), None)
    for measure, row in table.rows.items():
        counts = row.values.values()
        if measure.endswith("matches") and min(counts) < AGREEMENT * max(counts):
            table.note += f" **The engines disagree on: {measure}.**"
    return table


def add_latencies(table: Table, answers: Answers) -> None:
    """Add the mean for each kind of query, and the geometric mean of the three."""
    for system, found in answers.items():
        kinds = _by_kind(found)
        means = {kind: fmean(one.microseconds for one in some) for kind, some in kinds.items()}
        for kind, mean in means.items():
            table.add(f"{kind}, mean µs", system, mean)
        if len(means) == len(KINDS):
            table.add("geometric mean of the three, µs", system, geometric_mean(means.values()))


def _by_kind(answers: Sequence[Answer]) -> dict[str, list[Answer]]:
    kinds = {kind: [one for one in answers if one.query.kind == kind] for kind in KINDS}
    return {kind: some for kind, some in kinds.items() if some}
