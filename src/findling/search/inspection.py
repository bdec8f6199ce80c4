"""What an index holds, for people to look at."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from findling.storage.selection import count_labels, values_between
from findling.storage.snapshot import Snapshot

if TYPE_CHECKING:
    from findling.search.plan import Plan


class WordReport(NamedTuple):
    """A word's indexed forms, its BM25 idf, and its count in each document, the highest first."""

    word: str
    forms: list[str]
    idf: float
    counts: dict[str, int]


class Statistics(NamedTuple):
    documents: int
    deleted: int
    segments: int
    bytes: int
    offline: int
    types: dict[str, int]
    sources: dict[str, int]
    committed: datetime | None


def report_word(word: str, plan: "Plan") -> WordReport:
    from findling.search.scoring import bm25_idf

    snapshot = plan.snapshot
    forms = set()
    counts: dict[str, int] = {}
    frequency = 0
    for concept in plan.concepts[:1]:
        frequency = concept.frequency
        for segment in snapshot.segments:
            field = segment.fields.get("content")
            if field is None or (postings := concept.postings(field)) is None:
                continue
            live = segment.all_live()
            for number in concept.forms(field.words):
                if (form := field.postings(number)) is not None and form.meets(live):
                    forms.add(field.words.terms[number].decode())
            counts |= {
                segment.id(doc): postings.frequency_in(doc) for doc in postings.docs() & live
            }
    ordered = dict(sorted(counts.items(), key=lambda item: -item[1]))
    return WordReport(word, sorted(forms), bm25_idf(frequency, snapshot.doc_count), ordered)


def gather_statistics(snapshot: Snapshot, folder: Path) -> Statistics:
    segments, time = snapshot.segments, snapshot.commit.time
    live = [segment.all_live() for segment in segments]
    offline = (
        docs & values_between(segment.overlay.column("offline"), segment.doc_count, 1, 2)
        for segment, docs in zip(segments, live, strict=True)
        if segment.overlay
    )
    return Statistics(
        documents=sum(map(len, live)),
        deleted=snapshot.doc_count - sum(map(len, live)),
        segments=len(segments),
        bytes=sum(map(_size, folder.rglob("*"))),
        offline=sum(map(len, offline)),
        types=count_labels(segments, live, "type"),
        sources=count_labels(segments, live, "source"),
        committed=None if time is None else datetime.fromtimestamp(time, UTC),
    )


def _size(path: Path) -> int:
    try:
        return path.stat().st_size if path.is_file() else 0
    except FileNotFoundError:  # A merge has just removed it.
        return 0
