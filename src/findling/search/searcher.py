"""Keyword search from end to end: parse, correct, rank, collapse copies."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from findling.history import History
from findling.query.parser import parse
from findling.search import best
from findling.search.language import Language
from findling.search.lifts import Lifts
from findling.search.options import PLAIN_RANKS
from findling.search.plan import Plan
from findling.search.ranking import score_parts, top_by_column, top_by_date, top_by_score
from findling.search.results import Ranking
from findling.search.scoring import Weighting
from findling.settings import Settings
from findling.storage.docset import DocSet
from findling.storage.record import decode_date
from findling.storage.segment import RANK_UNIT
from findling.storage.snapshot import Snapshot

FEEDBACK_HITS = 5
FEEDBACK_WORDS = 10
FEEDBACK_SHARE = 0.25


@dataclass
class Explanation:
    """A document's score for a query. The parts add up to it."""

    id: str
    matches: bool
    score: float
    parts: dict[str, float]


class Searcher:
    def __init__(self, languages: Sequence[str], settings: Settings, history: History) -> None:
        self.settings, self.history = settings, history
        self.language = Language(languages, settings)
        content = {"content": (1.0, settings.b)}
        self._plain = {
            rank: Weighting(rank, settings.k1, settings.b, content) for rank in PLAIN_RANKS
        }

    def plan(
        self, snapshot: Snapshot, query: str, rank: str, correct: bool, plain: bool
    ) -> tuple[Plan, str | None]:
        """The plan, and the corrected query if it is made from one."""
        forgiving = rank not in PLAIN_RANKS
        plan = Plan(snapshot, parse(query, plain), self.language, forgiving)
        if forgiving and correct and plan.unknown_words():
            from findling.search import spelling

            if corrected := spelling.correct(query, plan, self.history.word_counts()):
                return Plan(
                    snapshot, parse(corrected, plain, False), self.language, True
                ), corrected
        return plan, None

    def expand(self, plan: Plan, rank: str) -> Plan:
        """Add, with little weight, the words that set the top hits apart."""
        from findling.search.expansion import telling_words

        snapshot, asked = plan.snapshot, {concept.word.term for concept in plan.concepts}
        top = (snapshot.locate(key) for _, key in self.top(plan, rank, FEEDBACK_HITS))
        documents = (segment.document(doc) for segment, doc in top)
        words = telling_words(snapshot, documents, self.language.stop_words | asked, FEEDBACK_WORDS)
        added = parse(" ".join(words), True).should
        plan.tree.should.extend(added if asked else ())
        wider = Plan(snapshot, plan.tree, self.language, plan.all_fields)
        for concept in wider.concepts:
            if concept.word.term not in asked:
                concept.share = FEEDBACK_SHARE
        return wider

    def top(self, plan: Plan, rank: str, count: int) -> Ranking:
        """The first `count` hits. Any longer ranking begins with them."""
        if rank in PLAIN_RANKS:
            return _first_pass(plan, self._plain[rank], count)
        if rank == "best":
            return self._best(plan, count)
        return by_column(plan.snapshot, plan.matches(), rank, count)

    def _best(self, plan: Plan, count: int) -> Ranking:
        weighting = self._weighting(plan, "best")
        ranking = _first_pass(plan, weighting, max(count, best.RERANKED))
        lifted = self._lifts(plan, weighting).rerank(ranking[: best.RERANKED])
        return (lifted + ranking[best.RERANKED :])[:count]

    def _weighting(self, plan: Plan, rank: str) -> Weighting:
        return self._plain.get(rank) or best.weigh(plan, self.settings, self.language.stop_words)

    def _lifts(self, plan: Plan, weighting: Weighting) -> Lifts:
        return Lifts(plan, weighting, self.settings, self.history.clicks())

    def first_pass_scores(self, plan: Plan, rank: str, keys: Iterable[int]) -> dict[int, float]:
        """The scores of documents that rank too low for any lift."""
        weighting, locate = self._weighting(plan, rank), plan.snapshot.locate
        return {key: sum(score_parts(plan, weighting, *locate(key)).values()) for key in keys}

    def explain(self, plan: Plan, rank: str, key: int) -> Explanation:
        segment, doc = plan.snapshot.locate(key)
        matches = doc in plan.matches()[plan.snapshot.segments.index(segment)]
        if not matches:
            parts = {}
        elif rank in PLAIN_RANKS:
            parts = score_parts(plan, self._plain[rank], segment, doc)
        elif rank == "best":
            parts = self._explain_best(plan, key)
        else:
            parts = {rank: by_column(plan.snapshot, plan.snapshot.sets_of([key]), rank, 1)[0][0]}
        return Explanation(segment.id(doc), matches, sum(parts.values()), parts)

    def _explain_best(self, plan: Plan, key: int) -> dict[str, float]:
        weighting = self._weighting(plan, "best")
        parts: dict[str, float] = score_parts(plan, weighting, *plan.snapshot.locate(key))
        for score, leader in _first_pass(plan, weighting, best.RERANKED):
            if leader == key:
                parts |= self._lifts(plan, weighting).parts(score, key)
        return parts


def _first_pass(plan: Plan, weighting: Weighting, count: int) -> Ranking:
    snapshot = plan.snapshot
    if not snapshot.has_fingerprints:  # Spares the commonest search two calls.
        return top_by_score(plan, weighting, min(count, snapshot.doc_count))
    return distinct(snapshot, lambda depth: top_by_score(plan, weighting, depth), count)


def by_column(
    snapshot: Snapshot, matches: list[DocSet], rank: str, count: int, collapse: bool = True
) -> Ranking:
    """The matches by PageRank or newest first. The scores are the ranks, or the Unix times."""

    def top(count: int) -> Ranking:
        if rank == "date":
            dated = ((decode_date(int(n)), key) for n, key in top_by_date(snapshot, matches, count))
            return [(date.timestamp() if date else 0.0, key) for date, key in dated]
        ranks = [one.overlay and one.overlay.column("link_ranks") for one in snapshot.segments]
        return [(n * RANK_UNIT, key) for n, key in top_by_column(ranks, matches, count)]

    return distinct(snapshot, top, count) if collapse else top(min(count, snapshot.doc_count))


def distinct(snapshot: Snapshot, top: Callable[[int], Ranking], count: int) -> Ranking:
    """The first `count` hits with different content, looking as deep as that takes."""
    depth = count + 4 if snapshot.has_fingerprints else count
    while True:
        ranking = top(min(depth, snapshot.doc_count))
        if not snapshot.has_fingerprints:
            return ranking
        firsts = first_copies(snapshot, ranking)
        if len(firsts) >= count or len(ranking) < depth:
            return firsts[:count]
        depth *= 4


def first_copies(snapshot: Snapshot, hits: Ranking) -> Ranking:
    """Of the hits that are one document or have one content, the first."""
    firsts: dict[int, tuple[float, int]] = {}
    for hit in hits:
        firsts.setdefault(content_of(snapshot, hit[1]), hit)
    return list(firsts.values())


def content_of(snapshot: Snapshot, key: int) -> int:
    """A number that only copies share."""
    segment, doc = snapshot.locate(key)
    return (segment.fingerprints[doc] if segment.fingerprints else 0) or ~key
