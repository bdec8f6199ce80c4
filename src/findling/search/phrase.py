"""Finds where in a document some terms stand together."""

import cython
from cython import address, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import ALL_BITS, ONE, i64, u32, u64, u64_p
from cython.cimports.findling.storage.packed import unframe
from cython.cimports.findling.storage.postings import PostingList, find_posting

Slots = cython.typedef(cython.pointer[Slot])


def match_phrase(lists: list, widths: list | None, slop: u64) -> PhraseMatcher:
    """A matcher for lists with positions, in order; or None if any of them is None."""
    for member in lists:
        if member is None:
            return None
    matcher: PhraseMatcher = PhraseMatcher.__new__(PhraseMatcher)
    matcher.lists, matcher.size, matcher.slop = lists, len(lists), slop
    slots: Slots = cast(Slots, PyMem_Malloc(matcher.size * cython.sizeof(Slot)))
    if not slots:
        raise MemoryError
    matcher.slots = slots
    i: size_t
    for i in range(matcher.size):
        slots[i].postings = address(cast(PostingList, lists[i]).postings)
        slots[i].offset = slots[i - 1].offset + cast(u64, widths[i - 1]) if i and slop else 0
        slots[i].twin = _find_twin(slots, i) if slop else -1
        if slots[i].postings.count < slots[matcher.rarest].postings.count:
            matcher.rarest = i
    return matcher


@cfunc
@nogil
@exceptval(check=False)
def _find_twin(slots: Slots, index: cython.int) -> cython.int:
    earlier: cython.int = index - 1
    while earlier >= 0 and slots[earlier].postings.impacts != slots[index].postings.impacts:
        earlier -= 1
    return earlier


@cython.final
@cython.cclass
class PhraseMatcher:
    """Keeps cursors, so it serves one thread at a time."""

    def __dealloc__(self):
        PyMem_Free(self.slots)

    def count(self, doc: u32, limit: u64, out: u64_p) -> u64:
        """Count up to `limit` occurrences and, unless `out` is null, write them there."""
        i: size_t
        for i in range(self.size):
            index: i64 = find_posting(self.slots[i].postings, doc)
            if index < 0:
                return 0
            _aim(self.slots + i, index)
        return self._count(limit, out)

    def count_at(self, indexes: cython.pointer[cython.const[u32]], limit: u64, out: u64_p) -> u64:
        """The same, for a caller that knows the document's posting in each list."""
        i: size_t
        for i in range(self.size):
            _aim(self.slots + i, indexes[i])
        return self._count(limit, out)

    def collect(self, doc: u32, limit: u64, tag: u64, out: Buffer) -> cython.int:
        found: u64_p = cast(u64_p, out.reserve(8 * limit))
        count: u64 = self.count(doc, limit, found)
        i: size_t
        for i in range(count):
            found[i] |= min(tag, (ONE << TAG_BITS) - 1)
        out.size += 8 * count
        return 0

    def _count(self, limit: u64, out: u64_p) -> u64:
        if not self.slop:
            return self._count_exact(limit, out)
        # Slop measures by the query's widths, and an identifier in the text may be wider.
        count: u64 = self._count_sloppy(limit, out)
        i: size_t
        for i in range(self.size):
            self.slots[i].cursor = self.slots[i].first
        return count if count else self._count_exact(limit, out)

    def _count_exact(self, limit: u64, out: u64_p) -> u64:
        """Each word must begin where the one before it ends."""
        head: Slots = self.slots
        count: u64 = 0
        while head.cursor < head.end and count < limit:
            start: u64 = _position(head)
            end: u64 = start + _span(head)
            head.cursor += 1
            slot: Slots = head + 1
            while slot < head + self.size:
                position: u64 = _advance(slot, end)
                if position == ALL_BITS:
                    return count
                if position != end:
                    break
                end += _span(slot)
                slot += 1
            if slot == head + self.size:
                count = _note(out, count, start, end)
        return count

    def _count_sloppy(self, limit: u64, out: u64_p) -> u64:
        """Lucene's slop: the words' shifts from where they belong differ by at most `slop`."""
        reach: u64 = self.slots[self.size - 1].offset  # Added to shifts, to keep them positive.
        floor: u64 = 0
        count: u64 = 0
        i: size_t
        while count < limit:
            least: u64 = ALL_BITS
            most: u64 = 0
            start: u64 = ALL_BITS
            end: u64 = 0
            for i in range(self.size):
                slot: Slots = self.slots + i
                wanted: u64 = max(floor + slot.offset, reach) - reach
                if slot.twin >= 0:
                    wanted = max(wanted, _position(self.slots + slot.twin) + 1)
                position: u64 = _advance(slot, wanted)
                if position == ALL_BITS:
                    return count
                least = min(least, position + reach - slot.offset)
                most = max(most, position + reach - slot.offset)
                start, end = min(start, position), max(end, position + _span(slot))
            if most - least <= self.slop:
                count = _note(out, count, start, end)
                floor = least + 1
            else:
                floor = most - self.slop
        return count


@cfunc
@nogil
@exceptval(check=False)
def _aim(slot: Slots, index: u64) -> cython.void:
    slot.first = slot.cursor = index + unframe(address(slot.postings.counts), index)
    end: u64 = index + 1 + unframe(address(slot.postings.counts), index + 1)
    slot.end = min(end, slot.postings.positions.last + 1)


@cfunc
@nogil
@exceptval(check=False)
def _position(slot: Slots) -> u64:
    return unframe(address(slot.postings.positions), slot.cursor) >> slot.postings.span_bits


@cfunc
@nogil
@exceptval(check=False)
def _span(slot: Slots) -> u64:
    if not slot.postings.span_bits:
        return 1
    mask: u64 = (ONE << slot.postings.span_bits) - 1
    return 1 + (unframe(address(slot.postings.positions), slot.cursor) & mask)


@cfunc
@nogil
@exceptval(check=False)
def _advance(slot: Slots, wanted: u64) -> u64:
    """Move to the first position from `wanted` on and return it, or ALL_BITS at the end."""
    while slot.cursor < slot.end:
        position: u64 = _position(slot)
        if position >= wanted:
            return position
        slot.cursor += 1
    return ALL_BITS


@cfunc
@nogil
@exceptval(check=False)
def _note(out: u64_p, count: u64, start: u64, end: u64) -> u64:
    if out:
        out[count] = (start << SPAN_BITS | min(end - start, (ONE << SPAN_BITS) - 1)) << TAG_BITS
    return count + 1
