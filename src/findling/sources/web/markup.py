"""Makes XML as people publish it into XML that a parser reads without loss."""

import re
from html import unescape

from findling.decoding import decode_text

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]{0,200}>")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(?:#?\w{1,32};)?", re.DOTALL
)


def mend_xml(data: bytes, content_type: str = "") -> bytes:
    """Give UTF-8 with no control characters, bare ampersands or entities that only HTML has.

    libxml2 can recover from those, but then drops every later `&amp;`, which spoils the links.
    """
    text = _DECLARATION.sub("", decode_text(data, content_type))
    return _AMPERSAND.sub(_mend_reference, _CONTROL.sub(" ", text)).encode(errors="replace")


def _mend_reference(match: re.Match[str]) -> str:
    if match[0].startswith("<"):
        return match[0]
    return "".join(f"&#{ord(character)};" for character in _CONTROL.sub(" ", unescape(match[0])))
