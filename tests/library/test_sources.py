import json
import os
from threading import Event

import pytest
from extract.samples import zipped
from trees import found, pdf_of, plant

from findling import Document, FindlingError, Index, Library
from findling.errors import UsageError


@pytest.mark.parametrize(("first", "second"), [("", "inner"), ("inner", "")])
@pytest.mark.parametrize("removed", ["", "inner"])
def test_a_document_stays_while_any_source_holds_it(library, root, first, second, removed):
    plant(root, {"top.txt": "vole top", "inner/a.txt": "vole inner"})
    library.add(root / first, root / second)
    assert len(library) == len(library.documents(root)) == 2
    assert len(library.documents(root / "inner")) == 1
    library.remove(root / removed)
    (left,) = library.sources()
    assert found(library, "vole") == (["a.txt", "top.txt"] if removed else ["a.txt"])
    assert {hit.source for hit in library.search("vole")} == {left.location}


def test_a_deletion_seen_by_one_source_holds_for_all(library, root):
    plant(root, {"inner/a.txt": "vole"})
    library.add(root, root / "inner")
    (root / "inner" / "a.txt").unlink()
    library.update(root)
    assert len(library) == 0


def test_remove_wipes_the_text_and_the_names(library, root, tmp_path):
    library.add(plant(tmp_path / "other", {"b.txt": "harmless"}))
    page = '<a href="xylophage.html">zqsecretword</a>'
    library.add(plant(root, {"a.html": page, "xylophage.html": "zqsecretword", ".xylophage": ""}))

    def traces():
        content = b"".join(path.read_bytes() for path in library.path.rglob("*") if path.is_file())
        return [word for word in (b"secretword", b"xylophage") if word in content]

    assert len(traces()) == 2
    assert library.remove(root).removed == 2
    assert traces() == []
    assert found(library, "harmless zqsecretword") == ["b.txt"]


def test_a_removal_that_is_cut_short_while_it_wipes_can_be_made_again(library, root):
    def interrupt(event):
        if event.phase == "wiping":
            raise KeyboardInterrupt

    library.add(plant(root, {"a.txt": "shrew"}))
    with pytest.raises(KeyboardInterrupt):
        library.remove(root, progress=interrupt)
    assert library.remove(root).sources == [str(root)]


def lose_catalog(library):
    for path in library.path.glob("catalog.db*"):
        path.unlink()
    assert library.check(repair=True).saved


def test_files_that_went_while_the_catalog_was_lost_go_from_the_index(library, root):
    library.add(
        plant(root, {"a.txt": "shrew", "b.txt": "shrew b", "c.zip": zipped({"d": "shrew"})})
    )
    library.index.add([Document(f"{root}/loose", "shrew of the API")])
    library.index.commit()
    lose_catalog(library)
    (root / "b.txt").unlink()
    library.add(plant(root, {"c.zip": zipped({"e": "shrew e"})}))
    assert found(library, "shrew") == ["a.txt", "e", "loose"]


def test_remove_takes_what_the_source_had_before_the_catalog_was_lost(library, root):
    library.add(plant(root, {"a.txt": "shrew"}))
    lose_catalog(library)
    library.remember(root)
    assert (library.remove(root).removed, len(library)) == (1, 0)


def test_options_are_remembered_and_a_new_rule_takes_effect(library, root):
    plant(root, {"a.md": "shrew a", ".b.md": "shrew b", "c.txt": "shrew c"})
    library.add(root, hidden=True)
    library.add(root, exclude=["*.txt"])
    library.update()
    assert found(library, "shrew") == [".b.md", "a.md"]
    library.add(root, hidden=False, exclude=[])
    assert found(library, "shrew") == ["a.md", "c.txt"]


