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


def new_concept(word: Word, stemmers: list) -> Concept:
    concept: Concept = Concept.__new__(Concept)
    concept.word, concept.share = word, 1
    concept.stemmers, concept.lists = stemmers, {}
    concept.inflected, concept.exact, concept.chains = [], [], []
    concept.admit(word)
    return concept


@cython.final
@cython.freelist(8)
@cython.cclass
class Concept:
    """`repeats` counts the word in the query, and `share` lightens a word that was not asked for.

    `frequency` is the number of documents that hold it, in the field where most do.
    """

    def admit(self, word: Word) -> cython.int:
        """Add a spelling: the word itself, or a synonym."""
        if word.parts:
            self.chains.append(word.parts)
        if word.term is not None and word.match == Match.INFLECTED and self.stemmers:
            stems: list = [stem_of(word.term) for stem_of in self.stemmers]
            self.inflected.append((word.term, stems))
        elif word.term is not None:
            self.exact.append(word.term)
        return 0

    def postings(self, field: FieldIndex) -> PostingList:
        """The documents that hold any spelling in this field, or None."""
        found = self.lists.get(field, self)
        if found is self:
            found = self.lists[field] = self._build(field)
        return found

    def _build(self, field: FieldIndex) -> PostingList:
        self._resolve(field.words)
        lists: list = self.numbers if self.stem < 0 else field.stem_lists(self.stem)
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
            stem, numbers = -1, _near(words, self.word)
        else:
            stem, numbers = self._look_up(words)
        self.resolved, self.stem, self.numbers = words, stem, numbers
        return 0

    def _look_up(self, words: TermIndex) -> tuple:
        stems: list = []
        numbers: list = []
        term: bytes
        stem: bytes
        language: size_t
        for term in self.exact:
            _add_term(words, term, numbers)
        for term, its_stems in self.inflected:
            for language in range(len(self.stemmers)):
                stem = cast(list, its_stems)[language]
                key: bytes = cast(bytes, LANGUAGE_KEYS[language]) + stem
                number: i64 = words.stems.lookup(text_of(key))
                if number >= 0:
                    stems.append(number)
                    continue
                # A stem is left out if it has no form but itself.
                _add_term(words, term, numbers)
                if stem != term and self.stemmers[language](stem) == stem:
                    _add_term(words, stem, numbers)
        if not stems:
            return -1, numbers
        if len(stems) == 1 and not numbers:
            return stems[0], None
        classes: list = [words.forms(one) for one in stems]
        union: set = set(numbers).union(*classes)
        for one, forms in zip(stems, classes, strict=True):
            if len(forms) == len(union):
                return one, None
        return -1, sorted(union)


@cython.cfunc
def _near(words: TermIndex, word: Word) -> list:
    edits = allowed_edits(word.term) if word.edits < 0 else word.edits
    # Scripts from U+0800 on may have most of the terms, and no slip in an ASCII word leads there.
    among = range(words.terms.starting_with(b"\xe0").start) if word.term.isascii() else None
    return list(similar_terms(words.terms, word.term, edits, True, among))


@cython.cfunc
def _add_term(words: TermIndex, term: bytes, numbers: list):
    number: i64 = words.terms.lookup(text_of(term))
    if number >= 0 and number not in numbers:
        numbers.append(number)
