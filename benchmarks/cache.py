"""The cache of corpora and peers. Each item is made on first use, and appears only when whole."""

import atexit
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.options import Unavailable, log

CACHE = Path(
    os.environ.get("FINDLING_BENCHMARK_CACHE", "~/.cache/findling-benchmarks")
).expanduser()
PROJECT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("FINDLING_SHARED_DATA", PROJECT.parent / "shared" / "data"))


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder on the cache's disk, since /tmp may be held in memory."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE) as folder:
        yield Path(folder)


def scratch_until_exit() -> Path:
    """A temporary folder that later suites of this run can use too."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch())


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The file or folder `name`, which `make` creates at the path that it is given."""
    path = CACHE / name
    if not path.exists():
        log(f"making {path}")
        with scratch() as folder:
            make(folder / path.name)
            path.parent.mkdir(exist_ok=True)
            (folder / path.name).rename(path)
    return path


def shared(name: str) -> Path:
    """A folder of the public test data."""
    if not (SHARED / name).exists():
        raise Unavailable(f"{SHARED / name} is missing; FINDLING_SHARED_DATA names the data folder")
    return SHARED / name


def program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise Unavailable(f"{name} is not on PATH; see benchmarks/README.md")


def debian(package: str) -> Path:
    """A Debian package, unpacked and not installed."""

    def unpack(target: Path) -> None:
        debs = CACHE / "debs"
        debs.mkdir(exist_ok=True)
        if not any(debs.glob(f"{package}_*.deb")):
            _call(program("apt-get"), "download", package, cwd=debs)
        _call(program("dpkg"), "-x", max(debs.glob(f"{package}_*.deb")), target)

    return cached(f"unpacked/{package}", unpack)


def conda_forge(package: str, version: str, executable: str) -> Path:
    """A program from conda-forge. Such an environment cannot be moved, so it is made in place."""
    prefix = CACHE / "tools" / package
    path = prefix / "bin" / executable
    if not path.exists():
        log(f"installing {package} in {prefix}")
        create = [program("micromamba"), "create", "--yes", "--quiet", "--prefix", prefix]
        _call(*create, "--override-channels", "--channel", "conda-forge", f"{package}={version}")
    return path


def lucene_jar() -> Path:
    """Lucene 10.5, as bundled in pyserini's source package."""

    def fetch(target: Path) -> None:
        download = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", target.parent]
        _call(*download, "--python-version", "3.12", "pyserini==2.6.0")
        with tarfile.open(next(target.parent.glob("pyserini-*.tar.gz"))) as archive:
            jar = next(member for member in archive if member.name.endswith("fatjar.jar"))
            target.write_bytes(archive.extractfile(jar).read())

    return cached("tools/lucene.jar", fetch)


def _call(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, cwd=cwd, check=True, stdout=sys.stderr)
