"""Gathers the texts of the links that lead to each page, in bounded memory."""

import heapq
import pickle
from collections.abc import Iterator
from functools import reduce
from itertools import groupby
from operator import itemgetter
from tempfile import TemporaryFile

import cython
from cython import cast, cfunc, size_t
from cython.cimports.findling.native.buffer import Buffer
from cython.cimports.findling.native.machine import u32, u32_p
from cython.cimports.findling.native.strings import StringTable, Text

MAX_ANCHORS = 1000  # Texts kept for one page, the most used first.
# A text that many pages use counts for more than one that a single page uses, but not by much.
MAX_REPEATS = cython.declare(size_t, 3)

# `earlier` is the number, plus one, of the pair before this one that has the same page.
Entry = cython.struct(uses=u32, earlier=u32)


@cython.final
@cython.cclass
class AnchorTally:
    """Counts pairs of a page and a text. Past `budget` bytes they go to a file in `scratch`."""

    def __init__(self, scratch: object, budget: size_t) -> None:
        self.scratch, self.budget, self.runs, self.pair = scratch, budget, [], Buffer()
        self._clear()

    def _clear(self) -> None:
        self.pairs, self.entries, self.newest = StringTable(), Buffer(), Buffer()

    def add(self, page: u32, text: Text) -> cython.int:
        self.pair.size = 0
        cast(u32_p, self.pair.extend(4))[0] = page
        self.pair.append(text.data, text.size)
        number: size_t = self.pairs.intern(Text(self.pair.data, self.pair.size))
        if 8 * number < self.entries.size:
            cast(cython.pointer[Entry], self.entries.data)[number].uses += 1
            return 0
        if page >= self.newest.size // 4:
            self.newest.zeros(4 * (cast(size_t, page) + 1) - self.newest.size)
        newest: u32_p = cast(u32_p, self.newest.data)
        cast(cython.pointer[Entry], self.entries.extend(8))[0] = Entry(1, newest[page])
        newest[page] = number + 1
        if self.pairs.memory() + self.entries.size > self.budget:
            self._spill()
        return 0

    def _spill(self) -> None:
        file = TemporaryFile(dir=self.scratch)  # noqa: SIM115
        self.runs.append(file)
        for counted in self._counted():
            pickle.dump(counted, file)
        pickle.dump(None, file)
        file.seek(0)
        self._clear()

    def _counted(self) -> object:
        """In order, each page that has texts in memory, with the uses of each."""
        page: size_t
        for page in range(self.newest.size // 4):
            if cast(u32_p, self.newest.data)[page]:
                yield page, self._uses(page)

    def _uses(self, page: size_t) -> dict:
        uses: dict = {}
        number: u32 = cast(u32_p, self.newest.data)[page]
        while number:
            entry: Entry = cast(cython.pointer[Entry], self.entries.data)[number - 1]
            pair: Text = self.pairs.at(number - 1)
            uses[pair.data[4 : pair.size]] = entry.uses
            number = entry.earlier
        return uses

    def by_page(self) -> Iterator[tuple[int, bytes]]:
        """In order, each page that has anchor texts, with them as lines."""
        runs = heapq.merge(*map(_read_run, self.runs), self._counted(), key=itemgetter(0))
        for page, parts in groupby(runs, itemgetter(0)):
            yield page, _lines(reduce(_add_up, map(itemgetter(1), parts)))

    def close(self) -> None:
        for file in self.runs:
            file.close()


def _read_run(file: object) -> object:
    while counted := pickle.load(file):
        yield counted


def _add_up(uses: dict, more: dict) -> dict:
    for text, count in more.items():
        uses[text] = uses.get(text, 0) + count
    return uses


@cfunc
def _lines(uses: dict) -> bytes:
    texts: list = sorted(uses)
    texts.sort(key=uses.get, reverse=True)
    lines: list = []
    for text in texts[:MAX_ANCHORS]:
        count: size_t = uses[text]
        for _ in range(min(count, MAX_REPEATS)):
            lines.append(text)
    return b"\n".join(lines[:MAX_ANCHORS])
