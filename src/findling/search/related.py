"""Documents like a given one: by its words, by its meaning, and by what was opened after it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from findling.search.expansion import telling_words
from findling.search.results import Results
from findling.search.searcher import Searcher, content_of
from findling.storage.snapshot import Snapshot

if TYPE_CHECKING:
    from findling.semantic.store import VectorStore

CANDIDATES = 100  # Of each kind, at least.
_WORDS = 25
_OPENED_WEIGHT = 1.0  # The document opened next counts as much as the most similar one.


def related(
    searcher: Searcher, snapshot: Snapshot, store: "VectorStore | None", key: int, limit: int
) -> Results:
    count = max(limit, CANDIDATES) + 1  # The document finds itself.
    segment, doc = snapshot.locate(key)
    meaning = searcher.settings.semantic_weight if store else 0
    opened = searcher.history.opened_after(segment.id(doc))
    kinds = [
        (1 - meaning, _by_words(searcher, snapshot, key, count)),
        (meaning, _by_meaning(searcher, snapshot, store, key, count) if store else {}),
        (
            _OPENED_WEIGHT,
            {at: n for id, n in opened.items() if (at := snapshot.find(id)) is not None},
        ),
    ]
    own = content_of(snapshot, key)
    scores: dict[int, float] = {}
    keys: dict[int, int] = {}
    for weight, found in kinds:
        others = {content_of(snapshot, at): (at, n) for at, n in found.items()}
        others.pop(own, None)
        best = max((n for _, n in others.values()), default=0) or 1
        for content, (at, n) in others.items():
            keys.setdefault(content, at)
            scores[content] = scores.get(content, 0) + weight * n / best
    ranking = sorted(((n, keys[content]) for content, n in scores.items()), reverse=True)[:limit]
    return Results(
        segment.id(doc), snapshot, ranking, None, lambda: snapshot.sets_of(keys.values())
    )


def _by_words(searcher: Searcher, snapshot: Snapshot, key: int, count: int) -> Mapping[int, float]:
    segment, doc = snapshot.locate(key)
    words = telling_words(snapshot, [segment.document(doc)], searcher.language.stop_words, _WORDS)
    plan, _ = searcher.plan(snapshot, " ".join(words), "bm25", False, True)
    return {other: score for score, other in searcher.top(plan, "bm25", count)}


def _by_meaning(
    searcher: Searcher, snapshot: Snapshot, store: "VectorStore", key: int, count: int
) -> Mapping[int, float]:
    from findling.semantic import require_extra
    from findling.semantic.documents import Selection
    from findling.semantic.neighbours import centre_of, nearest

    require_extra()
    floor = searcher.settings.similarity_floor
    shards = store.shards(store.required_record())
    segment, doc = snapshot.locate(key)
    if (centre := centre_of(shards, segment.digests[doc])) is None:
        return {}
    live = Selection(snapshot)
    found = nearest(shards, centre, count, floor, live.holds)
    similarities = dict(zip(found.digests.tolist(), found.similarities.tolist(), strict=True))
    return {other: similarities[digest] - floor for other, digest in live.keys_with(found.digests)}
