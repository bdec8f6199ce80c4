"""The unit of indexing and retrieval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(slots=True)
class Document:
    """A text with its fields. The index stores all of it, and `Index.get` gives it back."""

    id: str
    text: str = ""
    title: str = ""
    headings: Sequence[str] = ()
    """Section headings. They are expected to stand in `text` too."""
    meta: str = ""
    """Description, keywords and authors."""
    name: str = ""
    """The file name or URL path."""
    type: str = ""
    """The format, in lower case, as `type:` filters it: "pdf", "md", "html"."""
    date: datetime | None = None
    """Kept to the second, in UTC. A date without a time zone is taken as UTC."""
    source: str = ""
    """Where it came from, as `source:` filters it."""
    pages: Sequence[int] = ()
    """For a text with pages, the character offset at which each begins."""
    fingerprint: int = 0
    """A 64-bit hash of the content. Documents that share one, other than 0, show as one hit."""
    extra: Mapping[str, Any] | None = None
    """Anything else that JSON can hold. It is stored and not searched."""
