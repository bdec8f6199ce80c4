"""Whole `findling` processes, beside an interpreter that does nothing."""

import sys
from collections.abc import Iterator

from benchmarks import corpora, engines, queries
from benchmarks.options import OURS, Options
from benchmarks.programs import findling, milliseconds
from benchmarks.report import Table

RUNS = 20


def run(options: Options) -> Iterator[Table]:
    runs = options.scaled(RUNS, 3)
    for corpus in (corpora.few_passages(), corpora.passages(options.fraction)):
        build = engines.build(OURS, corpus)
        query = " ".join(queries.from_text(corpus, 10)[0].words)
        id, _ = next(corpora.read(corpus))
        commands = {
            "search": ["search", query],
            "search --json": ["search", query, "--json"],
            "search MISSPELT": ["search", "functoin"],
            "status": ["status"],
            "why ID QUERY": ["why", id, query],
            "related ID": ["related", id],
            "terms WORD": ["terms", "walrus"],
        }
        table = Table(
            f"Whole processes, {build.documents:,} documents",
            f"Medians of {runs} runs. `python -c pass` is timed anew beside each command.",
        )
        for label, arguments in commands.items():
            bare = milliseconds([sys.executable, "-c", "pass"], runs)
            taken = milliseconds(findling(build.folder, *arguments), runs)
            table.add(f"`findling {label}`", "ms", taken, None)
            table.add(f"`findling {label}`", "times `python -c pass`", taken / bare, None)
        yield table
