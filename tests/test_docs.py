"""The manual is tested: its examples run, its links lead somewhere, and it has every setting."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from findling.settings import Settings, load_settings

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "benchmarks" / "README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "Documents").mkdir()
    (tmp_path / "Documents" / "a.txt").write_text("My tax return, and a search engine to build.")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    ("page", "number", "shown"),
    [
        ("README.md", 0, "owls Owls hunt at dusk."),
        ("docs/python.md", 0, "Foo Hello, World! My name is Foo!\n1 1"),
        ("docs/python.md", 1, "a.txt"),
        ("docs/getting-started.md", 0, "a.txt My tax return"),
    ],
)
def test_python_examples_run(home, page, number, shown):
    assert shown in python("-c", blocks(page, "python")[number]).stdout


def test_the_readme_commands_find_a_local_file(home):
    add, search, _serve = re.findall(r"^\$ findling (.*)", blocks("README.md", "console")[0], re.M)
    python("-m", "findling", *shlex.split(add, comments=True))
    assert "a.txt" in python("-m", "findling", *shlex.split(search)).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text("utf-8")):
        text = (page.parent / file if file else page).read_text("utf-8").lower()
        headings = re.findall(r"^#+ (.*)", text, re.M)
        assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_architecture_names_only_modules_that_exist():
    names = re.findall(r"`([\w/]+\.py)`", (ROOT / "ARCHITECTURE.md").read_text("utf-8"))
    folders = [ROOT, ROOT / "src" / "findling", ROOT / "src" / "findling" / "storage"]
    assert names
    assert [name for name in names if not any((one / name).exists() for one in folders)] == []


def test_every_setting_is_documented_with_its_default():
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    documented = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", page, re.M))
    assert list(documented) == list(Settings._fields)
    for name, default in Settings._field_defaults.items():
        if isinstance(default, int | float):
            assert documented[name] == str(default).lower()


def test_the_example_settings_load(tmp_path):
    (tmp_path / "findling.toml").write_text(blocks("docs/settings.md", "toml")[0])
    assert load_settings(tmp_path, {}).memory_mb == 2048
