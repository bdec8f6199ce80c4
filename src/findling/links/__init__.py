"""The links between crawled and local pages, and what they say: PageRank and anchor text."""

from findling.links.outlinks import pack, pack_file
from findling.links.ranking import Ranking, links_among, rank_pages, refresh
from findling.links.store import (
    Outlinks,
    alias,
    create_tables,
    damaged_blocks,
    discard_blocks,
    forget,
    record,
    unalias,
)

__all__ = [
    "Outlinks",
    "Ranking",
    "alias",
    "create_tables",
    "damaged_blocks",
    "discard_blocks",
    "forget",
    "links_among",
    "pack",
    "pack_file",
    "rank_pages",
    "record",
    "refresh",
    "unalias",
]
