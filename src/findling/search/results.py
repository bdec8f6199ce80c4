"""Hits. All but their scores is worked out when first read, from the snapshot that was searched."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, overload

from findling.document import Document
from findling.errors import MissingExtraError
from findling.search.filtering import filter_docs
from findling.search.lazy import lazy
from findling.search.plan import Plan
from findling.search.snippets import Highlighter, Snippet, Span
from findling.storage.docset import DocSet
from findling.storage.selection import count_labels, with_fingerprint, without_copies
from findling.storage.snapshot import Snapshot

if TYPE_CHECKING:
    import pandas

Ranking = list[tuple[float, int]]
"""Scores with the keys of their documents, best first."""

_JSON_FIELDS = (
    "id", "title", "score", "type", "date", "snippet", "highlights", "page", "offline", "copies",
    "missing", "source",
)  # fmt: skip
_read_fields = attrgetter(*_JSON_FIELDS)


class Results(Sequence["Hit"]):
    """One page of hits, and counts over all the matches."""

    corrected: str | None = None
    """The query that was searched, if it is not the one that was typed."""
    collapsed = True
    """Whether documents with the same content count as one."""
    find_passage: Callable[[int], Span | None] | None = None
    """Given the key of a hit that was found by meaning, the characters that are its snippet."""

    def __init__(
        self,
        query: str,
        snapshot: Snapshot,
        ranking: Ranking,
        plan: Plan | None,
        find_matches: Callable[[], list[DocSet]],
    ) -> None:
        self.query = query
        self.snapshot = snapshot
        self.ranking = ranking
        self.plan = plan
        self._find_matches = find_matches

    @lazy
    def _details(self) -> "_Details":
        return _Details(self)

    @lazy
    def hits(self) -> list["Hit"]:
        return [Hit(self._details, score, key) for score, key in self.ranking]

    @property
    def total(self) -> int:
        return sum(map(len, self._details.distinct))

    def counts(self, label: Literal["type", "source"]) -> dict[str, int]:
        """How many matches there are of each type, or from each source; the most first."""
        return count_labels(self.snapshot.segments, self._details.distinct, label)

    def count_since(self, moment: datetime) -> int:
        pairs = zip(self.snapshot.segments, self._details.distinct, strict=True)
        return sum(len(docs & filter_docs(one.files, "after", moment)) for one, docs in pairs)

    def to_records(self) -> list[dict[str, Any]]:
        return [dict(zip(_JSON_FIELDS, _read_fields(hit), strict=True)) for hit in self.hits]

    def to_json(self) -> dict[str, Any]:
        hits = self.to_records()
        for hit in hits:
            hit["date"] = hit["date"] and hit["date"].isoformat().replace("+00:00", "Z")
            hit["highlights"] = [list(span) for span in hit["highlights"]]
        return {"query": self.query, "corrected": self.corrected, "total": self.total, "hits": hits}

    def to_dataframe(self) -> "pandas.DataFrame":
        try:
            import pandas
        except ImportError as error:
            raise MissingExtraError("A DataFrame", "pandas") from error
        return pandas.DataFrame(self.to_records(), columns=_JSON_FIELDS)

    def __len__(self) -> int:
        return len(self.ranking)

    @overload
    def __getitem__(self, index: int) -> "Hit": ...
    @overload
    def __getitem__(self, index: slice) -> list["Hit"]: ...
    def __getitem__(self, index: int | slice) -> "Hit | list[Hit]":
        return self.hits[index]

    def __iter__(self) -> Any:
        return iter(self.hits)

    def __repr__(self) -> str:
        return f"<Results of {self.query!r}: {len(self)} hits>"


class _Details:
    """What the hits share. They do not refer to their Results, which would make a cycle."""

    def __init__(self, results: Results) -> None:
        self.snapshot, self.plan = results.snapshot, results.plan
        self.find_passage = results.find_passage
        self.collapsed = results.collapsed and self.snapshot.has_fingerprints
        self._find_matches = results._find_matches

    @lazy
    def highlighter(self) -> Highlighter:
        return Highlighter(self.plan)

    @lazy
    def matches(self) -> list[DocSet]:
        return self._find_matches()

    @lazy
    def distinct(self) -> list[DocSet]:
        if not self.collapsed:
            return self.matches
        return without_copies(self.matches, [one.fingerprints for one in self.snapshot.segments])

    @lazy
    def has_copies(self) -> bool:
        return self.collapsed and sum(map(len, self.distinct)) < sum(map(len, self.matches))


class Hit:
    def __init__(self, details: _Details, score: float, key: int) -> None:
        self.score = score
        self._details, self._key = details, key
        self._segment, self._doc = details.snapshot.locate(key)

    @lazy
    def id(self) -> str:
        return self._segment.id(self._doc)

    @property
    def title(self) -> str:
        """Its title or, lacking one, its name or its id."""
        header = self._header[0]
        return header.title or header.name or header.id

    @property
    def type(self) -> str:
        return self._header[0].type

    @property
    def date(self) -> datetime | None:
        return self._header[0].date

    @property
    def source(self) -> str:
        return self._header[0].source

    @property
    def snippet(self) -> str:
        return self._snippet.text

    @property
    def highlights(self) -> list[Span]:
        """The matches in the snippet, as character offsets."""
        return self._snippet.highlights

    @property
    def page(self) -> int | None:
        """The page of the snippet, counted from 1, if the document has pages."""
        pages = self._header[0].pages
        return max(bisect_right(pages, self._snippet.start), 1) if pages else None

    @property
    def offline(self) -> bool:
        return self._segment.is_offline(self._doc)

    @property
    def link_rank(self) -> float:
        return self._segment.link_rank(self._doc)

    @lazy
    def copies(self) -> list[str]:
        """The ids of the other matches that have the same content."""
        details, fingerprints = self._details, self._segment.fingerprints
        if not (fingerprints and fingerprints[self._doc] and details.has_copies):
            return []
        ids = (
            segment.id(doc)
            for segment, docs in zip(details.snapshot.segments, details.matches, strict=True)
            for doc in with_fingerprint(segment.fingerprints, docs, fingerprints[self._doc])
        )
        return sorted(id for id in ids if id != self.id)

    @property
    def missing(self) -> list[str]:
        """The words of the query that it lacks."""
        plan = self._details.plan
        return plan.missing(self._segment, self._doc) if plan else []

    @property
    def document(self) -> Document:
        return self._segment.document(self._doc)

    @lazy
    def _header(self) -> tuple[Document, range]:
        return self._segment.files.header(self._doc)

    @lazy
    def _snippet(self) -> Snippet:
        highlighter, find_passage = self._details.highlighter, self._details.find_passage
        if find_passage and (passage := find_passage(self._key)):
            return highlighter.passage(self._segment, self._doc, self.document.text, passage)
        return highlighter.snippet(self._segment, self._doc, self._header[1])

    def __repr__(self) -> str:
        return f"<Hit {self.id!r} {self.score:.4g}>"
