"""A download as the readers see it, with its addresses resolved."""

from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote

from findling.document import Document
from findling.extract import Extracted, Limits, Result, Skipped
from findling.extract.dates import parse_date
from findling.extract.extraction import extract_bytes
from findling.fetch.messages import Response
from findling.fetch.robots import header_directives
from findling.fetch.urls import normalise, normalise_all, path_of, resolve
from findling.sources.source import Skip


class Page:
    own: Result
    """The result for the download itself. It is there once `members` has been run through."""

    def __init__(self, response: Response, id: str, source: str, limits: Limits) -> None:
        self.id = id
        self.member_ids: list[str] = []
        self.skips: list[Skip] = []
        self._response = response
        self._directives = header_directives(response.robots)
        self._results = extract_bytes(
            response.body or b"",
            id,
            name=name_of(id),
            content_type=response.content_type,
            date=parse_date(response.validators.modified),
            source=source,
            limits=limits,
        )

    def members(self) -> Iterator[Document]:
        """Read the download, and yield the documents inside it, if it is an archive."""
        for result in self._results:
            id = result.document.id
            if isinstance(result, Skipped):
                self.skips.append(Skip(id, result.reason, result.detail))
            elif result.omission:
                self.skips.append(Skip(id, *result.omission))
            if id == self.id:
                self.own = result
            elif not self.noindex:
                self.member_ids.append(id)
                yield result.document
        if isinstance(self.own, Extracted):
            self._directives |= self.own.robots

    @property
    def noindex(self) -> bool:
        return not self._directives.isdisjoint(("noindex", "none"))

    @cached_property
    def links(self) -> list[tuple[str, str]]:
        """Targets with their anchor texts. There are none on a page that says nofollow."""
        if isinstance(self.own, Skipped) or self._directives & {"nofollow", "none"}:
            return []
        written = self.own.links
        urls = normalise_all([href for href, _ in written], self._base)
        return [(url, text) for url, (_, text) in zip(urls, written, strict=True) if url]

    def locate(self, href: str) -> str | None:
        return normalise(href, self._base)

    @property
    def _base(self) -> str:
        declared = self.own.base if isinstance(self.own, Extracted) else ""
        return (declared and resolve(declared, self._response.url)) or self._response.url


def name_of(url: str) -> str:
    return unquote(path_of(url).partition("#")[0])
