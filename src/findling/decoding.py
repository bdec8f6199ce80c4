"""The one place where bytes of unknown encoding become text."""

import chardet


def detect_encoding(data: bytes) -> str | None:
    """The name of the codec that reads these bytes, or None if they are not text."""
    # By default chardet reads only the start, and misses accents that come after it.
    found = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True, compat_names=False)
    return found["encoding"]


def decode_text(data: bytes, content_type: str = "") -> str:
    """Decode text in any common encoding. A byte order mark is dropped; line ends are kept.

    `content_type` is the HTTP or MIME header that came with the bytes, if any.
    """
    if "charset" in content_type.lower():
        from w3lib.encoding import html_to_unicode

        return html_to_unicode(content_type, data)[1]
    return data.decode(detect_encoding(data) or "utf-8", "replace")
