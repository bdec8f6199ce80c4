"""Cuts a stream into batches of about one size."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(
    items: Iterable[T], size_of: Callable[[T], int], limit: int, most: float = math.inf
) -> Iterator[list[T]]:
    """Each batch ends with the item that makes its size reach `limit`, or its count `most`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= limit or len(batch) >= most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
