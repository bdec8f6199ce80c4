"""Combines the lists of a phrase's words: every document that holds it, and how often."""

import cython
from cython import address, cfunc, exceptval, nogil, size_t
from cython.cimports.findling.native.machine import ALL_BITS, u8, u32, u32_p
from cython.cimports.findling.search.phrase import PhraseMatcher
from cython.cimports.findling.storage.docset import DocSet
from cython.cimports.findling.storage.encoder import Encoder
from cython.cimports.findling.storage.postings import (
    MAX_SEEKS,
    PostingList,
    Postings,
    hold_list,
    seek,
)
from cython.cimports.findling.storage.terms import FieldIndex

List = cython.typedef(cython.pointer[cython.const[Postings]])


def phrase_postings(phrase: PhraseMatcher, field: FieldIndex) -> PostingList:
    """A phrase as a list without positions, or None if no document holds it."""
    docs: DocSet = phrase_docs(phrase)
    if not docs:
        return None
    encoder: Encoder = field.new_encoder(len(docs))
    with cython.nogil:
        doc: size_t = docs.next_from(0)
        while doc < docs.doc_count:
            encoder.docs[encoder.count] = doc
            encoder.frequencies[encoder.count] = phrase.count(doc, ALL_BITS, cython.NULL)
            encoder.count += 1
            doc = docs.next_from(doc + 1)
    return hold_list(encoder, False)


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
