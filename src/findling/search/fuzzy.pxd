from findling.analysis.tokenizer cimport MAX_TERM
from findling.native.machine cimport *

cdef enum:
    MAX_EDITS = 2
    BAND = 2 * MAX_EDITS + 1

# The automaton after some characters of a term. Bit k of a set stands for having read
# k - MAX_EDITS more characters of the word than of the term.
cdef struct Row:
    u8 within[MAX_EDITS + 1]  # For each number of edits, the states that they reach,
    u8 swapping[MAX_EDITS + 1]  # and those that they would reach by finishing a swap.
    u8 end  # The bytes of the term that have been read.

cdef struct Automaton:
    size_t size, edits
    u32 word[MAX_TERM + 2 * BAND]  # With MAX_EDITS blanks before it, and blanks after it.
    u8 leads[MAX_TERM + 2 * BAND]  # The first byte of each character.
    size_t depth
    Row rows[MAX_TERM + BAND]

cdef struct Leads:  # The first bytes of the characters that may come next. Unused ones are 0.
    u8 values[BAND]

cpdef int allowed_edits(bytes term) except -1