def test_one_folder_under_several_spellings(library, root, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setenv("HOME", str(root.parent))
    (root.parent / "link").symlink_to(root)
    library.remember(".", "~/root/", root.parent / "link", root.as_uri())
    assert [source.location for source in library.sources()] == [str(root)]


@pytest.mark.parametrize(
    ("location", "options", "message"),
    [
        ("nowhere", {}, "nowhere: No such file"),
        ("www.example.org", {}, "write https://www.example.org"),
        ("", {}, "neither a path nor an address"),
        ("ftp://example.invalid/", {}, "ftp://example.invalid"),
        ("pipe", {}, "not a regular file"),
        ("index", {}, "index's own folder"),
        ("root", {"max_pages": 0}, "max_pages must be at least 1"),
        ("root", {"include": "*.md"}, "include must be a list"),
        ("root", {"hiden": True}, "unknown option 'hiden'"),
    ],
)
def test_a_bad_source_is_refused_and_nothing_is_kept(
    library, root, monkeypatch, location, options, message
):
    monkeypatch.chdir(root.parent)
    os.mkfifo("pipe")
    with pytest.raises(FindlingError, match=message):
        library.add(root, location, **options)
    assert library.sources() == []


def test_naming_what_is_no_source(library, root, tmp_path):
    library.remember(root)
    with pytest.raises(FindlingError, match="lies in the source"):
        library.remove(root / "inner")
    with pytest.raises(FindlingError, match="is not a source"):
        library.update(tmp_path / "other")


def test_why(library, root, tmp_path):
    files = {"a.txt": "stoat", "b.png": b"\x89PNG\r\n\x1a\n\0\0", ".gitignore": "build/"}
    library.add(plant(root, files))
    plant(root, {"build/deep/new.txt": "", "new.txt": ""})
    plant(tmp_path, {"outside.txt": ""})
    (root / "link").symlink_to(tmp_path / "outside.txt")
    expected = {
        "a.txt": "indexed",
        "b.png": "unsupported format",
        "build/deep/new.txt": "ignored by .gitignore",
        "new.txt": "not read yet",
        "link": "symbolic link",
        "absent.txt": "no such file",
        "../outside.txt": "in no source",
    }
    assert {name: library.why(root / name).reason for name in expected} == expected
    assert [name for name in expected if library.why(root / name).indexed] == ["a.txt"]
    assert library.why(root / "b.png").found_by_name
    assert "build/ in" in library.why(root / "build/deep/new.txt").detail
    assert library.why("https://example.invalid/a").reason == "in no source"
    score = library.why(root / "a.txt", "stoat").explanation.score
    assert score == pytest.approx(library.search("stoat")[0].score)


def test_only_files_of_folder_sources_are_local(library, root, tmp_path):
    key = "-----BEGIN PRIVATE KEY-----\n" + "QUJD" * 16 + "\n-----END PRIVATE KEY-----\n"
    plant(root, {"a.txt": "x", ".hidden": "y", "deploy": key})
    plant(tmp_path, {"rows.jsonl": json.dumps({"id": str(root / ".hidden"), "text": "z"})})
    library.import_records(tmp_path / "rows.jsonl")
    assert not library.has_local_files()
    library.add(root)
    assert library.has_local_files()
    assert library.local_file(str(root / "a.txt")) == root / "a.txt"
    assert library.local_file(str(root / ".hidden")) is None
    assert library.local_file(str(root / "deploy")) is None


def test_documents_added_directly_are_left_alone(library, root):
    library.index.add([Document("note", "ermine")])
    library.index.commit()
    library.add(root)
    library.remove(root)
    assert found(library, "ermine") == ["note"]


@pytest.mark.parametrize("repairer", [Library, Index])
def test_update_reads_again_what_a_repair_lost(root, tmp_path, repairer):
    plant(root, {"a.txt": "stoat"})
    plant(tmp_path, {"rows.jsonl": '{"id": "row", "text": "stoat too"}'})
    with Library(tmp_path / "index") as library:
        library.add(root)
        library.import_records(tmp_path / "rows.jsonl")
    for segment in (tmp_path / "index" / "segments").iterdir():
        segment.write_bytes(b"")
    with repairer(tmp_path / "index") as damaged:
        assert not damaged.check(repair=True).ok
        assert len(damaged) == 0
    with Library(tmp_path / "index") as library:
        library.update()
        assert found(library, "stoat") == ["a.txt", "row"]


def test_a_source_that_has_become_a_link_can_be_removed(library, root, tmp_path):
    library.remember(root)
    root.symlink_to(root.rename(tmp_path / "moved"))
    assert library.remove(root).sources == [str(root)]


def test_a_second_source_does_not_replace_kept_text(library, root):
    library.add(plant(root, {"inner/a.pdf": pdf_of(["marmot"])}))
    library.add(plant(root / "inner", {"a.pdf": b"%PDF-1.4\n\0\1"}))
    library.remove(root)
    assert found(library, "marmot") == ["a.pdf"]


def test_an_import_whose_file_is_gone_holds_up_no_update(library, root, tmp_path):
    stop = Event()
    stop.set()
    rows = plant(tmp_path, {"rows.jsonl": '{"id": "row", "text": "x"}'}) / "rows.jsonl"
    library.import_records(rows, stop=stop)
    rows.unlink()
    library.remember(plant(root, {"a.txt": "stoat"}))
    summary = library.update()
    assert (summary.indexed, list(summary.errors)) == (1, [str(rows)])


def test_a_damaged_catalog_can_be_repaired(root, tmp_path):
    with Library(tmp_path / "index") as library:
        library.add(plant(root, {"a.txt": "stoat"}))
    (tmp_path / "index" / "catalog.db").write_bytes(b"not a database" * 100)
    with Library(tmp_path / "index") as library:
        with pytest.raises(FindlingError, match="check --repair"):
            library.update()
        assert library.check(repair=True).saved == 1
        library.add(root)
        assert found(library, "stoat") == ["a.txt"]


@pytest.mark.parametrize("name", ["/a\ud800", "~\udfff", "file:///a%00", "https://\ud800.test/"])
def test_a_name_that_nothing_can_have_is_refused(library, root, name):
    for call in (library.add, library.why, library.update, library.remove):
        with pytest.raises(UsageError):
            call(name)


def test_a_glob_that_no_path_can_match_is_refused(library, root):
    with pytest.raises(UsageError, match="not a glob"):
        library.add(root, exclude=["/a\ud800"])
