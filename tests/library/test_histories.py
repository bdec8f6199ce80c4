"""After any history of changes, stops and removals, an updated index equals a fresh one.

FINDLING_HISTORIES sets how many histories there are.
"""

import os
import random
import shutil

import pytest
from extract.samples import tarred, zipped
from histories import WORDS, assert_alike, stopping_after, work_in_process
from trees import plant

from findling import Library

HISTORIES = int(os.environ.get("FINDLING_HISTORIES", "3"))
FOLDERS = ["", "sub/", "sub/deep/", "other/"]
NAMES = ["a.html", "b.html", "c.md", "d.txt", "e.zip", "f.tgz", "Inbox", "Inbox", ".hidden"]
MEMBERS = ["a.txt", "b.html", "in/c.txt", "in/d.log", ".git/x", ".git/y", "pic.png"]


class History:
    def __init__(self, seed, root, library, monkeypatch):
        self.chance, self.root, self.library = random.Random(seed), root, library
        self.monkeypatch = monkeypatch
        self.sources, self.past = {}, []

    def words(self):
        return " ".join(self.chance.choices(WORDS, k=3))

    def name(self):
        return self.chance.choice(FOLDERS) + self.chance.choice(NAMES)

    def mail(self):
        head = "From zoe Sun Mar  1 10:00:00 2026\nFrom: zoe@example.org\nSubject: Hello\n\n"
        return "".join(f"{head}{self.words()}\n\n" for _ in range(self.chance.randint(1, 4)))

    def content(self, name):
        if name.endswith((".html", ".md")):
            targets = [self.name() for _ in range(self.chance.choice([0, 8, 20]))]
            ways = [os.path.relpath(target, os.path.dirname(name) or ".") for target in targets]
            return "".join(f'<p>{self.words()} <a href="{way}">{self.words()}</a>' for way in ways)
        if name.endswith((".zip", ".tgz")):
            chosen = self.chance.sample(MEMBERS, self.chance.randint(0, 5))
            members = {member: self.words().encode() for member in chosen}
            if self.chance.random() < 0.3:
                members |= {"Inbox": self.mail().encode(), ".gitignore": b"*.log"}
            return zipped(members) if name.endswith(".zip") else tarred(members, "gz")
        return self.mail() if name.endswith("Inbox") else self.words()

    def file(self, pattern="*"):
        files = sorted(path for path in self.root.rglob(pattern) if path.is_file())
        return self.chance.choice(files) if files else self.root / self.write()

    def write(self):
        name = self.name()
        plant(self.root, {name: self.content(name)})
        return name

    def append(self):
        if (path := self.file("Inbox")).name == "Inbox":
            path.write_text(path.read_text() + self.mail())

    def delete(self):
        path = self.file(self.chance.choice(["*", "Inbox"]))
        self.past.append({path.relative_to(self.root): path.read_bytes()})
        path.unlink()

    def restore(self):
        plant(self.root, self.past.pop() if self.past else {})

    def move(self):
        path = self.file()
        path.replace(self.root / self.chance.choice(FOLDERS) / path.name)

    def ignore(self):
        rule = self.chance.choice(["", "*.zip", "Inbox", "deep/", "a.*"])
        plant(self.root, {self.chance.choice(FOLDERS) + ".gitignore": rule})

    def add(self):
        location = self.root / self.chance.choice(["", *FOLDERS])
        self.sources[location] = {"exclude": self.chance.choice([[], ["in"], ["*.txt"]])}
        self.library.remember(location, **self.sources[location])

    def remove(self):
        if len(self.sources) > 1:
            location = self.chance.choice(sorted(self.sources))
            self.library.remove(location)
            del self.sources[location]

    def update(self, stop=None, progress=None):
        seconds = self.chance.choice([0, 0, 10]) if stop else self.chance.choice([0, 10, 10])
        for name in "FIRST_BATCH_SECONDS", "BATCH_SECONDS":
            self.monkeypatch.setattr(f"findling.sources.folder.updating.{name}", seconds)
        self.library.update(stop=stop, progress=progress)

    def interrupt(self):
        self.update(**stopping_after(self.chance.randint(0, 5)))

    def repair(self):
        if files := sorted(self.library.path.glob("segments/*.docs")):
            self.chance.choice(files).unlink()
            assert self.library.check(repair=True).lost

    def lose_catalog(self):
        for path in self.library.path.glob("catalog.db*"):
            path.unlink()
        self.library.check(repair=True)
        for location, options in self.sources.items():
            self.library.remember(location, **options)

    def step(self):
        changes = [self.write, self.append, self.delete, self.interrupt] * 4
        others = [self.restore, self.move, self.ignore, self.add, self.remove, self.repair]
        self.chance.choice(
            [*changes, *others, self.lose_catalog, self.update, self.library.index.merge]
        )()


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_an_updated_index_equals_a_fresh_one(seed, root, library, tmp_path, monkeypatch):
    work_in_process(monkeypatch)
    for folder in FOLDERS:
        (root / folder).mkdir(exist_ok=True)
    history = History(seed, root, library, monkeypatch)
    for _ in range(16):
        history.write()
    history.add()
    history.add()
    for _ in range(3):
        for _ in range(15):
            history.step()
        history.update()
        shutil.rmtree(tmp_path / "fresh", ignore_errors=True)
        with Library(tmp_path / "fresh", jobs=1) as fresh:
            for location, options in history.sources.items():
                fresh.add(location, **options)
            assert_alike(library, fresh)
    assert library.check().ok
