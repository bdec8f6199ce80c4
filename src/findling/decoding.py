"""Between text and bytes: those that the index keeps, and those of unknown encoding.

The libraries are imported on use: each takes longer to load than a search takes to run.
"""

from io import BufferedIOBase

from findling.errors import UsageError

_SAMPLE_BYTES = 1 << 16


def encode_string(text: str) -> bytes:
    """UTF-8 that also carries lone surrogates, which SQLite refuses as text.

    The names of files that do not decode have them.
    """
    if not isinstance(text, str):
        raise UsageError(f"expected a string, not {text!r:.80}")
    return text.encode("utf-8", "surrogatepass")


def decode_string(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def detect_encoding(data: bytes, *, complete: bool = True) -> str | None:
    """The codec that reads these bytes, or None if they are not text."""
    import chardet

    # By default chardet reads only the start, and misses accents that come after it. Shown one
    # byte more than it may read, it knows that the last character may be cut.
    most = len(data) + 1 if complete else len(data) - 1
    # One stray byte can make UTF-8 look like EBCDIC, in which not even its ASCII would survive.
    era = chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME
    return chardet.detect(
        data, encoding_era=era, max_bytes=most, prefer_superset=not complete, compat_names=False
    )["encoding"]


def detect_stream_encoding(stream: BufferedIOBase) -> str | None:
    """The same for a stream too long to hold, judged from where it stops being ASCII."""
    sample = first = stream.read(_SAMPLE_BYTES)
    while sample and sample.isascii():
        sample = stream.read(_SAMPLE_BYTES)
    more = stream.read(_SAMPLE_BYTES + 1)
    stream.seek(0)
    return detect_encoding(sample + more or first, complete=len(more) <= _SAMPLE_BYTES)


def decode_text(data: bytes, content_type: str = "") -> str:
    """Decode text in any common encoding. A byte order mark is dropped; line ends are kept.

    `content_type` is the HTTP or MIME header that came with the bytes, if any.
    """
    if "charset" in content_type.lower():
        return decode_page(data, content_type)
    return data.decode(detect_encoding(data) or "utf-8", "replace")


def decode_page(data: bytes, content_type: str = "") -> str:
    """Decode as a browser does: by the byte order mark, the header, a meta tag or a guess."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, data)[1]
