"""Brings all the web sources of a run up to date, side by side."""

import time
from collections import defaultdict
from contextlib import closing

from findling.fetch.urls import endpoint_of
from findling.sources.progress import Progress
from findling.sources.run import Run
from findling.sources.source import Kind, Source, SourceError
from findling.sources.web import frontier
from findling.sources.web.crawl import Crawl
from findling.sources.web.dispatch import Dispatcher, Rounds, Stream
from findling.sources.web.feed_list import FeedList, read_feed_list

_ADDRESS_KINDS = (Kind.SITE, Kind.FEED)
_TICK_SECONDS = 0.1
_COMMIT_SECONDS = 0.25
"""Outcomes without a segment wait this long for others to share their commit."""


def update(run: Run, sources: list[Source]) -> None:
    crawls = _begin(run, sources)
    kind = Rounds if run.settings.cluster else Stream
    with closing(kind(run, _named_endpoints(run))) as dispatcher:
        committed = time.monotonic()
        while crawls and not run.stop.is_set():
            dispatcher.start([(one, host) for one in crawls.values() for host in one.hosts()])
            if dispatcher.busy:
                dispatcher.wait(_TICK_SECONDS)
            due = not dispatcher.busy or time.monotonic() - committed >= _COMMIT_SECONDS
            if dispatcher.drafts or (dispatcher.outcomes and due):
                _commit(run, crawls, dispatcher)
                committed = time.monotonic()
            if due:
                _conclude(run, crawls)
        if dispatcher.outcomes:
            _commit(run, crawls, dispatcher)


def _begin(run: Run, sources: list[Source]) -> dict[int, Crawl]:
    readable: list[tuple[Source, FeedList | None]] = []
    for source in sources:
        try:
            feeds = None if source.kind in _ADDRESS_KINDS else read_feed_list(source.location)
            readable.append((source, feeds))
        except SourceError as error:
            run.finish(source, str(error))
    with run.commit() as commit:
        frontier.create_tables(commit.db)
        return {source.number: Crawl(run, commit, source, feeds) for source, feeds in readable}


def _named_endpoints(run: Run) -> set[tuple[str, int]]:
    """The hosts and ports that the user has named, in any source: only these may be private."""
    given = (source.location for source in run.ledger.sources() if source.kind in _ADDRESS_KINDS)
    return {endpoint_of(url) for url in (*given, *frontier.named_urls(run.ledger.db))}


def _commit(run: Run, crawls: dict[int, Crawl], dispatcher: Dispatcher) -> None:
    by_source = defaultdict(list)
    for outcome in dispatcher.outcomes:
        by_source[outcome.source].append(outcome)
    with run.commit() as commit:
        commit.publish(dispatcher.drafts)
        for number, outcomes in by_source.items():
            crawls[number].record(commit, outcomes)
    dispatcher.drafts, dispatcher.outcomes = [], []
    for crawl in map(crawls.__getitem__, by_source):
        run.report(Progress("reading", crawl.source.location, crawl.done, crawl.total))


def _conclude(run: Run, crawls: dict[int, Crawl]) -> None:
    if idle := [crawl for crawl in crawls.values() if crawl.idle]:
        with run.commit() as commit:
            for crawl in idle:
                if crawl.conclude(commit):
                    del crawls[crawl.source.number]
