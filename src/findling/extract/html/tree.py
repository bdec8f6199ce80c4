"""A page as one array of nodes in document order, with no Python object for any of them.

It is built from the parser's tree written out as XML. That leaves nothing to guess: every element
is closed, every value is in double quotes, and "<" and "&" are always markup. Other input gives a
tree that means nothing, but does no harm.
"""

import cython
from cython import bint, cast, cfunc, exceptval, inline, p_const_char, size_t, sizeof
from cython.cimports.findling.extract.html.utf8 import append_utf8
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import GOLDEN, u8, u8_p, u32, u64
from cython.cimports.findling.native.strings import Text, count_characters, text_of
from cython.cimports.libc.string import memchr, memcmp, strlen

_TAGS = {
    "script style iframe noembed noframes title rt rp": UNSEEN,
    "address article aside blockquote br caption center dd details dialog div dl dt": BLOCK,
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main": BLOCK,
    "menu nav ol option p section summary table tr ul": BLOCK,
    "dir hgroup listing plaintext search xmp": BLOCK,
    "td th button label select textarea img text": SET_APART,
    "pre": BLOCK | LISTING,
    "h1 h2 h3 h4 h5 h6": HEADING,
    "h1": HEADLINE,
    "dt": TERM,
    "tr": ROW,
    "code": CODE,
    "img": PICTURE,
    "input textarea": CONTROL,
    "aside dialog div footer form header nav section select td ul": BOX,
    "footer nav": MARGIN,
    "main": MAIN,
    "article": ARTICLE,
    "a": ANCHOR,
    "area": AREA,
    "frame iframe": FRAME,
}

# A hash table of the kinds by the key of a tag's name. A slot is free while it has no kind.
KEYS = cython.declare(u64[256])
KINDS = cython.declare(u32[256])
# What ends a name.
DELIMITERS = cython.declare(u8[256])
for _byte in map(ord, "\0 />="):
    DELIMITERS[_byte] = True


@cfunc
@exceptval(check=False)
def _slot(name: Text) -> u8:
    """The name's slot, or a free one, which is given its key."""
    key: u64 = 0
    i: size_t
    for i in range(name.size):
        key = (key + name.data[i]) * GOLDEN
    slot: u8 = key >> 56
    while KINDS[slot] and KEYS[slot] != key:
        slot += 1
    KEYS[slot] = key
    return slot


for _names, _kind in _TAGS.items():
    for _name in _names.encode().split():
        _number = _slot(text_of(_name))
        KINDS[_number] |= _kind


