"""The JSON API. Routes return responses of their own, which spares FastAPI a validating pass."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from findling.search.options import MODES, RANKS
from findling.web import intake
from findling.web.dispatch import looks_light
from findling.web.responses import AsciiJSON
from findling.web.routes import schemas
from findling.web.routes.sources import find_source
from findling.web.site import SourceLocation, site_of

MAX_LIMIT = 1000
MAX_OFFSET = 100_000

_PROBLEMS: dict[int | str, dict[str, Any]] = {"4XX": {"model": schemas.Problem}}

searching = APIRouter(prefix="/api", responses=_PROBLEMS)
managing = APIRouter(prefix="/api", responses=_PROBLEMS)


def describe_token(description: dict[str, Any]) -> None:
    """Add to the OpenAPI description what the guard demands."""
    scheme = {"type": "http", "scheme": "bearer"}
    description["components"]["securitySchemes"] = {"token": scheme}
    description["security"] = [{"token": []}]


@searching.get("/search", response_model=schemas.Results)
async def search(
    request: Request,
    q: str,
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = 10,
    offset: Annotated[int, Query(ge=0, le=MAX_OFFSET)] = 0,
    rank: Annotated[str, Query(json_schema_extra={"enum": [*RANKS]})] = "best",
    mode: Annotated[str | None, Query(json_schema_extra={"enum": [*MODES]})] = None,
) -> Response:
    """Find documents. `q` is written in the query language."""
    site = site_of(request)
    index = site.library.index

    def answer() -> Response:
        found = index.search(q, limit, offset=offset, rank=rank or "best", mode=mode or None)
        body = found.to_json()
        if site.public:
            for hit in body["hits"]:
                del hit["source"]
        return AsciiJSON(body)

    by_keyword = mode == "keyword" or not index.embedded
    return await site.dispatcher.run(answer, light=by_keyword and looks_light(q, offset + limit))


@searching.get("/suggest", response_model=schemas.Suggestions)
def suggest(
    request: Request,
    q: str,
    limit: Annotated[int, Query(ge=1, le=50)] = 8,
    format: Literal["json", "opensearch"] = "json",
) -> Response:
    """Complete a half-typed query. With `format=opensearch` the answer is `[query, [...]]`."""
    found = site_of(request).library.index.suggest(q, limit)
    if format == "opensearch":
        return AsciiJSON([q, found], media_type="application/x-suggestions+json")
    return AsciiJSON({"query": q, "suggestions": found})


@managing.get("/status", response_model=schemas.Status)
def status(request: Request) -> Response:
    """What the index holds."""
    return AsciiJSON(site_of(request).library.status().to_json())


@managing.get("/sources", response_model=schemas.Sources)
def list_sources(request: Request) -> Response:
    """Every source, with the progress of any work on it."""
    site = site_of(request)
    activities = {name: vars(activity) for name, activity in site.keeper.activities().items()}
    sources = [
        source.to_json()
        | {
            "activity": activities.get(source.location),
            "error": site.keeper.failures.get(source.location, source.error),
        }
        for source in site.library.sources()
    ]
    return AsciiJSON({"sources": sources})


@managing.post("/sources", status_code=202, response_model=schemas.Accepted)
def add_source(request: Request, new: schemas.NewSource) -> Response:
    """Remember a source and start indexing it. Adding one again updates it."""
    site = site_of(request)
    options = new.model_dump(exclude={"address"})
    source = intake.remember_address(site.library, new.address, **options)
    site.keeper.update([source.location])
    return AsciiJSON({"location": source.location}, 202)


@managing.delete("/sources", status_code=202, response_model=schemas.Accepted)
def remove_source(request: Request, location: SourceLocation) -> Response:
    """Start removing a source, and every document that no other source holds."""
    site = site_of(request)
    find_source(site.library, location)
    site.keeper.remove(location)
    return AsciiJSON({"location": location}, 202)
