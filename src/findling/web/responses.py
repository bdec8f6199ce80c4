"""Pages, JSON and refusals as HTTP responses."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import Scope

from findling.web.page import render

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class AsciiJSON(JSONResponse):
    """JSON with escapes, which carry an undecodable file name where UTF-8 cannot."""

    def render(self, content: Any) -> bytes:
        return _encode(content).encode()


def html(scope: Scope, template: str, status: int = 200, /, **context: Any) -> Response:
    public = scope["app"].state.site.public
    return HTMLResponse(render(template, public=public, path=scope["path"], **context), status)


def refusal(
    scope: Scope, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    """An error, as JSON for the API and as a page elsewhere."""
    response: Response
    if scope["path"].startswith(("/api/", "/openapi.json")):
        response = AsciiJSON({"detail": message}, status)
    else:
        phrase = HTTPStatus(status).phrase
        response = html(scope, "error.html", status, status=status, phrase=phrase, message=message)
    response.headers.update(headers or {})
    return response
