import random
import subprocess
import sys

import pytest

from findling import Document, Index
from findling.errors import UsageError
from findling.search import hybrid

BY_MEANING = ["semantic", "hybrid"]


def ids(results):
    return [hit.id for hit in results]


def add(index, *documents):
    index.add(documents)
    index.commit()
    return index.embed()


@pytest.mark.parametrize("mode", [None, *BY_MEANING])
def test_other_words_find_a_document(index, mode):
    results = index.search("physician", mode=mode)
    assert results[0].id == "doctor"
    assert "bread" not in ids(results)
    assert results.total == len(results)


def test_keywords_and_plain_ranks_stay_literal(index):
    assert not index.search("physician", mode="keyword")
    assert not index.search("physician", rank="bm25")
    assert "doctor" in ids(index.search("physician", rank="date", mode="hybrid"))


@pytest.mark.parametrize("mode", BY_MEANING)
@pytest.mark.parametrize("query", ["qzxwvk", "asdfghjkl jfkdls", "", "???", "-doctor", "\udc80\0"])
def test_nonsense_finds_nothing(index, mode, query):
    results = index.search(query, mode=mode)
    assert (ids(results), results.total) == ([], 0)


@pytest.mark.parametrize("few", [0, 2000])
@pytest.mark.parametrize("mode", BY_MEANING)
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("hospital care", {"doctor", "nurse"}),
        ("hospital care type:md", {"nurse"}),
        ("hospital care -type:md", {"doctor"}),
        ("hospital care -clinic", {"nurse"}),
        ("hospital care NOT clinic", {"nurse"}),
        ("hospital care +clinic", {"doctor"}),
        ('hospital care "sick people"', {"nurse"}),
        ('"hospital care" OR "sick people"', {"nurse"}),
        ("title:hospital", set()),
        ("type:md", {"nurse"}),
    ],
)
def test_demands_hold_in_every_mode(index, monkeypatch, few, mode, query, expected):
    monkeypatch.setattr(hybrid, "_FEW", few)
    assert set(ids(index.search(query, mode=mode))) == expected


def test_a_slip_is_corrected_but_a_word_that_the_model_knows_is_not(index):
    assert index.search("docter").corrected == "doctor"
    assert index.search("bike", mode="keyword").corrected == "bake"
    assert index.search("bike").corrected is None


def test_highlights_correct_as_the_search_does(index):
    assert index.highlights(index.search("doctor", mode="keyword")[0].id, "docter")
    assert not index.highlights(index.search("bake", mode="keyword")[0].id, "bike")


@pytest.mark.parametrize("mode", BY_MEANING)
def test_the_matching_passage_is_the_snippet(index, mode):
    filler = "The quarterly accounts were filed on time and the auditors agreed. " * 40
    middle = "Lava poured from the crater and ash covered the mountain villages. " * 8
    add(index, Document("long", f"{filler}\n\n{middle}\n\n{filler}", pages=[0, len(filler)]))
    hit = index.search("volcano eruption", mode=mode)[0]
    assert (hit.id, hit.page) == ("long", 2)
    assert "Lava" in hit.snippet


def test_paging_neither_repeats_nor_drops_a_hit(index, monkeypatch):
    monkeypatch.setattr(hybrid, "BLENDED", 8)
    monkeypatch.setattr("findling.search.best.RERANKED", 5)
    chance = random.Random(1)
    words = ["doctor", "physician", "surgeon", "garden", "train", "cloud", "hospital"]
    texts = [" ".join(chance.choices(words, k=chance.randint(1, 6))) for _ in range(60)]
    add(index, *(Document(f"d{number}", text) for number, text in enumerate(texts)))
    whole = index.search("doctor", 100)
    pages = [id for at in range(0, 100, 3) for id in ids(index.search("doctor", 3, offset=at))]
    assert pages == ids(whole)
    assert len(set(pages)) == whole.total > index.search("doctor", mode="keyword").total
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
    for hit in whole:
        assert sum(index.explain(hit.id, "doctor").parts.values()) == pytest.approx(hit.score)


@pytest.mark.parametrize("mode", BY_MEANING)
def test_copies_are_one_hit(index, mode):
    add(index, *(Document(id, "A kitten purrs on the sofa.", fingerprint=7) for id in "ab"))
    results = index.search("cat", mode=mode, correct=False)
    assert [sorted([hit.id, *hit.copies]) for hit in results] == [["a", "b"]]
    assert results.total == 1


def test_a_document_without_vectors_is_found_by_its_words(index):
    index.add([Document("new", "walrus")])
    index.commit()
    assert ids(index.search("walrus")) == ["new"]


def test_related_documents_may_share_no_word(index):
    assert ids(index.related("doctor")) == ["nurse"]


@pytest.mark.parametrize("mode", BY_MEANING)
def test_asking_before_embedding_says_what_to_do(mode):
    with Index() as index, pytest.raises(UsageError, match="findling embed"):
        index.search("anything", mode=mode)


def test_a_search_loads_nothing_that_reaches_the_network(embedded_folder):
    script = (
        "import findling, os, sys\n"
        "assert findling.Index(sys.argv[1]).search('physician')\n"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'\n"
        "assert not {'huggingface_hub', 'usearch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, embedded_folder], check=True)
