cimport cython
from findling.native.buffer cimport Buffer
from findling.native.machine cimport *
from findling.native.strings cimport Text

cdef enum:
    # What a node is to the rules. It may be several of these, or none.
    TEXT = 1 << 0
    UNSEEN = 1 << 1  # Not shown by browsers, or found to be furniture.
    BLOCK = 1 << 2  # On lines of its own.
    SET_APART = 1 << 3  # Between spaces.
    LISTING = 1 << 4
    HEADING = 1 << 5
    HEADLINE = 1 << 6
    TERM = 1 << 7
    ROW = 1 << 8
    CODE = 1 << 9
    PICTURE = 1 << 10
    CONTROL = 1 << 11
    BOX = 1 << 12  # What furniture comes in.
    MARGIN = 1 << 13
    MAIN = 1 << 14
    ARTICLE = 1 << 15
    ANCHOR = 1 << 16
    LINK = 1 << 17  # An anchor with an address,
    LINK_AWAY = 1 << 18  # which is more than a fragment.
    LABELLED = 1 << 19  # A link that has been rendered.
    AREA = 1 << 20
    FRAME = 1 << 21

cdef struct Node:
    Text text  # An element's is its name.
    u32 kind
    u32 holds  # The kinds of all that is seen within it.
    u32 up  # Its parent is this many nodes before it.
    u32 size  # The number of nodes that it and its descendants take.
    u32 length  # Characters of text, without the white space around each piece.
    u32 prose  # Those of them that are outside links.
    u32 first_attribute, attribute_count

cdef struct Attribute:
    Text name, value

ctypedef Node* Node_p
ctypedef Attribute* Attribute_p

@cython.final
cdef class Tree:
    cdef Buffer markup, nodes, attributes
    cdef Node_p root
    cdef u8_p end, ampersand
    cdef u32 open, depth
    cdef readonly u32 greatest_depth

    cdef Text attribute(self, Node_p node, const char* name) noexcept
    cdef int _scan(self) except -1
    cdef Node_p _add(self, Text text, u32 kind) except NULL
    cdef u8_p _add_text(self, u8_p at) except NULL
    cdef u8_p _add_element(self, u8_p at) except NULL
    cdef u8_p _add_attribute(self, u8_p at) except NULL
    cdef u32 _kind_by_attributes(self, Node_p node) noexcept
    cdef void _close(self) noexcept
    cdef u8_p _find(self, u8_p at, u8 byte) noexcept
    cdef u8_p _comment_end(self, u8_p at) noexcept
    cdef Text _unescaped(self, u8_p start, u8_p end) noexcept

cdef Node_p find(u32 kinds, Node_p start, Node_p within) noexcept
cdef void measure(Node_p root) noexcept
cdef Text stripped(Text text) noexcept
