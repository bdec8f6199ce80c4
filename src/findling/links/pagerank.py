"""PageRank as Brin and Page (1998) state it: PR(A) = (1 - d) + d × sum of PR(T) / C(T).

A page without links passes nothing on. Spreading its rank over all pages, as other programs do,
would only multiply every rank by one factor, and would let a new page move unrelated ones.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

BLOCK_LINKS = 8_000_000
"""Links multiplied at once. Each takes 12 bytes of memory."""

MAX_ROUNDS = 10_000
"""Without damping, ranks can go round a cycle for ever."""


def pagerank(
    offsets: NDArray[np.int64],
    targets: NDArray[np.int32],
    damping: float = 0.85,
    iterations: int | None = None,
    tolerance: float = 1e-4,
) -> tuple[NDArray[np.float64], int]:
    """Give every page's rank, and the number of rounds that were run.

    Page i links to `targets[offsets[i]:offsets[i + 1]]`, with no repeat and not to itself.
    `targets` may be a mapped file: it is only read in order.
    """
    blocks = _blocks(offsets, targets)
    shares = damping / np.maximum(np.diff(offsets), 1)
    ranks = np.ones(len(shares))
    rounds = 0
    while rounds < (MAX_ROUNDS if iterations is None else iterations):
        previous, passed = ranks, ranks * shares
        ranks = np.full(len(shares), 1 - damping, np.float64)
        for pages, matrix in blocks:
            ranks += matrix @ passed[pages]
        rounds += 1
        if iterations is None and np.abs(ranks - previous).max(initial=0) <= tolerance:
            break
    return ranks, rounds


def _blocks(offsets: NDArray[np.int64], targets: NDArray[np.int32]) -> list[tuple[slice, Any]]:
    """Cut the adjacency matrix into runs of columns, which share one array of ones."""
    count = len(offsets) - 1
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], BLOCK_LINKS)).tolist()
    bounds = sorted({*cuts, count})
    ones = np.ones(np.diff(offsets[bounds]).max(initial=0))
    blocks = []
    for first, end in pairwise(bounds):
        # Assigned, because the constructor copies a small view of a large array into memory.
        matrix = csc_array((count, end - first))
        matrix.indptr = (offsets[first : end + 1] - offsets[first]).astype(np.int32)
        matrix.indices = targets[offsets[first] : offsets[end]]
        matrix.data = ones[: len(matrix.indices)]
        blocks.append((slice(first, end), matrix))
    return blocks
