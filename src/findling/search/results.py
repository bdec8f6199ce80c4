"""Hits. All but their scores is worked out when first read, from the snapshot that was searched."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from findling.errors import MissingExtraError
from findling.search.lazy import lazy
from findling.search.matches import Matches
from findling.search.plan import Plan
from findling.search.snippets import Highlighter, Snippet, Span
from findling.storage.segment import Header

if TYPE_CHECKING:
    import pandas

    from findling.document import Document

Ranking = Sequence[tuple[float, int]]
"""Scores with the keys of their documents, best first."""

_JSON_FIELDS = (
    "id", "title", "score", "type", "date", "snippet", "highlights", "page", "offline", "copies",
    "missing", "source",
)  # fmt: skip
_read_fields = attrgetter(*_JSON_FIELDS)


class Explanation(NamedTuple):
    """A document's score for a query. The parts add up to it."""

    id: str
    matches: bool
    score: float
    parts: dict[str, float]


class Results(Sequence["Hit"]):
    """One page of hits, and counts over all the matches."""

    find_passage: Callable[[int], Span | None] | None = None
    """Given the key of a hit that was found by meaning, the characters that are its snippet."""

    def __init__(
        self,
        query: str,
        ranking: Ranking,
        matches: Matches,
        plan: Plan | None = None,
        corrected: str | None = None,
    ) -> None:
        self.query = query
        self.corrected = corrected
        """The query that was searched, if it is not the one that was typed."""
        self._ranking, self._matches, self._plan = ranking, matches, plan

    @lazy
    def hits(self) -> list["Hit"]:
        details = _Details(self)
        return [Hit(details, score, key) for score, key in self._ranking]

    @property
    def total(self) -> int:
        return len(self._matches)

    def counts(self, label: Literal["type", "source"]) -> dict[str, int]:
        """How many matches there are of each type, or from each source; the most first."""
        return self._matches.counts(label)

    def count_since(self, moment: datetime) -> int:
        return self._matches.count_since(moment)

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
        return len(self._ranking)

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
        self._ranking, self.matches, self.plan = results._ranking, results._matches, results._plan
        self.find_passage = results.find_passage

    @lazy
    def highlighter(self) -> Highlighter:
        return Highlighter(
            self.plan, [self.matches.snapshot.locate(key) for _, key in self._ranking]
        )


class Hit:
    def __init__(self, details: _Details, score: float, key: int) -> None:
        self.score = score
        self._details, self._key = details, key
        self._segment, self._doc = details.matches.snapshot.locate(key)

    @lazy
    def id(self) -> str:
        return self._segment.id(self._doc)

    @property
    def title(self) -> str:
        """Its title or, lacking one, its name or its id."""
        header = self._header[0]
        return header.title or header.name or self.id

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
        return self._details.matches.copies_of(self._segment, self._doc)

    @property
    def missing(self) -> list[str]:
        """The words of the query that it lacks."""
        plan = self._details.plan
        return plan.missing(self._segment, self._doc) if plan else []

    @property
    def document(self) -> "Document":
        return self._segment.document(self._doc)

    @lazy
    def _header(self) -> tuple[Header, range]:
        return self._segment.files.header(self._doc)

    @lazy
    def _snippet(self) -> Snippet:
        highlighter, find_passage = self._details.highlighter, self._details.find_passage
        if find_passage and (passage := find_passage(self._key)):
            return highlighter.passage(self._segment, self._doc, self.document.text, passage)
        return highlighter.snippet(self._segment, self._doc, self._header[1])

    def __repr__(self) -> str:
        return f"<Hit {self.id!r} {self.score:.4g}>"
