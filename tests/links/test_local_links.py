import os
import random
import sqlite3
from contextlib import closing

import pytest

from findling import Library, links

ROOT = os.path.abspath("/site")
PAGE = os.path.join(ROOT, "guide", "page.html")


def leads_to(href, base=None):
    return links.pack_file(ROOT, PAGE, [(href, "text")], base)


def expected(*paths):
    return links.pack(PAGE, [(os.path.join(ROOT, os.path.normpath(one)), "text") for one in paths])


@pytest.mark.parametrize(
    ("href", "path"),
    [
        ("other.html", "guide/other.html"),
        ("./a//b/../c.html?x=1/2", "guide/a/c.html"),
        ("../", "index.html"),
        ("/top.html", "top.html"),
        ("caf%C3%A9%20%FF.html", "guide/café \udcff.html"),
        ("1:2.html", "guide/1:2.html"),
        ("a/b:c", "guide/a/b:c"),
        ("...", "guide/..."),
    ],
)
def test_a_link_leads_to_a_file(href, path):
    assert leads_to(href) == expected(path)


@pytest.mark.parametrize(
    "href", ["", "?page=2", "https://a.org/x", "//a.org/x", "svn+ssh:x", "page.html", "./page.html"]
)
def test_links_to_the_web_and_to_the_page_itself_are_left_out(href):
    assert leads_to(href) == expected()


def test_a_base_moves_every_link():
    assert leads_to("a.html", "../api/") == expected("api/a.html")
    assert leads_to("a.html", "https://a.org/") == expected()


@pytest.mark.skipif(os.sep != "/", reason="the paths are POSIX's")
def test_random_paths_are_resolved_as_normpath_does():
    chance = random.Random(1)
    for _ in range(500):
        href = "/".join(["x", *chance.choices(["..", "..", ".", "", "a", ".b"], k=8), "z"])
        assert leads_to(href) == expected(os.path.join(ROOT, "guide", href))
        assert leads_to(f"file:///{href}") == expected(f"/{href}")


@pytest.fixture
def library(tmp_path):
    (site := tmp_path / "site").mkdir()
    for n in range(40):
        words = random.Random(n).randbytes(2000).hex(" ", 50).split()
        links = "".join(f'<p>See <a href="{to}.html">signpost {words[to]}</a>' for to in range(40))
        (site / f"{n}.html").write_text(links)
    with Library(tmp_path / "index") as library:
        library.add(site)
        assert library.search("anchor:signpost").total == 40
        yield library


def test_removing_a_source_leaves_nothing_of_its_links(library, tmp_path):
    catalog = library.path / "catalog.db"
    assert os.path.getsize(f"{catalog}-wal") == 0
    size = catalog.stat().st_size
    library.remove(tmp_path / "site")
    with closing(sqlite3.connect(catalog)) as db:
        tables = [
            name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        ]
        filled = {name for name in tables if db.execute(f"SELECT 1 FROM {name}").fetchall()}
    assert filled <= {"catalog", "link_state", "sqlite_sequence", "leases"}
    assert catalog.stat().st_size < size / 1.5


def test_damaged_links_are_found_and_read_again(library):
    with library.index.transaction() as transaction:
        transaction.db.execute("UPDATE link_columns SET targets = substr(targets, 2)")
    assert "links are unreadable" in library.check().problems[0]
    library.check(repair=True)
    assert library.check().ok
    library.update()
    assert len(library.links()) == library.search("anchor:signpost").total == 40
