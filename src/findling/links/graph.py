"""The stored links as arrays. Memory grows with the pages; their links stream through a file."""

import mmap
from array import array
from tempfile import TemporaryFile

import cython
from cython import address, cast, cfunc, size_t
from cython.cimports.findling.links.anchors import AnchorTally
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import i64, load64, u8, u8_p, u32, u32_p, u64
from cython.cimports.findling.native.strings import StringTable, Text, text_of
from cython.cimports.libc.stdlib import qsort

from findling.links import store
from findling.storage.annotations import key_of

ALIAS_HOPS = 10
WRITE_BYTES = 1 << 20

Ranked = cython.struct(rank=cython.double, key=i64)


@cython.final
@cython.cclass
class Graph:
    """Numbers the pages in the order of `store.scan`. `db` must stay in one read transaction.

    Page i links to `targets[offsets[i]:offsets[i + 1]]`, with no repeat and not to itself.
    """

    count: size_t
    names: StringTable  # The keys of the pages, and then those of the aliases.
    aliased: Buffer  # For each alias, the number of the name that it stands for, or -1.
    offsets = cython.declare(object, visibility="readonly")
    targets = cython.declare(object, visibility="readonly")
    linked = cython.declare(bytearray, visibility="readonly")  # Whether at either end of a link.

    def __init__(self, db: object, scratch: object, anchors: AnchorTally | None) -> None:
        """The targets are a file in the folder `scratch`. `anchors` is given each link's text."""
        self.names, self.aliased = StringTable(), Buffer()
        for (id,) in store.scan(db, "id"):
            self._name(key_of(id))
        self.count = self.names.count
        self._read_aliases(db)
        with TemporaryFile(dir=scratch) as file:
            self._read_links(db, file, anchors)
            file.flush()
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b""
        self.targets = memoryview(data).cast("i")

    @cfunc
    def _name(self, key: i64):
        self.names.append(Text(cast(u8_p, address(key)), 8))

    @cfunc
    def _read_aliases(self, db: object):
        for (key,) in db.execute("SELECT key FROM link_aliases ORDER BY key"):
            self._name(key)
        target: i64
        for (target,) in db.execute("SELECT target FROM link_aliases ORDER BY key"):
            self.aliased.push(self.names.find(Text(cast(u8_p, address(target)), 8)))

    @cfunc
    def _page(self, key: u8_p) -> i64:
        """The page that a key or an alias names, or -1."""
        name: i64 = self.names.find(Text(key, 8))
        hops: size_t = 0
        while name >= cast(i64, self.count):
            if hops == ALIAS_HOPS:
                return -1
            name = load64(self.aliased.data + 8 * (name - self.count))
            hops += 1
        return name

    @cfunc
    def _read_links(self, db: object, file: object, anchors: AnchorTally | None):
        self.offsets, self.linked = array("q", [0]), bytearray(self.count)
        linked: u8_p = self.linked
        memory: Buffer = Buffer()
        last_source: u32_p = cast(u32_p, memory.zeros(4 * self.count))  # Plus one, for each page.
        pending: Buffer = Buffer()
        total: u64 = 0
        page: u32
        at: size_t
        for page, row in enumerate(store.scan(db, "targets", "anchors")):
            keys: Text = text_of(row[0])
            lines: Text = text_of(row[1])
            for at in range(keys.size // 8):
                target: i64 = self._page(keys.data + 8 * at)
                text: Text = _take_line(address(lines))
                if target < 0 or target == page:
                    continue
                if text.size and anchors is not None:
                    anchors.add(target, text)
                if last_source[target] != page + 1:
                    last_source[target] = page + 1
                    cast(u32_p, pending.extend(4))[0] = target
                    linked[page] = linked[target] = True
                    total += 1
            self.offsets.append(total)
            if pending.size >= WRITE_BYTES:
                file.write(pending.view())
                pending.size = 0
        file.write(pending.view())

    def order(self, ranks: cython.const[cython.double][::1]) -> tuple:
        """The keys and the ranks of the linked pages, the highest rank first."""
        memory: Buffer = Buffer()
        pairs: cython.pointer[Ranked] = cast(cython.pointer[Ranked], memory.extend(16 * self.count))
        count: size_t = 0
        page: size_t
        for page in range(self.count):
            if self.linked[page]:
                pairs[count] = Ranked(ranks[page], load64(self.names.at(page).data))
                count += 1
        with cython.nogil:
            qsort(pairs, count, 16, _compare)
        view = memoryview(memory.data[: 16 * count])
        return view.cast("q")[1::2], view.cast("d")[::2]


@cfunc
@cython.exceptval(check=False)
def _take_line(lines: cython.pointer[Text]) -> Text:
    line: Text = Text(lines.data, 0)
    while line.size < lines.size and line.data[line.size] != cast(u8, ord("\n")):
        line.size += 1
    taken: size_t = min(line.size + 1, lines.size)
    lines[0] = Text(lines.data + taken, lines.size - taken)
    return line


@cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compare(one: cython.p_const_void, other: cython.p_const_void) -> cython.int:
    left: Ranked = cast(cython.pointer[Ranked], one)[0]
    right: Ranked = cast(cython.pointer[Ranked], other)[0]
    if left.rank != right.rank:
        return -1 if left.rank > right.rank else 1
    return (left.key > right.key) - (left.key < right.key)
