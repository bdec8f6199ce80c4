"""What an element's tag, role, class and id say that it is."""

import re
from enum import IntFlag
from functools import lru_cache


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
_DESCRIPTIVE_CLASS = re.compile(r"(?:has|with|no|is|tag|category|language|highlight)[-_]|.*[:\[]")
_NOTES = re.compile(r"\bnote\b|footnote|endnote|citation")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


@lru_cache(4096)
def hints_of(tag: str, role: str, classes: str, id: str) -> int:
    hints = _furniture(tag, role, classes, id)
    if not _STORY_CLASSES.isdisjoint(classes.split()):
        hints |= Hint.STORY
    if role in _REMARK_ROLES or not _REMARK_CLASSES.isdisjoint(classes.split()):
        hints |= Hint.REMARK
    return hints


def _furniture(tag: str, role: str, classes: str, id: str) -> Hint:
    if role in _ROLES:
        return Hint.SURE
    if _NOTES.search(f"{role} {classes}"):
        return Hint.NONE
    names = [name for name in classes.split() if not _DESCRIPTIVE_CLASS.match(name)]
    # A section's id is made from its heading, which may be "Cookies" or "Navigation".
    if id and tag != "section" and "sect" not in classes:
        names.append(id)
    words = _WORD_BREAK.sub(" ", " ".join(names)).lower()
    named = next((hint for hint, name in _NAME_PATTERNS.items() if name.search(words)), Hint.NONE)
    return max(named, _TAGS.get(tag, Hint.NONE))
