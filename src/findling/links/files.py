"""Where the links in a local file lead."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from findling.links.store import Outlinks, pack

_URL_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")


def pack_file(root: str, path: str, links: Iterable[tuple[str, str]], base: str | None) -> Outlinks:
    """Make the row of a file from its links as written, and the address in its `<base>`."""
    start = _resolve(root, os.path.dirname(path), base) if base else path
    if not start:
        return pack(path, ())
    folder = os.path.dirname(start)
    resolved = [(target, text) for href, text in links if (target := _resolve(root, folder, href))]
    return pack(path, resolved)


@lru_cache(maxsize=1 << 14)
def _resolve(root: str, folder: str, href: str) -> str | None:
    """The file that a link leads to. The source's root stands for the root of a site."""
    if href.startswith("file:///"):
        href, root = href.removeprefix("file://"), os.sep
    elif _URL_SCHEME.match(href):
        return None
    path = unquote(href.partition("?")[0], errors="surrogateescape")
    if path.endswith("/"):
        path += "index.html"
    start = root if path.startswith("/") else folder
    return os.path.normpath(os.path.join(start, path.lstrip("/"))) if path else None
