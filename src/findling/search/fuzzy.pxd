from findling.analysis.tokenizer cimport MAX_TERM
from findling.native.machine cimport *

cdef struct Table:
    u32 word[MAX_TERM + 1]  # Characters are counted from 1, as rows and columns are.
    size_t size
    u32 path[MAX_TERM + 1]
    size_t depth  # The rows that are valid for `path`.
    u8 rows[MAX_TERM + 1][MAX_TERM + 1]
    u8 closest[MAX_TERM + 1]  # For each depth, the distance of the nearest prefix so far.
