"""The second pass of the default ranking: what is added to the scores of the leading hits."""

import time
from datetime import UTC, datetime

import cython
from cython import address, cast, cclass, cfunc, double, p_double, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import i64, u32, u64, u64_p
from cython.cimports.findling.query.nodes import Match
from cython.cimports.findling.search.concept import Concept
from cython.cimports.findling.search.occurrences import Occurrences, end_of, start_of, tag_of
from cython.cimports.findling.search.plan import Plan
from cython.cimports.findling.search.scoring import Weighting
from cython.cimports.findling.storage.encoder import Norm, bm25_norm
from cython.cimports.findling.storage.mapped import Column
from cython.cimports.findling.storage.packed import unpack
from cython.cimports.findling.storage.postings import PostingList, find_posting, frequency
from cython.cimports.findling.storage.terms import FieldIndex

from findling.storage import segment as segments
from findling.storage import snapshot
from findling.storage.record import encode_date

DOC_BITS = cython.declare(u32, snapshot.DOC_BITS)
RANK_UNIT = cython.declare(double, segments.RANK_UNIT)
UNIX_EPOCH = cython.declare(i64, encode_date(datetime(1970, 1, 1, tzinfo=UTC)))
DAY = cython.declare(i64, 24 * 3600)

# BM25 buries very long texts, so none counts as more than so many average ones.
LONGEST = cython.declare(double, 3)
# A title, heading or link names its subject, so there a word's exact form says more than in prose.
LABEL_EMPHASIS = cython.declare(double, 5)
NEAR = cython.declare(u64, 8)  # Positions within which two words stand close together.
MOST_READ = cython.declare(u64, 256)  # Occurrences of each spelling that are read, from the start.
MOST_WORDS = cython.declare(size_t, 64)  # Of a query, for which closeness counts.

# Each prior gives half of its lift at this PageRank, age in days, or number of clicks.
HALF_RANK = cython.declare(double, 3)
HALF_AGE = cython.declare(double, 365)
HALF_CLICKS = cython.declare(double, 1)

Parts = cython.struct(
    long_text=double,
    exact=double,
    title=double,
    near=double,
    coverage=double,
    links=double,
    fresh=double,
    clicks=double,
)


@cython.final
@cclass
class _Evidence:
    """Where one segment keeps what the lifts need. Each list has an item for each word."""

    segment: object
    content: list
    others: list
    typed: list
    typed_labels: (
        list  # Each a list of (postings, weight), for the short fields that have the word.
    )
    titles: list
    occurrences: Occurrences
    lengths: Column
    title_lengths: Column
    dates: Column
    ranks: Column


