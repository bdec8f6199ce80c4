"""Packs a page's links for the store. Workers do it, which leaves the committer little to do."""

import os
from urllib.parse import unquote

import cython
from cython import bint, cfunc, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import u8, u64
from cython.cimports.findling.native.strings import StringTable, Text, text_of, utf8_of
from xxhash import xxh3_64_intdigest

from findling.decoding import decode_string
from findling.links.store import Outlinks

MAX_ANCHOR_CHARACTERS = 300
SEPARATOR = cython.declare(u8, ord(os.sep))


def pack(id: str, links: object) -> Outlinks:
    """Pack a page's links, each a target's id and an anchor text."""
    packer: Packer = Packer(id)
    for target, text in links:
        packer.add(utf8_of(target), text)
    return packer.finish()


def pack_file(root: str, path: str, links: object, base: str | None) -> Outlinks:
    """Pack a file's links, given as they are written, with the address in its `<base>`."""
    packer: Packer = Packer(path)
    resolver: Resolver = Resolver(root, path)
    if base:
        if not (start := resolver.resolve(base)):
            return packer.finish()
        resolver = Resolver(root, decode_string(start))
    for href, text in links:
        if target := resolver.resolve(href):
            packer.add(target, text)
    return packer.finish()


@cython.final
@cython.cclass
class Packer:
    """Keeps the first of equal links, and none that leads to the page itself."""

    id: bytes
    seen: StringTable
    link: Buffer
    targets: Buffer
    anchors: Buffer

    def __init__(self, id: str) -> None:
        self.id, self.seen = utf8_of(id), StringTable()
        self.link, self.targets, self.anchors = Buffer(), Buffer(), Buffer()

    @cfunc
    def add(self, target: bytes, text: str):
        if target == self.id:
            return
        key: u64 = xxh3_64_intdigest(target)
        self.link.size = 0
        self.link.push(key)
        if text:
            line: bytes = utf8_of(text[:MAX_ANCHOR_CHARACTERS].replace("\n", " "))
            self.link.append(text_of(line).data, len(line))
        count: size_t = self.seen.count
        if self.seen.intern(Text(self.link.data, self.link.size)) == count:
            self.targets.push(key)
            self.anchors.append(self.link.data + 8, self.link.size - 8)
            self.anchors.extend(1)[0] = ord("\n")

    @cfunc
    def finish(self):
        return Outlinks(self.id, bytes(self.targets.view()), bytes(self.anchors.view()))


@cython.final
@cython.cclass
class Resolver:
    """Finds the files that a file's links lead to. A source's root stands for a site's."""

    root: bytes
    folder: bytes
    path: Buffer

    def __init__(self, root: str, file: str) -> None:
        self.root = utf8_of(root.rstrip(os.sep))
        self.folder = utf8_of(file.rpartition(os.sep)[0])
        self.path = Buffer()

    @cfunc
    def resolve(self, href: str) -> bytes:
        """The target's path, or nothing if it is no file."""
        root: bytes = self.root
        if href.startswith("file:///"):
            href, root = href[len("file://") :], b""
        elif href.startswith("//") or _has_scheme(href):
            return b""
        if "?" in href:
            href = href.partition("?")[0]
        if "%" in href:
            href = unquote(href, errors="surrogateescape")
        if href.endswith("/"):
            href += "index.html"
        if not href:
            return b""
        start: bytes = root if href.startswith("/") else self.folder
        self.path.size = 0
        self.path.append(text_of(start).data, len(start))
        steps: bytes = utf8_of(href)
        self._walk(text_of(steps))
        return self.path.data[: self.path.size]

    @cfunc
    def _walk(self, steps: Text) -> cython.void:
        first: size_t = 0
        end: size_t
        for end in range(steps.size + 1):
            if end == steps.size or steps.data[end] in (ord("/"), SEPARATOR):
                self._step(Text(steps.data + first, end - first))
                first = end + 1

    @cfunc
    def _step(self, name: Text) -> cython.void:
        if name.size == 2 and name.data[0] == name.data[1] == ord("."):
            at: size_t = self.path.size
            while at and self.path.data[at - 1] != SEPARATOR:
                at -= 1
            if at:
                self.path.size = at - 1
        elif name.size > 1 or (name.size and name.data[0] != ord(".")):
            self.path.extend(1)[0] = SEPARATOR
            self.path.append(name.data, name.size)


@cfunc
def _has_scheme(href: str) -> bint:
    at: cython.Py_ssize_t
    letter: cython.Py_UCS4
    for at, letter in enumerate(href):
        if not ("a" <= letter <= "z" or "A" <= letter <= "Z"):
            if at and letter == ":":
                return True
            if not at or letter not in "0123456789+.-":
                break
    return False
