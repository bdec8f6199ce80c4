"""What an element's tag, role, class and id say that it is."""

import re
from enum import IntFlag
from functools import lru_cache
from itertools import filterfalse


class Hint(IntFlag):
    NONE = 0
    VAGUE = 1
    """Furniture if it is largely links or controls: a "menu" may be a restaurant's."""
    LIKELY = 2
    """Furniture if it is short, or a small part of the page: "share" may be a market's."""
    SURE = 4
    """Furniture, unless a missing end tag has made it swallow the page."""
    STORY = 8
    """The body of an article."""
    REMARK = 16
    """A reader's comment or a note, which belongs to the article before it."""


_TAGS = {
    **dict.fromkeys(["nav", "dialog", "select"], Hint.SURE),
    "footer": Hint.LIKELY,
    **dict.fromkeys(["aside", "form", "header"], Hint.VAGUE),
}
_ROLES = {"navigation", "menu", "menubar", "search", "banner", "contentinfo", "dialog"}
_NAMES = {
    Hint.SURE: r"nav(?:bar|header|footer)|breadcrumbs?|(?:site|page|global) footer",
    Hint.LIKELY: (
        r"nav(?:links?|igation)?|(?:main|top|sub) ?(?:nav|menu)|footer|masthead|pagination|pager"
        r"|skip|cookies?|consent|newsletter|subscribe|cta|ads?|advert\w*|shar(?:e|ing)"
        r"|sharedaddy|social|respond|comment form|related ?(?:posts|articles)|login|signup"
        r"|author (?:bio|box|info|description)|copyright"
    ),
    Hint.VAGUE: (
        r"menu|\w*sidebar\w*|widget|related|recommend\w*|popular|promo|teaser\w*|tags|topics|banner"
        r"|header|toolbar|search|popup|modal|meta|(?:read )?more|\w*carousel"
    ),
}
_NAME_PATTERNS = {hint: re.compile(rf"\b(?:{names})\b") for hint, names in _NAMES.items()}
_STORY_CLASSES = {"entry-content", "post-content", "article-body", "article-content"}
_REMARK_CLASSES = {"comment", "comment-body", "footnotes"}
_REMARK_ROLES = {"note", "doc-endnotes"}
# Classes that tell of an element's surroundings or subject, as "has-sidebar" and "tag-cookies" do.
_DESCRIPTIVE = re.compile(r"(?:has|with|no|is|tag|category|language|highlight)[-_]|.*[:\[]")
_NOTES = re.compile(r"\bnote\b|footnote|endnote|citation")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


@lru_cache(4096)
def hints_of(tag: str, role: str, classes: str, id: str) -> int:
    """Of several hints of furniture, the surest counts."""
    hints, heeds_id = _hints_without_id(tag, role, classes)
    return hints | _named(id) if id and heeds_id else hints


@lru_cache(1024)
def _hints_without_id(tag: str, role: str, classes: str) -> tuple[int, bool]:
    """Also whether the id counts. Classes recur from page to page, and most ids do not."""
    names = classes.split()
    hints = Hint.NONE if _STORY_CLASSES.isdisjoint(names) else Hint.STORY
    if role in _REMARK_ROLES or not _REMARK_CLASSES.isdisjoint(names):
        hints |= Hint.REMARK
    if role in _ROLES:
        return hints | Hint.SURE, False
    if _NOTES.search(f"{role} {classes}"):
        return hints, False
    hints |= _TAGS.get(tag, Hint.NONE) | _named(" ".join(filterfalse(_DESCRIPTIVE.match, names)))
    # A section's id is made from its heading, which may be "Cookies" or "Navigation".
    return hints, tag != "section" and "sect" not in classes


def _named(names: str) -> Hint:
    words = _WORD_BREAK.sub(" ", names).lower()
    return next((hint for hint, name in _NAME_PATTERNS.items() if name.search(words)), Hint.NONE)
