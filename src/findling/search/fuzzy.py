"""Finds the terms within a few edits of a word.

The sorted lexicon is walked as a trie: terms that share a prefix share its rows of the edit
table, and a prefix that is already too far away is skipped with all that follows it.
"""

import cython
from cython import address, bint, cast, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.analysis.tokenizer import MAX_TERM, decode_character
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import u8, u32, u64_p
from cython.cimports.findling.native.strings import Text, text_of
from cython.cimports.findling.storage.lexicon import Lexicon

Tables = cython.typedef(cython.pointer[Table])


def allowed_edits(term: bytes) -> int:
    """Short words lie too close together to tell a slip from another word."""
    letters = len(term.decode())
    return 0 if letters < 4 else 1 if letters < 7 else 2


def similar_terms(
    lexicon: Lexicon, word: bytes, edits: u8, by_prefix: bint, kept: bytes = b""
) -> dict[int, int]:
    """The distance of each near term, by its number. Swapping two neighbours is one edit.

    With `by_prefix`, a term is as near as its nearest prefix. Only terms that begin with `kept`
    are tried.
    """
    table: Table
    _begin(address(table), text_of(word))
    terms = lexicon.starting_with(kept)
    number: size_t = terms.start
    end: size_t = terms.stop
    found: Buffer = Buffer()
    term: Text
    with cython.nogil:
        while number < end:
            lexicon.load(number, address(term))
            hopeless: size_t = _descend(address(table), term, edits)
            distance: u8 = table.rows[table.depth][table.size]
            if by_prefix:
                distance = table.closest[table.depth]
            last: size_t = number + 1
            if hopeless:
                last = lexicon.skip_prefix(Text(term.data, hopeless), last)
            if distance <= edits:
                while number < last:
                    found.push(number << 8 | distance)
                    number += 1
            number = last
    pairs: u64_p = cast(u64_p, found.data)
    return {pairs[number] >> 8: pairs[number] & 255 for number in range(found.size // 8)}


@cfunc
@nogil
@exceptval(check=False)
def _begin(table: Tables, word: Text) -> cython.void:
    offset: size_t = 0
    table.size = table.depth = table.rows[0][0] = table.word[0] = table.path[0] = 0
    while offset < word.size and table.size < MAX_TERM:
        table.size += 1
        table.word[table.size] = decode_character(word, address(offset))
        table.rows[0][table.size] = table.size
    table.closest[0] = table.size


@cfunc
@nogil
@exceptval(check=False)
def _descend(table: Tables, term: Text, edits: u8) -> size_t:
    """Fill the rows for a term. If a prefix is too far from any match, stop and return its bytes."""
    offset: size_t = 0
    depth: size_t = 0
    while offset < term.size and depth < MAX_TERM:
        character: u32 = decode_character(term, address(offset))
        depth += 1
        if depth > table.depth or table.path[depth] != character:
            table.path[depth], table.depth = character, depth
            if _fill_row(table, depth) > edits:
                return offset
    table.depth = depth
    return 0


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
