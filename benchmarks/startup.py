"""Whole `findling` processes, beside an interpreter that does nothing."""

import sys
from collections.abc import Iterator

from benchmarks import corpora, engines, queries
from benchmarks.options import OURS, Options
from benchmarks.programs import findling, milliseconds
from benchmarks.report import Table

RUNS = 20


def run(options: Options) -> Iterator[Table]:
    bare = milliseconds([sys.executable, "-c", "pass"], 2 * RUNS)
    for corpus in (corpora.few_passages(), corpora.passages(options.fraction)):
        build = engines.build(OURS, corpus)
        query = " ".join(queries.from_text(corpus, 10)[0].words)
        id, _ = next(corpora.read(corpus))
        commands = {
            "search": ["search", query],
            "search --json": ["search", query, "--json"],
            "search, with a typo to correct": ["search", "functoin"],
            "status": ["status"],
            "why ID QUERY": ["why", id, query],
            "related ID": ["related", id],
            "terms WORD": ["terms", "walrus"],
        }
        table = Table(
            f"Whole processes, {build.documents:,} documents",
            f"Medians of {RUNS} runs. `python -c pass` takes {bare:.1f} ms.",
        )
        for label, arguments in commands.items():
            taken = milliseconds(findling(build.folder, *arguments), RUNS)
            table.add(f"`findling {label}`", "ms", taken, None)
            table.add(f"`findling {label}`", "times `python -c pass`", taken / bare, None)
        yield table
