"""A spare copy of the deletion bitmaps, so that a rebuilt catalog brings no document back.

It follows each commit, and never leads it: a copy that was ahead could cost a live document.
"""

from contextlib import suppress
from itertools import chain

from findling.errors import DamagedIndexError
from findling.storage import blobs
from findling.storage.catalog import Catalog, Entry, read_commit

FILE_NAME = "deletions"


def keep_up(catalog: Catalog, entries: list[Entry]) -> None:
    """`entries` are those of a commit. It is not synced: any later commit writes it again."""
    if _bitmaps(entries) == load(catalog):
        return
    path = catalog.folder / FILE_NAME
    with catalog.writing() as db:
        draft = path.with_suffix(".new")
        draft.touch(0o600)
        bitmaps = _bitmaps(read_commit(db).entries)
        pairs = zip(map(str.encode, bitmaps), bitmaps.values(), strict=True)
        draft.write_bytes(blobs.pack([*chain.from_iterable(pairs)]))
        draft.replace(path)


def load(catalog: Catalog) -> dict[str, bytes]:
    """The compressed bitmaps by their segments' names, if the copy can be read."""
    with suppress(OSError, DamagedIndexError):
        strings = blobs.unpack((catalog.folder / FILE_NAME).read_bytes())
        return dict(zip(map(bytes.decode, strings[::2]), strings[1::2], strict=True))
    return {}


def _bitmaps(entries: list[Entry]) -> dict[str, bytes]:
    return {entry.name: entry.deleted for entry in entries if entry.deleted}
