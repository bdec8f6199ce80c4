"""A public site never shows local files, even if its index gains some while it runs."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from findling.library import Library
from findling.web.responses import refusal


class LocalFileBar:
    """Holds back every answer for as long as the index has a folder or a file among its sources."""

    def __init__(self, app: ASGIApp, library: Library) -> None:
        self._app = app
        self._library = library
        self._cleared_generation: int | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        barred = False

        async def send_if_clear(message: Message) -> None:
            # Asked after the answer is made: a commit may land between a check and a search.
            nonlocal barred
            if message["type"] == "http.response.start" and (barred := not self._is_clear()):
                reason = "This index now holds local files, so it is no longer published."
                await refusal(scope, 503, reason)(scope, receive, send)
            if not barred:
                await send(message)

        is_static = scope["path"].startswith("/static/")
        await self._app(scope, receive, send if is_static else send_if_clear)

    def _is_clear(self) -> bool:
        generation = self._library.index.generation
        if generation != self._cleared_generation:
            if self._library.has_local_files():
                return False
            self._cleared_generation = generation
        return True
