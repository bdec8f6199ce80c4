from findling.analysis.tokenizer cimport MAX_TERM
from findling.native.machine cimport *

cdef struct Table:
    u32 word[MAX_TERM + 1]  # Characters are counted from 1, as rows and columns are.
    u8 leads[MAX_TERM + 1]  # The first byte of each.
    size_t size
    u32 path[MAX_TERM + 1]
    u8 ends[MAX_TERM + 1]  # The bytes of the path up to each depth.
    size_t depth  # The rows that are valid for `path`.
    u8 rows[MAX_TERM + 1][MAX_TERM + 1]
    u8 least[MAX_TERM + 1]  # Of each row.
    u8 closest[MAX_TERM + 1]  # For each depth, the distance of the nearest prefix so far.
