"""Commands are killed at random moments while searches run, and nothing committed is lost.

FINDLING_KILLS sets how many kills there are.
"""

import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress

import psutil
import pytest
from crawl.server import Server

from findling import Document, Index

KILLS = int(os.environ.get("FINDLING_KILLS", "12"))
WORDS = ["".join(letters) for letters in itertools.product("bdklmst", "aeiou", "lmnr", "aeo")]
STEADY = 20  # documents that no command touches


class Searcher(threading.Thread):
    """Searches all the while, and must always see the documents that nobody touches."""

    def __init__(self, path):
        super().__init__(daemon=True)
        self.path, self.stop, self.searches, self.failure = path, threading.Event(), 0, None

    def run(self):
        try:
            with Index(self.path) as index:
                while not self.stop.wait(0.03):
                    found = index.search("steady", mode="keyword").to_json()
                    assert found["total"] == STEADY
                    index.search(random.choice(WORDS), 3).to_json()
                    self.searches += 1
        except Exception as error:
            self.failure = error


class Trial:
    def __init__(self, folder, index, server):
        self.random = random.Random(8)
        self.folder, self.index, self.server = folder, index, server
        self.notes, self.extra = folder / "notes", folder / "extra"
        self.versions = itertools.count()
        self.written = {}  # For each id, every text it has had, oldest first.
        self.seconds, self.kills = {}, Counter()

    def text(self, id):
        words = " ".join(self.random.choices(WORDS, k=12))
        self.written.setdefault(id, []).append(f"version {next(self.versions)} {words}")
        return self.written[id][-1]

    def write(self, folder, numbers):
        folder.mkdir(exist_ok=True)
        for number in numbers:
            path = folder / f"{number}.txt"
            path.write_text(self.text(str(path)))

    # Each of these makes work for a command, and returns its arguments.

    def add(self):
        self.write(self.extra, range(40))
        return ["add", self.extra]

    def update(self):
        self.write(self.notes, self.random.sample(range(60), 15))
        return ["update", self.notes]

    def crawl(self):
        links = "".join(f'<a href="/{number}"></a>' for number in range(15))
        for path in ["/", *(f"/{number}" for number in range(15))]:
            self.server.pages[path] = f"<p>{self.text(self.server.url + path)}</p>{links}"
        return ["add", self.server.url + "/", "--delay", "0", "--max-pages", "20"]

    def embed(self):
        self.publish([[f"loose/{number}" for number in range(30)]])
        return ["embed"]

    def merge(self):
        self.publish([[f"loose/{ten}{one}" for one in range(2)] for ten in range(3, 15)])
        self.write(self.notes, [0])
        return ["update", self.notes]

    def remove(self):
        self.run(self.add(), None)
        return ["remove", self.extra]

    def publish(self, batches):
        """Commit a segment for each batch of ids, and leave the merging to the next command."""
        with self.index.workshop() as workshop, self.index.transaction() as transaction:
            for ids in batches:
                drafts = workshop.write(Document(id, self.text(id)) for id in ids)
                transaction.publish(workshop, drafts)

    def run(self, arguments, delay):
        """Kill the command after so many seconds of work, if it lasts. Returns the seconds."""
        command = [sys.executable, "-m", "findling", "--index", self.index.path, *arguments]
        with (self.folder / "output").open("w+") as output:
            child = subprocess.Popen(command, stdout=output, stderr=output)
            while child.poll() is None and not self.has_opened_index(child):
                time.sleep(0.005)
            start = time.monotonic()
            try:
                status = child.wait(delay)
            except subprocess.TimeoutExpired:
                self.kill(child)
                return None
            output.seek(0)
            assert status == 0, output.read()
        return time.monotonic() - start

    def has_opened_index(self, child):
        with suppress(psutil.Error):
            files = psutil.Process(child.pid).open_files()
            return any(file.path.endswith("catalog.db") for file in files)

    def kill(self, child):
        """Its workers die with it, as in a power cut."""
        parent = psutil.Process(child.pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        child.wait()

    def committed(self):
        """Each document's version. A text that was never written fails here."""
        return {
            document.id: self.written[document.id].index(document.text.strip())
            for document in self.index.documents()
            if document.id in self.written
        }

    def attempt(self, kind, delay):
        arguments = kind()
        before = self.committed()
        seconds = self.run(arguments, delay)
        if seconds is None:
            self.kills[kind.__name__] += 1
        else:
            self.seconds[kind] = seconds
        assert self.index.check().problems == []
        after = self.committed()
        for id, version in before.items():
            if not (kind == self.remove and id.startswith(str(self.extra))):
                assert after.get(id, -1) >= version, f"{kind.__name__} lost {id}"


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGKILL")
@pytest.mark.timeout(120 + 20 * KILLS)
def test_random_kills_lose_nothing(tmp_path):
    with Index(tmp_path / "index") as index, closing(Server({})) as server:
        index.add(Document(f"steady/{number}", f"steady {number}") for number in range(STEADY))
        index.commit()
        trial, searcher = Trial(tmp_path, index, server), Searcher(index.path)
        trial.write(trial.notes, range(60))
        trial.run(["add", trial.notes], None)
        searcher.start()
        kinds = [trial.add, trial.update, trial.crawl, trial.merge, trial.remove, trial.embed]
        try:
            # Once there are vectors every command keeps them up, so embedding joins halfway.
            for kind in itertools.cycle(kinds):
                if trial.kills.total() >= KILLS:
                    break
                if kind == trial.embed and trial.kills.total() < KILLS // 2:
                    continue
                if kind not in trial.seconds:
                    trial.attempt(kind, None)
                wanted = trial.kills.total() + 1
                while trial.kills.total() < wanted:
                    trial.attempt(kind, trial.random.uniform(0, trial.seconds[kind]))
            for arguments in (trial.add(), trial.crawl(), ["update"], ["check"]):
                trial.run(arguments, None)
        finally:
            searcher.stop.set()
            searcher.join()
        assert trial.committed() == {id: len(texts) - 1 for id, texts in trial.written.items()}
    if searcher.failure:
        raise searcher.failure
    assert searcher.searches
    print(f"{dict(trial.kills)} kills, {searcher.searches} rounds of searches")
