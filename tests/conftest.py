from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public test files, which is kept beside the project and not in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the public test data is not at {folder}")
    return folder.resolve()


@pytest.fixture(autouse=True)
def private_environment(tmp_path_factory, monkeypatch):
    """No test touches the real user's index, or depends on their language."""
    monkeypatch.setenv("FINDLING_INDEX", str(tmp_path_factory.mktemp("default") / "index"))
    monkeypatch.delenv("FINDLING_TOKEN", raising=False)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
