"""HTML: the main text of a page, its fields and its links."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from selectolax.lexbor import LexborHTMLParser, LexborNode

from findling.decoding import decode_page
from findling.extract.boilerplate import main_content
from findling.extract.content import Content, Item, join_lines, one_line
from findling.extract.dates import parse_date
from findling.extract.results import Link

_UNSEEN = "script, style, iframe, noembed, title, rt, rp"
_HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_BLOCKS = {
    *_HEADINGS,
    *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details"),
    *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hr", "legend", "li", "main", "menu", "nav", "noframes", "ol", "option", "p", "pre"),
    *("section", "summary", "table", "tr", "ul"),
}
_SET_APART = frozenset(["td", "th", "button", "label", "select", "textarea", "img", "text"])
_LINK_AWAY = 'a[href]:not([href^="#"])'
_PERMALINK_MARKS = frozenset(["¶", "#", "§", "🔗", "\u200b", "\uf0c1"])

# Stand-ins for the line breaks and spaces that must survive when white space is collapsed.
_BREAK, _SPACE = "\x01", "\x02"

_META_NAMES = ("description", "keywords", "author", "news_keywords", "dc.creator", "dc.subject")
_DATE_NAMES = (
    "article:published_time",
    "datepublished",
    "date",
    "dc.date",
    "dc.date.issued",
    "dcterms.created",
    "citation_publication_date",
    "pubdate",
    "article:modified_time",
)
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")
_EMPTY_ELEMENT = re.compile(r"<(script|style|title|textarea|iframe|a)(\s[^<>]*)?/>")
_STRUCTURED_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def read_html(item: Item) -> Content:
    tree = _parse(decode_page(item.data(), item.content_type), is_xml=item.suffix == "xhtml")
    content = _read_head(tree)
    if tree.body is None:  # A frameset.
        content.links = [(src, "") for src in _values(tree.tags("frame"), "src")]
        return content
    targets = dict.fromkeys(filter(None, map(_target, tree.tags("a") + tree.tags("area"))))
    targets.update(dict.fromkeys(_values(tree.tags("iframe"), "src")))
    _remove(tree.body.css(_UNSEEN))
    main = _render(main_content(tree.body))
    content.text, content.headings = main.text, main.headings
    content.title = content.title or main.title
    for target, _ in main.links:
        targets.pop(target, None)
    content.links = [*main.links, *((target, "") for target in targets)]
    return content


def read_fragment(markup: str, is_xml: bool = False) -> Content:
    """Read HTML that has no menus to lose: a message, a chapter, rendered Markdown."""
    body = _parse(markup, is_xml).body
    if body is None:
        return Content()
    _remove(body.css(_UNSEEN))
    return _render([body])


def _parse(markup: str, is_xml: bool) -> LexborHTMLParser:
    """XHTML's <script/> is empty, but to an HTML parser it holds the rest of the page."""
    if is_xml or markup.startswith("<?xml"):
        markup = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", markup)
    return LexborHTMLParser(markup)


def _read_head(tree: LexborHTMLParser) -> Content:
    tags = _meta_tags(tree)
    title = tree.head.css_first("title") if tree.head else None
    refresh = _REFRESH.match(tags.get("refresh", ""))
    robots = f"{tags.get('robots', '')},{tags.get('findling', '')}"
    tags.setdefault("description", tags.get("og:description", ""))
    content = Content(
        title=one_line(title.text() if title else "") or tags.get("og:title", ""),
        meta=join_lines(map(tags.get, _META_NAMES)),
        date=_date(tree, tags),
        base=next(iter(_values(tree.tags("base"), "href")), ""),
        robots=frozenset(robots.lower().replace(",", " ").split()),
        refresh=refresh[1].strip() if refresh else "",
    )
    feeds = []
    for link in tree.tags("link"):
        attributes = link.attributes
        relations = (attributes.get("rel") or "").lower().split()
        href = (attributes.get("href") or "").strip()
        if "canonical" in relations:
            content.canonical = content.canonical or href
        elif "alternate" in relations and (attributes.get("type") or "").lower() in _FEED_TYPES:
            feeds.append(href)
    content.feeds = [href for href in feeds if href]
    return content


