"""Snippets and highlights. They follow the index's positions, so only a passage is ever read."""

from threading import Lock
from typing import NamedTuple

from findling.decoding import encode_string
from findling.query.nodes import Group, Phrase, Word
from findling.search.excerpts import MAX_CHARACTERS, Excerpt
from findling.search.occurrences import Occurrences
from findling.search.plan import Plan
from findling.search.scoring import bm25_idf
from findling.storage.segment import Segment
from findling.storage.terms import FieldIndex

WIDTH = 32  # positions in a snippet,
LEAD = 6  # of which these come before its first match.

Span = tuple[int, int]


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    start: int
    """The byte of the document's text at which its first match stands."""


class Highlighter:
    def __init__(self, plan: Plan | None, documents: list[tuple[Segment, int]]) -> None:
        """It serves only these documents."""
        self._plan, self._documents = plan, documents
        self._occurrences: dict[str, Occurrences] = {}
        self._lock = Lock()
        self._nodes = _visible(plan.tree) if plan else []
        self._weights = [self._weight(node) for node in self._nodes]

    def snippet(self, segment: Segment, doc: int, text: range) -> Snippet:
        """The passage that best holds the query's words, or else the beginning."""
        positions = segment.files.column("text_positions")[doc]
        with self._lock:
            occurrences = self._in(segment)
            best = occurrences.best_passage(doc, self._weights, WIDTH - LEAD, positions)
            first = max(min(best[0][0] - LEAD, positions - WIDTH), 0) if best else 0
            end = min(first + WIDTH, positions)
            spans = occurrences.around(first, end)
        base, stretch = segment.files.marks_around(doc, first, end)
        extent = text[stretch]
        excerpt = Excerpt(segment.files.text(extent), base, end)
        low = excerpt.start(first) if first else 0
        high = excerpt.stop(end - 1) if end < positions else len(extent)
        match = excerpt.start(best[0][0]) if best else low
        line, highlights = excerpt.line(low, high, excerpt.marks(spans))
        return Snippet(line, highlights, extent.start - text.start + match)

    def passage(self, segment: Segment, doc: int, text: str, span: Span) -> Snippet:
        """The beginning of a given passage, by its character offsets, with any words marked."""
        data = encode_string(text[: min(span[1], span[0] + MAX_CHARACTERS)])
        low = len(encode_string(text[: span[0]]))
        excerpt, marks = self._marks(segment, doc, data)
        line, highlights = excerpt.line(low, len(data), [one for one in marks if one[0] >= low])
        return Snippet(line, highlights, low)

    def highlights(self, segment: Segment, doc: int, text: str) -> list[Span]:
        """Every match in a document's text, as character offsets."""
        excerpt, marks = self._marks(segment, doc, encode_string(text))
        return excerpt.in_characters(marks)

    def _marks(self, segment: Segment, doc: int, data: bytes) -> tuple[Excerpt, list[Span]]:
        """The byte ranges of the matches in a text, or in a beginning of it."""
        with self._lock:
            spans = self._in(segment).between(doc, 0, segment.files.column("text_positions")[doc])
        excerpt = Excerpt(data, 0, max((end for _, end in spans), default=0))
        return excerpt, excerpt.marks(spans)

    def _weight(self, node: Word | Phrase) -> float:
        assert self._plan is not None
        concepts = map(self._plan.concept_of, node.words if isinstance(node, Phrase) else [node])
        count = self._plan.snapshot.doc_count
        return float(sum(one.share * bm25_idf(one.frequency, count) for one in concepts))

    def _in(self, segment: Segment) -> Occurrences:
        if segment.name not in self._occurrences:
            field = segment.fields.get("content")
            docs = [doc for home, doc in self._documents if home is segment]
            words = [self._matchers(node, field, docs) for node in self._nodes] if field else []
            self._occurrences[segment.name] = Occurrences(words)
        return self._occurrences[segment.name]

    def _matchers(self, node: Word | Phrase, field: FieldIndex, docs: list[int]) -> list[object]:
        assert self._plan is not None
        if isinstance(node, Word):
            return self._plan.concept_of(node).matchers(field, docs)
        if node.slop:
            words = {word.key: word for word in node.words}.values()
            return [one for word in words for one in self._matchers(word, field, docs)]
        matcher = self._plan.matcher(node, field)
        return [] if matcher is None else [matcher]


def _visible(group: Group) -> list[Word | Phrase]:
    """The distinct words and phrases that may be seen in a text."""
    nodes: dict[object, Word | Phrase] = {}
    for child in group.must + group.should:
        for node in _visible(child) if isinstance(child, Group) else [child]:
            if isinstance(node, Word | Phrase) and node.field in ("", "heading", "title"):
                words = node.words if isinstance(node, Phrase) else [node]
                nodes[getattr(node, "slop", 0), *(word.key for word in words)] = node
    return list(nodes.values())
