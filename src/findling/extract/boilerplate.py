"""Finds a page's main content. In doubt it keeps: losing real text is worse than keeping a menu.

A page that marks its main element is believed. Within that, or else the body, an element goes if
its tag, role, class or id calls it furniture and its text bears that out. The vaguer the name, the
more the text must show. Lengths are in characters, and "prose" is the text outside links.
"""

import re
from enum import IntEnum
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode


class _Hint(IntEnum):
    NONE = 0
    VAGUE = 1
    """Furniture if it is largely links or controls: a "menu" may be a restaurant's."""
    LIKELY = 2
    """Furniture if it is short, or a small part of the page: "share" may be a market's."""
    SURE = 3
    """Furniture, unless a missing end tag has made it swallow the page."""


_TAGS = {
    **dict.fromkeys(["nav", "dialog", "select"], _Hint.SURE),
    "footer": _Hint.LIKELY,
    **dict.fromkeys(["aside", "form", "header"], _Hint.VAGUE),
}
_BOXES = ("div", "section", "ul", "td", *_TAGS)
_ARTICLES = "article, .entry-content, .post-content, .article-body, .article-content"
_COMMENTS = ".comment, .comment-body, [role=note], [role=doc-endnotes], .footnotes"
_ROLES = {"navigation", "menu", "menubar", "search", "banner", "contentinfo", "dialog"}
_NAMES = {
    _Hint.SURE: r"nav(?:bar|header|footer)|breadcrumbs?|(?:site|page|global) footer",
    _Hint.LIKELY: (
        r"nav(?:links?|igation)?|(?:main|top|sub) ?(?:nav|menu)|footer|masthead|pagination|pager"
        r"|skip|cookies?|consent|newsletter|subscribe|cta|ads?|advert\w*|shar(?:e|ing)"
        r"|sharedaddy|social|respond|comment form|related ?(?:posts|articles)|login|signup"
        r"|author (?:bio|box|info|description)|copyright"
    ),
    _Hint.VAGUE: (
        r"menu|\w*sidebar\w*|widget|related|recommend\w*|popular|promo|teaser\w*|tags|topics|banner"
        r"|header|toolbar|search|popup|modal|meta|(?:read )?more|\w*carousel"
    ),
}
_NAME_PATTERNS = {hint: re.compile(rf"\b(?:{names})\b") for hint, names in _NAMES.items()}
# Classes that tell of an element's surroundings or subject, as "has-sidebar" and "tag-cookies" do.
_DESCRIPTIVE_CLASS = re.compile(r"(?:has|with|no|is|tag|category|language|highlight)[-_]|.*[:\[]")
_NOTES = re.compile(r"\bnote\b|footnote|endnote|citation")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_CAPTION_LENGTH = 80
_PARAGRAPH_LENGTH = 400


def main_content(body: LexborNode) -> list[LexborNode]:
    """The elements to read, in order, with their furniture removed."""
    root = _main_element(body)
    page = _Page(root)
    for node in root.css(", ".join(_BOXES)):
        hint = _hint(node)
        if hint and node.mem_id != root.mem_id and page.is_furniture(node, hint):
            node.decompose(recursive=False)
    _trim_around_article(root)
    if root is not body and not root.css_first("h1") and (headline := body.css_first("h1")):
        return [root] if headline.css_first("main, [role=main]") else [headline, root]
    return [root]


def _main_element(body: LexborNode) -> LexborNode:
    marked = body.css("main, [role=main]")
    if not marked:
        return body
    main = max(marked, key=_length) if len(marked) > 1 else marked[0]
    length = _length(main)
    if len(marked) == 1 and length > _PARAGRAPH_LENGTH:
        return main
    # A nearly empty main element may be a mistake, and of several none need be the one.
    page_prose = _prose(body) - sum(map(_prose, body.css("nav, footer")))
    return main if length > max(0, page_prose) / (5 if len(marked) == 1 else 2) else body


def _trim_around_article(root: LexborNode) -> None:
    """Where one article is most of the page, the lists of links around it lead to other articles.

    Of what follows it, scraps go too. Readers' comments and other articles stay.
    """
    node = max(root.css(_ARTICLES), key=_length, default=None)
    if node is None or _prose(node) < max(_PARAGRAPH_LENGTH, _prose(root) / 2):
        return
    while node.mem_id != root.mem_id and (parent := node.parent):
        follows = False
        for sibling in list(parent.iter()):
            if sibling.mem_id == node.mem_id:
                follows = True
            elif sibling.tag in _BOXES and _is_aside(sibling, follows):
                sibling.decompose(recursive=False)
        node = parent


def _is_aside(node: LexborNode, follows_article: bool) -> bool:
    if not follows_article and node.css_first("h1"):
        return False
    if _is_mostly_links(node):
        return True
    is_scrap = follows_article and _prose(node) < _PARAGRAPH_LENGTH
    return is_scrap and not node.css_first(f"{_ARTICLES}, {_COMMENTS}")


def _is_mostly_links(node: LexborNode) -> bool:
    return _prose(node) < _length(node) * 2 / 3


class _Page:
    def __init__(self, root: LexborNode) -> None:
        self._root = root

    @cached_property
    def prose(self) -> int:
        return _prose(self._root)

    def is_furniture(self, node: LexborNode, hint: _Hint) -> bool:
        prose = _prose(node)
        if hint is _Hint.SURE:
            return prose < _PARAGRAPH_LENGTH or prose < self.prose / 2
        # On a very short page, a menu's own captions may outweigh the text.
        is_captions = prose < min(self.prose, _CAPTION_LENGTH) and _is_mostly_links(node)
        if prose > self.prose / 2 and not is_captions:
            return False
        if hint is _Hint.LIKELY:
            return prose < max(_PARAGRAPH_LENGTH, self.prose / 5) or prose < _length(node) / 2
        if node.css_first("h1"):
            return False
        has_controls = prose < _PARAGRAPH_LENGTH and node.css_first("input, textarea") is not None
        return has_controls or _is_mostly_links(node)


def _hint(node: LexborNode) -> _Hint:
    attributes = node.attributes
    return _hint_of(node.tag, attributes.get("role"), attributes.get("class"), attributes.get("id"))


@lru_cache(4096)
def _hint_of(tag: str | None, role: str | None, classes: str | None, id: str | None) -> _Hint:
    if role in _ROLES:
        return _Hint.SURE
    if _NOTES.search(f"{role} {classes}"):
        return _Hint.NONE
    names = [name for name in (classes or "").split() if not _DESCRIPTIVE_CLASS.match(name)]
    # A section's id is made from its heading, which may be "Cookies" or "Navigation".
    if id and tag != "section" and "sect" not in (classes or ""):
        names.append(id)
    words = _WORD_BREAK.sub(" ", " ".join(names)).lower()
    named = next((hint for hint, name in _NAME_PATTERNS.items() if name.search(words)), _Hint.NONE)
    return max(named, _TAGS.get(tag or "", _Hint.NONE))


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _prose(node: LexborNode) -> int:
    return _length(node) - sum(map(_length, node.css("a[href]")))
