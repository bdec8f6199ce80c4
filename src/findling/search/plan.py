"""A query bound to a snapshot: what its words stand for, and which documents match it."""

import cython
from cython import bint, cast
from cython.cimports.findling.native.machine import u32, u64
from cython.cimports.findling.query.nodes import Filter, Group, Match, Phrase, Word
from cython.cimports.findling.search.combining import phrase_docs
from cython.cimports.findling.search.concept import Concept, new_concept
from cython.cimports.findling.search.phrase import PhraseMatcher, match_phrase
from cython.cimports.findling.storage.docset import DocSet
from cython.cimports.findling.storage.postings import PostingList
from cython.cimports.findling.storage.terms import FieldIndex

from findling.search.filtering import filter_docs
from findling.storage.snapshot import Snapshot


@cython.final
@cython.cclass
class Plan:
    """`concepts` are the distinct words that score.

    With `all_fields`, a word matches in any field and brings its synonyms; without, it matches in
    the content alone.
    """

    def __init__(self, snapshot: Snapshot, tree: Group, language: object, all_fields: bint) -> None:
        self.snapshot, self.tree, self.all_fields = snapshot, tree, all_fields
        self.language, self.stemmers = language, language.stemmers
        self.concepts, self.known = [], {}
        self._bind(tree, True)
        for concept in self.concepts:
            self._count(concept)

    def _bind(self, node: object, scored: bint) -> cython.int:
        if type(node) is Word:
            concept: Concept = self._concept(node)
            if scored and not concept.repeats:
                self.concepts.append(concept)
            concept.repeats += scored
        elif type(node) is Phrase:
            for word in cast(Phrase, node).words:
                self._bind(word, scored)
        elif type(node) is Group:
            group: Group = node
            for child in group.must + group.should + group.boosts:
                self._bind(child, scored)
            for child in group.must_not + group.filters:
                self._bind(child, False)
        return 0

    def _concept(self, word: Word) -> Concept:
        key = (word.term, word.parts, cast(cython.int, word.match), word.field, word.edits)
        concept: Concept = self.known.get(key)
        if concept is None:
            concept = self.known[key] = new_concept(word, self.stemmers)
            if self.all_fields and word.match == Match.INFLECTED:
                for synonym in self.language.synonyms_of(word.term):
                    concept.admit(synonym)
        word.key = key
        return concept

    def _count(self, concept: Concept) -> cython.int:
        """Where a word stands in the content, that field gives its idf."""
        for name in (concept.word.field or "content", "") if self.all_fields else (None,):
            for segment in self.snapshot.segments:
                most: u64 = 0
                for field in self.fields(segment, concept.word.field if name is None else name):
                    found: PostingList = concept.postings(field)
                    most = max(most, cast(u64, found.postings.count if found is not None else 0))
                concept.frequency += most
            if concept.frequency or concept.word.field:
                break
        return 0

    def concept_of(self, word: Word) -> Concept:
        return self.known[word.key]

    def fields(self, segment: object, name: str) -> list:
        """The fields in which a word for this field, or for any, can match."""
        present: dict = segment.fields
        if not name and self.all_fields:
            # The content includes the title.
            return [field for field in present.values() if cast(FieldIndex, field).name != "title"]
        field = present.get(name or "content")
        return [] if field is None else [field]

    def lists(self, segment: object, concept: Concept) -> list:
        found = [concept.postings(field) for field in self.fields(segment, concept.word.field)]
        return [one for one in found if one is not None]

    def matcher(self, phrase: Phrase, field: FieldIndex) -> PhraseMatcher:
        """None if the field lacks one of the words."""
        word: Word
        lists = [cast(Concept, self.known[word.key]).postings(field) for word in phrase.words]
        return match_phrase(lists, phrase.widths, phrase.slop)

    def matchers(self, segment: object, phrase: Phrase) -> list:
        """One for each field that has all of the phrase's words."""
        found = [self.matcher(phrase, field) for field in self.fields(segment, phrase.field)]
        return [one for one in found if one is not None]

    def docs(self, segment: object, node: object) -> DocSet:
        """The documents, deleted ones too, that match a node."""
        if type(node) is Filter:
            return filter_docs(segment.files, node.name, node.value)
        if type(node) is Word:
            lists: list = self.lists(segment, self.known[cast(Word, node).key])
            return _union(segment, [one.docs() for one in lists])
        if type(node) is Phrase:
            return _union(segment, [phrase_docs(one) for one in self.matchers(segment, node)])
        group: Group = node
        found: DocSet = None
        if group.should and not group.must:
            for child in group.should:
                found = (
                    self.docs(segment, child)
                    if found is None
                    else found | self.docs(segment, child)
                )
        found = self.narrow(segment, found, group.must + group.filters, group.must_not)
        return ~DocSet(segment.doc_count) if found is None else found

    def narrow(self, segment: object, docs: DocSet | None, must: list, must_not: list) -> DocSet:
        """Those of the documents that match all of one list and none of the other. None is all."""
        for node in must:
            docs = self.docs(segment, node) if docs is None else docs & self.docs(segment, node)
        for node in must_not:
            docs = ~self.docs(segment, node) if docs is None else docs - self.docs(segment, node)
        return docs

    def matches(self) -> list[DocSet]:
        """For each segment, the live documents that match. Excluding words alone finds nothing."""
        tree: Group = self.tree
        if tree.must or tree.should or _has_filter(tree):
            return [
                self.docs(segment, tree) & segment.all_live() for segment in self.snapshot.segments
            ]
        return [DocSet(segment.doc_count) for segment in self.snapshot.segments]

    def permitted(self) -> list[DocSet]:
        """For each segment, the live documents that meet every demand but the optional words."""
        tree: Group = self.tree
        return [
            self.narrow(segment, segment.all_live(), tree.must + tree.filters, tree.must_not)
            for segment in self.snapshot.segments
        ]

    def missing(self, segment: object, doc: u32) -> list[str]:
        """The words that a document lacks, other than those that weigh little."""
        lacking: list = []
        concept: Concept
        for concept in self.concepts:
            if concept.share == 1 and not any(
                [found.frequency_in(doc) for found in self.lists(segment, concept)]
            ):
                lacking.append(concept.word.text)
        return lacking

    def unknown_words(self) -> list[Word]:
        """The bare words that no live document holds."""
        one: Concept
        return [one.word for one in self.concepts if one.word.start >= 0 and not self._is_held(one)]

    def _is_held(self, concept: Concept) -> bint:
        for segment in self.snapshot.segments if concept.frequency else ():
            for found in self.lists(segment, concept):
                if segment.live is None or found.meets(segment.live):
                    return True
        return False


@cython.cfunc
def _union(segment: object, sets: list) -> DocSet:
    found: DocSet = sets.pop() if sets else DocSet(segment.doc_count)
    for other in sets:
        found |= other
    return found


@cython.cfunc
def _has_filter(node: object) -> bint:
    if type(node) is not Group:
        return type(node) is Filter
    group: Group = node
    for child in group.must + group.should + group.must_not + group.filters:
        if _has_filter(child):
            return True
    return False
