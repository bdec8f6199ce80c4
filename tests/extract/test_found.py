"""From files in a folder to hits."""

from extract.samples import pdf

from findling import Library


def test_what_is_read_can_be_found(tmp_path):
    menu = '<div role="navigation"><h4>Previous topic</h4><a href="a.html">Previous topic</a></div>'
    files = {
        "le.txt": "\ufeffwalrus ledger".encode("utf-16-le"),
        "be.txt": "\ufeffwalrus ledger".encode("utf-16-be"),
        "plants.pdf": pdf([["cover"], ["in a green-", "house today"]]),
        "whale.html": '<meta charset="gb2312"><p>蓝鲸计划</p>'.encode("gbk"),
        "a.html": f"{menu}<p>alder".encode(),
        "b.html": f"{menu}<p>birch".encode(),
    }
    (tmp_path / "files").mkdir()
    for name, data in files.items():
        (tmp_path / "files" / name).write_bytes(data)
    with Library(tmp_path / "index", jobs=1) as library:
        library.add(tmp_path / "files")
        assert len(library.search("walrus")) == 2
        assert [hit.page for hit in library.search("greenhouse")] == [2]
        assert [hit.snippet for hit in library.search("蓝鲸")] == ["蓝鲸计划"]
        assert len(library.search("alder birch")) == 2
        assert not library.search('"previous topic"')
