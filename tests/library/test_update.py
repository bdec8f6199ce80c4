import os
import random
import shutil
import subprocess
import sys
import zipfile

import pytest
from trees import found, pdf_of, plant, sabotage

from findling import Library
from findling.library import RunError
from findling.sources.folder import survey, updating


def reasons(library):
    skips = library.skips()
    return {os.path.basename(one.id): one.reason for one in skips if one.reason != "excluded"}


def test_text_in_utf16(library, root):
    text = "\ufeffwalrus ledger"
    library.add(plant(root, {"le": text.encode("utf-16-le"), "be": text.encode("utf-16-be")}))
    assert found(library, "walrus") == ["be", "le"]


def test_a_word_hyphenated_in_a_pdf_is_found_with_its_page(library, root):
    library.add(plant(root, {"a.pdf": pdf_of(["Preface"], ["We built a green-", "house there"])}))
    assert [hit.page for hit in library.search("greenhouse")] == [2]


def test_a_bad_file_costs_only_itself(tmp_path, root, hazards):
    files = {"a.txt": "alder", "b.pdf": b"%PDF-1.4\n\0\1", "c.txt": "x", "d.txt": "y"}
    plant(root, files | {"e.txt": "cedar"})
    sabotage(root / "c.txt", "hang")
    sabotage(root / "d.txt", "crash")
    with Library(tmp_path / "index", reader_seconds=1.5, exclude=["*.fault"]) as library:
        summary = library.add(root)
        assert found(library, "alder cedar") == ["a.txt", "e.txt"]
        failures = {"b.pdf": "damaged", "c.txt": "over the time limit"}
        assert reasons(library) == failures | {"d.txt": "crashed its reader"}
        assert summary.skipped["damaged"] == 1
        assert library.update().unchanged == 5


def test_a_file_over_a_limit_is_read_once_the_limit_is_raised(tmp_path, root):
    plant(root, {"big.txt": "heron " * 200_000})
    with Library(tmp_path / "index", max_file_mb=1) as library:
        assert library.add(root).skipped == {"over the size limit": 1}
    with Library(tmp_path / "index", max_file_mb=2) as library:
        assert library.update().skipped == {}
        assert found(library, "heron") == ["big.txt"]


def test_deletion_renaming_and_restoration(library, root, tmp_path):
    library.add(plant(root, {"a.txt": "newt", "b.txt": "toad", "same.txt": "frog"}))
    (root / "a.txt").rename(tmp_path / "bin")
    (root / "b.txt").rename(root / "c.txt")
    summary = library.update()
    assert (summary.indexed, summary.removed, summary.unchanged) == (1, 2, 1)
    assert (found(library, "newt"), found(library, "toad")) == ([], ["c.txt"])
    (tmp_path / "bin").rename(root / "a.txt")
    library.update()
    assert found(library, "newt") == ["a.txt"]


