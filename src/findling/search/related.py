"""Documents like a given one: by its words, by its meaning, and by what was opened after it."""

from operator import itemgetter
from typing import TYPE_CHECKING

from findling.search.expansion import telling_words
from findling.search.matches import Matches, content_of
from findling.search.results import Ranking, Results
from findling.search.searcher import Searcher
from findling.storage.snapshot import Snapshot

if TYPE_CHECKING:
    from findling.semantic.store import VectorStore

CANDIDATES = 100  # Of each kind, at least.
_WORDS = 25
_OPENED_WEIGHT = 1.0  # The document opened next counts as much as the most similar one.


def related(
    searcher: Searcher, snapshot: Snapshot, store: "VectorStore | None", key: int, limit: int
) -> Results:
    segment, doc = snapshot.locate(key)
    id = segment.id(doc)
    opened = {snapshot.find(other): n for other, n in searcher.history.opened_after(id).items()}
    # A blend can favour a document that leads in no kind. And the document finds itself.
    count = (max(limit, CANDIDATES) if store or opened else limit) + 1
    meaning = searcher.settings.semantic_weight if store else 0
    kinds: list[tuple[float, Ranking]] = [(1 - meaning, _by_words(searcher, snapshot, key, count))]
    if store:
        kinds.append((meaning, _by_meaning(searcher, snapshot, store, key, count)))
    if opened:
        kinds.append((_OPENED_WEIGHT, [(n, at) for at, n in opened.items() if at is not None]))
    ranking = _blend(snapshot, kinds, content_of(snapshot, key))[:limit]
    return Results(id, ranking, Matches(snapshot, lambda: snapshot.sets_of(k for _, k in ranking)))


def _blend(snapshot: Snapshot, kinds: list[tuple[float, Ranking]], own: int) -> Ranking:
    """Scale each kind so that its best hit scores the kind's weight, and add them up by content."""
    blend: dict[int, tuple[float, int]] = {}
    for weight, hits in kinds:
        others = {content_of(snapshot, hit[1]): hit for hit in hits}
        others.pop(own, None)
        best = max(others.values(), default=(0, 0))[0] or 1
        for content, (score, key) in others.items():
            total, key = blend.get(content, (0, key))
            blend[content] = (total + weight * score / best, key)
    return sorted(blend.values(), key=itemgetter(0), reverse=True)


def _by_words(searcher: Searcher, snapshot: Snapshot, key: int, count: int) -> Ranking:
    segment, doc = snapshot.locate(key)
    words = telling_words(snapshot, [segment.document(doc)], searcher.language.stop_words, _WORDS)
    plan, _ = searcher.plan(snapshot, " ".join(words), "bm25", False, False)
    hits: Ranking = searcher.top(plan, "bm25", count)
    return hits


def _by_meaning(
    searcher: Searcher, snapshot: Snapshot, store: "VectorStore", key: int, count: int
) -> Ranking:
    from findling.semantic import require_extra
    from findling.semantic.documents import Selection
    from findling.semantic.neighbours import centre_of, nearest

    require_extra()
    floor = searcher.settings.similarity_floor
    shards = store.shards(store.required_record())
    segment, doc = snapshot.locate(key)
    if (centre := centre_of(shards, segment.digests[doc])) is None:
        return []
    live = Selection(snapshot)
    found = nearest(shards, centre, count, floor, live.holds)
    similarities = dict(zip(found.digests.tolist(), found.similarities.tolist(), strict=True))
    return [(similarities[digest] - floor, at) for at, digest in live.keys_with(found.digests)]
