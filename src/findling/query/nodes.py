"""The tree that a query is parsed into. It has no cycles for the garbage collector to find."""

import cython


@cython.final
@cython.no_gc
@cython.freelist(32)
@cython.cclass
class Word:
    """One word: its `term`, or its `parts` standing together, or either.

    `field` is empty for any field. `text` is the word as typed; `start` is where it stands in the
    query if it may be corrected, else -1. `edits` is for fuzzy words, and -1 leaves it to their
    length. The plan sets `key`, a number that equal words share.
    """


def new_word(term: bytes | None, parts: tuple, match: Match, field: str, text: str) -> Word:
    word: Word = Word.__new__(Word)
    word.term, word.parts, word.match, word.field, word.text = term, parts, match, field, text
    word.start = word.edits = -1
    return word


@cython.final
@cython.cclass
class Phrase:
    """Exact words in order. `widths` are the positions that each takes when there is slop."""

    def __init__(self, words: list, widths: list, field: str, slop: cython.Py_ssize_t) -> None:
        self.words, self.widths, self.field, self.slop = words, widths, field, slop


@cython.final
@cython.cclass
class Filter:
    def __init__(self, name: str, value: object) -> None:
        self.name, self.value = name, value


@cython.final
@cython.no_gc
@cython.freelist(8)
@cython.cclass
class Group:
    """Matches all of `must` and of `filters`, and none of `must_not`.

    Without a `must` it also needs one of `should`, if there are any. `filters` hold no word that
    scores; `boosts` only score.
    """

    def __cinit__(self):
        self.must, self.should, self.must_not, self.filters, self.boosts = [], [], [], [], []

    def words(self) -> list:
        """The words that add to a score: all but the excluded ones."""
        found: list = []
        for node in self.must + self.should + self.boosts:
            if type(node) is Word:
                found.append(node)
            elif type(node) is Phrase:
                found += cython.cast(Phrase, node).words
            elif type(node) is Group:
                found += cython.cast(Group, node).words()
        return found

    def has_words(self) -> cython.bint:
        return _has_words(self.must) or _has_words(self.should) or _has_words(self.boosts)


@cython.cfunc
@cython.exceptval(check=False)
def _has_words(nodes: list) -> cython.bint:
    for node in nodes:
        if (
            cython.cast(Group, node).has_words()
            if type(node) is Group
            else type(node) is not Filter
        ):
            return True
    return False
