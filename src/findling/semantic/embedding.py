"""Computing the vectors that an index lacks. The work is saved as it goes."""

import shutil
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from findling.document import Document
from findling.platform import core_count
from findling.semantic import ModelError
from findling.semantic.documents import Contents
from findling.semantic.install import DEFAULT_MODEL, full_name, install_model
from findling.semantic.model import WEIGHTS_NAME, Model, load_model
from findling.semantic.passages import split_passages
from findling.semantic.record import ModelRecord
from findling.semantic.shard import Digests, Rows, places_among
from findling.semantic.store import VectorStore
from findling.settings import Settings

Progress = Callable[[int, int], None]
"""Told how many documents are done, of how many. It may raise to stop the run."""

_BATCH = 16  # Passages in one task: a fraction of a second's work.
_SAVE_SECONDS = 5.0  # How much work a crash can lose.


class Passage(NamedTuple):
    digest: int
    start: int
    title: str
    text: str
    last: bool
    """Whether it is its document's last."""


def embed(
    store: VectorStore,
    contents: Contents,
    settings: Settings,
    progress: Progress | None = None,
    executor: Executor | None = None,
    workers: int = 1,
) -> int:
    """Embed the documents that have no vectors, and return how many there were.

    The work runs in `executor`, which has `workers` workers, or else on this machine's cores.
    """
    threads = settings.jobs or core_count()
    with store.locked("embed.lock"), ExitStack() as stack:
        record = _choose_model(store, settings.model)
        if executor is None:
            executor, workers = stack.enter_context(ThreadPoolExecutor(threads)), threads
        run = _Run(store, record, contents, progress or (lambda done, total: None))
        missing = run.missing()
        passages = _passages(contents.read(missing))
        batches = _embed_all(executor, workers, store.model_folder(record), record, passages)
        run.save_all(stack.enter_context(closing(batches)), len(missing))
        store.tidy(contents.live)
        store.build_graphs(record, threads, lambda: run.progress(run.done, len(missing)))
        return run.done


def embed_passages(folder: Path, record: ModelRecord, passages: Sequence[Passage]) -> Rows:
    """A worker's task. One that cannot see the index's folder fetches the model for itself."""
    model = load_model(folder, record) if (folder / WEIGHTS_NAME).exists() else _fetch(record)
    digests, spans, vectors = [], [], []
    for passage in passages:
        for start, end, vector in model.embed_passage(passage.title, passage.text):
            digests.append(passage.digest)
            spans.append((passage.start + start, passage.start + end))
            # A document that says nothing still gets a row, to mark it done, but one near nothing.
            vectors.append(vector if passage.text or passage.title else np.zeros_like(vector))
    return Rows.of(digests, spans, vectors)


@dataclass
class _Run:
    store: VectorStore
    record: ModelRecord
    contents: Contents
    progress: Progress
    done: int = 0

    def missing(self) -> Digests:
        digests = self.contents.live()
        for shard in self.store.shards(self.record):
            digests = np.delete(digests, places_among(digests, shard.rows.digests))
        return digests

    def save_all(self, batches: Iterable[tuple[list[Passage], Rows]], total: int) -> None:
        """Save every few seconds, and on the way out, but only documents that are whole."""
        pending: list[Rows] = []
        unfinished, saved_at = None, time.monotonic()
        self.progress(0, total)
        try:
            for passages, rows in batches:
                tail = None if passages[-1].last else passages[-1].digest
                # In one statement, so that Ctrl-C cannot leave the two at odds.
                pending, unfinished = [*pending, rows], tail
                finished = sum(passage.last for passage in passages)
                self.done += finished
                if finished and time.monotonic() - saved_at > _SAVE_SECONDS:
                    pending, saved_at = [self._save(pending, unfinished)], time.monotonic()
                self.progress(self.done, total)
        finally:
            if pending:
                self._save(pending, unfinished)

    def _save(self, pending: Sequence[Rows], unfinished: int | None) -> Rows:
        """Store all but the unfinished document's rows, which are returned."""
        rows = Rows(*map(np.concatenate, zip(*pending, strict=True)))
        held = rows.digests == unfinished
        self.store.add(self.record, rows.select(~held), self.contents.live)
        return rows.select(held)


def _choose_model(store: VectorStore, name: str | None) -> ModelRecord:
    record = store.record()
    if record and (name is None or full_name(name) == record.name):
        return record
    incoming = store.folder / "new-model"
    incoming.mkdir(0o700, exist_ok=True)
    try:
        record = install_model(name or DEFAULT_MODEL, incoming)
        store.adopt(record, incoming)
    finally:
        shutil.rmtree(incoming)
    return record


def _passages(documents: Iterable[tuple[int, Document]]) -> Iterator[Passage]:
    for digest, document in documents:
        spans = list(split_passages(document.text)) or [(0, 0)]
        for start, end in spans:
            text = document.text[start:end]
            yield Passage(digest, start, document.title, text, last=end == spans[-1][1])


def _embed_all(
    executor: Executor, workers: int, folder: Path, record: ModelRecord, passages: Iterator[Passage]
) -> Generator[tuple[list[Passage], Rows], None, None]:
    """Each batch with its rows, in order. Only enough are in flight to keep the workers busy."""
    flying: deque[tuple[list[Passage], Future[Rows]]] = deque()
    try:
        while (batch := list(islice(passages, _BATCH))) or flying:
            if batch:
                flying.append((batch, executor.submit(embed_passages, folder, record, batch)))
            if not batch or len(flying) > 2 * workers:
                oldest, future = flying.popleft()
                yield oldest, future.result()
    finally:
        for _, future in flying:
            future.cancel()


@lru_cache(maxsize=1)
def _fetch(record: ModelRecord) -> Model:
    with TemporaryDirectory() as folder:
        if install_model(record.name, Path(folder)).fingerprint != record.fingerprint:
            raise ModelError(f"a worker's copy of {record.name} differs from the index's")
        return Model(Path(folder), record)
