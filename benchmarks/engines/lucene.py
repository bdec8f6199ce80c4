"""Lucene 10.5, which Lucene.java drives and times inside its own process."""

import subprocess
import zlib
from collections.abc import Sequence
from pathlib import Path

from benchmarks import measure
from benchmarks.cache import cached, conda_forge, lucene_jar, scratch
from benchmarks.queries import Query

_SOURCE = Path(__file__).with_name("Lucene.java")
_JVM_OPTIONS = [
    "--add-modules=jdk.incubator.vector",
    "--enable-native-access=ALL-UNNAMED",
    "-XX:+UseParallelGC",
    "-Xmx4g",
]


def command(*arguments: object) -> list[object]:
    java, jar = conda_forge("openjdk", "25", "java"), lucene_jar()

    def compile_into(target: Path) -> None:
        javac = java.with_name("javac")
        subprocess.run([javac, "-proc:none", "-cp", jar, "-d", target, _SOURCE], check=True)

    classes = cached(f"tools/lucene-{zlib.crc32(_SOURCE.read_bytes()):08x}", compile_into)
    return [java, *_JVM_OPTIONS, "-cp", f"{classes}:{jar}", "Lucene", *arguments]


def time_queries(folder: Path, queries: Sequence[Query]) -> list[tuple[float, int]]:
    """Each query's best time in µs, and its number of matches."""
    with scratch() as work:
        lines = work / "queries.tsv"
        lines.write_text("".join(f"{query.kind}\t{' '.join(query.words)}\n" for query in queries))
        output = measure.run(command("search", folder, lines)).output
    return [(float(time), int(matches)) for time, matches in map(str.split, output.splitlines())]
