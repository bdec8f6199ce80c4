"""The templates and their filters, for the server and for a page of results saved to a file."""

from base64 import b64encode
from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from findling import __version__
from findling.web import addresses

if TYPE_CHECKING:
    from findling.search.results import Results

STATIC = Path(__file__).with_name("static")


def render(template: str, /, **context: Any) -> str:
    page = _templates.get_template(template).render(context)
    return page.encode(errors="replace").decode()  # UTF-8 has no place for a lone surrogate.


def render_page(results: "Results") -> str:
    """One self-contained page of results, which needs no server."""
    style = (STATIC / "style.css").read_text(encoding="utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    return render("saved.html", results=results, style=Markup(style), style_digest=digest)


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    """Escape the text, and mark the spans, which are in order and do not overlap."""
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        pieces += escape(text[done:start]), "<mark>", escape(text[start:end]), "</mark>"
        done = end
    return Markup("".join([*pieces, escape(text[done:])]))


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _day(moment: datetime) -> str:
    return f"{moment.day} {moment:%b} {moment.year}"


def _ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return _counted(int(seconds // length), unit) + " ago"
    return "just now"


_templates = Environment(
    loader=PackageLoader("findling.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals.update(url=addresses.url, opening=addresses.opening, version=__version__)
_templates.tests.update(web=addresses.is_web)
_templates.filters.update(
    ago=_ago,
    below=addresses.below,
    counted=_counted,
    day=_day,
    location=addresses.location,
    marked=marked,
    number="{:,}".format,
    outside_address=addresses.outside_address,
    short_name=addresses.short_name,
)
