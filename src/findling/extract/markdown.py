"""Markdown, with its front matter."""

import re
from typing import Any

import pyromark
from pyromark import Options

from findling.extract.content import Content, Item, join_lines
from findling.extract.dates import parse_date
from findling.extract.html import read_fragment

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(.*?\n)(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S)
_DATE_KEYS = ("date", "published", "created", "updated")
_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_FOOTNOTES
# Only tags that format text count as HTML. Others, such as List<Item> or <script>, stay text.
_OTHER_TAG = re.compile(
    r"<(?!!--|/?(?:a|abbr|b|big|blockquote|br|caption|center|cite|code|d[dlt]|del|details|div|em"
    r"|figcaption|figure|font|h[1-6r]|i|img|input|ins|kbd|li|mark|[ou]l|p|picture|pre|q|s|samp"
    r"|section|small|source|span|strong|su[bp]|summary|t[dhrt]|table|tbody|tfoot|thead|u|var"
    r"|video)[\s/>])",
    re.IGNORECASE,
)


def read_markdown(item: Item) -> Content:
    fields, body = _split_front_matter(item.text())
    content = read_markdown_text(body)
    content.title = _words(fields.pop("title", None)) or content.title
    content.date = next(filter(None, (parse_date(fields.get(key)) for key in _DATE_KEYS)), None)
    content.meta = join_lines(map(_words, fields.values()))
    return content


def read_markdown_text(text: str) -> Content:
    markup = pyromark.html(text.encode(errors="replace").decode(), options=_OPTIONS)
    return read_fragment(_OTHER_TAG.sub("&lt;", markup))


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """A block that is not valid front matter stays in the text."""
    if block := _FRONT_MATTER.match(text):
        import tomllib

        import yaml

        try:
            # BaseLoader builds only strings, lists and mappings.
            is_yaml = block[1] == "---"
            fields = yaml.load(block[2], yaml.BaseLoader) if is_yaml else tomllib.loads(block[2])
        except (yaml.YAMLError, tomllib.TOMLDecodeError):
            fields = None
        if isinstance(fields, dict):
            return {str(key).lower(): value for key, value in fields.items()}, text[block.end() :]
    return {}, text


def _words(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    return "" if value is None else str(value)
