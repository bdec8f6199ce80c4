from datetime import UTC, datetime

import pytest
from extract.samples import read_one

from findling.extract import html_to_text

PROSE = "Otters hold hands while they sleep, so that the river does not part them. " * 8


def page(markup, **options):
    return read_one(markup, "page.html", **options)


def test_fields():
    document = page(
        """<title> Otter
        facts</title><meta name="Description" content="All about otters">
        <meta name="keywords" content="river"><meta name="author" content="Ada">
        <meta property="article:published_time" content="2026-03-01T11:00:00+01:00">
        <h1>Otters<a href="#top">¶</a></h1><p>They swim.<h2>Their <i>diet</i></h2>"""
    ).document
    assert document.title == "Otter facts"
    assert document.text == "Otters\nThey swim.\nTheir diet"
    assert document.headings == ["Otters", "Their diet"]
    assert document.meta == "All about otters\nriver\nAda"
    assert document.date == datetime(2026, 3, 1, 10, tzinfo=UTC)
    assert document.type == "html"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<b>H</b>ello <span>w</span>orld", "Hello world"),
        ("one<div>two</div>three<br>four", "one\ntwo\nthree\nfour"),
        ("<table><tr><td>a</td><td>b</td><tr><td>c</table>", "a b\nc"),
        ("<pre>if x:\n    <b>y</b></pre>", "if x:\n    y"),
        ("a<script>b</script><style>c</style><!-- d --><template>e</template>", "a"),
        ("&lt;u&gt;caf&eacute;&nbsp;au\n lait", "<u>café au lait"),
        ("<ruby>漢<rp>(</rp><rt>かん</rt><rp>)</rp>字</ruby>", "漢字"),
        ("<svg><title>Chart</title><text>rain</text><text>snow</text></svg>", "rain snow"),
    ],
)
def test_text_reads_as_in_a_browser(markup, text):
    assert html_to_text(markup) == text


def test_links_and_directives():
    result = page(
        """<base href="/docs/"><link rel="Canonical" href="/a"><meta name=robots content="NOINDEX">
        <meta name=findling content=nofollow><meta http-equiv=refresh content="0; URL='/next'">
        <link rel=alternate type="application/atom+xml" href="/feed">
        <nav><a href="home">Previous topic</a><a href="b">Next</a></nav>
        <p><a href="b#part">the <b>B</b> page</a> <a href="b">the B page</a> <a href="#top">up</a>
        <a href="ad" rel="sponsored nofollow">buy</a> <a href="c"><!-- --><img alt="Sea"></a>"""
    )
    assert result.links == [("b", "the B page"), ("c", "Sea"), ("home", "")]
    assert (result.base, result.canonical, result.refresh) == ("/docs/", "/a", "/next")
    assert result.robots == {"noindex", "nofollow"}
    assert result.feeds == ["/feed"]


def test_a_frameset_leads_to_its_frames():
    assert page('<frameset><frame src="a.html"></frameset>').links == [("a.html", "")]


@pytest.mark.parametrize("body", ["Short.", PROSE])
@pytest.mark.parametrize(
    "layout",
    [
        "<nav>{menu}</nav><p>{body}",
        "<div role=navigation>{menu}</div><div>{body}</div>",
        "<div class=navheader>{menu}</div><p>{body}",
        "<div class=sidebar>{menu}</div><p>{body}",
        "<div class=sphinxsidebar>{menu}</div><div class=body>{body}</div>",
        "<div>{menu}</div><main>{body}</main>",
    ],
)
def test_navigation_is_not_text(layout, body):
    menu = '<h4>Previous topic</h4><a href="a">Installing and configuring</a>'
    assert page(layout.format(menu=menu, body=body)).document.text == body.strip()


@pytest.mark.parametrize(
    "markup",
    [
        f"<nav><a href=a>Home</a><p>{PROSE} kept",
        f"<form><p>{PROSE} kept</p><input></form>",
        f"<main></main><p>{PROSE} kept",
        f"<p>{PROSE}</p><section id=cookies><h2>Cookies</h2>kept</section>",
        f"<p>{PROSE}</p><div class=section id=navigation>kept</div>",
        f"<p>{PROSE}</p><ul class=menu><li>soup kept warm</ul>",
        f"<p>{PROSE}</p><div class=widget-container>kept</div>",
        f"<p>{PROSE}</p><div class='post tag-social'>kept</div>",
        f"<p>{PROSE}</p><aside>kept</aside>",
        f"<article>{PROSE}</article><div><div class=comment>kept</div></div>",
        f"<article>{PROSE}</article><div><article>kept</article></div>",
        f"<header><h1>kept</h1></header><main>{PROSE}</main>",
        "<ul><li><a href=a>kept</a><li><a href=b>bookmarks</a></ul>",
        "<noscript>kept</noscript>",
    ],
)
def test_real_text_is_kept(markup):
    assert "kept" in page(markup).document.text


@pytest.mark.parametrize(
    ("data", "content_type"),
    [
        ('<meta charset="gb2312"><p>蓝鲸计划</p>'.encode("gbk"), "text/html"),
        ("<p>蓝鲸计划</p>".encode("gbk"), "text/html; charset=GBK"),
        ("<p>蓝鲸计划</p>".encode(), "text/html; charset=nonsense"),
        ("<p>蓝鲸计划</p>".encode("utf-16"), "text/html; charset=iso-8859-1"),
    ],
)
def test_charsets(data, content_type):
    assert read_one(data, "/", content_type=content_type).document.text == "蓝鲸计划"


def test_defined_terms_are_headings_but_index_entries_are_not():
    markup = '<dl><dt>open(path)<a href="#open">¶</a><dd>Opens.<dt><a href="b">close</a></dl>'
    document = page(markup).document
    assert (document.title, document.headings) == ("", ["open(path)"])


def test_code_that_begins_a_table_row_is_a_heading():
    rows = ["<code>--force</code> or -f", "see <code>--all</code>", "<a href=b><code>b</code></a>"]
    markup = "<table>" + "".join(f"<tr><td> {row}<td><code>x</code>" for row in rows)
    assert page(markup).document.headings == ["--force"]


def test_a_heading_without_its_end_tag_is_no_title():
    document = page(f"<h1>Otters<div><p>{PROSE}<h2>Diet</h2></div>").document
    assert document.headings == ["Diet"]


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<head><div>stray</div><title>Otters</title></head>", "Otters"),
        ("<svg><title>Icon</title></svg><h1>Otters</h1>", "Otters"),
        ("<template><title>Draft</title></template><meta property=og:title content=Sea>", "Sea"),
    ],
)
def test_the_title_is_the_one_that_a_browser_shows(markup, title):
    assert page(markup).document.title == title


def test_a_template_gives_no_links_or_directives():
    result = page("<p>a<template><meta name=robots content=none><a href=b>b</a></template>")
    assert (result.links, result.robots) == ([], set())


def test_empty_elements_of_xhtml_end_where_they_begin():
    markup = '<?xml version="1.0"?><title/><script src="a/b"/><p><a href="c" />text</p>'
    result = page(markup)
    assert (result.document.text, result.links) == ("text", [("c", "")])
