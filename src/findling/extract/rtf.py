"""Rich Text Format."""

import re
from collections.abc import Callable

from striprtf.striprtf import rtf_to_text

from findling.decoding import decode_text
from findling.extract.content import Content, Item, join_lines
from findling.extract.dates import parse_date

# striprtf drops these groups, though they hold text. Renamed, they read as paragraphs.
_SIDE_TEXT = re.compile(
    r"\{(?:\\\*)?\\(?:(?:header|footer)[lrf]?|footnote|annotation|shp|shpinst|shptxt)\b"
)
_CODE_PAGE = re.compile(r"\\ansicpg\d+")
_SAVED = re.compile(r"\\(?:rev|crea)tim\s*\\yr(\d+)\s*\\mo(\d+)\s*\\dy(\d+)")
_convert: Callable[..., str] = rtf_to_text


def read_rtf(item: Item) -> Content:
    source = decode_text(item.data())
    saved = _SAVED.findall(source)
    return Content(
        text=_plain(_SIDE_TEXT.sub(r"{\\par ", source)).strip(),
        title=_property(source, "title"),
        meta=join_lines(_property(source, name) for name in ("author", "subject", "keywords")),
        date=parse_date("-".join(saved[-1])) if saved else None,
    )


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