@cython.final
@cython.cclass
class Tree:
    """`root` is node 0, and holds all that the XML does. Texts point into `markup`."""

    def __init__(self, xml: str) -> None:
        self.markup, self.nodes, self.attributes = Buffer(), Buffer(), Buffer()
        append_utf8(self.markup, xml)
        self.end = self.markup.zeros(8)  # So that looking a few bytes ahead needs no check.
        self.ampersand = self._find(self.markup.data, ord("&"))
        self._add(Text(self.end, 0), 0)
        self._scan()
        while self.open:
            self._close()
        self.root = cast(Node_p, self.nodes.data)
        self.root.size = self.nodes.size // sizeof(Node)

    def attribute(self, node: Node_p, name: p_const_char) -> Text:
        """The value, whose `data` is null if the node has no such attribute."""
        attributes: Attribute_p = cast(Attribute_p, self.attributes.data)
        i: u32
        for i in range(node.first_attribute, node.first_attribute + node.attribute_count):
            if _equals(attributes[i].name, name):
                return attributes[i].value
        return Text(cython.NULL, 0)

    def _scan(self) -> cython.int:
        at: u8_p = self.markup.data
        while at < self.end:
            if at[0] != ord("<"):
                at = self._add_text(at)
            elif at[1] == ord("/"):
                self._close()
                at = _name_end(at + 2) + 1
            elif at[1] == ord("!"):
                at = self._comment_end(at + 4)
            elif at[1] == ord("?"):  # In HTML, a processing instruction ends at the first ">".
                at = self._find(at, ord(">")) + 1
            else:
                at = self._add_element(at + 1)
        return 0

    def _add(self, text: Text, kind: u32) -> Node_p:
        number: u32 = self.nodes.size // sizeof(Node)
        node: Node_p = cast(Node_p, self.nodes.extend(sizeof(Node)))
        first_attribute: u32 = self.attributes.size // sizeof(Attribute)
        node[0] = Node(text, kind, 0, number - self.open, 1, 0, 0, first_attribute, 0)
        return node

    def _add_text(self, at: u8_p) -> u8_p:
        end: u8_p = self._find(at, ord("<"))
        node: Node_p = self._add(self._unescaped(at, end), TEXT)
        node.length = node.prose = count_characters(stripped(node.text))
        _add_to_parent(node)
        return end

    def _add_element(self, at: u8_p) -> u8_p:
        name: Text = Text(at, _name_end(at) - at)
        node: Node_p = self._add(name, KINDS[_slot(name)])
        self.open += node.up
        self.depth += 1
        self.greatest_depth = max(self.greatest_depth, self.depth)
        at += name.size
        while at[0] == ord(" "):
            at = self._add_attribute(at + 1)
            node.attribute_count += 1
        node.kind |= self._kind_by_attributes(node)
        if at[0] == ord("/"):
            self._close()
            at += 1
        return at + 1

    def _add_attribute(self, at: u8_p) -> u8_p:
        name: Text = Text(at, _name_end(at) - at)
        start: u8_p = min(at + name.size + len('="'), self.end)
        end: u8_p = self._find(start, ord('"'))
        attribute: Attribute_p = cast(Attribute_p, self.attributes.extend(sizeof(Attribute)))
        attribute[0] = Attribute(name, self._unescaped(start, end))
        return end + 1

    def _kind_by_attributes(self, node: Node_p) -> u32:
        if not node.kind & ANCHOR:
            return MAIN if _equals(self.attribute(node, "role"), "main") else 0
        address: Text = self.attribute(node, "href")
        if not address.data:
            return 0
        return LINK if address.size and address.data[0] == ord("#") else LINK | LINK_AWAY

    def _close(self) -> cython.void:
        if not self.open:
            return
        node: Node_p = cast(Node_p, self.nodes.data) + self.open
        node.size = self.nodes.size // sizeof(Node) - self.open
        self.open -= node.up
        self.depth -= 1
        _add_to_parent(node)

    def _find(self, at: u8_p, byte: u8) -> u8_p:
        """Where the byte next occurs, or else the end."""
        found: u8_p = cast(u8_p, memchr(at, byte, self.end - at)) if at < self.end else cython.NULL
        return found if found else self.end

    def _comment_end(self, at: u8_p) -> u8_p:
        while at < self.end and memcmp(at, b"-->", 3):
            at = self._find(at + 1, ord("-"))
        return at + 3

    def _unescaped(self, start: u8_p, end: u8_p) -> Text:
        """Replace the references in place. `ampersand` spares most texts the search for one."""
        if self.ampersand < start:
            self.ampersand = self._find(start, ord("&"))
        if self.ampersand >= end:
            return Text(start, end - start)
        at: u8_p = self.ampersand
        out: u8_p = at
        while at < end:
            byte: u8 = at[0]
            if byte == ord("&"):
                byte = _referent(at + 1)
                while at < end and at[0] != ord(";"):
                    at += 1
            out[0] = byte
            out, at = out + 1, at + 1
        return Text(start, out - start)


@cfunc
@exceptval(check=False)
def _referent(name: u8_p) -> u8:
    """The parser writes &lt; &gt; &quot; &amp; and, for tabs and line ends, &#9; &#10; &#13;."""
    if name[0] == ord("#"):
        return 9 if name[1] == ord("9") else 10 if name[2] == ord("0") else 13
    if name[1] == ord("t"):
        return ord("<") if name[0] == ord("l") else ord(">")
    return ord('"') if name[0] == ord("q") else ord("&")


@cfunc
@exceptval(check=False)
def _name_end(at: u8_p) -> u8_p:
    while not DELIMITERS[at[0]]:
        at += 1
    return at


@cfunc
@inline
@exceptval(check=False)
def _equals(text: Text, word: p_const_char) -> bint:
    return text.size == strlen(word) and not memcmp(text.data, word, text.size)


@cfunc
@inline
@exceptval(check=False)
def _add_to_parent(node: Node_p) -> cython.void:
    if node.kind & LINK:
        node.prose = 0
    if not node.kind & UNSEEN:
        parent: Node_p = node - node.up
        parent.holds |= node.kind | node.holds
        parent.length += node.length
        parent.prose += node.prose


def measure(root: Node_p) -> cython.void:
    """Bring `holds`, `length` and `prose` up to date with the changes of kind below the root."""
    i: u32
    for i in range(root.size):
        if not root[i].kind & TEXT:
            root[i].holds = root[i].length = root[i].prose = 0
    for i in range(root.size - 1, 0, -1):
        _add_to_parent(root + i)


def find(kinds: u32, start: Node_p, within: Node_p) -> Node_p:
    """From `start` to the end of `within`, the first node that is seen and of one of the kinds."""
    node: Node_p = start
    while node < within + within.size:
        if node.kind & UNSEEN or not (node.kind | node.holds) & kinds:
            node += node.size
        elif node.kind & kinds:
            return node
        else:
            node += 1
    return cython.NULL


def stripped(text: Text) -> Text:
    """Without the ASCII white space at either end."""
    while text.size and text.data[0] <= ord(" "):
        text = Text(text.data + 1, text.size - 1)
    while text.size and text.data[text.size - 1] <= ord(" "):
        text.size -= 1
    return text
