"""The query sets: seeded runs of words from a corpus, and public web queries."""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import corpora
from benchmarks.cache import cached, shared
from benchmarks.options import SEED, sample

ANY, ALL, PHRASE = KINDS = ("any word", "all words", "phrase")
_WEB_KINDS = {"union": ANY, "intersection": ALL, "phrase": PHRASE}
_WORD = re.compile(r"\w+")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Query:
    kind: str
    words: Words

    @property
    def text(self) -> str:
        """The query in the syntax that Findling and Tantivy share."""
        if self.kind == PHRASE:
            return f'"{" ".join(self.words)}"'
        return " ".join(f"+{word}" if self.kind == ALL else word for word in self.words)


def from_text(corpus: Path, count: int) -> list[Query]:
    """`count` runs of 2 to 4 words from a file of passages, each as a query of every kind."""

    def make(target: Path) -> None:
        texts = [text for _, text in sample(corpora.read(corpus), 20 * count)]
        target.write_text("".join(" ".join(run) + "\n" for run in word_runs(texts, count)))

    lines = cached(f"queries/{corpus.stem}-{count}.txt", make).read_text().splitlines()
    return [Query(kind, tuple(line.split())) for kind in KINDS for line in lines]


def from_web() -> list[Query]:
    """The union, intersection and phrase queries of search-benchmark-game."""
    lines = (shared("queries") / "benchmark-game.jsonl").read_text().splitlines()
    return [
        Query(_WEB_KINDS[record["tags"][0]], tuple(_WORD.findall(record["query"])))
        for record in map(json.loads, lines)
        if record["tags"][0] in _WEB_KINDS
    ]


def questions(collection: str, count: int) -> list[str]:
    """Real questions from one of the judged collections, as plain lower-case words."""
    lines = (shared("judged") / collection / "queries.jsonl").read_text("utf-8").splitlines()
    texts = (json.loads(line)["text"].lower() for line in sample(lines, count))
    return [" ".join(_WORD.findall(text)) for text in texts]


def word_runs(texts: Sequence[str], count: int, shortest: int = 2, longest: int = 4) -> list[Words]:
    """Runs of consecutive words, of ASCII letters only so that every engine splits them alike."""
    generator = random.Random(SEED)
    runs: list[Words] = []
    while len(runs) < count:
        words = _WORD.findall(generator.choice(texts).lower())
        length = generator.randint(shortest, longest)
        start = generator.randrange(max(1, len(words) - length + 1))
        run = tuple(words[start : start + length])
        if len(run) == length and all(word.isascii() and word.isalpha() for word in run):
            runs.append(run)
    return runs