def _meta_tags(tree: LexborHTMLParser) -> dict[str, str]:
    """Values by lower-case name. The first counts, but every robots directive holds."""
    tags: dict[str, str] = {}
    for node in tree.tags("meta"):
        get = node.attributes.get
        name = (
            get("name") or get("property") or get("itemprop") or get("http-equiv") or ""
        ).lower()
        value = one_line(get("content"))
        if name in ("robots", "findling"):
            tags[name] = f"{tags.get(name, '')},{value}"
        elif value:
            tags.setdefault(name, value)
    return tags


def _date(tree: LexborHTMLParser, tags: dict[str, str]) -> datetime | None:
    for name in _DATE_NAMES:
        if name in tags and (date := parse_date(tags[name])):
            return date
    for script in tree.tags("script"):
        if script.attrs.get("type") == "application/ld+json":
            found = _STRUCTURED_DATE.search(script.text())
            if found and (date := parse_date(found[1])):
                return date
    return next(filter(None, map(parse_date, _values(tree.tags("time"), "datetime"))), None)


def _values(nodes: Iterable[LexborNode], attribute: str) -> list[str]:
    return [value.strip() for node in nodes if (value := node.attrs.get(attribute))]


def _target(anchor: LexborNode) -> str:
    """Where a link leads; nothing if it stays on the page or asks not to be followed."""
    attributes = anchor.attributes
    if "rel" in attributes and "nofollow" in (attributes["rel"] or "").lower():
        return ""
    return (attributes.get("href") or "").partition("#")[0].strip()


def _remove(nodes: Iterable[LexborNode]) -> None:
    for node in nodes:
        node.decompose(recursive=False)


def _render(roots: list[LexborNode]) -> Content:
    """The text as a browser shows it, with headings and links. The first heading is its title."""
    elements: defaultdict[str | None, list[LexborNode]] = defaultdict(list)
    for root in roots:
        for node in root.traverse():
            tag = node.tag
            elements["h1" if tag in _HEADINGS else tag].append(node)
    for tag, nodes in elements.items():
        if mark := _BREAK if tag in _BLOCKS else " " if tag in _SET_APART else "":
            for node in nodes:
                node.insert_before(mark)
                node.insert_after(mark)
    links: dict[Link, None] = {}
    for anchor in elements["a"]:
        if target := _target(anchor):
            links[target, _label(anchor) or _picture_label(anchor)] = None
        elif anchor.text() in _PERMALINK_MARKS:
            anchor.decompose(recursive=False)
    headings = list(filter(None, map(_label, elements["h1"])))
    title = next(iter(headings), "")
    # Reference manuals head each function or option with a <dt>. One that links away is an index's.
    terms = (term for term in elements["dt"] if not term.css_first(_LINK_AWAY))
    headings += filter(None, map(_label, terms))
    headings += filter(None, map(_row_term, elements["tr"]))
    for listing in elements["pre"]:
        listing.replace_with(listing.text().replace("\n", _BREAK).replace(" ", _SPACE))
    flowed = " ".join(_BREAK.join([root.text() for root in roots]).split())
    text = join_lines(map(str.strip, flowed.split(_BREAK)))
    return Content(text.replace(_SPACE, " "), title, headings, links=list(links))


def _row_term(row: LexborNode) -> str:
    """The code that a table row begins with, as reference tables name what a row defines."""
    code = row.css_first("code")
    if code is None or code.parent is None or code.parent.tag == "a":
        return ""
    term = _label(code)
    return term if _label(row).startswith(term) else ""


def _label(node: LexborNode) -> str:
    return " ".join(node.text().replace(_BREAK, " ").split())


def _is_picture(node: LexborNode) -> bool:
    return node.tag == "img"


def _picture_label(anchor: LexborNode) -> str:
    return one_line(" ".join(_values(filter(_is_picture, anchor.iter()), "alt")))
