"""The compiled reading of HTML against a plain one, and on input that no author would write."""

import random

import pytest
import turbohtml
from extract.samples import read_one

from findling.extract.html import read_fragment
from findling.extract.html.boilerplate import main_content
from findling.extract.html.rendering import Rendering
from findling.extract.html.tree import Tree

BLOCKS = ["div", "p", "br", "li", "ul", "h1", "h2", "dl", "dt", "table", "tr", "nav", "main", "xmp"]
SET_APART = ["td", "img", "textarea", "button"]
UNSEEN = ["script", "style", "iframe", "title", "template", "rt"]
INLINE = ["a", "a", "b", "code", "span", "svg", "math", "o:p", "x<y", "noscript", "input"]
ATTRIBUTES = [
    *("", "", " href=u", " href='v?a=1&amp;b=\"2\"#c'", " href=#top", " href=' é>\t '", " href"),
    *(" rel=NoFollow href=w", " class=sidebar", " class=entry-content", " role=main", " a\"b='/>'"),
]
TEXTS = [
    *("one", "two words", " ", "\n", "\t", "\f", "&#13;", "&nbsp;", "\u3000", "“é” – 漢字", "🦦"),
    *("&lt;b&gt;", "&amp;lt;", "& <", '"', "]]>", "<!-- a -- > b --->", "<?php a ?>", "<!x>"),
    *("<![CDATA[ <c> ]]>", "prose " * 80),
]


def soup(chance):
    def piece():
        tag = chance.choice(BLOCKS + SET_APART + INLINE * 2 + chance.choice([UNSEEN, [], [], []]))
        start = f"<{tag}{chance.choice(ATTRIBUTES)}>"
        return chance.choice([start, start, f"</{tag}>", *chance.sample(TEXTS, 2)])

    return "".join(piece() for _ in range(chance.randrange(80)))


def plain_text(node, links):
    """With NUL between lines. Each link that holds no other is added to `links`."""
    if isinstance(node, turbohtml.Text):
        return node.text
    if not isinstance(node, turbohtml.Element) or node.tag in UNSEEN:
        return ""
    before = len(links)
    text = "".join(plain_text(child, links) for child in node.children)
    if node.tag == "a":
        target = (node.attr("href") or "").partition("#")[0].strip()
        counts = target and not node.attr("rel") and len(links) == before
        links.append((target, " ".join(text.replace("\0", " ").split())) if counts else None)
    edge = "\0" if node.tag in BLOCKS else " " if node.tag in SET_APART else ""
    return edge + text + edge


@pytest.mark.parametrize("seed", range(4))
def test_text_and_links_are_those_of_a_plain_walk(seed):
    chance = random.Random(seed)
    for _ in range(500):
        markup, links = soup(chance), []
        text = plain_text(turbohtml.parse(markup).find("body"), links)
        lines = (" ".join(line.split()) for line in text.split("\0"))
        content = read_fragment(markup)
        assert content.text == "\n".join(filter(None, lines)), markup
        assert content.links == list(dict.fromkeys(filter(None, links))), markup


def test_a_page_gives_nothing_that_its_whole_text_lacks():
    chance = random.Random(0)
    for _ in range(1000):
        markup = f"<body>{soup(chance)}"
        main, whole = read_one(markup, "page.html"), read_fragment(markup)
        assert set(main.document.text) <= {*whole.text, " ", "\n"}, markup
        assert dict(main.links).keys() >= dict(whole.links).keys(), markup


def test_damaged_xml_is_read_within_its_bounds():
    """Mostly a test for `make test-checked`, which sees every stray access."""
    chance = random.Random(0)
    for _ in range(3000):
        document = turbohtml.parse(soup(chance).replace("<li", "<pre"))
        xml = list(document.root.serialize(turbohtml.Html(xml=True)))
        for _ in range(chance.randrange(20)):
            xml[chance.randrange(len(xml))] = chance.choice('<>/&;#"=!?- \0\xa0€')
        del xml[chance.randrange(2 * len(xml)) :]
        tree = Tree("".join(xml))
        rendering = Rendering(tree, main_content(tree))
        assert len(rendering.text()) <= len(xml)
        assert all(target for target, _ in rendering.links_of_page())


@pytest.mark.parametrize(
    "level",
    ["<div>", "<b>", "<dl><dt>", "<h1><div>", "<table><tr><td><code>", "<a href=u><table><td>"],
)
def test_deep_nesting_loses_no_word_and_multiplies_none(level):
    result = read_one(f"{level}word " * 100_000, "page.html")
    assert result.document.text.split() == ["word"] * 100_000
    labels = [*result.document.headings, *(label for _, label in result.links)]
    assert sum(map(len, labels)) <= 2 * len(result.document.text)


@pytest.mark.parametrize("depth", [100, 470, 490, 505, 520, 3000])
@pytest.mark.parametrize("level", ["<font size=2>", "<div>", "<table><tr><td>", "<ul><li>"])
def test_unclosed_tags_change_nothing_at_any_depth(level, depth):
    post = """<h2>A &lt;b&gt; &amp; "c"</h2><p>one<p>t<b>w</b>o<script>if (a<b) code()</script>
        <style>p {}</style><template><p>unused</template><noscript><p>three</p></noscript>
        <table><tr><td>four<td>five</table>six</br>seven <a href='a"&amp;b'>a link<a name=n>!</a>
        <nav><a href=menu>Menu</a></nav><svg><style/></svg><o:p>eight</o:p></body> nine"""
    shallow, deep = (read_one(f"<title>T</title>{level * n}{post}", "a.html") for n in (1, depth))
    assert deep.document.text == shallow.document.text
    assert deep.document.text.split("\n")[1:5] == ["one", "two", "three", "four five"]
    assert (deep.document.headings, deep.links) == (shallow.document.headings, shallow.links)
    assert deep.document.title == "T"


@pytest.mark.parametrize("wide", ["", "é", "“", "😀"])
@pytest.mark.parametrize("gap", ["\f", "\v", "&#11;", "&#12;", "&#xB;", "&#Xc;"])
def test_spaces_that_xml_cannot_hold_still_part_words(gap, wide):
    assert read_fragment(f"{wide}a{gap}b").text == f"{wide}a b"


@pytest.mark.parametrize("tag", ["dir", "hgroup", "listing", "search", "xmp"])
def test_rare_blocks_part_words(tag):
    assert read_fragment(f"a<{tag}>b</{tag}>c").text == "a\nb\nc"


def test_huge_attributes():
    address = "a&b" * 1_000_000
    markup = f"<div class='{'x ' * 1_000_000}'><a href='{address}'>far</a></div>"
    assert read_one(markup, "page.html").links == [(address, "far")]
