"""How do bytes become documents?

`extract_file` and `extract_bytes` recognise a format (`formats`), hand the content to its reader,
and go on into archives, mailboxes and attachments. Run them in an `isolation.ReaderPool`, and a
file that hangs or crashes its reader costs that file alone.
"""

from findling.extract.extraction import extract_bytes, extract_file
from findling.extract.results import (
    MEMBER_SEPARATOR,
    Extracted,
    Limits,
    Link,
    Reason,
    Result,
    Skipped,
)

__all__ = [
    "MEMBER_SEPARATOR",
    "Extracted",
    "Limits",
    "Link",
    "Reason",
    "Result",
    "Skipped",
    "extract_bytes",
    "extract_file",
    "html_to_text",
]


def html_to_text(fragment: str) -> str:
    """All the text of a piece of HTML, with a line for each block."""
    from findling.extract.html import read_fragment

    return read_fragment(fragment).text
