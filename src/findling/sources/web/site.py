"""A site's pages: what to index, and where to go next."""

from collections.abc import Generator

from findling import links
from findling.document import Document
from findling.extract import Extracted, Limits, Reason, Skipped
from findling.fetch.messages import Response
from findling.fetch.urls import normalise
from findling.sources.source import Skip
from findling.sources.web.page import Page
from findling.sources.web.scope import Scope
from findling.sources.web.visit import Cause, Outcome, Record, Stamp, Visit

_SIGNPOST_CHARACTERS = 300
"""A page with a meta refresh and less text than this is only a redirect."""


def read_page(
    visit: Visit, response: Response, stamp: Stamp, scope: Scope, limits: Limits
) -> Generator[Document, None, Outcome]:
    id = normalise(response.url) or visit.url
    page = Page(response, id, visit.source.location, limits)
    yield from page.members()

    outcome = Outcome.of(visit)
    outcome.page = id
    outcome.pages = targets = [url for url, _ in page.links]
    if original := None if visit.insist else _original(page, scope):
        targets.append(original)
        record = Record.read(id, (), stamp, [Skip(id, Cause.DUPLICATE, original)])
    elif page.noindex:
        record = Record.read(
            id, (), stamp, [Skip(id, Cause.NOINDEX, "the page asks not to be listed")]
        )
    elif isinstance(page.own, Skipped) and not page.member_ids and visit.held and id == visit.url:
        record = Record.read(id, None, stamp, page.skips)  # The old text is better than none.
    elif isinstance(page.own, Skipped) and page.own.reason is Reason.UNSUPPORTED:
        record = Record.read(id, page.member_ids, stamp, page.skips)
    else:
        yield page.own.document
        outcome.outlinks.append(links.pack(id, page.links))
        record = Record.read(id, [id, *page.member_ids], stamp, page.skips)
    outcome.records.append(record)
    outcome.leads.append((id, original or ""))
    if id != visit.url:
        outcome.leads.append((visit.url, id))
        outcome.records.append(
            Record.read(visit.url, (), stamp, [Skip(visit.url, Cause.MOVED, id)])
        )
    if isinstance(page.own, Extracted) and page.own.refresh:
        targets.append(page.locate(page.own.refresh) or id)
    return outcome


def _original(page: Page, scope: Scope) -> str | None:
    """The other page of the site that this one says it stands for."""
    if isinstance(page.own, Skipped) or page.member_ids:
        return None
    is_signpost = len(page.own.document.text) < _SIGNPOST_CHARACTERS
    written = (is_signpost and page.own.refresh) or page.own.canonical
    url = page.locate(written) if written else None
    return url if url and url != page.id and url in scope else None
