"""How do bytes become documents?

`extraction` recognises a format (`formats`), hands the content to its reader, and goes on into
archives, mailboxes and attachments. Run it in an `isolation.ReaderPool`, and a file that hangs or
crashes its reader costs that file alone. This module imports no reader: every command loads it.
"""

from findling.extract.results import (
    MEMBER_SEPARATOR,
    Bookmark,
    Extracted,
    Limits,
    Link,
    Reason,
    Result,
    Skipped,
)

__all__ = [
    "MEMBER_SEPARATOR",
    "Bookmark",
    "Extracted",
    "Limits",
    "Link",
    "Reason",
    "Result",
    "Skipped",
    "html_to_text",
]


def html_to_text(fragment: str) -> str:
    """All the text of a piece of HTML, with a line for each block."""
    from findling.extract.html import read_fragment

    return read_fragment(fragment).text
