"""Parses the query language. What is not an operator where it stands is read as words."""

import cython
from cython import Py_ssize_t, Py_UCS4, bint, cast, cfunc
from cython.cimports.findling.query.nodes import Filter, Group
from cython.cimports.findling.query.words import parse_bare, parse_plain, parse_quoted

from findling.errors import UsageError
from findling.query import filters

MAX_CHARACTERS = 20_000
MAX_DEPTH = 64
MAX_SLOP = cython.declare(Py_ssize_t, 1_000_000_000)
FIELDS = frozenset({"title", "heading", "anchor", "meta", "name"})
OPERATORS = cython.declare(frozenset, frozenset({"AND", "OR", "NOT"}))


def quote(value: str) -> str:
    """A filter's value as it is written in a query."""
    return '"' + value.replace('"', '""') + '"'


def parse(text: str, plain: bint = False, limited: bint = True) -> Group:
    if limited and len(text) > MAX_CHARACTERS:
        raise UsageError(f"a query may have up to {MAX_CHARACTERS:,} characters, not {len(text):,}")
    if plain:
        group: Group = Group()
        group.should = parse_plain(text)
        return group
    parser: Parser = Parser.__new__(Parser)
    parser.text = text
    return parser.group("", 0)


@cython.final
@cython.no_gc
@cython.freelist(16)
@cython.cclass
class Item:
    """An operand with its sign, or a word that may turn out to be an operator."""

    node: object
    sign: Py_UCS4
    operator: str
    quoted: bint


@cython.final
@cython.freelist(1)
@cython.cclass
class Parser:
    text: str
    at: Py_ssize_t

    @cfunc
    def group(self, field: str, depth: Py_ssize_t) -> Group:
        """Read up to the bracket that closes this level."""
        if depth > MAX_DEPTH:
            raise UsageError(f"a query may nest brackets up to {MAX_DEPTH} deep")
        items: list = []
        has_operators: bint = False
        while self.at < len(self.text):
            character: Py_UCS4 = self.text[self.at]
            if character == ")" or character.isspace():
                self.at += 1
                if character == ")" and depth:
                    break
                continue
            item: Item = self.item(field, depth)
            if item.node is not None:
                items.append(item)
                has_operators |= item.operator is not None
        return _alternatives(_find_operators(items)) if has_operators else _sequence(items)

    @cfunc
    def item(self, field: str, depth: Py_ssize_t) -> Item:
        item: Item = Item.__new__(Item)
        if self.peek(0) in "+-" and self.peek(1) not in "+- " and not self.peek(1).isspace():
            item.sign = self.peek(0)
            self.at += 1
        start: Py_ssize_t = self.at
        name: str = self.label()
        if name is not None and name in filters.NAMES:
            value = filters.filter_value(name, self.value())
            if value is not None:
                item.node = Filter(name, value)
                return item
        if name is not None and name in FIELDS:
            field = name
        else:
            self.at = start
        if self.peek(0) == "(":
            self.at += 1
            item.node = _simplify(self.group(field, depth + 1))
        elif _is_quote(self.peek(0)):
            self.phrase(item, field)
        else:
            start = self.at
            text: str = self.run()
            item.node = parse_bare(text, field, start)
            if not item.sign and name is None and len(text) <= 3 and text in OPERATORS:
                item.operator = text
        return item

    @cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def peek(self, ahead: Py_ssize_t) -> Py_UCS4:
        return self.text[self.at + ahead] if self.at + ahead < len(self.text) else " "

    @cfunc
    def label(self) -> str:
        """Move past `name:` and return the name, if something follows it directly."""
        size: Py_ssize_t = 0
        while "a" <= self.peek(size) <= "z" or self.peek(size).isalpha():
            size += 1
        if self.peek(size) != ":" or self.peek(size + 1) in ":)" or self.peek(size + 1).isspace():
            return None
        self.at += size + 1
        return self.text[self.at - size - 1 : self.at - 1].lower()

    @cfunc
    def run(self) -> str:
        start: Py_ssize_t = self.at
        while not _ends_run(self.peek(0)):
            self.at += 1
        return self.text[start : self.at]

    @cfunc
    def value(self) -> str:
        """A filter's value, bare or in quotes, where two quotes stand for one."""
        if self.peek(0) != '"':
            return self.curly_value() if _is_quote(self.peek(0)) else self.run()
        start: Py_ssize_t = self.at + 1
        self.at = start
        while self.at < len(self.text) and (self.peek(0) != '"' or self.peek(1) == '"'):
            self.at += 1 + (self.peek(0) == '"')
        self.at += 1
        return self.text[start : self.at - 1].replace('""', '"')

    @cfunc
    def curly_value(self) -> str:
        """A value in the quotes that phones and word processors put."""
        start: Py_ssize_t = self.at + 1
        self.at = start
        while self.at < len(self.text) and not _is_quote(self.peek(0)):
            self.at += 1
        self.at += 1
        return self.text[start : self.at - 1]

    @cfunc
    def phrase(self, item: Item, field: str):
        """A quote that is never closed is passed over."""
        self.at += 1
        start: Py_ssize_t = self.at
        end: Py_ssize_t = start
        while end < len(self.text) and not _is_quote(self.text[end]):
            end += 1
        if end < len(self.text):
            self.at = end + 1
            item.node = parse_quoted(self.text[start:end], field, self.slop())
            item.quoted = True

    @cfunc
    def slop(self) -> Py_ssize_t:
        moves: Py_ssize_t = 0
        if self.peek(0) == "~":
            self.at += 1
            while "0" <= self.peek(0) <= "9":
                moves = min(10 * moves + ord(self.peek(0)) - ord("0"), MAX_SLOP)
                self.at += 1
        return moves


