"""Pages that nest deeper than the parser goes, as long threads with unclosed tags do.

Past 512 open elements turbohtml leaves each new one empty, so a script's code would pass for text
and the words of neighbouring cells would join. Its tokenizer has no such limit, and nor has `Tree`.
"""

import re
from collections import Counter
from collections.abc import Iterator

from turbohtml import Token, TokenType, tokenize

_VOID = re.compile("area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr")
_WHOLE_PAGE = ("html", "head", "body")  # Text may follow their end tags.
_ATTRIBUTES = ("href", "src", "rel", "alt", "role", "class", "id")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", '"': "&quot;", "\0": ""})
# The tokenizer takes its content for raw text, where the parser reads the tags.
_NOSCRIPT = re.compile(r"</?noscript\b[^<>]*>", re.IGNORECASE)


def as_xml(markup: str) -> str:
    """The page as `Tree` takes it. An element lasts to its end tag, or that of one around it."""
    xml = "".join(_Nesting().pieces(_NOSCRIPT.sub("", markup)))
    return xml.encode(errors="ignore").decode()  # Without lone surrogates, as the parser's XML.


class _Nesting:
    def __init__(self) -> None:
        self._open: list[str] = []
        self._counts: Counter[str] = Counter()

    def pieces(self, markup: str) -> Iterator[str]:
        for token in tokenize(markup):
            if token.type is TokenType.TEXT:
                yield (token.data or "").translate(_ESCAPES)
            elif (tag := token.tag) and tag not in _WHOLE_PAGE:
                is_start = token.type is TokenType.START_TAG
                yield self._start(tag, token) if is_start else self._end(tag)

    def _start(self, tag: str, token: Token) -> str:
        closed = self._close(tag) if tag == "a" else ""  # Or all that follows would be one link.
        values = (pair for pair in token.attrs or () if pair[0] in _ATTRIBUTES)
        attributes = "".join(f' {name}="{value.translate(_ESCAPES)}"' for name, value in values)
        if _VOID.fullmatch(tag) or (token.self_closing and self._counts["svg"]):
            return f"{closed}<{_name(tag)}{attributes}/>"
        self._open.append(tag)
        self._counts[tag] += 1
        return f"{closed}<{_name(tag)}{attributes}>"

    def _end(self, tag: str) -> str:
        return self._close(tag) or ("<br/>" if tag in ("p", "br") else "")

    def _close(self, tag: str) -> str:
        ends = []
        count = self._counts[tag]
        while count and self._counts[tag] == count:
            self._counts[inner := self._open.pop()] -= 1
            ends.append(f"</{_name(inner)}>")
        return "".join(ends)


def _name(tag: str) -> str:
    """A name that is safe in XML. A template is as unseen as a script."""
    return "script" if tag == "template" else tag if tag.isalnum() else "span"
