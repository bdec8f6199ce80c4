"""Makes one posting list of several, for a word that the index does not hold as one."""

import cython
from cython import address, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.machine import ALL_BITS, u8, u32, u32_p
from cython.cimports.findling.search.phrase import PhraseMatcher
from cython.cimports.findling.storage.docset import DocSet
from cython.cimports.findling.storage.encoder import Encoder, Tally
from cython.cimports.findling.storage.postings import (
    MAX_SEEKS,
    PostingList,
    Postings,
    hold_list,
    seek,
)
from cython.cimports.findling.storage.terms import FieldIndex

List = cython.typedef(cython.pointer[cython.const[Postings]])


def unite(field: FieldIndex, lists: list, phrases: list | None) -> PostingList:
    """The union of the lists with these numbers, without positions; or None if it is empty.

    The lists' frequencies add up. A phrase spells out what the lists may hold as one word, so
    of the two frequencies the higher counts.
    """
    if not phrases and len(lists) <= 1:
        return field.postings(lists[0]) if lists else None
    encoder: Encoder
    tally: Tally
    if field.spare_tools:
        encoder, tally = field.spare_tools.pop()
    else:
        encoder = field.new_encoder(field.doc_count)
        tally = Tally(field.doc_count)
    for number in lists:
        field.load(number, encoder)
        tally.take(encoder, False)
    phrase: PhraseMatcher
    for phrase in phrases or ():
        _load_phrase(phrase, encoder)
        tally.take(encoder, True)
    with cython.nogil:
        tally.give(encoder)
    union: PostingList = hold_list(encoder, False) if encoder.count else None
    field.spare_tools.append((encoder, tally))
    return union


@cfunc
def _load_phrase(phrase: PhraseMatcher, encoder: Encoder):
    docs: DocSet = phrase_docs(phrase)
    encoder.count = 0
    with cython.nogil:
        doc: size_t = docs.next_from(0)
        while doc < docs.doc_count:
            encoder.docs[encoder.count] = doc
            encoder.frequencies[encoder.count] = phrase.count(doc, ALL_BITS, cython.NULL)
            encoder.count += 1
            doc = docs.next_from(doc + 1)


def phrase_docs(phrase: PhraseMatcher) -> DocSet:
    """Every document that holds the phrase."""
    rarest: PostingList = phrase.lists[phrase.rarest]
    candidates: DocSet = rarest.docs()
    member: PostingList
    for member in phrase.lists:
        if member.postings.dense:
            candidates &= member.docs()
    found: DocSet = DocSet(candidates.doc_count)
    docs: u32[MAX_SEEKS]
    with cython.nogil:
        doc: size_t = candidates.next_from(0)
        while doc < candidates.doc_count:
            count: u32 = 0
            while doc < candidates.doc_count and count < MAX_SEEKS:
                docs[count] = doc
                count += 1
                doc = candidates.next_from(doc + 1)
            _insert_holders(phrase, docs, count, found)
    return found


@cfunc
@nogil
@exceptval(check=False)
def _insert_holders(phrase: PhraseMatcher, docs: u32_p, count: u32, found: DocSet) -> cython.void:
    i: size_t
    for i in range(phrase.size):
        if i != phrase.rarest and not phrase.slots[i].postings.dense:
            count = _keep_listed(phrase.slots[i].postings, docs, count)
    flags: u8[MAX_SEEKS]
    phrase.screen(docs, count, flags)
    is_pair: cython.bint = phrase.size == 2 and not phrase.slop  # Then screening says it all.
    for i in range(count):
        if flags[i] and (is_pair or phrase.count(docs[i], 1, cython.NULL)):
            found.insert(docs[i])


@cfunc
@nogil
@exceptval(check=False)
def _keep_listed(postings: List, docs: u32_p, count: u32) -> u32:
    indexes: u32[MAX_SEEKS]
    block: u32 = 0
    seek(postings, docs, count, address(block), indexes)
    kept: u32 = 0
    i: u32
    for i in range(count):
        docs[kept] = docs[i]
        kept += indexes[i] < postings.count
    return kept
