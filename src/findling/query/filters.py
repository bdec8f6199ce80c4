"""The filters of the query language, and their values."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime

NAMES = frozenset({"site", "in", "type", "source", "after", "before"})

_DATE = r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?"
_TYPES = {"markdown": "md", "htm": "html", "text": "txt"}


def filter_value(name: str, text: str) -> str | datetime | None:
    """The value in its normal form, or None if the text is not one."""
    if name in ("after", "before"):
        return _date(text)
    if name == "type":
        kind = text.lower().lstrip(".")
        return _TYPES.get(kind, kind) or None
    if name == "site":
        return _site(text) or None
    if name == "in":
        with suppress(ValueError):  # No user's name holds NUL or a lone surrogate.
            text = os.path.expanduser(text)
    return text or None


def _date(text: str) -> datetime | None:
    """The first moment of a year, a month or a day."""
    found = re.fullmatch(_DATE, text)
    if not found:
        return None
    try:
        return datetime(int(found[1]), int(found[2] or 1), int(found[3] or 1), tzinfo=UTC)
    except ValueError:
        return None


def _site(text: str) -> str:
    """A host as URLs have it, with any port and path."""
    host, slash, path = text.rpartition("://")[2].partition("/")
    try:
        host = host.lstrip("*.").lower() if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return ""
    return host and (host + slash + path).rstrip("/")
