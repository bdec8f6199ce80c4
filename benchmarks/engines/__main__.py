"""`python -m benchmarks.engines ENGINE FOLDER CORPUS` builds an index and prints what it cost."""

import json
import os
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks import corpora, engines

BATCH = 2000


class Feed:
    """Streams a corpus, and keeps count of the time that reading it takes."""

    def __init__(self, corpus: Path) -> None:
        self.documents = 0
        self.seconds = 0.0
        self._passages = corpora.read(corpus)

    def __iter__(self) -> Iterator[corpora.Passage]:
        while True:
            start = time.thread_time()
            batch = list(islice(self._passages, BATCH))
            self.seconds += time.thread_time() - start
            if not batch:
                return
            self.documents += len(batch)
            yield from batch


def cpu_seconds() -> float:
    """Of every thread, and of any child process that has ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def main(name: str, folder: str, corpus: str) -> None:
    engine, feed = engines.module(name), Feed(Path(corpus))
    start, cpu_start = time.perf_counter(), cpu_seconds()
    engine.build(Path(folder), feed)
    cost = {
        "documents": feed.documents,
        "seconds": time.perf_counter() - start,
        "cpu_seconds": cpu_seconds() - cpu_start - feed.seconds,
    }
    print(json.dumps(cost))


if __name__ == "__main__":
    main(*sys.argv[1:])
