"""How often the words that are neighbours in a query stand close together in a text."""

import cython
from cython import cast, cfunc, exceptval, size_t
from cython.cimports.findling.native.machine import trailing_zeros, u32, u32_p, u64
from cython.cimports.findling.search.concept import Concept
from cython.cimports.findling.search.occurrences import Occurrences, end_of, start_of
from cython.cimports.findling.storage.terms import FieldIndex

NEAR = cython.declare(u64, 8)  # Positions within which two words stand close together.
MOST_READ = cython.declare(u64, 256)  # Occurrences of each spelling that are read, from the start.


@cython.final
@cython.cclass
class Closeness:
    """Positions are dear, so a word's are read only where its neighbour is in the text too."""

    def __cinit__(self, words: list, field: FieldIndex, docs: list):
        """`docs` are those that will be asked about."""
        self.words, self.field, self.docs = words, field, docs
        self.found = [None] * len(words)

    def count(self, doc: u32, pairs: u64, meetings: u32_p) -> cython.int:
        """Bit n of `pairs` asks for `meetings[n]`: how often word n meets the next."""
        loaded: size_t = MOST_WORDS
        while pairs:
            word: size_t = trailing_zeros(pairs)
            pairs &= pairs - 1
            left: Occurrences = self.found[word] if word == loaded else self._load(word, doc)
            loaded = word + 1
            meetings[word] = _meetings(left, self._load(loaded, doc))
        return 0

    def _load(self, word: size_t, doc: u32) -> Occurrences:
        found: Occurrences = self.found[word]
        if found is None:
            matchers: list = cast(Concept, self.words[word]).matchers(self.field, self.docs)
            found = self.found[word] = Occurrences([matchers])
        found.load(doc, MOST_READ)
        return found


@cfunc
@exceptval(check=False)
def _meetings(left: Occurrences, right: Occurrences) -> u32:
    """The other word must have come since this one last did, so that runs count once."""
    ends: u64[2] = [0, 0]  # Where each word last ended.
    count: u32 = 0
    i: size_t = 0
    j: size_t = 0
    while i < left.count or j < right.count:
        side: size_t = i == left.count or (j < right.count and right.items[j] < left.items[i])
        item: u64 = right.items[j] if side else left.items[i]
        i, j = i + 1 - side, j + side
        count += ends[1 - side] > ends[side] and ends[1 - side] + NEAR > start_of(item) + 1
        ends[side] = end_of(item)
    return count
