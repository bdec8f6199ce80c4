"""Processes and threads share an index, and each reader keeps the commit that it began with."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from findling import Document, Index
from findling.errors import UsageError
from findling.storage import merge

WRITER = """
import sys, findling
with findling.Index(sys.argv[1]) as index:
    for number in range(25):
        own = findling.Document(f"{sys.argv[2]}{number}", "own")
        index.add([own, findling.Document("shared", sys.argv[2])])
        index.commit()
"""


def test_two_processes_create_and_write_at_once(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    with Index(tmp_path) as index:
        expected = [f"{name}{number}" for name in "ab" for number in range(25)]
        assert sorted(index.ids()) == sorted([*expected, "shared"])
        assert index.check().ok


def test_a_reader_sees_commits_and_only_commits(index):
    with Index(index.path) as reader:
        assert not reader.search("newt")
        index.add([Document("a", "newt")])
        assert not reader.search("newt")
        assert not index.search("newt")
        index.commit()
        assert [hit.id for hit in reader.search("newt")] == ["a"]


def test_changes_during_a_merge_are_kept(holding, monkeypatch):
    for number in range(merge.FAN_IN - 1):
        index = holding(**{f"{number}{letter}": "old" for letter in "abcde"})
    early, live_records = index.search("old", 100), merge._live_records

    def interfering(group):
        yield from live_records(group)
        with Index(index.path) as other:
            other.delete(["0a", *(f"1{letter}" for letter in "abcde")])
            other.add([Document("2a", "new")])

    monkeypatch.setattr(merge, "_live_records", interfering)
    holding(last="old")
    assert index.statistics().segments == 2
    assert sorted(index.ids())[:6] == ["0b", "0c", "0d", "0e", "2a", "2b"]
    assert index.get("2a").text == "new"
    assert index.search("old").total == 45 + 1 - 7
    assert early.total == 45


def test_results_outlast_commits_purging_and_closing():
    with Index() as index:
        index.add([Document("a", "a grey heron", "Birds"), Document("b", "heron")])
        index.commit()
        results = index.search("grey heron")
        index.delete(["a", "b"])
        index.commit()
        index.purge()
    assert not index.path.exists()
    assert results.total == 2
    assert (results[0].id, results[0].title, results[0].snippet) == ("a", "Birds", "a grey heron")
    assert results[1].missing == ["grey"]
    for use in (lambda: index.search("heron"), lambda: index.delete(["a"]), index.check):
        with pytest.raises(UsageError, match="closed"):
            use()


def test_threads_share_one_index(holding):
    index = holding(*(Document(f"s{n}", f"steady engines {n} os.path") for n in range(300)))

    def write(name):
        for number in range(12):
            index.add([Document(f"{name}{number}", "fresh")])
            index.commit()
            assert f"{name}{number}" in index

    def read(query):
        for _ in range(60):
            assert index.search(query, 3).to_json()["total"] == 300

    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(write, name) for name in "ab"]
        jobs += [pool.submit(read, one) for one in ("engine", "st*", '"steady engines"', "os.path")]
        for job in jobs:
            job.result()
    assert len(index) == 324
