import random

import networkx
import pytest

import findling
from findling import links
from findling.links import anchors, ranking
from findling.links import store as blocks
from findling.storage.transaction import Transaction

TEXTBOOK = {"A": "BC", "B": "C", "C": "A", "D": "C"}


@pytest.fixture
def index():
    with findling.Index() as index:
        with index.transaction() as transaction:
            links.create_tables(transaction.db)
        yield index


def store(index, pages, text=""):
    index.add(findling.Document(id, "page") for id in pages)
    index.commit()
    rows = [links.pack(id, [(target, text) for target in pages[id]]) for id in pages]
    with index.transaction() as transaction:
        links.record(transaction.db, rows)


def ranks(index, **options):
    return dict(links.rank_pages(index, **options).pages())


def test_the_textbook_graph(index):
    store(index, TEXTBOOK)
    assert ranks(index, iterations=1) == pytest.approx({"A": 1, "B": 0.575, "C": 2.275, "D": 0.15})
    twenty = ranks(index, iterations=20)
    assert twenty == pytest.approx({"A": 1.49, "B": 0.78, "C": 1.58, "D": 0.15}, abs=0.005)
    assert list(twenty) == ["C", "A", "B", "D"]


def test_rounds_end_as_soon_as_no_rank_moves_by_more_than_the_tolerance(index):
    store(index, TEXTBOOK)
    rounds = links.rank_pages(index).iterations
    early, before, last = (ranks(index, iterations=rounds - back) for back in (2, 1, 0))
    assert max(abs(last[id] - before[id]) for id in last) <= 1e-4
    assert max(abs(before[id] - early[id]) for id in last) > 1e-4


def test_repeats_self_links_and_unknown_targets_do_not_count(index):
    store(index, TEXTBOOK)
    plain = ranks(index)
    store(index, {"A": "BBCA?b", "B": "Cb", "alone\udcff": "?"})
    with index.transaction() as transaction:
        links.alias(transaction.db, [("b", "β"), ("β", "B"), ("?", "!"), ("!", "?")])
    assert ranks(index) == plain
    assert sorted(links.links_among(index, "AB?")) == [("A", "B")]


@pytest.mark.parametrize("seed", range(5))
def test_random_graphs_agree_with_networkx(index, monkeypatch, seed):
    monkeypatch.setattr(ranking, "IDS_AT_ONCE", 7)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    chance = random.Random(seed)
    ids = [f"page {number}" for number in range(chance.randint(20, 200))]
    pages = {id: chance.choices(ids, k=chance.choice([0, 0, 1, 3, 50])) for id in ids}
    store(index, pages)
    damping = chance.uniform(0.5, 0.9)
    edges = [(id, target) for id in ids for target in pages[id] if target != id]
    expected = networkx.pagerank(networkx.DiGraph(edges), damping, max_iter=1000, tol=1e-13)
    ours = ranks(index, damping=damping, tolerance=1e-10)
    assert {id: rank / sum(ours.values()) for id, rank in ours.items()} == pytest.approx(expected)


def test_the_engine_is_refreshed_only_when_links_change(index):
    assert not links.refresh(index)
    store(index, TEXTBOOK, "walrus")
    assert links.refresh(index)
    assert [hit.id for hit in index.search("page", rank="pagerank")] == ["C", "A", "B", "D"]
    assert {hit.id for hit in index.search("anchor:walrus")} == {"A", "B", "C"}
    store(index, TEXTBOOK, "walrus")
    assert not links.refresh(index)
    with index.transaction() as transaction:
        links.forget(transaction.db, "ABCD")
    assert links.refresh(index)
    assert index.search("anchor:walrus").total == len(links.rank_pages(index)) == 0


def test_an_unchanged_ranking_is_not_computed_again(index, monkeypatch):
    store(index, TEXTBOOK)
    first = ranks(index)
    with monkeypatch.context() as patch:
        patch.delattr(ranking, "_order")
        assert ranks(index) == first
    store(index, {"D": "B"})
    assert ranks(index)["B"] > first["B"]


@pytest.mark.parametrize("budget", [1, 1000, 1 << 20])
def test_anchor_texts_are_counted_over_all_pages_in_any_memory(index, monkeypatch, budget):
    monkeypatch.setattr(ranking, "TALLY_BYTES", budget)
    monkeypatch.setattr(anchors, "MAX_ANCHORS", 7)
    said = {"rare": 1, "twice": 2, "often": 9, "also\nrare": 1, "zero": 1, "": 20}
    store(index, {"T": ""})
    rows = [
        links.pack(f"p{n}", [("T", text) for text in said if n < said[text]] * 2) for n in range(20)
    ]
    with index.transaction() as transaction:
        links.record(transaction.db, rows)
    given = {}
    monkeypatch.setattr(
        Transaction, "set_links", lambda _, pages: given.update((p[0], p[2]) for p in pages)
    )
    links.refresh(index)
    assert given["T"] == ["often\noften\noften\ntwice\ntwice\nalso rare\nrare"]
    assert given["p0"] == []


@pytest.mark.parametrize("seed", range(3))
def test_any_history_of_changes_gives_the_graph_of_the_last_state(index, monkeypatch, seed):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 300)
    monkeypatch.setattr(blocks, "MAX_SMALL_BLOCKS", 2)
    chance, ids, state = random.Random(seed), [f"p{n}" for n in range(30)], {}
    for _ in range(25):
        changed = {id: chance.sample(ids, chance.randint(0, 4)) for id in chance.sample(ids, 5)}
        gone = chance.sample(ids, 2)
        state = {id: targets for id, targets in (state | changed).items() if id not in gone}
        with index.transaction() as transaction:
            links.record(
                transaction.db, [links.pack(id, [(to, "") for to in changed[id]]) for id in changed]
            )
            links.forget(transaction.db, gone)
        if chance.random() < 0.3:
            links.refresh(index)
        expected = {(id, to) for id in state for to in state[id] if to in state and to != id}
        assert set(links.links_among(index, ids)) == expected
    with findling.Index() as fresh:
        with fresh.transaction() as transaction:
            links.create_tables(transaction.db)
        store(fresh, dict(sorted(state.items())))
        assert list(ranks(index).items()) == list(ranks(fresh).items())


@pytest.mark.parametrize(
    "options",
    [{"damping": 1.5}, {"damping": float("nan")}, {"iterations": -1}, {"tolerance": -1}],
)
def test_bad_options_are_named(index, options):
    with pytest.raises(findling.FindlingError, match=next(iter(options))):
        links.rank_pages(index, **options)
