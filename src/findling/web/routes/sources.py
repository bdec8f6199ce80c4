"""Adding, updating, browsing and removing sources."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Request, Response, UploadFile
from starlette.responses import RedirectResponse

from findling.errors import UsageError
from findling.library import Library, SourceError, SourceStatus
from findling.sources.source import WEB_KINDS
from findling.web import intake
from findling.web.responses import html
from findling.web.site import PageNumber, SourceLocation, site_of

_ROWS = 50

router = APIRouter(prefix="/sources")


def find_source(library: Library, location: str) -> SourceStatus:
    for source in library.sources():
        if source.location == location:
            return source
    raise HTTPException(404, "source: there is no such source.")


@router.get("")
def overview(request: Request) -> Response:
    return _overview(request)


@router.post("")
def add(
    request: Request,
    address: Annotated[str, Form()] = "",
    exclude: Annotated[str, Form()] = "",
    hidden: Annotated[bool | None, Form()] = None,
    max_pages: Annotated[int | None, Form(ge=1)] = None,
    whole_site: Annotated[bool | None, Form()] = None,
) -> Response:
    site = site_of(request)
    globs = [glob.strip() for glob in exclude.split(",") if glob.strip()] or None
    options = {"exclude": globs, "hidden": hidden, "max_pages": max_pages, "whole_site": whole_site}
    try:
        source = intake.remember_address(site.library, address, **options)
    except (UsageError, SourceError) as error:
        return _overview(request, 400, problem=str(error), typed=options | {"address": address})
    site.keeper.update([source.location])
    return _back()


@router.post("/opml")
def upload(request: Request, opml: UploadFile) -> Response:
    site = site_of(request)
    try:
        source = intake.remember_opml(site.library, opml.filename or "", opml.file.read())
    except (UsageError, SourceError) as error:
        return _overview(request, 400, problem=str(error))
    site.keeper.update([source.location])
    return _back()


@router.post("/update")
def update(request: Request, location: SourceLocation) -> Response:
    site = site_of(request)
    site.keeper.update([find_source(site.library, location).location])
    return _back()


@router.post("/stop")
def stop(request: Request, location: SourceLocation) -> Response:
    site_of(request).keeper.stop(location)
    return _back()


@router.get("/remove")
def confirm_removal(request: Request, location: SourceLocation) -> Response:
    source = find_source(site_of(request).library, location)
    return html(request.scope, "remove.html", source=source, is_web=source.kind in WEB_KINDS)


@router.post("/remove")
def remove(request: Request, location: SourceLocation) -> Response:
    site = site_of(request)
    find_source(site.library, location)
    site.keeper.remove(location)
    return _back()


@router.get("/documents")
def documents(request: Request, location: SourceLocation, page: PageNumber = 1) -> Response:
    library = site_of(request).library
    source = find_source(library, location)
    held = library.documents(location, _ROWS, (page - 1) * _ROWS)
    return _listing(request, "held.html", source, page, held.total, rows=held)


@router.get("/skipped")
def skipped(
    request: Request, location: SourceLocation, reason: str = "", page: PageNumber = 1
) -> Response:
    library = site_of(request).library
    source = find_source(library, location)
    skips = library.skips(location, reason=reason or None, limit=_ROWS, offset=(page - 1) * _ROWS)
    total = source.skipped.get(reason, 0) if reason else sum(source.skipped.values())
    return _listing(request, "skipped.html", source, page, total, rows=skips, reason=reason)


def _overview(
    request: Request, status: int = 200, problem: str = "", typed: dict[str, Any] | None = None
) -> Response:
    site = site_of(request)
    return html(
        request.scope,
        "sources.html",
        status,
        # Read before the sources: a job that has ended by now shows with its final counts.
        activities=site.keeper.activities(),
        sources=site.library.sources()[::-1],
        failures=site.keeper.failures,
        settings=site.library.settings,
        problem=problem,
        typed=typed or {},
        pattern=intake.ADDRESS_PATTERN,
        hint=intake.ADDRESS_HINT,
        web_kinds=WEB_KINDS,
    )


def _listing(
    request: Request, template: str, source: SourceStatus, page: int, total: int, **context: Any
) -> Response:
    pages = -(-total // _ROWS)
    return html(request.scope, template, source=source, page=page, pages=pages, **context)


def _back() -> Response:
    return RedirectResponse("/sources", 303)
