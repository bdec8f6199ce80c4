import pytest
from trees import hazards_folder

from findling import Library


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "index", jobs=1, exclude=["*.fault"]) as library:
        yield library


@pytest.fixture
def hazards(tmp_path, monkeypatch):
    folder = hazards_folder(tmp_path / "hazards")
    monkeypatch.syspath_prepend(folder)
    return folder
