"""Crawling a site, reading feeds, and PageRank. Every server is our own, on loopback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from benchmarks import corpora, measure
from benchmarks.cache import scratch
from benchmarks.options import OURS, SEED, Options, log
from benchmarks.programs import LOOPBACK, findling, findling_json, free_port, serving
from benchmarks.report import Table
from benchmarks.web import sites
from findling.links.pagerank import pagerank

FEEDS = 642
FEED_SHARE = 0.2
PAGES = 1_000_000
LINKS_A_PAGE = 10


def run(options: Options) -> Iterator[Table]:
    if options.wants("site"):
        yield _site(options)
    if options.wants("feeds"):
        systems = options.systems("BeautifulSoup")
        if len(systems) > 1 and not options.thorough:
            yield _feeds(max(1, round(FEEDS * options.for_slow_peers(FEED_SHARE))), systems)
            systems = [OURS]
        yield _feeds(options.scaled(FEEDS), systems)
    if options.wants("pagerank"):
        yield _pagerank(options)


def _site(options: Options) -> Table:
    table = Table(
        "Crawling the manuals",
        "Eight connections and no delay. Findling also indexes; Scrapy only fetches and parses.",
    )
    with _served("manuals", corpora.manuals(options.fraction)) as port:
        url = f"http://{LOOPBACK}:{port}/"
        _add_findling(table, url, "--delay", 0, "--per-host", 8)
        for peer in options.systems("Scrapy")[1:]:
            _add_peer(table, peer, "spider", url)
    return table


def _feeds(count: int, systems: list[str]) -> Table:
    table = Table(
        f"Reading {count} feeds",
        f"{sites.POSTS} posts each, {sites.LATENCY_SECONDS * 1000:.0f} ms for every reply. "
        "Findling makes them searchable; the script only collects their text.",
    )
    with _served("feeds", count) as port, scratch() as folder:
        feeds = folder / "feeds.txt"
        urls = [f"http://{host}:{port}/feed.xml\n" for host in sites.blog_hosts(count)]
        feeds.write_text("".join(urls))
        _add_findling(table, "--feeds", feeds)
        for peer in systems[1:]:
            _add_peer(table, peer, "collector", feeds)
    return table


@contextmanager
def _served(kind: str, argument: object) -> Iterator[int]:
    port = free_port()
    with serving([sys.executable, "-m", sites.__name__, port, kind, argument], port):
        yield port


def _add_findling(table: Table, *arguments: object) -> None:
    log(f"{OURS}: {table.title}")
    with scratch() as index:
        usage = measure.run(findling(index, "add", *arguments))
        _add(table, OURS, usage, findling_json(index, "status")["documents"])


def _add_peer(table: Table, peer: str, module: str, argument: object) -> None:
    log(f"{peer}: {table.title}")
    usage = measure.run([sys.executable, "-m", f"benchmarks.web.{module}", argument])
    _add(table, peer, usage, int(usage.output))


def _add(table: Table, system: str, usage: measure.Usage, pages: int) -> None:
    table.add("elapsed, s", system, usage.seconds)
    table.add("CPU time, s", system, usage.cpu_seconds)
    table.add("peak memory, MB", system, usage.peak_megabytes)
    table.add("pages", system, pages, None)


def _pagerank(options: Options) -> Table:
    pages = options.scaled(PAGES, 1000)
    sources, targets = _links(pages)
    offsets = np.searchsorted(sources, np.arange(pages + 1))
    table = Table("PageRank", f"{pages:,} pages and {len(targets):,} links, already in memory.")
    ranks = {}

    def time(system: str, compute: object) -> None:
        taken = measure.latencies(lambda _: ranks.update({system: compute()}), [None], rounds=3)
        table.add("elapsed, s", system, taken[0] / 1e6)

    time(OURS, lambda: np.asarray(pagerank(offsets, targets)[0]))
    for peer in options.systems("igraph")[1:]:
        import igraph

        graph = igraph.Graph(pages, np.column_stack([sources, targets]), directed=True)
        time(peer, graph.pagerank)
        difference = np.abs(ranks[OURS] / ranks[OURS].sum() / ranks[peer] - 1).max()
        table.note += f" Up to scale, no rank differs by more than {difference:.1e} of itself."
    return table


def _links(pages: int) -> tuple[np.ndarray, np.ndarray]:
    """Distinct links in order of their source. A few pages draw a large share, as on the web."""
    generator, count = np.random.default_rng(SEED), pages * LINKS_A_PAGE
    sources = generator.integers(pages, size=count)
    targets = generator.permutation(pages)[(pages * generator.random(count) ** 3).astype(np.int64)]
    codes = np.sort((sources * pages + targets)[sources != targets])
    sources, targets = np.divmod(codes[np.diff(codes, prepend=-1) > 0], pages)
    return sources, targets.astype(np.int32)
