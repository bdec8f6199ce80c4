import shutil

import pytest

from findling import Document, Index

TEXTS = {
    "doctor": "The doctor saw her patients at the clinic.",
    "nurse": "A nurse gives medicine to sick people at night.",
    "car": "He changed the tyres of his car and checked the engine.",
    "bread": "Knead the dough, let it rise, and bake the loaf.",
    "plan": "plan q is ready",
}


@pytest.fixture(scope="session")
def embedded_folder(tmp_path_factory):
    """The one place where the model is fetched."""
    folder = tmp_path_factory.mktemp("embedded")
    with Index(folder, languages=["english"]) as index:
        index.add(
            Document(id, text, type="md" if id == "nurse" else "txt") for id, text in TEXTS.items()
        )
        index.commit()
        index.embed()
    return folder


@pytest.fixture
def model_folder(embedded_folder):
    return next(embedded_folder.rglob("model.onnx")).parent


@pytest.fixture
def index(embedded_folder, tmp_path):
    with Index(shutil.copytree(embedded_folder, tmp_path / "index")) as index:
        yield index
