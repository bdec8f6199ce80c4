"""Every form of the query language."""

from datetime import datetime

import pytest

from findling import Document, Index
from findling.errors import UsageError
from findling.search.options import RANKS

DOCUMENTS = {
    "a": Document("/home/tax/a.md", "search engine robot", type="md", date=datetime(2025, 6, 1)),
    "b": Document("/home/tax 2/b.pdf", "robot kit", type="pdf", date=datetime(2026, 3, 1)),
    "c": Document("https://docs.example.org/c", "search the whole engine", type="html"),
    "d": Document("https://notexample.org/d", "engines kit", "Ladder", source='my "feed"'),
    "e": Document(
        "e", "the ladder is in the shed", headings=["shed"], meta="Ann", name="tools.txt"
    ),
    "f": Document("f", "use std::vector here, or os.path.join hackernews"),
    "g": Document("/home/tax.zip!/g", "join path os vector; plan q is ready"),
}
LETTERS = {document.id: letter for letter, document in DOCUMENTS.items()}


@pytest.fixture(scope="module")
def sample():
    with Index(languages=["english"]) as index:
        for letters in ("abc", "defg"):
            index.add(DOCUMENTS[letter] for letter in letters)
            index.commit()
        with index.transaction() as transaction:
            transaction.set_links([(DOCUMENTS["c"].id, 1.0, ["signpost here"])])
        yield index


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("search engines", "acd"),
        ("+robot -kit", "a"),
        ("+robot kit", "ab"),
        ("-robot", ""),
        ("robot AND (search OR kit) NOT engine", "b"),
        ("robot AND kit OR ladder AND shed", "be"),
        ("robot OR engine -kit", "ac"),
        ("robot -search OR engine", "bd"),
        ("robot OR engine NOT kit", "abc"),
        ("robot AND -kit OR shed", "ae"),
        ("engine -(robot OR kit)", "c"),
        ("robot and kit", "abd"),
        ("robot AND", "ab"),
        ("OR", "f"),
        ('"search engine"', "a"),
        ("“search engine”", "a"),
        ('"search engine" kit', "a"),
        ('"search engine"~1', "a"),
        ('"search engine"~2', "ac"),
        ('"engine search"~1', ""),
        ('"engine search"~2', "a"),
        ('engine -"search engine"', "cd"),
        ('"search engine" OR "robot kit"', "ab"),
        ("os.path.join", "f"),
        ("std::vector", "f"),
        ("engin*", "acd"),
        ("os.pa*", "fg"),
        ("hackrnew~", "f"),
        ("robto~", "ab"),
        ("robto~0", ""),
        ("zz~2", ""),
        ("title:ladder", "d"),
        ("TITLE:(ladder OR shed)", "d"),
        ("ladder -title:ladder", "e"),
        ("heading:shed", "e"),
        ('anchor:"signpost here"', "c"),
        ("meta:ann", "e"),
        ("name:tools.txt", "e"),
        ("site:example.org", "c"),
        ("site:https://DOCS.example.org/", "c"),
        ("engine -site:example.org", "ad"),
        ("in:/home/tax", "a"),
        ("in:/home/", "abg"),
        ("in:/home/tax.zip", "g"),
        ("in:tax", "a"),
        ('in:"/home/tax 2"', "b"),
        ("in:“/home/tax 2” robot", "b"),
        ("in:~/tax", "a"),
        ("in:/\0", ""),
        ("in:~\ud800", ""),
        ("type:PDF", "b"),
        ("-type:pdf", "acdefg"),
        ("search type:md OR type:pdf", "a"),
        ("kit OR search type:md", "a"),
        ("(kit type:pdf) OR (search type:html)", "bc"),
        ('source:"my ""feed"""', "d"),
        ("after:2026", "b"),
        ("after:2026-03-01", "b"),
        ("before:2026-03", "a"),
        ("after:2025 before:2026", "a"),
        ("ladder, shed?", "de"),
        ("shed(", "e"),
        (')"shed', "e"),
        ("qzxwvk", ""),
    ],
)
def test_matches(sample, monkeypatch, query, expected):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, "/home")
    for rank in ("best", "date", "pagerank"):
        results = sample.search(query, rank=rank)
        assert "".join(sorted(LETTERS[hit.id] for hit in results)) == expected
        assert (results.total, results.corrected) == (len(expected), None)


@pytest.mark.parametrize("rank", RANKS)
def test_pages_follow_one_another(sample, rank):
    query = "robot engine ladder vector"
    whole = [hit.id for hit in sample.search(query, rank=rank)]
    pages = [sample.search(query, 2, offset=offset, rank=rank) for offset in range(0, 10, 2)]
    assert [hit.id for page in pages for hit in page] == whole
    assert len(whole) == sample.search(query, 0).total == len(sample.search(query, 10**30)) == 7


def test_counts_by_type(sample):
    assert sample.search("robot search", 1).counts("type") == {"md": 1, "pdf": 1, "html": 1}


def test_plain_words_are_no_operators(sample):
    assert sample.search('-shed "robot" type:md', plain=True).total == 3


@pytest.mark.parametrize("options", [{"rank": "x"}, {"mode": "x"}, {"limit": -1}, {"offset": 0.5}])
def test_a_wrong_option_is_named(sample, options):
    with pytest.raises(UsageError, match=next(iter(options))):
        sample.search("robot", **options)


def test_the_limit_on_length(sample):
    assert sample.search("kit " * 5000).total == 2
    with pytest.raises(UsageError, match="20,000"):
        sample.search("kit " * 5000 + "x")


def test_the_limit_on_prefixes_and_fuzzy_words(sample):
    most = " ".join(["kit*", *(f"x{n}{'*~'[n % 2]}" for n in range(99))])
    assert sample.search(f"{most} {most}").total == 2
    with pytest.raises(UsageError, match="100 prefixes"):
        sample.search(f"{most} -rob*")


@pytest.mark.parametrize(
    "level", ["(", "+(kit ", "title:x OR (", "kit OR shed -(", "kit OR shed (-type:md -(", "NOT ("]
)
def test_the_limit_on_nesting(sample, level):
    """Work that doubled at every level would never end."""
    deepest = level * (64 // level.count("("))
    assert sample.search(f"ladder OR {deepest}kit{')' * 64}").to_json()["total"] > 0
    with pytest.raises(UsageError, match="64"):
        sample.search(deepest + "(kit")
