"""From the passages to 6.5 million documents: what grows, and how fast."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from string import ascii_lowercase

from benchmarks import corpora, engines, measure, queries
from benchmarks.cache import cached
from benchmarks.corpora import Passage
from benchmarks.engine import add_latencies
from benchmarks.options import SEED, Options
from benchmarks.report import Table

DOCUMENTS = 6_500_000
QUERIES = 100
RARE = 3
"""A word that the passages hold at most this often is spelt anew in each further round."""


def run(options: Options) -> Iterator[Table]:
    small = corpora.passages(options.fraction)
    large = grown(small, options.scaled(DOCUMENTS))
    asked = queries.from_text(small, QUERIES)
    systems = options.systems("Tantivy")
    tables = []
    for corpus in (small, large):
        builds = {system: engines.build(system, corpus) for system in systems}
        table = Table(f"Scale: {builds[systems[0]].documents:,} documents", "One writer thread.")
        for system, build in builds.items():
            table.add("indexing, CPU µs a document", system, _cost(build))
            table.add("indexing, elapsed s", system, build.seconds)
            table.add("peak memory, MB", system, build.peak_megabytes)
            table.add("index, MB", system, build.megabytes)
            table.add("opening the index, µs", system, _opening(system, build.folder))
        answers = {name: engines.ask(name, build.folder, asked) for name, build in builds.items()}
        add_latencies(table, answers)
        tables.append(table)
        yield table
    yield _growth(*tables)


def grown(corpus: Path, documents: int) -> Path:
    name = f"{corpus.stem}-grown-to-{documents}.tsv"
    return cached(name, lambda target: corpora.write(target, islice(_rounds(corpus), documents)))


def _rounds(corpus: Path) -> Iterator[Passage]:
    """The corpus, then endless variations on it, each with a vocabulary partly its own.

    A new passage joins the first half of one to the second half of a neighbour, a different one
    in each round, since exact copies would tie and make pruning easier than it is.
    """
    passages = list(corpora.read(corpus))
    yield from passages
    counts = Counter(word for _, text in passages for word in text.split())
    rare = [word for word, times in counts.items() if times <= RARE and word[0].isalpha()]
    generator = random.Random(SEED)
    for round in count(1):
        prefix = "".join(generator.choices(ascii_lowercase, k=3))
        respell = {word: prefix + word for word in rare}.get
        for (id, text), (_, other) in zip(passages, passages[round:], strict=False):
            head, tail = text.split(), other.split()
            words = head[: len(head) // 2] + tail[len(tail) // 2 :]
            yield f"{id}/{round}", " ".join(map(respell, words, words))


def _cost(build: engines.Build) -> float:
    return build.cpu_seconds / build.documents * 1e6


def _opening(system: str, folder: Path) -> float:
    """Through a first search, so that nothing is put off until after the clock stops."""
    searcher = engines.module(system).Searcher
    return measure.latencies(lambda word: searcher(folder).top(word), ["walrus"], rounds=20)[0]


def _growth(small: Table, large: Table) -> Table:
    table = Table("Scale: growth", "Each figure of the larger corpus over that of the smaller.")
    for label, row in large.rows.items():
        for system, value in row.values.items():
            if before := small.rows[label].values[system]:
                table.add(label, system, value / before, None)
    return table
