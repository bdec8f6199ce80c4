"""What goes to a worker, and what comes back."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple, Self

from findling.document import Document
from findling.fetch.messages import Moved, Request, Validators
from findling.links import Outlinks
from findling.sources.source import Skip, Source
from findling.sources.web.scope import Scope

_STAMP_ENCODER = json.JSONEncoder(default=astuple)


class Role(IntEnum):
    """What an address is fetched for."""

    START = 0
    """The user's own address, which may prove a site or a feed."""
    PAGE = 1
    SITEMAP = 2
    FEED = 3
    POST = 4


class Cause(StrEnum):
    """Reasons for a skip, besides the fetcher's and the readers'."""

    PAGE_LIMIT = "over the page limit"
    DEPTH_LIMIT = "over the depth limit"
    SHAPE_LIMIT = "over the URL shape limit"
    SITEMAP_LIMIT = "over the sitemap limit"
    OUTSIDE = "outside the site"
    NOINDEX = "marked noindex"
    DUPLICATE = "same as another page"
    MOVED = "redirects to another page"
    NO_FEED = "not a feed"
    FEED_TEXT = "feed text only"
    BAD_LINE = "not an address"


class Stamp(NamedTuple):
    """Tells whether the content at an address has changed."""

    validators: Validators
    digest: int
    """A hash of the body, for servers that give no validators."""
    skips: Sequence[Skip] = ()
    """What this content leaves out. An outage's skip gives way to these again."""

    def dump(self) -> str:
        return _STAMP_ENCODER.encode(self)

    @classmethod
    def load(cls, text: str | None) -> Self | None:
        if not text:
            return None
        validators, digest, skips = json.loads(text)
        return cls(Validators(*validators), digest, [Skip(*skip) for skip in skips])


class Entry(NamedTuple):
    """What a feed says of a post."""

    id: str
    title: str
    text: str
    meta: str
    date: str
    """In ISO 8601, or empty."""

    def dump(self) -> bytes:
        return zlib.compress(json.dumps(self).encode(), 1)

    @classmethod
    def load(cls, data: bytes) -> Self:
        return cls(*json.loads(zlib.decompress(data)))


class Visit(NamedTuple):
    """A row of the frontier, with all that a worker needs to know about it."""

    number: int
    source: Source
    url: str
    """Its name in the frontier and the ledger. The request may go elsewhere, after a redirect."""
    role: Role
    depth: int
    request: Request
    scope: Scope | None = None
    stamp: Stamp | None = None
    held: bool = False
    """The index has documents from it."""
    insist: bool = False
    """The page that it names as canonical could not be had, so it stands for itself."""
    entry: Entry | None = None
    kept: Document | None = None
    """For a post, the copy of its full page that the index has."""


class Record(NamedTuple):
    """An item's new row in the ledger."""

    item: str
    ids: Sequence[str] | None
    """None keeps the documents that it has."""
    stamp: Stamp | None = None
    skips: Sequence[Skip] = ()

    @classmethod
    def read(
        cls, item: str, ids: Sequence[str] | None, stamp: Stamp, skips: Sequence[Skip] = ()
    ) -> Self:
        """The row for content that was just read."""
        return cls(item, ids, stamp._replace(skips=skips), skips)


@dataclass(slots=True)
class Outcome:
    """What came of a visit."""

    number: int
    source: int
    records: list[Record] = field(default_factory=list)
    outlinks: list[Outlinks] = field(default_factory=list)
    pages: Sequence[str] = ()
    sitemaps: Sequence[str] = ()
    posts: Sequence[Entry] = ()
    page: str = ""
    """The address, after redirects, of the page that this uses up of the site's allowance."""
    leads: list[tuple[str, str]] = field(default_factory=list)
    """Addresses, each with the page that now stands for it, or "" if none does."""
    onward: Moved | None = None
    """The visit is not over: it goes back to the frontier, to be continued there."""
    landing: str = ""
    """For a start address, where its redirects ended."""
    is_feed: bool = False
    unchanged: bool = False
    barred: bool = False
    problem: str = ""
    """Why the address gave nothing."""
    retry: bool = False
    """For a post: its page may be back by the next update."""

    @classmethod
    def of(cls, visit: Visit) -> Self:
        return cls(visit.number, visit.source.number)

    def skip(self, visit: Visit, reason: str, detail: str, *, keep: bool = True) -> Self:
        """Record why the address gave nothing, and keep or let go what it gave before."""
        self.problem = f"{reason} ({detail})"
        ids, stamp = (None, visit.stamp) if keep else ((), None)
        self.records.append(Record(visit.url, ids, stamp, [Skip(visit.url, reason, detail)]))
        if not keep:
            self.leads.append((visit.url, ""))
        elif visit.held:
            self.page = visit.url
        return self
