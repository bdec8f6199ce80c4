"""Finds the terms within a few edits of a word.

The sorted lexicon is walked as a trie: terms that share a prefix share its rows of the edit
table, and a prefix that is already too far away is skipped with all that follows it.
"""

import cython
from cython import address, bint, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.analysis.tokenizer import MAX_TERM, decode_character
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import (
    load64,
    trailing_zeros,
    u8,
    u32,
    u64,
    u64_p,
)
from cython.cimports.findling.native.strings import Text, text_of
from cython.cimports.findling.storage.term_list import Forks, TermCursor, TermList, reset
from cython.cimports.libc.string import memchr

Tables = cython.typedef(cython.pointer[Table])

EACH_BYTE = cython.declare(u64, 0x0101010101010101)


def allowed_edits(term: bytes) -> int:
    """Short words lie too close together to tell a slip from another word."""
    letters = len(term.decode())
    return 0 if letters < 4 else 1 if letters < 7 else 2


def similar_terms(
    lexicon: TermList, word: bytes, edits: u8, by_prefix: bint, among: object = None
) -> dict[int, int]:
    """The distance of each near term, by its number. Swapping two neighbours is one edit.

    With `by_prefix`, a term is as near as its nearest prefix. `among` is the range of terms to try.
    """
    table: Table
    _begin(address(table), text_of(word))
    forks: Forks = lexicon.forks()
    number: size_t = 0 if among is None else among.start
    forks.end = lexicon.count if among is None else among.stop
    found: Buffer = Buffer()
    term: TermCursor
    reset(address(term))
    with cython.nogil:
        while number < forks.end:
            lexicon.seek(address(term), number)
            last: size_t = number + 1
            if not _descend(address(table), Text(address(term.letters[0]), term.size), edits):
                last = _skip_hopeless(address(table), edits, forks, last)
            distance: u8 = table.rows[table.depth][table.size]
            if by_prefix:
                distance = table.closest[table.depth]
            while distance <= edits and number < last:
                found.push(number << 8 | distance)
                number += 1
            number = last
    pairs: u64_p = cast(u64_p, found.data)
    return {pairs[number] >> 8: pairs[number] & 255 for number in range(found.size // 8)}


@cfunc
@nogil
@exceptval(check=False)
def _skip_hopeless(table: Tables, edits: u8, forks: Forks, number: size_t) -> size_t:
    """Skip the terms below the path's last character, and below its equally hopeless siblings.

    The edits are used up there, so only a character that the word has nearby can go on.
    """
    start: u8 = table.ends[table.depth - 1]
    number = _next_fork(forks, number, table.ends[table.depth])
    first: size_t = max(table.depth, cast(size_t, edits + 1)) - edits
    size: size_t = max(min(table.depth + edits, table.size) + 1, first) - first
    while number < forks.end and forks.shared[number] == start:
        if memchr(table.leads + first, forks.following[number], size):
            break
        number = _next_fork(forks, number + 1, start + 1)
    return number


@cfunc
@nogil
@exceptval(check=False)
def _next_fork(forks: Forks, number: size_t, depth: u8) -> size_t:
    """The first term from here on that shares fewer than `depth` bytes. Tests eight at a time."""
    while number < forks.end:
        shared: u64 = load64(forks.shared + number)
        below: u64 = (shared - EACH_BYTE * depth) & ~shared & EACH_BYTE << 7
        if below:
            return min(number + (trailing_zeros(below) >> 3), forks.end)
        number += 8
    return forks.end


@cfunc
@nogil
@exceptval(check=False)
def _begin(table: Tables, word: Text) -> cython.void:
    offset: size_t = 0
    table.size = table.depth = table.rows[0][0] = table.word[0] = table.path[0] = table.ends[0] = 0
    while offset < word.size and table.size < MAX_TERM:
        table.size += 1
        table.leads[table.size] = word.data[offset]
        table.word[table.size] = decode_character(word, address(offset))
        table.rows[0][table.size] = table.size
    table.closest[0] = table.size


@cfunc
@nogil
@exceptval(check=False)
def _descend(table: Tables, term: Text, edits: u8) -> bint:
    """Fill the rows for a term, or stop at a prefix that is too far from any match."""
    offset: size_t = 0
    depth: size_t = 0
    while offset < term.size and depth < MAX_TERM:
        character: u32 = decode_character(term, address(offset))
        depth += 1
        if depth > table.depth or table.path[depth] != character:
            table.path[depth], table.ends[depth], table.depth = character, offset, depth
            table.least[depth] = _fill_row(table, depth)
        if table.least[depth] > edits:
            table.depth = depth
            return False
    table.depth = depth
    return True


@cfunc
@nogil
@exceptval(check=False)
def _fill_row(table: Tables, depth: size_t) -> u8:
    """Return the row's least distance."""
    row: cython.p_uchar = table.rows[depth]
    above: cython.p_uchar = table.rows[depth - 1]
    character: u32 = table.path[depth]
    least: u32 = depth
    row[0] = depth
    i: size_t
    for i in range(1, table.size + 1):
        distance: u32 = min(
            above[i - 1] + (table.word[i] != character), min(above[i], row[i - 1]) + 1
        )
        if table.word[i - 1] == character and table.word[i] == table.path[depth - 1]:
            distance = min(distance, cast(u32, table.rows[depth - 2][i - 2] + 1))
        row[i] = distance
        least = min(least, distance)
    table.closest[depth] = min(table.closest[depth - 1], row[table.size])
    return least
