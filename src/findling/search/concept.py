"""What a query word stands for in the index: all of its spellings, scored as one term."""

import cython
from cython import address, bint, size_t
from cython.cimports.findling.native.machine import i64, u8
from cython.cimports.findling.native.strings import Text, text_of
from cython.cimports.findling.query.nodes import Match, Word
from cython.cimports.findling.search.combining import phrase_postings
from cython.cimports.findling.search.phrase import match_phrase
from cython.cimports.findling.storage.docset import DocSet
from cython.cimports.findling.storage.postings import PostingList
from cython.cimports.findling.storage.terms import FieldIndex, TermIndex
from cython.cimports.libc.string import memcpy

from findling.search.fuzzy import allowed_edits, similar_terms

MANY_FORMS = cython.declare(cython.Py_ssize_t, 16)  # A prefix may have tens of thousands.


def new_concept(spellings: tuple, stemmers: list) -> Concept:
    """The spellings are the word itself, then its synonyms."""
    concept: Concept = Concept.__new__(Concept)
    concept.word, concept.spellings, concept.share = spellings[0], spellings, 1
    concept.stemmers, concept.found = stemmers, {}
    concept.stems = []
    word: Word
    for word in spellings:
        concept.has_chains |= len(word.parts) > 0
        if concept._inflects(word):
            for stem_of in stemmers:
                concept.stems.append(stem_of(word.term))
    return concept


@cython.final
@cython.no_gc
@cython.freelist(32)
@cython.cclass
class Concept:
    """`repeats` counts the word in the query, and `share` lightens a word that was not asked for.

    `frequency` is the number of documents that hold it, in the field where most do. `namesake` is
    another concept of the plan with the same term. `found` has its terms in each file, and its
    list in each field.
    """

    def _inflects(self, word: Word) -> bint:
        return word.term is not None and word.match == Match.INFLECTED and len(self.stemmers) > 0

    def postings(self, field: FieldIndex) -> PostingList:
        """The documents that hold any spelling in this field, or None."""
        found = self.found.get(field, self)
        if found is self:
            found = self.found[field] = self._build(field)
        return found

    def _build(self, field: FieldIndex) -> PostingList:
        terms = self._resolve(field.words)
        if not self.has_chains:
            return field.stem_postings(terms) if type(terms) is int else field.unite(terms, None)
        chains = [phrase_postings(matcher, field) for matcher in self._chain_matchers(field)]
        numbers: list = field.stem_lists(terms) if type(terms) is int else terms
        return field.unite(numbers, [found for found in chains if found is not None])

    def forms(self, words: TermIndex) -> list:
        """The numbers of the terms that it stands for."""
        terms = self._resolve(words)
        return words.forms(terms) if type(terms) is int else terms

    def matchers(self, field: FieldIndex, docs: list) -> list:
        """One for each spelling that these documents may have, to find its positions."""
        forms: list = self.forms(field.words)
        if len(forms) > MANY_FORMS:
            forms = field.worth_opening(forms, _set_of(docs, field.doc_count))
        found = [match_phrase([field.postings(number)], None, 0) for number in forms]
        return [matcher for matcher in found if matcher is not None] + self._chain_matchers(field)

    def _chain_matchers(self, field: FieldIndex) -> list:
        word: Word
        found = [
            match_phrase([field.term_postings(part) for part in word.parts], None, 0)
            for word in self.spellings
            if word.parts
        ]
        return [matcher for matcher in found if matcher is not None]

    def _resolve(self, words: TermIndex) -> object:
        """The number of the one stem in this file that has all the forms, or else their numbers."""
        terms = self.found.get(words)
        if terms is None:
            if self.word.match == Match.PREFIX:
                terms = list(words.terms.starting_with(self.word.term))
            elif self.word.match == Match.FUZZY:
                terms = _near(words, self.word)
            else:
                terms = self._look_up(words)
            self.found[words] = terms
        return terms

    def _look_up(self, words: TermIndex) -> object:
        widest: i64 = -1
        numbers: list = []
        at: size_t = 0
        word: Word
        language: size_t
        for word in self.spellings:
            if not self._inflects(word):
                _add_term(words, word.term, numbers)
                continue
            for language in range(len(self.stemmers)):
                stem: bytes = self.stems[at]
                at += 1
                number: i64 = _find_stem(words, language, text_of(stem))
                if number >= 0:
                    widest = _wider(words, widest, number, numbers)
                    continue
                # A stem is left out if it has no form but itself.
                _add_term(words, word.term, numbers)
                is_term: bint = stem != word.term and words.terms.lookup(text_of(stem)) >= 0
                if is_term and self.stemmers[language](stem) == stem:
                    _add_term(words, stem, numbers)
        if widest < 0:
            return numbers
        if numbers and (others := set(numbers).difference(words.forms(widest))):
            return sorted(others.union(words.forms(widest)))
        return widest


@cython.cfunc
@cython.exceptval(-2)
def _find_stem(words: TermIndex, language: u8, stem: Text) -> i64:
    """A stem's key is its language's number, then itself."""
    key: u8[256]
    if stem.size >= cython.sizeof(key):  # Twice as long as any term.
        return -1
    key[0] = language
    memcpy(address(key[1]), stem.data, stem.size)
    return words.stems.lookup(Text(address(key[0]), 1 + stem.size))


@cython.cfunc
def _wider(words: TermIndex, known: i64, stem: i64, numbers: list) -> i64:
    """Of two stems, return the one with more forms, and add the other's forms to the numbers."""
    if known < 0 or known == stem:
        return stem
    if len(words.forms(stem)) > len(words.forms(known)):
        known, stem = stem, known
    numbers += words.forms(stem)
    return known


@cython.cfunc
def _set_of(docs: list, doc_count: size_t) -> DocSet:
    found: DocSet = DocSet(doc_count)
    for doc in docs:
        found.insert(doc)
    return found


@cython.cfunc
def _near(words: TermIndex, word: Word) -> list:
    edits = allowed_edits(word.term) if word.edits < 0 else word.edits
    # Scripts from U+0800 on may have most of the terms, and no slip in an ASCII word leads there.
    among = range(words.terms.starting_with(b"\xe0").start) if word.term.isascii() else None
    return similar_terms(words.terms, word.term, edits, True, among)


@cython.cfunc
def _add_term(words: TermIndex, term: bytes | None, numbers: list):
    number: i64 = -1 if term is None else words.terms.lookup(text_of(term))
    if number >= 0 and number not in numbers:
        numbers.append(number)
