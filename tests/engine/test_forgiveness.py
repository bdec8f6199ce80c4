"""Corrections, completions, synonyms and stop words."""

import pytest

from findling import Document, Index


@pytest.fixture
def words(holding):
    return holding(
        Document("titled", "", "card"),
        a="a dictionary maps keys",
        b="dictionary of hackernews",
        c="dictation cart किताबें",
    )


@pytest.mark.parametrize(
    ("query", "corrected"),
    [
        ("dictonary", "dictionary"),
        ("dcitionary", "dictionary"),
        ("dictonery", "dictionary"),
        ("hackrnew", "hackernews"),
        ("+Dictonary, (mpas)?", "+dictionary, (maps)?"),
        ("dictonary dictonary", "dictionary dictionary"),
        ("hackerne\u0301wz\u0301", "hackernews"),
        ("title:cardd", "title:card"),
        ("title:cart", None),
        ("title:Cart", None),
        ('"dictonary"', None),
        ('"a dictonary"', None),
        ("keys -dictonary", None),
        ("dictionaries", None),
        ("qzxwvk", None),
    ],
)
def test_corrections(words, query, corrected):
    results = words.search(query)
    assert results.corrected == corrected
    assert results.total == words.search(corrected or query, correct=False).total


def test_plain_ranks_do_not_correct(words):
    assert not words.search("dictonary", rank="bm25")


def test_completions(words):
    assert words.suggest("the Dict") == ["the dictionary", "the dictation"]
    assert words.suggest("dict", 1) == ["dictionary"]
    assert words.suggest("title:hackr") == words.suggest("dict ") == words.suggest("") == []
    assert words.suggest("किता") == ["किताबें"]


def test_a_removed_word_is_never_suggested(holding):
    others = {f"other{number}": "zebra" for number in range(9)}
    index = holding(secret="zeppelin " + " ".join(f"zea{n}" for n in range(99)), **others)
    assert index.search("zepelin").corrected == "zeppelin"
    index.delete(["secret"])
    index.commit()
    assert index.statistics().deleted == 1
    assert index.search("zepelin").corrected is None
    assert index.suggest("ze") == ["zebra"]
    assert index.suggest("zeppe") == index.terms("zeppelin").forms == []


def test_synonyms():
    texts = {"a": "two cars", "b": "automobiles", "c": "New York", "d": "NYC", "e": "York is new"}
    with Index(synonyms=[["Car", "automobile"], ["nyc", "new york"]]) as index:
        index.add(Document(id, text) for id, text in texts.items())
        index.commit()
        for query, expected in {
            "car": "ab",
            "automobile": "ab",
            '"cars"': "a",
            "nyc": "cd",
        }.items():
            assert "".join(sorted(hit.id for hit in index.search(query))) == expected
        assert index.search("car", rank="bm25").total == 1
        assert all(hit.highlights and not hit.missing for hit in index.search("nyc"))


def test_stop_words_are_lightened_and_still_found(holding):
    index = holding(band="The Who", play="to be or not to be", fish="carp", who="who is who, who")
    assert [hit.id for hit in index.search('"to be or not to be"')] == ["play"]
    assert index.search("the who")[0].id == "band"
    assert index.search("who carp")[0].id == "fish"
    with Index(index.path, stop_words=["carp"]) as other:
        assert other.search("who carp")[0].id == "who"