@cfunc
@cython.exceptval(check=False)
def _ends_run(character: Py_UCS4) -> bint:
    return character.isspace() or character in "()" or _is_quote(character)


@cfunc
@cython.exceptval(check=False)
def _is_quote(character: Py_UCS4) -> bint:
    return character in '"“”„＂'


@cfunc
def _find_operators(items: list) -> list:
    """Keep as operators those that have their operands, and fold NOT into a sign."""
    found: list = []  # From the right.
    item: Item
    for item in reversed(items):
        following: Item = found[len(found) - 1] if found else None
        if following is None or following.operator is not None:
            item.operator = None
        elif item.operator == "NOT":
            following.sign = "+" if following.sign in "-!" else "!"
            continue
        found.append(item)
    found.reverse()
    cast(Item, found[0]).operator = None
    return found


@cfunc
def _alternatives(items: list) -> Group:
    """OR binds loosest. A minus, and the filters of just one side, hold for all sides."""
    sides: list = [[]]
    item: Item
    for item in _join_filters(items):
        if item.operator == "OR":
            sides.append([])
        else:
            sides[len(sides) - 1].append(item)
    if len(sides) == 1:
        return _sequence(_join_conjunctions(sides[0]))
    # Nodes are moved up, never copied: a copy at every level would double the work at every level.
    group: Group = Group()
    filtered: list = []
    for side in sides:
        alternative: Group = _sequence(_join_conjunctions(side))
        group.should.append(alternative)
        if alternative.filters:
            filtered.append(alternative)
        if alternative.must_not and (alternative.must or alternative.should or alternative.filters):
            lifted = dict.fromkeys([item.node for item in side if item.sign == "-"])
            group.must_not += [node for node in alternative.must_not if node in lifted]
            alternative.must_not[:] = [node for node in alternative.must_not if node not in lifted]
    if len(filtered) == 1 and cast(Group, filtered[0]).has_words():
        group.filters += cast(Group, filtered[0]).filters
        cast(Group, filtered[0]).filters.clear()
    group.should = [_simplify(node) for node in group.should]
    return group


@cfunc
def _join_filters(items: list) -> list:
    """`tax type:pdf OR type:md` asks for tax in either type."""
    joined: list = []
    item: Item
    for item in items:
        if len(joined) >= 2 and cast(Item, joined[len(joined) - 1]).operator == "OR":
            left: Item = joined[len(joined) - 2]
            if (
                _only_filters(left.node)
                and type(item.node) is Filter
                and not left.sign
                and not item.sign
            ):
                either: Group = Group()
                either.should += left.node.should if _is_choice(left.node) else [left.node]
                either.should.append(item.node)
                left.node = either
                joined.pop()
                continue
        joined.append(item)
    return joined


@cfunc
def _is_choice(node: object) -> bint:
    return type(node) is Group and not (node.must or node.must_not or node.filters or node.boosts)


@cfunc
def _join_conjunctions(items: list) -> list:
    """Replace each chain of operands that AND joins by one item."""
    if len(items) == 1:
        return items
    chains: list = []
    joining: bint = False
    item: Item
    for item in items:
        if item.operator is None:
            if not joining:
                chains.append([])
            chains[len(chains) - 1].append(item)
        joining = item.operator is not None
    joined: list = []
    for chain in chains:
        if len(chain) > 1:
            for item in chain:
                item.sign = item.sign or "+"
            if len(chains) > 1:
                item = Item.__new__(Item)
                item.node = _sequence(chain)
                chain = [item]
        joined += chain
    return joined


@cfunc
def _sequence(items: list) -> Group:
    group: Group = Group()
    item: Item
    for item in items:
        if item.sign in "-!":
            group.must_not.append(item.node)
        elif _only_filters(item.node):
            group.filters.append(item.node)
        elif item.sign == "+" or item.quoted:
            group.must.append(item.node)
        else:
            group.should.append(item.node)
    return group


@cfunc
def _only_filters(node: object) -> bint:
    return type(node) is Filter or (type(node) is Group and not cast(Group, node).has_words())


@cfunc
def _simplify(group: Group) -> object:
    """A group's only member, or None for an empty group."""
    if (
        group.must_not
        or group.boosts
        or len(group.must) + len(group.should) + len(group.filters) > 1
    ):
        return group
    members: list = group.must or group.should or group.filters
    return members[0] if members else None
