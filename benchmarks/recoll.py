"""Recoll, through its command line, in a configuration folder of its own."""

from pathlib import Path

from benchmarks import measure
from benchmarks.cache import program

# Beyond the defaults: read source files, flush less often, and spare it the spelling dictionary
# and a process for each file of unknown type. Its threads follow the number of cores by default.
_TUNING = """\
textunknownasplain = 1
usesystemfilecommand = 0
idxflushmb = 200
noaspell = 1
loglevel = 1
"""


class Recoll:
    def __init__(self, folder: Path, root: Path, tuned: bool = True) -> None:
        self.folder = folder
        self.database = folder / "xapiandb"
        folder.mkdir(exist_ok=True)
        (folder / "recoll.conf").write_text(f'topdirs = "{root}"\n' + _TUNING * tuned)

    def index(self) -> measure.Usage:
        return measure.run(self.index_command())

    def index_command(self) -> list[object]:
        # Its readers run `env python3`, and need the system's, which has their libraries.
        return ["env", "PATH=/usr/bin:/bin", program("recollindex"), "-c", self.folder]

    def search_command(self, query: str, *options: object) -> list[object]:
        return [program("recollq"), "-c", self.folder, *options, query]

    def search(self, query: str, limit: int = 10) -> list[str]:
        """The paths of the best hits for a query in Recoll's language."""
        urls = measure.run(self.search_command(query, "-b", "-n", limit)).output.splitlines()
        return [url.removeprefix("file://") for url in urls]