@cython.final
@cclass
class Lifts:
    """The lifts of one search. They look at its telling words: all but the lightened ones."""

    plan: Plan
    clicks: object
    words: list
    size: size_t
    memory: Buffer
    weights: p_double  # For each word, the most that it can score.
    pairs: p_double  # For each word, how often it stands close to the next,
    ends: u64_p  # and where it last ended, or 0.
    k1: double
    norm: Norm
    average: double
    labels: list  # The short fields, each with its weight.
    now: i64
    lifts: Parts
    evidence: list

    def __init__(self, plan: Plan, weighting: Weighting, settings: object, clicks: object) -> None:
        self.plan, self.clicks = plan, clicks
        self.words = [one for one in plan.concepts if cast(Concept, one).share == 1]
        self.size, self.memory = len(self.words), Buffer()
        self.weights = cast(p_double, self.memory.zeros(24 * self.size + 8))
        self.pairs = self.weights + self.size
        self.ends = cast(u64_p, self.pairs + self.size)
        i: size_t
        for i in range(self.size):
            self.weights[i] = weighting.weight(self.words[i], plan.snapshot.doc_count)
        average: double = plan.snapshot.average_lengths.get("content", 0)
        self.k1, self.norm = weighting.k1, bm25_norm(weighting.k1, weighting.b, average)
        self.average = average
        self.labels = [pair for pair in weighting.fields.items() if pair[0] != "content"]
        # The end of today, so that scores stand still between one page and the next.
        self.now = UNIX_EPOCH + (cast(i64, time.time()) // DAY + 1) * DAY
        self.lifts = Parts(
            1,
            settings.exact_lift,
            settings.title_lift,
            settings.proximity_lift,
            settings.coverage_lift,
            settings.link_lift,
            settings.freshness_lift,
            settings.click_lift,
        )
        self.evidence = [None] * len(plan.snapshot.segments)

    def rerank(self, ranking: list) -> list[tuple[float, int]]:
        """The hits with their lifts, best first. Equal ones keep their order."""
        lifted: list = []
        score: double
        for score, key in ranking:
            parts: Parts = self._parts(score, key)
            score += parts.long_text + parts.exact + parts.title + parts.near + parts.coverage
            lifted.append((score + parts.links + parts.fresh + parts.clicks, key))
        lifted.sort(key=_score_of, reverse=True)
        return lifted

    def parts(self, score: double, key: u64) -> dict[str, float]:
        parts: Parts = self._parts(score, key)
        named = {
            "long text": parts.long_text,
            "words as typed": parts.exact,
            "share of the title": parts.title,
            "words close together": parts.near,
            "words held": parts.coverage,
            "links": parts.links,
            "freshness": parts.fresh,
            "clicks": parts.clicks,
        }
        return {label: part for label, part in named.items() if part}

    @cfunc
    def _parts(self, score: double, key: u64) -> Parts:
        evidence: _Evidence = self._evidence(key >> DOC_BITS)
        doc: u32 = cast(u32, key)
        parts: Parts = Parts(0, 0, 0, 0, 0, 0, 0, 0)
        length: double = _value(evidence.lengths, doc)
        full: double = self.norm.base + self.norm.slope * length
        saturation: double = self.norm.base + self.norm.slope * min(length, self._forgiven(length))
        asked: double = 0
        held: double = 0
        in_content: size_t = 0
        in_title: double = 0
        i: size_t
        for i in range(self.size):
            weight: double = self.weights[i]
            count: u32 = _count(evidence.content[i], doc)
            asked += weight
            if count or _is_in_any(evidence.others[i], doc):
                held += weight
                parts.exact += weight * self._as_typed(evidence, i, doc, saturation)
            if count:
                in_content += 1
                parts.long_text += weight * (
                    _saturated(count, saturation) - _saturated(count, full)
                )
                if _count(evidence.titles[i], doc):
                    parts.title += weight * _saturated(1, self.k1)
                    in_title += 1
        parts.exact *= self.lifts.exact
        if in_title:
            title_length: double = max(in_title, _value(evidence.title_lengths, doc))
            parts.title *= self.lifts.title * in_title / title_length
        if in_content > 1 and self.lifts.near:
            parts.near = self.lifts.near * self._closeness(evidence, doc, saturation)
        score += parts.long_text + parts.exact + parts.title + parts.near
        if held:
            parts.coverage = score * self.lifts.coverage * (held / asked) * (held / asked)
        self._add_priors(evidence, doc, score + parts.coverage, address(parts))
        return parts

    @cfunc
    def _forgiven(self, length: double) -> double:
        """What a text of more than the average length counts as.

        A long text holds some of many words by chance, but seldom the one word that was asked for.
        """
        share: double = self.size / (self.size + 1.0)
        return self.average + (min(length, LONGEST * self.average) - self.average) * share

    @cfunc
    def _as_typed(self, evidence: _Evidence, word: size_t, doc: u32, saturation: double) -> double:
        total: double = _saturated(_count(evidence.typed[word], doc), saturation)
        weight: double
        for found, weight in cast(list, evidence.typed_labels[word]):
            total += LABEL_EMPHASIS * weight * _saturated(_count(found, doc), self.k1)
        return total

    @cfunc
    def _closeness(self, evidence: _Evidence, doc: u32, saturation: double) -> double:
        """Each two neighbours in the query score as a word, once for each time that they meet."""
        size: size_t = min(self.size, MOST_WORDS)
        if evidence.occurrences is None:
            field = evidence.segment.fields["content"]
            evidence.occurrences = Occurrences([one.matchers(field) for one in self.words[:size]])
        found: Occurrences = evidence.occurrences
        found.load(doc, MOST_READ)
        i: size_t
        for i in range(size):
            self.pairs[i] = self.ends[i] = 0
        for i in range(found.count):
            word: size_t = tag_of(found.items[i])
            # The other word must have come since this one last did, so that runs count once.
            since: u64 = max(self.ends[word] + NEAR, start_of(found.items[i]) + 1, NEAR)
            if word and self.ends[word - 1] + NEAR > since:
                self.pairs[word - 1] += 1
            if word + 1 < size and self.ends[word + 1] + NEAR > since:
                self.pairs[word] += 1
            self.ends[word] = end_of(found.items[i])
        total: double = 0
        for i in range(size - 1):
            weight: double = min(self.weights[i], self.weights[i + 1])
            total += weight * _saturated(self.pairs[i], saturation)
        return total

    @cfunc
    def _add_priors(
        self, evidence: _Evidence, doc: u32, score: double, parts: cython.pointer[Parts]
    ) -> cython.int:
        """Each is a bounded share of the score, so it settles only close contests."""
        rank: double = _value(evidence.ranks, doc) * RANK_UNIT
        parts.links = score * self.lifts.links * _saturated(rank, HALF_RANK)
        date: double = _value(evidence.dates, doc)
        if date:
            age: double = abs(self.now - date) / DAY
            parts.fresh = score * self.lifts.fresh * _saturated(HALF_AGE, age)
        if self.clicks:
            clicks: double = self.clicks.get(evidence.segment.id(doc), 0)
            parts.clicks = score * self.lifts.clicks * _saturated(clicks, HALF_CLICKS)
        return 0

    @cfunc
    def _evidence(self, place: size_t) -> _Evidence:
        evidence: _Evidence = self.evidence[place]
        if evidence is not None:
            return evidence
        evidence = self.evidence[place] = _Evidence()
        evidence.segment = segment = self.plan.snapshot.segments[place]
        content: FieldIndex = segment.fields.get("content")
        title: FieldIndex = segment.fields.get("title")
        evidence.content = [_postings(word, content) for word in self.words]
        evidence.titles = [_postings(word, title) for word in self.words]
        evidence.typed = [_typed(word, content) for word in self.words]
        labels = [(segment.fields.get(name), weight) for name, (weight, _) in self.labels]
        evidence.typed_labels = [
            [
                (found, weight)
                for field, weight in labels
                if (found := _typed(word, field)) is not None
            ]
            for word in self.words
        ]
        evidence.others = [self.plan.lists(segment, word) for word in self.words]
        evidence.lengths = None if content is None else content.lengths()
        evidence.title_lengths = None if title is None else title.lengths()
        evidence.dates = segment.files.column("dates")
        evidence.ranks = segment.overlay.column("link_ranks") if segment.overlay else None
        return evidence


def _score_of(hit: tuple) -> object:
    return hit[0]


@cfunc
def _postings(concept: Concept, field: FieldIndex | None) -> PostingList:
    return None if field is None else concept.postings(field)


@cfunc
def _typed(concept: Concept, field: FieldIndex | None) -> PostingList:
    if field is None or concept.word.term is None or concept.word.match == Match.EXACT:
        return _postings(concept, field)
    return field.term_postings(concept.word.term)


@cfunc
def _count(found: PostingList | None, doc: u32) -> u32:
    index: i64 = -1 if found is None else find_posting(address(found.postings), doc)
    return 0 if index < 0 else frequency(address(found.postings), index)


@cfunc
def _is_in_any(lists: list, doc: u32) -> cython.bint:
    for found in lists:
        if _count(found, doc):
            return True
    return False


@cfunc
def _value(column: Column | None, doc: u32) -> double:
    return 0 if column is None else unpack(address(column.values), doc)


@cfunc
@cython.exceptval(check=False)
def _saturated(amount: double, half: double) -> double:
    """From 0 towards 1, passing one half when the amount is `half`."""
    return amount / (amount + half) if amount else 0
