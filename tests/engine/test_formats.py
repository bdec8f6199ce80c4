"""An index that any release stored opens whole. `formats/` has one of each format.

To add one, run this file with the release that writes it.
"""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from findling import Document, Index
from findling.storage.catalog import FORMAT

FORMATS = Path(__file__).with_name("formats")

REPORT = Document(
    id="report",
    text="Owls hunt at dusk.\nNesting\ngetUserName 海马很小",
    title="Field report",
    headings=("Nesting",),
    meta="Ada Byron",
    name="QuarterlyReport_2026.pdf",
    type="pdf",
    date=datetime(2026, 3, 1, 10, tzinfo=UTC),
    source="notes",
    pages=(0, 19),
    fingerprint=7,
    extra={"tags": ["birds"]},
)
# Enough of them for every layout of a posting list.
NOTES = [Document(f"{n}", "the owl " * (n % 3 + 1) + "hunts " * (n % 7 == 0)) for n in range(4200)]


def write_sample(folder):
    with Index(folder, languages=["english", "german"]) as index:
        index.add([*NOTES, Document("gone", "walrus")])
        index.commit()
        index.add([REPORT])
        index.delete(["gone"])
        index.commit()
        with index.transaction() as transaction:
            transaction.set_links([("report", 2.5, ["night birds"])])
            transaction.set_offline(["report"], True)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_index_opens_whole(version, tmp_path):
    with Index(shutil.copytree(FORMATS / str(version), tmp_path / "index")) as index:
        assert index.check().ok
        assert index.languages == ("english", "german")
        assert list(index.documents()) == [*NOTES, REPORT]
        for query in [
            '"hunt at dusk"',
            "user",
            "海马",
            "anchor:birds",
            "name:quarterly",
            "meta:ada",
        ]:
            (hit,) = index.search(query)
            assert (hit.id, hit.offline, hit.link_rank) == ("report", True, pytest.approx(2.5))
        assert index.search("nestng")[0].page == 2
        totals = [index.search(query).total for query in ("owl", "hunting", '"owl the"', "walrus")]
        assert totals == [4201, 601, 2800, 0]
        index.add([Document("new", "an owl")])
        index.commit()
        assert index.search("owls").total == 4202


if __name__ == "__main__":
    write_sample(FORMATS / str(FORMAT))
