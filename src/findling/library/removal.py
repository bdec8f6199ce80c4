"""Forgetting a source."""

from collections.abc import Iterator
from dataclasses import replace

from findling.document import Document
from findling.sources.commit import Commit
from findling.sources.progress import Progress
from findling.sources.run import Run
from findling.sources.source import WEB_KINDS, Source

DOCUMENTS_A_COMMIT = 100_000


def remove(run: Run, source: Source) -> None:
    """The source's row goes last, so that a removal which is cut short can be made again."""
    total = run.ledger.count_documents(source)
    items = run.ledger.items(source)
    done, more = 0, True
    while more:
        if run.stop.is_set():
            return
        run.report(Progress("removing", source.location, done, total))
        with run.commit() as commit:
            more = False
            for item in items:
                commit.set_offline(source, item.name, False)
                commit.drop(source, item.name)
                if more := commit.released >= DOCUMENTS_A_COMMIT:
                    break
        done += commit.released
    with run.commit() as commit:
        commit.publish(run.workshop.write(_handed_over(run, commit, source)))
        if source.kind in WEB_KINDS:
            from findling.sources import web

            web.forget(commit.db, source)
        commit.db.execute("DELETE FROM sources WHERE number = ?", (source.number,))
    run.summary.indexed -= commit.published
    run.summary.sources.append(source.location)


def _handed_over(run: Run, commit: Commit, source: Source) -> Iterator[Document]:
    """The documents that stay, since another source holds them, under that source's name."""
    for document in run.index.documents(source.location):
        if holders := commit.holders(document.id):
            yield replace(document, source=holders[0].location)
