"""The one place where bytes of unknown encoding become text."""

import chardet


def detect_encoding(data: bytes) -> str | None:
    """The name of the codec that reads these bytes, or None if they are not text."""
    # By default chardet reads only the start, and misses accents that come after it.
    return chardet.detect(
        data, max_bytes=len(data) + 1, prefer_superset=True, compat_names=False
    )["encoding"]


def decode_text(data: bytes) -> str:
    """Decode text in any common encoding. A byte order mark is dropped; line ends are kept."""
    return data.decode(detect_encoding(data) or "utf-8", "replace")
