"""EPUB: the chapters in reading order."""

import posixpath
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from findling.decoding import decode_text
from findling.extract.content import Content, Item, join_lines, real_title
from findling.extract.dates import parse_date
from findling.extract.html import read_fragment
from findling.extract.packages import open_package, read_properties
from findling.extract.results import Reason, Unreadable


def read_epub(item: Item) -> Content:
    with open_package(item) as book:
        container = ElementTree.fromstring(book.read("META-INF/container.xml"))
        contents = container.findall(".//{*}rootfile")[0].attrib["full-path"]
        paths = _chapter_paths(book, contents)
        if not _encrypted_paths(book).isdisjoint(paths):
            raise Unreadable(Reason.ENCRYPTED, "its chapters are locked by DRM")
        present = set(book.namelist())
        chapters = [
            read_fragment(decode_text(book.read(path)), is_xml=True)
            for path in paths
            if path in present
        ]
        get = read_properties(book, contents).get
    missing = [path for path in paths if path not in present]
    return Content(
        text=join_lines(chapter.text for chapter in chapters),
        title=real_title(get("title", "")),
        headings=[heading for chapter in chapters for heading in chapter.headings],
        meta=join_lines(map(get, ("creator", "subject", "description"))),
        date=parse_date(get("date")),
        omission=(Reason.DAMAGED, f"the book lacks {missing[0]}") if missing else None,
    )


def _chapter_paths(book: ZipFile, contents: str) -> list[str]:
    package = ElementTree.fromstring(book.read(contents))
    hrefs = {
        entry.get("id"): unquote(entry.get("href", ""))
        for entry in package.iterfind(".//{*}item")
        if not entry.get("media-type", "").startswith("image/")
    }
    spine = (hrefs.get(entry.get("idref")) for entry in package.iterfind(".//{*}itemref"))
    folder = posixpath.dirname(contents)
    return [
        posixpath.normpath(posixpath.join(folder, href)) for href in dict.fromkeys(spine) if href
    ]


def _encrypted_paths(book: ZipFile) -> set[str]:
    """Many free books list their fonts here, so the list alone does not mean a locked book."""
    if "META-INF/encryption.xml" not in book.namelist():
        return set()
    listing = ElementTree.fromstring(book.read("META-INF/encryption.xml"))
    return {unquote(entry.get("URI", "")) for entry in listing.iterfind(".//{*}CipherReference")}
