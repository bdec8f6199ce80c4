"""The ledger against a plain model of who holds what."""

import os
import random

import pytest

from findling import Library
from findling.sources.commit import Commit, Yield
from findling.sources.source import Skip


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "index") as library:
        yield library


@pytest.mark.parametrize("seed", range(3))
def test_holdings_follow_any_changes_in_overlapping_sources(library, tmp_path, seed):
    (inner := tmp_path / "outer" / "inner").mkdir(parents=True)
    (inner / "0").touch()
    sources = library.remember(inner.parent, inner, inner / "0", "http://127.0.0.1/")
    names = [os.path.join(sources[1].location, name) for name in ("0", "1", "2\udcff", "3")]
    ids, chance, model = [*names, f"{names[0]}!member", "elsewhere"], random.Random(seed), {}
    with library.index.transaction() as transaction:
        for _ in range(300):
            commit, source = Commit(transaction, None), chance.choice(sources)
            items = chance.sample(names, 2) if source is not sources[2] else names[:1]
            before = {id for id, _ in model}
            model = {
                key: item
                for key, item in model.items()
                if key[1] != source.number or item not in items
            }
            if chance.random() < 0.3:
                for item in items:
                    commit.drop(source, item)
            else:
                yields = [
                    Yield(item, [item][: chance.randint(0, 1)] + chance.sample(ids, 1), "")
                    for item in items
                ]
                commit.hold_all(source, yields)
                model |= {(id, source.number): one.item for one in yields for id in one.ids}
            held = {id for id, _ in model}
            assert set(commit.delete_orphans()) == before - held
            assert sorted(commit.holdings(ids)) == sorted((*key, model[key]) for key in model)
            assert commit.count_all_documents() == len(held)
            ours = {id: item for (id, number), item in model.items() if number == source.number}
            assert commit.count_documents(source) == len(ours)
            assert {id: item for item in items for id in commit.held(source, item)} == {
                id: item for id, item in ours.items() if item in items
            }


def test_the_work_of_a_change_does_not_grow_with_the_source(library, tmp_path):
    (source,) = library.remember(tmp_path)

    def steps(commit, count):
        names = [os.path.join(source.location, str(n)) for n in range(count)]
        yields = [Yield(one, [one, f"{one}!a"], "", [Skip(one, "why")]) for one in names]
        commit.hold_all(source, yields)
        taken = []
        commit.db.set_progress_handler(lambda: taken.append(1), 1)
        commit.hold_all(source, yields[:3])
        commit.hold_part(source, yields[3], first=True, last=True)
        commit.drop(source, names[4])
        commit.holdings(names[:5])
        commit.db.set_progress_handler(None, 0)
        return len(taken)

    with library.index.transaction() as transaction:
        commit = Commit(transaction, None)
        assert steps(commit, 10) > steps(commit, 2000) / 1.2


def test_an_item_that_is_read_in_parts_keeps_its_documents_until_the_last(library, tmp_path):
    (source,) = library.remember(tmp_path)
    box = os.path.join(source.location, "box")
    with library.index.transaction() as transaction:
        commit = Commit(transaction, None)
        commit.hold(source, box, [box, "a", "b"], "old")
        commit.hold_part(source, Yield(box, ["a"], "half"), first=True, last=False)
        assert sorted(commit.held(source, box)) == sorted([box, "a", "b"])
        commit.hold_part(source, Yield(box, ["c"], "new"), first=False, last=True)
        assert sorted(commit.held(source, box)) == ["a", "c"]
        assert set(commit.delete_orphans()) == {box, "b"}
        assert [(item.name, item.stamp) for item in commit.items(source, os.sep)] == [(box, "new")]
