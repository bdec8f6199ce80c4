"""The best hits of a search. No Python object is made for one until it is read."""

import cython
from cython import Py_ssize_t, bint, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.findling.native.machine import dispatched, u64

Entries = cython.typedef(cython.pointer[Entry])

FEW = cython.declare(size_t, 64)  # Up to so many are sorted by counting.


def new_top_hits(capacity: size_t) -> TopHits:
    hits: TopHits = TopHits.__new__(TopHits)
    hits.capacity = capacity
    hits.entries = cast(Entries, PyMem_Malloc(capacity * cython.sizeof(Entry)))
    if not hits.entries:
        raise MemoryError
    return hits


@cython.final
@cython.freelist(4)
@cython.cclass
class TopHits:
    """Once full, a binary heap with the worst hit at its root; once sorted, a sequence.

    Its items are (score, key) pairs. Of equal scores, the lower key is better.
    """

    def __dealloc__(self):
        PyMem_Free(self.entries)

    def is_full(self) -> bint:
        return self.size == self.capacity

    def offer(self, score: float, key: u64) -> cython.void:
        if self.size < self.capacity:
            self.append(score, key)
            if self.size == self.capacity:
                _make_heap(self.entries, self.size)
        elif self.size and _is_worse(self.entries[0], Entry(score, key)):
            _sift_down(self.entries, self.size, 0, Entry(score, key))

    def sort(self) -> cython.void:
        sort_entries(self.entries, self.size)

    def append(self, score: float, key: u64) -> cython.void:
        """There must be room."""
        self.entries[self.size] = Entry(score, key)
        self.size += 1

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: object) -> object:
        if type(index) is slice:
            return [self[one] for one in range(self.size)[index]]
        at: Py_ssize_t = index
        if not 0 <= at < cast(Py_ssize_t, self.size):
            raise IndexError(index)
        return self.entries[at].score, self.entries[at].key


def sort_entries(entries: Entries, size: size_t) -> cython.void:
    """Best first. Their keys are distinct, and no score is NaN."""
    if size <= FEW:
        _sort_by_counting(entries, size)
        return
    _make_heap(entries, size)
    while size > 1:
        size -= 1
        last: Entry = entries[size]
        entries[size] = entries[0]
        _sift_down(entries, size, 0, last)


@cfunc
@nogil
@exceptval(check=False)
def _sort_by_counting(entries: Entries, size: size_t) -> dispatched:
    """An entry's place is the number of better ones. That is quadratic, but has no branch."""
    scores: cython.double[64]
    keys: cython.longlong[64]
    i: size_t
    j: size_t
    for i in range(size):
        scores[i], keys[i] = entries[i].score, entries[i].key
    for i in range(size):
        place: size_t = 0
        for j in range(size):
            place += (scores[j] > scores[i]) | ((scores[j] == scores[i]) & (keys[j] < keys[i]))
        entries[place] = Entry(scores[i], keys[i])


@cfunc
@nogil
@exceptval(check=False)
def _is_worse(left: Entry, right: Entry) -> bint:
    return (left.score < right.score) | ((left.score == right.score) & (left.key > right.key))


@cfunc
@nogil
@exceptval(check=False)
def _make_heap(entries: Entries, size: size_t) -> cython.void:
    at: size_t = size // 2
    while at:
        at -= 1
        _sift_down(entries, size, at, entries[at])


@cfunc
@nogil
@exceptval(check=False)
def _sift_down(heap: Entries, size: size_t, at: size_t, entry: Entry) -> cython.void:
    """Put the entry in place of the one at `at`."""
    while 2 * at + 1 < size:
        child: size_t = 2 * at + 1
        child += child + 1 < size and _is_worse(heap[child + 1], heap[child])
        if not _is_worse(heap[child], entry):
            break
        heap[at] = heap[child]
        at = child
    heap[at] = entry
