"""Finds a page's main content. In doubt it keeps: losing real text is worse than keeping a menu.

A page that marks its main element is believed. Within that, or else the body, an element goes if
its tag, role, class or id calls it furniture and its text bears that out. The vaguer the name, the
more the text must show. Lengths are in characters, and "prose" is the text outside links.
"""

import cython
from cython import bint, cfunc, exceptval, p_const_char
from cython.cimports.findling.extract.html.tree import (
    ARTICLE,
    BOX,
    CONTROL,
    HEADLINE,
    MAIN,
    MARGIN,
    UNSEEN,
    Node_p,
    Tree,
    find,
    measure,
)
from cython.cimports.findling.extract.html.utf8 import string_of
from cython.cimports.findling.native.machine import u32
from cython.cimports.findling.native.strings import Text

from findling.extract.html.hints import Hint, hints_of

LIKELY = cython.declare(u32, Hint.LIKELY)
SURE = cython.declare(u32, Hint.SURE)
FURNITURE = cython.declare(u32, Hint.VAGUE | Hint.LIKELY | Hint.SURE)
STORY = cython.declare(u32, Hint.STORY)
REMARK = cython.declare(u32, Hint.REMARK)

CAPTION_LENGTH = cython.declare(u32, 80)
PARAGRAPH_LENGTH = cython.declare(u32, 400)
NAME_BYTES = cython.declare(u32, 2048)  # What is longer is data, and would fill the hints' cache.


def main_content(tree: Tree) -> list[int]:
    """The numbers of the elements to read, in order. Their furniture becomes unseen."""
    body: Node_p = tree.root
    main: Node_p = _main_element(body)
    if _mark_boxes(tree, main):
        measure(main)
    _trim_around_article(tree, main)
    headline: Node_p = find(HEADLINE, body, body)
    if headline and not _has(headline, MAIN) and not _has(main, HEADLINE):
        return [headline - body, main - body]
    return [main - body]


@cfunc
@exceptval(check=False)
def _main_element(body: Node_p) -> Node_p:
    first: Node_p = find(MAIN, body, body)
    if not first:
        return body
    is_alone: bint = not find(MAIN, first + 1, body)
    main: Node_p = _longest(MAIN, body)
    if is_alone and main.length > PARAGRAPH_LENGTH:
        return main
    # A nearly empty main element may be a mistake, and of several none need be the one.
    page_prose: u32 = body.prose - _prose_of(MARGIN, body)
    return main if main.length > page_prose // (5 if is_alone else 2) else body


@cfunc
def _mark_boxes(tree: Tree, page: Node_p) -> bint:
    """Make furniture unseen and stories articles. Return whether there were any."""
    marks: u32 = 0
    node: Node_p = page
    while node:
        hints: u32 = _hints(tree, node)
        mark: u32 = ARTICLE if hints & STORY else 0
        if hints & FURNITURE and node != page and _is_furniture(node, hints, page):
            mark = UNSEEN
        node.kind |= mark
        marks |= mark
        node = find(BOX, node + (node.size if node.kind & UNSEEN else 1), page)
    return marks != 0


@cfunc
@exceptval(check=False)
def _is_furniture(node: Node_p, hints: u32, page: Node_p) -> bint:
    is_short: bint = node.prose < PARAGRAPH_LENGTH
    if hints & SURE:
        return is_short or node.prose < page.prose / 2.0
    # On a very short page, a menu's own captions may outweigh the text.
    is_captions: bint = node.prose < min(page.prose, CAPTION_LENGTH) and _is_mostly_links(node)
    if node.prose > page.prose / 2.0 and not is_captions:
        return False
    if hints & LIKELY:
        return is_short or node.prose < page.prose / 5.0 or node.prose < node.length / 2.0
    if _has(node, HEADLINE):
        return False
    return (is_short and _has(node, CONTROL)) or _is_mostly_links(node)


@cfunc
def _trim_around_article(tree: Tree, page: Node_p) -> cython.int:
    """Where one article is most of the page, the lists of links around it lead to other articles.

    Of what follows it, scraps go too. Readers' comments and other articles stay.
    """
    node: Node_p = _longest(ARTICLE, page)
    if not node or node.prose < PARAGRAPH_LENGTH or node.prose < page.prose / 2.0:
        return 0
    while node != page:
        parent: Node_p = node - node.up
        sibling: Node_p = parent + 1
        while sibling < parent + parent.size:
            if sibling != node and sibling.kind & BOX and _is_aside(tree, sibling, sibling > node):
                sibling.kind |= UNSEEN
            sibling += sibling.size
        node = parent
    measure(page)
    return 0


@cfunc
def _is_aside(tree: Tree, node: Node_p, follows_article: bint) -> bint:
    if not follows_article:
        return _is_mostly_links(node) and not _has(node, HEADLINE)
    if _is_mostly_links(node):
        return True
    return node.prose < PARAGRAPH_LENGTH and not (_has(node, ARTICLE) or _has_remark(tree, node))


@cfunc
def _has_remark(tree: Tree, box: Node_p) -> bint:
    node: Node_p = box
    while node < box + box.size:
        if node.kind & UNSEEN:
            node += node.size
        elif node.attribute_count and _hints(tree, node) & REMARK:
            return True
        else:
            node += 1
    return False


@cfunc
@exceptval(check=False)
def _is_mostly_links(node: Node_p) -> bint:
    return node.prose < node.length * 2.0 / 3


@cfunc
@exceptval(check=False)
def _has(node: Node_p, kinds: u32) -> bint:
    return (node.kind | node.holds) & kinds != 0


@cfunc
@exceptval(check=False)
def _longest(kinds: u32, within: Node_p) -> Node_p:
    longest: Node_p = find(kinds, within, within)
    node: Node_p = longest
    while node:
        if node.length > longest.length:
            longest = node
        node = find(kinds, node + node.size, within)
    return longest


@cfunc
@exceptval(check=False)
def _prose_of(kinds: u32, within: Node_p) -> u32:
    prose: u32 = 0
    node: Node_p = find(kinds, within, within)
    while node:
        prose += node.prose
        node = find(kinds, node + node.size, within)
    return min(prose, within.prose)  # Some of it may lie within a link.


@cfunc
def _hints(tree: Tree, node: Node_p) -> u32:
    role, classes = _name(tree, node, "role"), _name(tree, node, "class")
    return hints_of(string_of(node.text), role, classes, _name(tree, node, "id"))


@cfunc
def _name(tree: Tree, node: Node_p, attribute: p_const_char) -> str:
    value: Text = tree.attribute(node, attribute)
    return string_of(Text(value.data, min(value.size, NAME_BYTES)))
