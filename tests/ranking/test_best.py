import random
from datetime import UTC, datetime, timedelta

import pytest

from findling import Document, Index
from findling.search.best import RERANKED

FILLER = "one two three four five six seven eight nine ten"


def ids(results):
    return [hit.id for hit in results]


def make(*documents, **settings):
    index = Index(languages=["english"], **settings)
    index.add(documents)
    index.commit()
    return index


@pytest.mark.parametrize(
    ("setting", "query", "loser", "winner"),
    [
        ("exact_lift", "engines", {"text": "engine"}, {"text": "engines"}),
        (
            "proximity_lift",
            "red fox",
            {"text": f"red {FILLER} fox"},
            {"text": f"{FILLER} fox red"},
        ),
        ("heading_weight", "fox", {"text": "fox"}, {"text": "fox", "headings": ["fox"]}),
        ("meta_weight", "fox", {"text": "fox"}, {"text": "fox", "meta": "fox"}),
        ("name_weight", "fox", {"text": "fox"}, {"text": "fox", "name": "fox.txt"}),
        ("title_weight", "fox", {"text": "fox", "title": "den"}, {"text": "den", "title": "fox"}),
        ("title_lift", "fox", {"text": "fox", "title": "den"}, {"text": "den", "title": "fox"}),
        (
            "freshness_lift",
            "fox",
            {"text": "fox", "date": datetime(2001, 1, 1, tzinfo=UTC)},
            {"text": "fox", "date": datetime.now(UTC) - timedelta(days=1)},
        ),
    ],
)
def test_each_weight_alone_breaks_a_tie(setting, query, loser, winner):
    documents = Document("loser", **loser), Document("winner", **winner)
    off = {"title_weight": 0, "title_lift": 0, setting: 0}
    with make(*documents, **off) as index:
        first, second = index.search(query)
        assert first.score == pytest.approx(second.score)
    with make(*documents, **off | {setting: 0.3}) as index:
        first, second = index.search(query)
        assert (first.id, first.score > second.score) == ("winner", True)


def test_a_very_long_text_is_not_buried():
    notes = [Document(str(n), FILLER) for n in range(200)]
    book, shelf = (Document(f"x{n}", f"{FILLER} " * n + "fox") for n in (20, 40))
    with make(*notes, book, shelf) as index:
        first, second = index.search("fox")
        assert first.score == pytest.approx(second.score)


def test_the_very_identifier_beats_a_longer_one():
    pages = [Document(name, "see run_plan", name) for name in ("run_plan_extended", "run_plan")]
    with make(*pages) as index:
        assert index.search("run_plan")[0].id == "run_plan"


def test_holding_every_word_beats_repeating_one():
    documents = Document("one", "red " * 12), Document("both", f"red {FILLER} fox")
    other = Document("other", f"fox {FILLER} again")
    with make(*documents, other, coverage_lift=0) as index:
        assert index.search("red fox")[0].id == "one"
    with make(*documents, other) as index:
        assert index.search("red fox")[0].id == "both"


def test_stop_words_weigh_little_but_are_found():
    documents = [
        Document("band", "the who played loud"),
        Document("hamlet", "to be or not to be"),
        Document("chatter", "how do i how do i"),
        Document("csv", "csv files"),
    ]
    with make(*documents) as index:
        assert index.search("how do I csv")[0].id == "csv"
        assert ids(index.search("the who")) == ["band"]
        assert ids(index.search('"to be or not to be"')) == ["hamlet"]
    with make(*documents, stop_words=[]) as index:
        assert index.search("how do I csv")[0].id == "chatter"


def test_clicks_and_links_lift_within_bounds():
    with make(Document("a", "fox"), Document("b", "fox"), Document("c", "fox")) as index:
        plain = index.search("fox")[0].score
        for _ in range(20):
            index.record_click("b")
        with index.transaction() as transaction:
            transaction.set_links([("c", 1e4, [])])
        scores = {hit.id: hit.score / plain for hit in index.search("fox")}
        assert scores["a"] == 1
        assert 1.1 < scores["b"] < 1 + index.settings.click_lift
        assert 1.09 < scores["c"] < 1 + index.settings.link_lift
        index.erase_history()
        assert "clicks" not in index.explain("b", "fox").parts


@pytest.mark.parametrize("query", ["red fox", "the foxes run", '"red fox" den', "fo* -den"])
def test_pages_are_stable_and_the_parts_add_up(query):
    chance = random.Random(query)
    words = ["red", "fox", "foxes", "den", "the", "run", "runs", "hill", "red_fox"]

    def text(most):
        return " ".join(chance.choices(words, k=chance.randint(0, most)))

    with Index(languages=["english"]) as index:
        for batch in range(3):
            index.add(Document(f"{batch}/{n}", text(20), text(3), meta=text(1)) for n in range(150))
            index.commit()
        whole = index.search(query, 500)
        assert len(whole) == whole.total > RERANKED
        pages = [id for at in range(0, 500, 25) for id in ids(index.search(query, 25, offset=at))]
        assert pages == ids(whole)
        assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
        for hit in whole[::7]:
            assert sum(index.explain(hit.id, query).parts.values()) == pytest.approx(hit.score)
