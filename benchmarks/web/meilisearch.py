"""Meilisearch on loopback, with analytics off."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

from benchmarks import corpora
from benchmarks.cache import cached, conda_forge, scratch
from benchmarks.programs import LOOPBACK, free_port, serving

SEARCH = (
    "/indexes/pages/search?limit=10&attributesToRetrieve=path"
    "&attributesToCrop=text&cropLength=30&attributesToHighlight=text&q="
)
_INDEXING_SECONDS = 1800


@contextmanager
def server(corpus: Path) -> Iterator[tuple[int, int]]:
    """A server over the corpus: its port and process id. Indexing is not timed, so it is cached."""
    database = cached(f"meilisearch-{corpus.stem}", lambda target: _index(corpus, target))
    with _started(database) as running:
        yield running


@contextmanager
def _started(database: Path) -> Iterator[tuple[int, int]]:
    port = free_port()
    command = [conda_forge("meilisearch", "1.5.1", "meilisearch"), "--no-analytics"]
    command += ["--db-path", database, "--http-addr", f"{LOOPBACK}:{port}", "--log-level", "ERROR"]
    with scratch() as folder, serving(command, port, cwd=folder) as pid:
        yield port, pid


def _index(corpus: Path, database: Path) -> None:
    pages = [
        {"id": number, "path": path, "text": text}
        for number, (path, text) in enumerate(corpora.read(corpus))
    ]
    with _started(database) as (port, _):
        _call(port, "PATCH", "/indexes/pages/settings", {"searchableAttributes": ["text"]})
        task = _call(port, "POST", "/indexes/pages/documents?primaryKey=id", pages)["taskUid"]
        for _ in range(_INDEXING_SECONDS):
            state = _call(port, "GET", f"/tasks/{task}")
            if state["finishedAt"]:
                break
            time.sleep(1)
        if state["status"] != "succeeded":
            raise RuntimeError(f"Meilisearch did not index the pages: {state}")


def _call(port: int, method: str, path: str, body: object = None) -> dict:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json"}
    with urlopen(Request(f"http://{LOOPBACK}:{port}{path}", data, headers, method=method)) as reply:
        return json.load(reply)
