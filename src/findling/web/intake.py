"""Sources as a form gives them: a typed address, or an uploaded OPML file."""

import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from findling.errors import UsageError
from findling.library import Library, Source, SourceError
from findling.sources.web.feed_list import read_feed_list

# The browser checks with this same pattern, so it is written in what both dialects share.
ADDRESS_PATTERN = r'\s*"?([Hh][Tt][Tt][Pp][Ss]?://\S|[\/~]|[A-Za-z]:[\\\/]|\\\\).*'
ADDRESS_HINT = "Give a full path, such as ~/Documents, or an address that begins with https://"

_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")
_UPLOADS = "uploads"


def remember_address(library: Library, typed: str, **options: Any) -> Source:
    """A relative path is refused: the person cannot know which folder the server runs in."""
    if not re.fullmatch(ADDRESS_PATTERN, typed.strip()) or _NOT_TEXT.search(typed):
        raise UsageError(f"address: {ADDRESS_HINT}")
    address = typed.strip()
    if address[0] == address[-1] == '"':  # As Windows copies a path.
        address = address[1:-1]
    return library.remember(address, **options)[0]


def remember_opml(library: Library, name: str, content: bytes) -> Source:
    """Keep the upload in the index's folder, where later updates read it."""
    stem = re.sub(r"\W+", "-", Path(name).stem)[:50].strip("-") or "feeds"
    path = library.path / _UPLOADS / sha256(content).hexdigest()[:12] / f"{stem}.opml"
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    path.write_bytes(content)
    try:
        # A plain list would grant its private addresses, and this file may be a stranger's.
        if not read_feed_list(path).is_opml:
            raise SourceError(f"{path} is not an OPML file")
    except SourceError as error:
        _discard(path)
        raise SourceError(str(error).replace(str(path), name)) from error
    return library.remember(path)[0]


def discard_upload(library: Library, location: str) -> None:
    """Delete a removed source's file, if it is one that was uploaded."""
    path = Path(location)
    if path.parent.parent == (library.path / _UPLOADS).resolve():
        _discard(path)


def _discard(upload: Path) -> None:
    upload.unlink(missing_ok=True)
    with suppress(OSError):  # The same content may have been uploaded under another name too.
        upload.parent.rmdir()
