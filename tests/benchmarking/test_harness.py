import sys

import pytest

from benchmarks import cache, corpora, measure, queries, scale
from benchmarks.report import Table


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE", tmp_path / "cache")


def test_a_lead_follows_the_direction_of_its_measure_and_a_loss_is_bold():
    table = Table("Title")
    for label, better in (("time", "lower"), ("rate", "higher"), ("hits", None)):
        table.add(label, "Findling", 500, better)
        table.add(label, "Peer", 2000, better)
    assert table.markdown().splitlines()[-3:] == [
        "| time | 500 | 2,000 (4×) |",
        "| rate | 500 | 2,000 (**0.25×**) |",
        "| hits | 500 | 2,000 |",
    ]


def test_a_failed_command_gives_no_figure():
    with pytest.raises(RuntimeError, match="out of walruses"):
        measure.run([sys.executable, "-c", "raise SystemExit('out of walruses')"])


def test_an_interrupted_item_is_not_kept_in_the_cache():
    def fail(target):
        target.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.cached("item", fail)
    assert cache.cached("item", lambda target: target.write_text("whole")).read_text() == "whole"


def test_runs_of_words_are_repeatable_and_stand_together_in_the_text():
    texts = ["The ladder is in shed_2, behind the café and the old red door."]
    runs = queries.word_runs(texts, 50)
    assert runs == queries.word_runs(texts, 50)
    assert {len(run) for run in runs} == {2, 3, 4}
    assert all(" ".join(run) in texts[0].lower() for run in runs)


def test_a_grown_corpus_has_no_copies_and_new_words_in_every_round(tmp_path):
    corpus = tmp_path / "corpus.tsv"
    corpora.write(corpus, ((f"p/{n}", f"the head{n} and tail{n}") for n in range(100)))
    ids, texts = zip(*corpora.read(scale.grown(corpus, 400)), strict=True)
    assert len(set(ids)) == len(set(texts)) == 400
    words = [len(set(" ".join(texts[:end]).split())) for end in (100, 200, 300, 400)]
    assert words == sorted(set(words))
