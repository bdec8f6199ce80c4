import pytest

from findling import Document, Index
from findling.errors import UsageError


@pytest.fixture
def index():
    with Index(languages=["english"]) as index:
        index.add(
            [
                Document("owls", "owls hunt mice at dusk", fingerprint=1),
                Document("copy", "owls hunt mice at dusk", fingerprint=1),
                Document("barn", "barn owls hunt mice"),
                Document("cats", "cats chase mice"),
                Document("tax", "the tax return"),
                Document("bank", "a bank statement"),
                Document("empty"),
            ]
        )
        index.commit()
        yield index


def ids(results):
    return [hit.id for hit in results]


def test_similar_documents_come_in_order_without_the_document_or_its_copies(index):
    results = index.related("owls")
    assert (ids(results), results.total) == (["barn", "cats"], 2)
    assert ids(index.related("owls", 1)) == ["barn"]
    assert ids(index.related("empty")) == []


def test_documents_opened_afterwards_join_them_the_nearest_first(index):
    for id in ["owls", "tax", "gone", "bank"]:
        index.record_click(id)
    found = ids(index.related("owls"))
    assert sorted(found) == ["bank", "barn", "cats", "tax"]
    assert found.index("tax") < found.index("bank")


def test_an_unknown_id_is_named(index):
    with pytest.raises(UsageError, match="nowhere"):
        index.related("nowhere")
