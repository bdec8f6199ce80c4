"""What a query word stands for in the index: all of its spellings, scored as one term."""

import cython
from cython import cast, size_t
from cython.cimports.findling.native.machine import i64
from cython.cimports.findling.native.strings import text_of
from cython.cimports.findling.query.nodes import Match, Word
from cython.cimports.findling.search.combining import unite
from cython.cimports.findling.search.phrase import match_phrase
from cython.cimports.findling.storage.postings import PostingList
from cython.cimports.findling.storage.terms import FieldIndex, TermIndex

from findling.search.fuzzy import allowed_edits, similar_terms

LANGUAGE_KEYS = cython.declare(list, [bytes([number]) for number in range(256)])


def stem_keys(term: bytes, stemmers: list) -> list:
    """How a segment files the term's stem in each language."""
    language: size_t
    return [
        cast(bytes, LANGUAGE_KEYS[language]) + cast(bytes, stemmers[language](term))
        for language in range(len(stemmers))
    ]


def new_concept(word: Word, stemmers: list) -> Concept:
    concept: Concept = Concept.__new__(Concept)
    concept.word, concept.share = word, 1
    concept.stems, concept.terms, concept.chains, concept.lists = [], [], [], {}
    concept.admit(word, stemmers)
    return concept


@cython.final
@cython.freelist(8)
@cython.cclass
class Concept:
    """`repeats` counts the word in the query, and `share` lightens a word that was not asked for.

    `frequency` is the number of documents that hold it, in the field where most do.
    """

    def admit(self, word: Word, stemmers: list) -> cython.int:
        """Add a spelling: the word itself, or a synonym."""
        if word.parts:
            self.chains.append(word.parts)
        if word.term is not None:
            self.terms.append(word.term)
            self.stems.append(
                stem_keys(word.term, stemmers) if word.match == Match.INFLECTED else ()
            )
        return 0

    def postings(self, field: FieldIndex) -> PostingList:
        """The documents that hold any spelling in this field, or None."""
        found = self.lists.get(field, self)
        if found is self:
            found = self.lists[field] = self._build(field)
        return found

    def _build(self, field: FieldIndex) -> PostingList:
        self._resolve(field.words)
        if self.stem >= 0 and not self.chains:
            return field.stem_postings(self.stem)
        if self.stem >= 0:
            lists: list = [field.stem_postings(self.stem)]
        else:
            lists = [field.postings(number) for number in self.numbers]
        lists = [found for found in lists if found is not None]
        return unite(field, lists, self._chain_matchers(field) if self.chains else None)

    def forms(self, words: TermIndex) -> list:
        """The numbers of the terms that it stands for."""
        self._resolve(words)
        return words.forms(self.stem) if self.stem >= 0 else self.numbers

    def matchers(self, field: FieldIndex) -> list:
        """One for each spelling that the field has, to find its positions."""
        found = [match_phrase([field.postings(n)], None, 0) for n in self.forms(field.words)]
        return [matcher for matcher in found if matcher is not None] + self._chain_matchers(field)

    def _chain_matchers(self, field: FieldIndex) -> list:
        found = [
            match_phrase([field.term_postings(part) for part in chain], None, 0)
            for chain in self.chains
        ]
        return [matcher for matcher in found if matcher is not None]

    def _resolve(self, words: TermIndex) -> cython.int:
        """Set `stem` if one stem of this file has all the forms, else -1 and their `numbers`."""
        if words is self.resolved:
            return 0
        if self.word.match == Match.PREFIX:
            stem, numbers = -1, list(words.terms.starting_with(self.word.term))
        elif self.word.match == Match.FUZZY:
            edits = allowed_edits(self.word.term) if self.word.edits < 0 else self.word.edits
            stem, numbers = -1, list(similar_terms(words.terms, self.word.term, edits, True))
        else:
            stem, numbers = _look_up(words, self.terms, self.stems)
        self.resolved, self.stem, self.numbers = words, stem, numbers
        return 0


@cython.cfunc
def _look_up(words: TermIndex, terms: list, keys: list) -> tuple:
    stems: list = []
    numbers: list = []
    number: i64
    i: size_t
    for i in range(len(terms)):
        known: size_t = len(stems)
        for key in keys[i]:
            number = words.stems.lookup(text_of(key))
            if number >= 0:
                stems.append(number)
        if cast(size_t, len(stems)) == known:
            number = words.terms.lookup(text_of(terms[i]))
            if number >= 0:
                numbers.append(number)
    if not stems and len(numbers) <= 1:
        return -1, numbers
    if len(stems) == 1 and not numbers:
        return stems[0], None
    classes: list = [words.forms(stem) for stem in stems]
    union: set = set(numbers).union(*classes)
    for i in range(len(stems)):
        if len(classes[i]) == len(union):
            return stems[i], None
    return -1, sorted(union)
