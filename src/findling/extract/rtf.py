"""Rich Text Format."""

import re
from collections.abc import Callable

from striprtf.striprtf import rtf_to_text

from findling.decoding import decode_text
from findling.extract.content import Content, Item, join_lines
from findling.extract.dates import parse_date

# striprtf drops these groups, though they hold text.
_SIDE_TEXT = r"(?:\\\*)?\\(?:(?:header|footer)[lrf]?|footnote|annotation|shp|shpinst|shptxt)\b"
_BRACE = re.compile(rf"\{{(?:{_SIDE_TEXT})?|\}}|\\[\\{{}}]")
_CODE_PAGE = re.compile(r"\\ansicpg\d+")
_SAVED = re.compile(r"\\(?:rev|crea)tim\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)")
_convert: Callable[..., str] = rtf_to_text


def read_rtf(item: Item) -> Content:
    source = decode_text(item.data())
    saved = _SAVED.findall(source)
    return Content(
        text=_plain(_reveal_side_text(source)).strip(),
        title=_property(source, "title"),
        meta=join_lines(_property(source, name) for name in ("author", "subject", "keywords")),
        date=parse_date("-".join(saved[-1])) if saved else None,
    )


def _reveal_side_text(source: str) -> str:
    """Make each such group an ordinary one, with a paragraph break at both ends."""
    revealed: list[bool] = []

    def rewrite(token: re.Match[str]) -> str:
        if token[0].startswith("{"):
            revealed.append(token[0] != "{")
            return r"{\par " if revealed[-1] else "{"
        if token[0] == "}" and revealed and revealed.pop():
            return r"\par}"
        return token[0]

    return _BRACE.sub(rewrite, source)


def _property(source: str, name: str) -> str:
    """A value beyond the code page is written twice, the second time in Unicode."""
    if not (values := re.findall(rf"\{{\\{name}\b([^{{}}]*)\}}", source)):
        return ""
    code_page = _CODE_PAGE.search(source)
    return _plain(rf"{{\rtf1{code_page[0] if code_page else ''} {values[:2][-1]}}}").strip()


def _plain(source: str) -> str:
    """RTF writes a character beyond U+FFFF as two surrogates, which UTF-16 puts together."""
    text = _convert(source, errors="replace")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
