"""PageRank as Brin and Page (1998) state it: PR(A) = (1 - d) + d × sum of PR(T) / C(T).

A page without links passes nothing on. Spreading its rank over all pages, as other programs do,
would only multiply every rank by one factor, and would let a new page move unrelated ones.

Shares are added up as integers, so that no rank depends on the order in which pages were read.
"""

from array import array

import cython
from cython import cast, cfunc, double, exceptval, nogil, size_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import i64, prefetch
from cython.cimports.libc.math import fabs

MAX_ROUNDS = 10_000  # Without damping, ranks can go round a cycle for ever.
AHEAD = cython.declare(i64, 48)  # Links between asking for a target's sum and adding to it.


def pagerank(
    offsets: cython.const[i64][::1],
    targets: cython.const[cython.int][::1],
    damping: double = 0.85,
    iterations: object = None,
    tolerance: double = 1e-4,
) -> tuple:
    """Give every page's rank, and the number of rounds that were run.

    Page i links to `targets[offsets[i]:offsets[i + 1]]`, with no repeat and not to itself.
    `targets` may be a mapped file: it is only read in order.
    """
    count: size_t = offsets.shape[0] - 1
    # The ranks never add up to more than the number of pages, so no sum overflows.
    scale: double = 2.0 ** (62 - len(offsets).bit_length())
    result = array("d", [1.0]) * count
    ranks: double[::1] = result
    memory: Buffer = Buffer()
    sums: cython.pointer[i64] = cast(cython.pointer[i64], memory.zeros(8 * count))
    rounds = 0
    while rounds < (MAX_ROUNDS if iterations is None else iterations):
        with cython.nogil:
            _pass_on(offsets, targets, ranks, damping * scale, sums)
            moved: double = _collect(sums, 1 - damping, 1 / scale, ranks)
        rounds += 1
        if iterations is None and moved <= tolerance:
            break
        PyErr_CheckSignals()
    return result, rounds


@cfunc
@nogil
@exceptval(check=False)
def _pass_on(
    offsets: cython.const[i64][::1],
    targets: cython.const[cython.int][::1],
    ranks: double[::1],
    factor: double,
    sums: cython.pointer[i64],
) -> cython.void:
    last: i64 = targets.shape[0] - 1
    page: size_t
    link: i64
    for page in range(ranks.shape[0]):
        first: i64 = offsets[page]
        end: i64 = offsets[page + 1]
        share: i64 = cast(i64, ranks[page] * factor / max(end - first, 1))
        for link in range(first, end):
            prefetch(sums + targets[min(link + AHEAD, last)])
            sums[targets[link]] += share


@cfunc
@nogil
@exceptval(check=False)
def _collect(sums: cython.pointer[i64], least: double, unit: double, ranks: double[::1]) -> double:
    """Turn the sums into ranks and clear them. Returns the furthest that a rank moved."""
    moved: double = 0
    page: size_t
    for page in range(ranks.shape[0]):
        rank: double = least + sums[page] * unit
        moved = max(moved, fabs(rank - ranks[page]))
        ranks[page], sums[page] = rank, 0
    return moved