def test_an_edit_that_keeps_size_and_mtime(library, root):
    library.add(plant(root, {"a.txt": "lion"}))
    before = (root / "a.txt").stat()
    plant(root, {"a.txt": "lynx"})
    os.utime(root / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    library.update()
    assert (found(library, "lion"), found(library, "lynx")) == ([], ["a.txt"])


def test_nothing_to_do_starts_no_worker(library, root, monkeypatch):
    library.add(plant(root, {"a.txt": "x", ".hidden": "y", "b.png": b"\x89PNG\r\n\x1a\n\0\0"}))
    monkeypatch.delattr(subprocess, "Popen")
    summary = library.update()
    assert (summary.indexed, summary.unchanged) == (0, 2)


def test_odd_names_and_copies(library, root):
    names = ["a b.tar.v2.txt", "笔记.txt", os.fsdecode(b"caf\xe9.txt"), "new\nline", "x!", "a/b"]
    library.add(plant(root, dict.fromkeys(names, "okapi")))
    (hit,) = library.search("okapi")
    assert sorted([hit.id, *hit.copies]) == sorted(str(root / name) for name in names)
    assert library.update().unchanged == len(names)
    assert all(library.why(root / name).indexed for name in names)


def test_members_follow_their_archive(library, root):
    for members in (["one.txt", "two.txt"], ["two.txt"]):
        with zipfile.ZipFile(root / "a.zip", "w") as archive:
            for name in members:
                archive.writestr(name, f"ibex {name}")
        library.add(root)
        assert found(library, "ibex") == members
    assert library.why(f"{root}/a.zip!/one.txt").reason == "no such member"
    assert library.local_file(f"{root}/a.zip!/two.txt") is None
    (root / "a.zip").unlink()
    library.update()
    assert len(library) == 0


def test_an_unmounted_drive_keeps_its_documents(library, root, tmp_path, monkeypatch):
    mounted = {"/", str(root / "usb")}
    monkeypatch.setattr(updating, "mount_points", lambda: mounted)
    library.add(plant(root, {"usb/a.txt": "capybara", "usb/b.txt": "coypu", "z.txt": "zebu"}))
    (root / "usb").rename(tmp_path / "drive")
    plant(root, {"usb/stray.txt": "written while it was away"})
    (root / "z.txt").unlink()
    mounted.remove(str(root / "usb"))
    for _ in range(2):
        assert library.update().offline == 2
        assert [hit.offline for hit in library.search("capybara zebu")] == [True]
    shutil.rmtree(root / "usb")
    (tmp_path / "drive" / "b.txt").unlink()
    (tmp_path / "drive").rename(root / "usb")
    mounted.add(str(root / "usb"))
    assert library.update().indexed == 0
    assert [hit.offline for hit in library.search("capybara coypu")] == [False]


def test_a_root_that_is_an_empty_mount_point(library, root, monkeypatch):
    mounted = {str(root)}
    monkeypatch.setattr(updating, "mount_points", lambda: mounted)
    library.add(plant(root, {"a.txt": "capybara"}))
    (root / "a.txt").unlink()
    mounted.clear()
    assert "not mounted" in library.update().errors[str(root)]
    assert [hit.offline for hit in library.search("capybara")] == [True]


@pytest.mark.parametrize("source", ["", "a.txt"])
def test_a_missing_source_keeps_its_documents(library, root, tmp_path, source):
    library.add(plant(root, {"a.txt": "tapir"}) / source)
    root.rename(tmp_path / "away")
    assert list(library.update().errors) == [str(root / source)]
    with pytest.raises(RunError, match="No such file"):
        library.update(root / source)
    assert library.why(root / "a.txt").offline
    (tmp_path / "away").rename(root)
    summary = library.update()
    assert (summary.errors, summary.skipped, summary.offline) == ({}, {}, 0)
    assert [hit.offline for hit in library.search("tapir")] == [False]


def test_an_unreadable_folder_keeps_its_documents(library, root, monkeypatch):
    library.add(plant(root, {"shut/in/a.txt": "tapir", "shut.txt": "gone"}))
    (root / "shut.txt").unlink()
    scandir = os.scandir

    def refusing(path):  # Permissions do not bind a superuser, who may be running the tests.
        if path == str(root / "shut"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    library.update()
    assert reasons(library) == {"shut": "unreadable"}
    assert [hit.offline for hit in library.search("tapir gone")] == [True]


def test_a_file_that_turns_bad_keeps_its_old_text(library, root):
    library.add(plant(root, {"a.pdf": pdf_of(["marmot"])}))
    plant(root, {"a.pdf": b"%PDF-1.4\n\0\1"})
    library.update()
    assert found(library, "marmot") == ["a.pdf"]
    assert reasons(library) == {"a.pdf": "damaged"}


def test_a_rebuild_that_fails_at_the_last_file(library, root, hazards):
    library.add(plant(root, {f"{number:02}.txt": f"quartz {number}" for number in range(50)}))
    fault = sabotage(root / "49.txt", "deny")
    totals = set()
    summary = library.update(
        rebuild=True, progress=lambda _: totals.add(library.search("quartz").total)
    )
    assert (summary.indexed, totals, len(found(library, "quartz"))) == (49, {50}, 50)
    assert reasons(library) == {"49.txt": "unreadable"}
    shutil.rmtree(fault)
    assert library.update().indexed == 1
    assert reasons(library) == {}


def test_local_links_are_ranked(library, root):
    def page(*targets):
        return "<p>page" + "".join(f'<a href="{target}">x</a>' for target in targets)

    files = {
        "a.html": page("b%20b.html#top", "c/", "https://elsewhere.invalid/"),
        "b b.html": page("/c/index.html?from=b"),
        "c/index.html": page("../a.html"),
        "d.md": "[see](c/index.html)",
    }
    library.add(plant(root, files))
    ranks = dict(library.links(iterations=1).pages())
    assert [ranks[str(root / name)] for name in files] == pytest.approx([1, 0.575, 2.275, 0.15])


def test_random_changes_end_as_a_fresh_index_would(library, root, monkeypatch):
    monkeypatch.setattr("findling.sources.ledger.PAGE_ROWS", 3)
    monkeypatch.setattr(updating, "MAX_EDITS", 2)
    chance = random.Random(7)
    library.add(root)
    for step in range(8):
        for number in range(8):
            path = root.joinpath(*chance.choices(["a", "a.b", "a b", "b"], k=chance.randint(1, 3)))
            for place in (path, *path.parents):
                if place.is_file():
                    place.unlink()
            shutil.rmtree(path, ignore_errors=True)
            if chance.random() < 0.8:
                plant(path.parent, {path.name: f"text {step} {number}"})
        library.update()
        on_disk = {str(path): path.read_text() for path in root.rglob("*") if path.is_file()}
        assert {one.id: one.text for one in library.index.documents()} == on_disk
    assert library.check().ok


def test_a_script_needs_no_main_guard(root, tmp_path):
    plant(root, {"a.txt": "otter"})
    script = "import findling\nprint(findling.Library('index').add('root').indexed)"
    plant(tmp_path, {"script.py": script})
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path) == b"1\n"


def test_a_drive_that_is_unmounted_during_an_update(library, root, monkeypatch):
    monkeypatch.setattr(updating, "mount_points", lambda: {str(root / "usb")})
    library.add(plant(root, {"usb/a.txt": "capybara"}))
    (root / "usb" / "a.txt").unlink()
    devices = iter([1])
    monkeypatch.setattr(survey, "_device", lambda path: next(devices, 2))
    library.update()
    assert [hit.offline for hit in library.search("capybara")] == [True]
