"""Merges segments in tiers, by indexing their stored records again.

Indexing is about as quick as merging postings would be, and this way one code path writes every
segment. It also bounds a segment, and so a merge, by the memory budget.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from filelock import FileLock, Timeout

from findling.storage.catalog import Catalog
from findling.storage.segment import Segment
from findling.storage.snapshot import Snapshot
from findling.storage.transaction import Transaction, open_transaction
from findling.storage.workshop import Draft, Workshop, open_workshop
from findling.storage.writer import StoredRecord

FAN_IN = 10  # So many segments of one tier become one of the next.
MOST_DELETED = 1 / 3
SMALLEST_TIER = 1 << 16  # bytes


def merge_tiers(catalog: Catalog, newest: Callable[[], Snapshot], memory: int) -> None:
    """Merge until no tier is full. If another process is merging, leave it to that one."""
    if not choose(newest().segments, memory):
        return
    try:
        with _merge_lock(catalog).acquire(blocking=False):
            while group := choose(newest().segments, memory):
                _merge(catalog, newest, group, memory)
    except Timeout:
        pass


def expunge(catalog: Catalog, newest: Callable[[], Snapshot], memory: int) -> None:
    """Rewrite every segment that still holds a deleted document."""
    with _merge_lock(catalog):
        for segment in newest().segments:
            if segment.deleted:
                _merge(catalog, newest, [segment], memory)


def choose(segments: Sequence[Segment], memory: int) -> list[Segment]:
    """The segments to merge next, if any."""
    tiers: dict[int, list[Segment]] = defaultdict(list)
    for segment in segments:
        if segment.live_count < (1 - MOST_DELETED) * segment.doc_count:
            return [segment]
        if _cost(segment) < memory / 3:
            tiers[int(math.log(max(_cost(segment) / SMALLEST_TIER, 1), FAN_IN))].append(segment)
    for _, tier in sorted(tiers.items()):
        if len(tier) >= FAN_IN:
            while sum(map(_cost, tier)) > memory:
                tier.remove(max(tier, key=_cost))
            return tier
    return []


def _cost(segment: Segment) -> float:
    """At most the bytes of memory that indexing its live documents again will take."""
    cost: int = segment.files.file.facts["memory"]
    return cost * segment.live_count / segment.doc_count


def _merge_lock(catalog: Catalog) -> FileLock:
    return FileLock(catalog.folder / "merge.lock", mode=0o600)


def _merge(
    catalog: Catalog, newest: Callable[[], Snapshot], group: list[Segment], memory: int
) -> None:
    with open_workshop(catalog, memory) as workshop:
        drafts = workshop.write(_live_records(group))
        with open_transaction(catalog, newest()) as transaction:
            _substitute(transaction, group, workshop, drafts)


def _live_records(group: list[Segment]) -> Iterator[StoredRecord]:
    for segment in group:
        for doc, record in enumerate(segment.files.store.records()):
            if segment.is_live(doc):
                yield StoredRecord(record)


def _substitute(
    transaction: Transaction, group: list[Segment], workshop: Workshop, drafts: list[Draft]
) -> None:
    """Put the drafts where the group was, less whatever was deleted while they were written."""
    segments = transaction.segments
    merged = {draft.name: transaction.adopt(workshop, draft) for draft in drafts}
    for old in group:
        gone = old.all_live()
        if old.name in segments:
            gone &= segments[old.name].deleted
        for doc in gone:
            for new in merged.values():
                if (moved := new.files.ids.find(old.files.ids[doc])) >= 0:
                    new.deleted.add(moved)
    names = {old.name for old in group}
    before = dict(segments)
    segments.clear()
    for name, segment in before.items():
        segments.update(merged if name in names else {name: segment})
