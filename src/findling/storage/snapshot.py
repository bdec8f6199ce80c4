"""One commit, held open: it answers the same however the index changes afterwards."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from findling.errors import DamagedIndexError
from findling.storage.catalog import Catalog, Commit, Entry, read_commit
from findling.storage.docset import DocSet
from findling.storage.frames import decompress
from findling.storage.segment import Segment, SegmentFiles, TermFile

DOC_BITS = 32  # A document's key is its segment's place above its number in the segment.


class Snapshot:
    def __init__(self, catalog: Catalog, commit: Commit, previous: "Snapshot | None") -> None:
        """What has not changed is shared with the previous snapshot."""
        self.commit = commit
        self.stamp = commit.generation.to_bytes(8, "little")
        known = {entry.name: (entry, segment) for entry, segment in previous or ()}
        self.segments = [
            open_segment(catalog, entry, known.get(entry.name)) for entry in commit.entries
        ]
        self.doc_count = sum(segment.doc_count for segment in self.segments)
        self.has_deletions = any(segment.deleted for segment in self.segments)
        self.has_fingerprints = any(segment.files.has_fingerprints for segment in self.segments)

    def __iter__(self) -> Iterator[tuple[Entry, Segment]]:
        return zip(self.commit.entries, self.segments, strict=True)

    @cached_property
    def average_lengths(self) -> dict[str, float]:
        """Content is averaged over all documents, any other field over those that have it."""
        fields = [field for segment in self.segments for field in segment.fields.values()]
        averages = {}
        for name in {field.name for field in fields}:
            alike = [field for field in fields if field.name == name]
            count = self.doc_count if name == "content" else sum(field.filled for field in alike)
            averages[name] = sum(field.total_length for field in alike) / count
        return averages

    def find(self, id: str) -> int | None:
        """The key of the live document with this id."""
        for place, segment in enumerate(self.segments):
            if (doc := segment.find(id)) is not None:
                return place << DOC_BITS | doc
        return None

    def locate(self, key: int) -> tuple[Segment, int]:
        return self.segments[key >> DOC_BITS], key & (1 << DOC_BITS) - 1

    def sets_of(self, keys: Iterable[int]) -> list[DocSet]:
        sets = [DocSet(segment.doc_count) for segment in self.segments]
        for key in keys:
            place, doc = divmod(key, 1 << DOC_BITS)
            sets[place].add(doc)
        return sets


def open_segment(
    catalog: Catalog, entry: Entry, known: tuple[Entry, Segment] | None = None
) -> Segment:
    if known and known[0] == entry:
        return known[1]
    files = known[1].files if known else SegmentFiles(catalog.segments / entry.name)
    if known and known[0].overlay == entry.overlay:
        overlay = known[1].overlay
    else:
        overlay = TermFile(catalog.segments / entry.overlay) if entry.overlay else None
    deleted = DocSet(files.doc_count, deletions(catalog, entry)) if entry.deleted else None
    return Segment(entry.name, files, deleted, overlay)


def deletions(catalog: Catalog, entry: Entry) -> bytes:
    return decompress(entry.deleted, 1 << 24, catalog.path) if entry.deleted else b""


def newest_snapshot(catalog: Catalog, previous: Snapshot | None) -> Snapshot:
    failed = None
    while True:
        with catalog.reading() as db:
            commit = read_commit(db)
        if previous and commit == previous.commit:
            return previous
        try:
            with catalog.explaining_errors():
                return Snapshot(catalog, commit, previous)
        except DamagedIndexError:
            # A merge may have removed a file since the catalog was read.
            if commit == failed:
                raise
            failed = commit
