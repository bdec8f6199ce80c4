"""Keyword search from end to end: parse, correct, rank, collapse copies."""

from collections.abc import Iterable, Sequence
from functools import partial

import cython
from cython import bint, cast, ccall, cfunc, size_t
from cython.cimports.findling.query.parser import parse
from cython.cimports.findling.search.lifts import Lifts
from cython.cimports.findling.search.matches import Matches, distinct_hits
from cython.cimports.findling.search.plan import Plan, new_plan
from cython.cimports.findling.search.ranking import top_by_score
from cython.cimports.findling.search.scoring import Weighting
from cython.cimports.findling.search.top import TopHits

from findling.history import History
from findling.search import best, ranking, spelling
from findling.search.language import Language
from findling.search.options import PLAIN_RANKS
from findling.search.ranking import score_parts
from findling.search.results import Explanation, Ranking, Results
from findling.settings import Settings
from findling.storage.snapshot import Snapshot

FEEDBACK_HITS = 5
FEEDBACK_WORDS = 10
FEEDBACK_SHARE = 0.25


@cython.final
@cython.cclass
class Searcher:
    settings = cython.declare(object, visibility="readonly")
    history = cython.declare(object, visibility="readonly")
    language = cython.declare(object, visibility="readonly")
    plain: dict
    best: Weighting
    lifts: Lifts

    def __init__(self, languages: Sequence[str], settings: Settings, history: History) -> None:
        self.settings, self.history = settings, history
        self.language = Language(languages, settings)
        content = {"content": (1.0, settings.b)}
        self.plain = {one: Weighting(one, settings.k1, settings.b, content) for one in PLAIN_RANKS}
        self.best = best.weighting(settings)
        self.lifts = Lifts(self.best, settings)

    def search(
        self,
        snapshot: Snapshot,
        query: str,
        rank: str,
        offset: object,
        end: object,
        correct: bint,
        expand: bint,
        plain: bint,
    ) -> Results:
        plan: Plan
        plan, corrected = self.plan(snapshot, query, rank, correct, plain)
        if expand:
            plan = self.expand(plan, rank)
        hits: TopHits = self.top(plan, rank, end)
        # Without the cast, Cython wraps the C method in code that GCC 14 and Clang 16 refuse.
        matches: Matches = Matches(snapshot, cast(object, plan).matches)
        if hits.size < end:  # Then there are no more to count.
            matches.total = hits.size
        return Results(query, hits[offset:] if offset else hits, matches, plan, corrected)

    def newest(self, snapshot: Snapshot, chosen: list, offset: object, end: object) -> Results:
        """These documents of each segment, copies too."""
        hits = by_column(snapshot, chosen, "date", end, collapse=False)
        return Results("", hits[offset:], Matches(snapshot, chosen.copy, collapse=False))

    def complete(self, snapshot: Snapshot, text: str, count: object, used: object) -> list[str]:
        return spelling.complete(snapshot, text, count, used)

    @ccall
    def plan(
        self, snapshot: Snapshot, query: str, rank: str, correct: bint, plain: bint
    ) -> tuple[Plan, str | None]:
        """The plan, and the corrected query if it is made from one."""
        forgiving: bint = rank not in self.plain
        plan: Plan = new_plan(snapshot, parse(query, plain), self.language, forgiving)
        corrected = None
        if forgiving and correct and plan.unknown_words():
            corrected = spelling.correct(query, plan, self.history.word_counts())
        if corrected:
            plan = new_plan(snapshot, parse(corrected, plain, False), self.language, True)
        return plan, corrected

    def expand(self, plan: Plan, rank: str) -> Plan:
        """Add, with little weight, the words that set the top hits apart."""
        from findling.search.expansion import telling_words

        snapshot, asked = plan.snapshot, {concept.word.term for concept in plan.concepts}
        top = [snapshot.locate(key) for _, key in self.top(plan, rank, FEEDBACK_HITS)]
        documents = [segment.document(doc) for segment, doc in top]
        words = telling_words(snapshot, documents, self.language.stop_words | asked, FEEDBACK_WORDS)
        added = parse(" ".join(words), True).should
        plan.tree.should.extend(added if asked else ())
        wider: Plan = new_plan(snapshot, plan.tree, self.language, plan.all_fields)
        for concept in wider.concepts:
            if concept.word.term not in asked:
                concept.share = FEEDBACK_SHARE
        return wider

    @ccall
    def top(self, plan: Plan, rank: str, wanted: object) -> TopHits:
        """The first so many hits. Any longer ranking begins with them."""
        count: size_t = min(wanted, cython.cast(object, plan.doc_count))
        if rank in self.plain:
            return _first_pass(plan, self.plain[rank], count)
        if rank != "best":
            return by_column(plan.snapshot, plan.matches(), rank, count)
        reranked: size_t = best.RERANKED
        hits: TopHits = _first_pass(plan, self._weighting(plan, rank), max(count, reranked))
        self.lifts.rerank(plan, hits, reranked, self.history.clicks())
        hits.size = min(hits.size, count)
        return hits

    @cfunc
    def _weighting(self, plan: Plan, rank: str) -> Weighting:
        if rank in self.plain:
            return self.plain[rank]
        plan.lighten(self.language.stop_words, best.STOP_WORD_SHARE)
        return self.best

    def first_pass_scores(self, plan: Plan, rank: str, keys: Iterable[int]) -> dict[int, float]:
        """The scores of documents that rank too low for any lift."""
        weighting, locate = self._weighting(plan, rank), plan.snapshot.locate
        return {key: sum(score_parts(plan, weighting, *locate(key)).values()) for key in keys}

    def explain(self, plan: Plan, rank: str, key: int) -> Explanation:
        segment, doc = plan.snapshot.locate(key)
        matches = plan.is_match(segment, doc)
        if not matches:
            parts = {}
        elif rank in self.plain:
            parts = score_parts(plan, self.plain[rank], segment, doc)
        elif rank == "best":
            parts = self._explain_best(plan, key)
        else:
            parts = {rank: by_column(plan.snapshot, plan.snapshot.sets_of([key]), rank, 1)[0][0]}
        return Explanation(segment.id(doc), matches, sum(parts.values()), parts)

    def _explain_best(self, plan: Plan, key: int) -> dict[str, float]:
        weighting = self._weighting(plan, "best")
        parts = score_parts(plan, weighting, *plan.snapshot.locate(key))
        for score, leader in _first_pass(plan, weighting, best.RERANKED):
            if leader == key:
                parts |= self.lifts.parts(plan, score, key, self.history.clicks())
        return parts


@cfunc
def _first_pass(plan: Plan, weighting: Weighting, count: size_t) -> TopHits:
    if plan.snapshot.has_fingerprints:
        return distinct_hits(plan.snapshot, partial(ranking.top_by_score, plan, weighting), count)
    return top_by_score(plan, weighting, min(count, plan.doc_count))


def by_column(
    snapshot: Snapshot, matches: list, rank: str, count: int, collapse: bint = True
) -> Ranking:
    """The matches by PageRank or newest first. The scores are the ranks, or the Unix times."""
    top = ranking.top_by_date if rank == "date" else ranking.top_by_link_rank
    count = min(count, snapshot.doc_count)
    if collapse and snapshot.has_fingerprints:
        return distinct_hits(snapshot, partial(top, snapshot.segments, matches), count)
    return top(snapshot.segments, matches, count)
