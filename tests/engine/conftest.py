import os

import pytest

from findling import Document, Index


@pytest.fixture
def index(tmp_path):
    """An empty index that must pass its own check when the test is over."""
    with Index(tmp_path / "index", languages=["english"]) as index:
        yield index
    with Index(index.path) as reopened:
        assert reopened.check().problems == []


@pytest.fixture
def holding(index):
    """Commits documents, and texts whose ids are their keywords."""

    def commit(*documents, **texts):
        index.add([*documents, *(Document(id, text) for id, text in texts.items())])
        index.commit()
        return index

    return commit


@pytest.fixture
def rounds():
    """Multiplies the work of the fuzz tests."""
    return int(os.environ.get("FINDLING_FUZZ_ROUNDS", "1"))
