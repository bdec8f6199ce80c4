import random

import pytest

from findling.fetch.urls import endpoint_of, normalise, normalise_all
from findling.sources.web.scope import Scope, misshapen

BASE = "http://site.example/docs/a.html?x=1"


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("b.html#top", "http://site.example/docs/b.html"),
        ("?y=2", "http://site.example/docs/a.html?y=2"),
        ("HTTP://Site.Example:80/./a/../b?", "http://site.example/b"),
        ("/a?utm_source=z&id=3&fbclid=9&utm=1", "http://site.example/a?id=3&utm=1"),
        ("/a;jsessionid=77?PHPSESSID=1", "http://site.example/a"),
        ("..;jsessionid=1/private", "http://site.example/private"),
        ("%%32%65%%32%65/private", "http://site.example/private"),
        ("/%7eme/%c3%a9 %2f", "http://site.example/~me/%C3%A9%20%2F"),
        ("//bücher.example/é", "http://xn--bcher-kva.example/%C3%A9"),
        ("https://me:secret@site.example/@you", "https://site.example/@you"),
        ("mailto:me@site.example", None),
        ("file:///notes.txt", None),
        ("http://[", None),
        ("/\udcff", None),
    ],
)
def test_an_address_has_one_spelling(written, url):
    assert normalise(written, BASE) == url
    assert url is None or normalise(url) == url


def test_links_in_bulk_come_out_as_they_do_one_by_one():
    generator = random.Random(1)
    pieces = ["../", "../", "./", "/", "..", "a", "b/", "é", "?", "#", ":", " ", "\t", "\\", "%2e"]
    pieces += ["http:", "https://", ";jsessionid=1", "../" * 200]
    bases = ["http://h/", "https://h/a", "http://h:81/a/b/c?d/e", "http://h/a//b/", "http://h//"]
    for base in bases * 4:
        links = ["".join(generator.choices(pieces, k=generator.randrange(6))) for _ in range(1000)]
        assert normalise_all(links, base) == [normalise(link, base) for link in links]


@pytest.mark.parametrize(
    ("url", "endpoint"),
    [("http://a/", ("a", 80)), ("https://[::1]/", ("::1", 443)), ("http://[::1]:8/", ("::1", 8))],
)
def test_endpoints(url, endpoint):
    assert endpoint_of(url) == endpoint


@pytest.mark.parametrize(
    ("start", "inside", "outside"),
    [
        ("/docs/", "/docs/a/b", "/docs-old/a"),
        ("/docs/index.html", "/docs/a", "/a"),
        ("/@some.one", "/@some.one/post", "/@some.one2"),
        ("/python/3.11", "/python/3.11/os", "/python/3.12/os"),
    ],
)
def test_scope(start, inside, outside):
    scope = Scope.around(f"http://h{start}", whole_site=False)
    assert f"http://h{start}" in scope
    assert f"https://h{inside}" in scope
    assert f"http://h{outside}" not in scope
    assert f"http://other{inside}" not in scope
    assert f"http://h{outside}" in Scope.around(f"http://h{start}", whole_site=True)


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        (lambda n: "/".ljust(n - len("http://h"), "a"), 2000),
        (lambda n: "".join(f"/{i}" for i in range(n)), 30),
        (lambda n: "/?" + "&".join(f"p{i}=1" for i in range(n)), 20),
        (lambda n: "/a/b" * n, 3),
        (lambda n: "/?" + "&".join(f"n={i}" for i in range(n)), 3),
    ],
)
def test_limits_on_shape(path, limit):
    assert misshapen("http://h" + path(limit)) is None
    assert f"{limit:,}" in misshapen("http://h" + path(limit + 1))
