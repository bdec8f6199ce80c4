"""Pages by PageRank."""

from fastapi import APIRouter, Request, Response

from findling.links import links_among
from findling.web import graph
from findling.web.responses import html
from findling.web.site import PageNumber, site_of

_ROWS = 50
_DRAWN = 20

router = APIRouter()


@router.get("/links")
def links(request: Request, page: PageNumber = 1) -> Response:
    library = site_of(request).library
    ranking = library.links()
    top = list(ranking.pages(_DRAWN))
    drawing, titles = None, {}
    if top and page == 1:
        drawing = graph.draw(top, links_among(library.index, dict(top)))
        documents = filter(None, map(library.index.get, dict(top)))
        titles = {document.id: document.title or document.name for document in documents}
    return html(
        request.scope,
        "links.html",
        ranking=ranking,
        rows=list(ranking.pages(_ROWS, (page - 1) * _ROWS)),
        first=(page - 1) * _ROWS + 1,
        highest=top[0][1] if top else 0,
        drawing=drawing,
        titles=titles,
        page=page,
        pages=-(-len(ranking) // _ROWS),
    )
