"""One source's part in a run: handing out its pending addresses, and recording what they gave."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from findling import links
from findling.fetch.messages import Request
from findling.fetch.urls import host_of
from findling.sources.commit import Commit, Yield
from findling.sources.run import Run
from findling.sources.source import Kind, Source
from findling.sources.web import passes
from findling.sources.web.feed_list import FeedList
from findling.sources.web.frontier import Frontier, Row, State
from findling.sources.web.scope import misshapen
from findling.sources.web.visit import Cause, Entry, Outcome, Record, Role, Stamp, Visit

MAX_SITEMAPS = 1000

_PAGE_ROLES = (Role.START, Role.PAGE)


@dataclass
class _Lane:
    """The pending rows of one host."""

    after: int = 0
    """The number of the last row that was handed out."""
    empty: bool = False


class _Out(NamedTuple):
    """What the crawl remembers of a visit until its outcome is in."""

    url: str
    role: Role
    depth: int


class Crawl:
    def __init__(self, run: Run, commit: Commit, source: Source, feeds: FeedList | None) -> None:
        self.source = source
        self.settings = source.options.over(run.settings)
        self._run = run
        self._pass = passes.begin(commit, source, feeds)
        self._scope = self._pass.scope
        rows = Frontier(commit.db, source)
        self._lanes = defaultdict(_Lane, {host: _Lane() for host in rows.pending_hosts()})
        self._out: dict[int, _Out] = {}
        self._pages = rows.count(f"state = {State.PAGE}")
        self._pages_out = 0
        self._sitemaps = 0
        self.done = rows.count(f"state != {State.PENDING} AND role != {Role.POST}")
        self._known = self.done + rows.count(f"state = {State.PENDING}")

    @property
    def total(self) -> int:
        """How many visits the pass is now expected to take."""
        if self._scope:
            return min(self._known, self.done + self._allowance + len(self._out))
        return self._known

    @property
    def idle(self) -> bool:
        return not self._out and not self.hosts()

    def hosts(self) -> list[str]:
        """Those that may have something to hand out."""
        if not self._allowance:
            return []
        return [host for host, lane in self._lanes.items() if not lane.empty]

    def take(self, host: str, limit: int) -> list[Visit]:
        lane, limit = self._lanes[host], min(limit, self._allowance)
        if not limit:
            return []
        rows = Frontier(self._run.ledger.db, self.source).pending(host, lane.after, limit)
        lane.empty = len(rows) < limit
        visits = [self._visit(row) for row in rows]
        for visit in visits:
            lane.after = visit.number
            self._out[visit.number] = _Out(visit.url, visit.role, visit.depth)
            self._pages_out += visit.role in _PAGE_ROLES
        return visits

    def bar(self, visit: Visit) -> Outcome | None:
        """The outcome, if a limit rules the visit out."""
        cause, detail = Cause.DEPTH_LIMIT, None
        if visit.role is Role.PAGE and visit.depth > self.settings.depth:
            detail = f"more than {self.settings.depth} links from the start; raise --depth"
        elif visit.role is Role.PAGE:
            cause, detail = Cause.SHAPE_LIMIT, misshapen(visit.url)
        elif visit.role is Role.SITEMAP:
            self._sitemaps += 1
            if self._sitemaps > MAX_SITEMAPS:
                cause, detail = Cause.SITEMAP_LIMIT, f"a site may have {MAX_SITEMAPS:,} sitemaps"
        if detail is None:
            return None
        outcome = Outcome.of(visit).skip(visit, cause, detail, keep=False)
        outcome.barred = True
        return outcome

    def record(self, commit: Commit, outcomes: list[Outcome]) -> None:
        rows = Frontier(commit.db, self.source)
        sitemaps: list[str] = []
        pages: defaultdict[int, list[str]] = defaultdict(list)
        leads: dict[str, str] = {}
        visits = [(self._out.pop(outcome.number), outcome) for outcome in outcomes]
        # Shallowest first, so that an address is found at its least depth.
        for visit, outcome in sorted(visits, key=lambda pair: pair[0].depth):
            self._pages_out -= visit.role in _PAGE_ROLES
            if outcome.onward:
                rows.send_on(visit.url, outcome.onward)
                self._wake(outcome.onward.url)
                continue
            self._note(commit, visit, outcome)
            if self._settle(rows, visit, outcome):
                pages[visit.depth + 1] += outcome.pages
            if self.settings.depth:
                sitemaps += outcome.sitemaps
            leads.update(outcome.leads)
            for entry in outcome.posts:
                self._known += rows.add_post(entry)
                self._wake(entry.id)
        self._record_content(commit, [one for outcome in outcomes for one in outcome.records])
        links.record(commit.db, [page for outcome in outcomes for page in outcome.outlinks])
        rows.lead(leads)
        # Sitemaps first: a page may link to one, and an address keeps its first role.
        self._discover(rows, Role.SITEMAP, 0, sitemaps)
        for depth, urls in pages.items():
            self._discover(rows, Role.PAGE, depth, urls)
        self._pass.save(commit, self.source)

    def conclude(self, commit: Commit) -> bool:
        """End the pass, now that it is idle, unless that turns up more to do."""
        if recalled := passes.recall(commit, self.source):
            rows = Frontier(commit.db, self.source)
            self._pages = rows.count(f"state = {State.PAGE}")
            self._known += recalled
            for host in rows.pending_hosts():
                self._lanes[host].empty = False
            return False
        passes.end(commit, self.source, self._pass, self.settings.max_pages)
        error = None if self._pass.reached else self._pass.problem or None
        commit.finish(self.source, error)
        if error:
            self._run.summary.errors[self.source.location] = error
        return True

    @property
    def _allowance(self) -> int:
        """A page that is being fetched counts, so the limit is never overshot."""
        return max(0, self.settings.max_pages - self._pages - self._pages_out)

    def _discover(self, rows: Frontier, role: Role, depth: int, urls: list[str]) -> None:
        for host, its_urls in groupby(urls, host_of):
            self._known += rows.add(role, depth, host, list(its_urls))
            self._lanes[host].empty = False

    def _wake(self, url: str) -> None:
        self._lanes[host_of(url)].empty = False

    def _visit(self, row: Row) -> Visit:
        ledger, role = self._run.ledger, Role(row.role)
        item = ledger.item(self.source, row.url)
        stamp = Stamp.load(item.stamp) if item and not (row.insist or self._pass.reread) else None
        kept = None
        if role is Role.POST and ledger.holders(row.url):
            document = self._run.index.get(row.url)
            kept = document if document and document.fingerprint else None
        request = Request(
            row.location or row.url.partition("#")[0],
            stamp.validators if stamp else None,
            row.redirects,
            self.settings.delay,
            self.settings.per_host,
            self._scope.top if self._scope and role is Role.PAGE else None,
        )
        return Visit(
            row.number,
            self.source,
            row.url,
            role,
            row.depth,
            request,
            self._scope,
            stamp,
            held=bool(item and ledger.held(self.source, row.url)),
            insist=bool(row.insist),
            entry=Entry.load(row.entry) if row.entry else None,
            kept=kept,
        )

    def _record_content(self, commit: Commit, records: list[Record]) -> None:
        """In order, since two addresses may have led to one page."""
        yields: list[Yield] = []
        for item, ids, stamp, skips in records:
            saved = stamp.dump() if stamp else ""
            if ids is not None:
                yields.append(Yield(item, ids, saved, skips))
                continue
            if yields:
                commit.hold_all(self.source, yields)
                yields = []
            commit.keep(self.source, item, saved, skips)
        commit.hold_all(self.source, yields)

    def _note(self, commit: Commit, visit: _Out, outcome: Outcome) -> None:
        """Keep what the outcome tells of the source as a whole."""
        self.done += 1
        self._run.summary.unchanged += outcome.unchanged and visit.role is not Role.SITEMAP
        self._pass.reached |= visit.role is Role.PAGE and not outcome.problem
        if visit.url == self.source.location:
            self._pass.problem = outcome.problem
        if outcome.landing:
            self._pass.landing = outcome.landing
            self._scope = self._pass.scope
        if visit.role is Role.START and outcome.is_feed:
            commit.set_kind(self.source, Kind.FEED)

    def _settle(self, rows: Frontier, visit: _Out, outcome: Outcome) -> bool:
        """Mark the visit as made, and say whether its links are news."""
        counted = bool(outcome.page) and rows.count_page(outcome.page, visit.depth)
        self._pages += counted
        if outcome.page == visit.url:
            return True
        state = State.BARRED if outcome.barred else State.RETRY if outcome.retry else State.DONE
        rows.settle(outcome.number, state)
        return counted or not outcome.page
