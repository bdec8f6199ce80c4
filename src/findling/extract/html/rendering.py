"""The text of some elements as a browser shows it, with their headings and links."""

import cython
from cython import bint, cast, cfunc, exceptval, size_t
from cython.cimports.findling.extract.html.lines import Lines
from cython.cimports.findling.extract.html.tree import (
    ANCHOR,
    AREA,
    BLOCK,
    CODE,
    FRAME,
    HEADING,
    LABELLED,
    LINK_AWAY,
    LISTING,
    PICTURE,
    ROW,
    SET_APART,
    TERM,
    TEXT,
    UNSEEN,
    Node_p,
    Tree,
    find,
    stripped,
)
from cython.cimports.findling.extract.html.utf8 import string_of
from cython.cimports.findling.native.machine import u8_p, u32
from cython.cimports.findling.native.strings import Text
from cython.cimports.libc.string import memchr

_PERMALINK_MARKS = frozenset(["¶", "#", "§", "🔗", "\u200b", "\uf0c1"])


@cython.final
@cython.cclass
class Rendering:
    """One walk in document order. An element's label is the text written while it was open.

    Of elements of one kind that lie within each other, only the innermost has a label. The others
    lack an end tag, and their labels together could be far longer than the page.
    """

    tree: Tree
    lines: Lines
    label: Lines
    listings: u32  # How many are open.
    # Where in `lines` the last element of each kind began.
    anchor_start: size_t
    heading_start: size_t
    term_start: size_t
    row_start: size_t
    row_term_start: size_t
    row_term: Node_p
    titles: list
    terms: list
    row_terms: list
    labelled: dict

    def __init__(self, tree: Tree, numbers: list) -> None:
        self.tree, self.lines, self.label = tree, Lines(), Lines()
        self.titles, self.terms, self.row_terms = [], [], []
        self.labelled = {}
        number: u32
        for number in numbers:
            if number >= tree.root.size:
                raise IndexError(number)
            self._walk(tree.root + number)
            self.lines.end_line()

    def text(self) -> str:
        return self.lines.string()

    def title(self) -> str:
        """The first heading."""
        return self.titles[0] if self.titles else ""

    def headings(self) -> list[str]:
        """Reference manuals head what they define with a <dt>, or begin a table row with it."""
        return self.titles + self.terms + self.row_terms

    def links(self) -> list[tuple[str, str]]:
        return list(self.labelled)

    def links_of_page(self) -> list[tuple[str, str]]:
        """The same, then where the page's menus, image maps and frames lead, without labels."""
        links: list = self.links()
        targets: set = {link[0] for link in links}
        node: Node_p = self.tree.root
        i: u32
        for i in range(node.size):
            if node[i].kind & (LINK_AWAY | AREA | FRAME) and not node[i].kind & LABELLED:
                target: str = self._target(node + i)
                if target and target not in targets:
                    targets.add(target)
                    links.append((target, ""))
        return links

    @cfunc
    def _walk(self, root: Node_p) -> cython.int:
        self._open(root)
        parent: Node_p = root
        node: Node_p = root + 1
        while True:
            if node == parent + parent.size:
                self._close(parent)
                if parent == root:
                    return 0
                parent -= parent.up
            elif node.kind & TEXT:
                self._write(node.text)
                node += 1
            elif node.kind & UNSEEN or self._is_permalink(node):
                node += node.size
            else:
                self._open(node)
                parent, node = node, node + 1

    @cfunc
    def _write(self, text: Text) -> cython.int:
        return self.lines.keep(text) if self.listings else self.lines.flow(text)

    @cfunc
    def _open(self, node: Node_p) -> cython.int:
        self._separate(node)
        here: size_t = self.lines.written.size
        if node.kind & ANCHOR:
            self.anchor_start = here
        elif node.kind & HEADING:
            self.heading_start = here
        elif node.kind & TERM:
            self.term_start = here
        elif node.kind & LISTING:
            self.listings += 1
        elif node.kind & ROW:
            self.row_start = here
        elif node.kind & CODE and here == self.row_start:
            self.row_start = 0
            if not (node - node.up).kind & ANCHOR:
                self.row_term, self.row_term_start = node, here
        return 0

    @cfunc
    def _close(self, node: Node_p) -> cython.int:
        if node.kind & LINK_AWAY and not node.holds & ANCHOR:
            self._add_link(node)
        elif node.kind & HEADING and not node.holds & HEADING:
            self._add_label(self.titles, self.heading_start)
        elif node.kind & TERM and not node.holds & (TERM | LINK_AWAY):
            # A term that links away is an entry in an index, and is defined elsewhere.
            self._add_label(self.terms, self.term_start)
        elif node.kind & LISTING:
            self.listings -= 1
        elif node.kind & ROW:
            self.row_start = 0
        elif node == self.row_term:
            self._add_label(self.row_terms, self.row_term_start)
        return self._separate(node)

    @cfunc
    def _separate(self, node: Node_p) -> cython.int:
        if node.kind & BLOCK:
            return self.lines.end_line()
        return self.lines.space() if node.kind & SET_APART else 0

    @cfunc
    def _label_since(self, start: size_t) -> str:
        self.label.clear()
        self.label.flow(self.lines.since(start))
        return self.label.string()

    @cfunc
    def _add_label(self, labels: list, start: size_t) -> cython.int:
        label: str = self._label_since(start)
        if label:
            labels.append(label)
        return 0

    @cfunc
    def _add_link(self, anchor: Node_p) -> cython.int:
        anchor.kind |= LABELLED
        target: str = self._target(anchor)
        if target:
            label: str = self._label_since(self.anchor_start) or self._picture_label(anchor)
            self.labelled[target, label] = None
        return 0

    @cfunc
    def _picture_label(self, anchor: Node_p) -> str:
        self.label.clear()
        picture: Node_p = find(PICTURE, anchor, anchor)
        while picture:
            self.label.flow(self.tree.attribute(picture, "alt"))
            self.label.space()
            picture = find(PICTURE, picture + 1, anchor)
        return self.label.string()

    @cfunc
    def _is_permalink(self, node: Node_p) -> bint:
        if not node.kind & ANCHOR or node.length != 1 or node.holds & ANCHOR:
            return False
        mark: Node_p = find(TEXT, node, node)
        return mark and string_of(mark.text) in _PERMALINK_MARKS and not self._target(node)

    @cfunc
    def _target(self, node: Node_p) -> str:
        """Where a link leads; nothing if it stays on the page or asks not to be followed."""
        relation: Text = self.tree.attribute(node, "rel")
        if relation.size and "nofollow" in string_of(relation).lower():
            return ""
        if node.kind & FRAME:
            return string_of(_without_fragment(self.tree.attribute(node, "src")))
        return string_of(_without_fragment(self.tree.attribute(node, "href")))


@cfunc
@exceptval(check=False)
def _without_fragment(address: Text) -> Text:
    if address.size:
        mark: u8_p = cast(u8_p, memchr(address.data, ord("#"), address.size))
        if mark:
            address.size = mark - address.data
    return stripped(address)
