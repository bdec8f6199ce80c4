"""Cutting a text into passages that are short enough for the model to read whole."""

import re
from collections.abc import Iterator

PASSAGE_LENGTH = 1000
"""In characters: about 200 tokens of English prose."""

# Where to cut, best first: between paragraphs, sentences, lines, words.
_BREAKS = tuple(map(re.compile, (r"\n\s*\n", r"[.!?]\s|[。！？]", r"\n", r"\s")))
_WORD = re.compile(r"\w")


def split_passages(text: str, length: int = PASSAGE_LENGTH) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each passage. Together they hold every word of the text.

    Passages are of similar length, because a short remnant would say too little to be judged.
    """
    start = 0
    while start < len(text):
        remaining = len(text) - start
        count = -(-remaining // length)
        share = remaining // count
        end = len(text) if count == 1 else _break_near(text, start + share, share // 5)
        if _WORD.search(text, start, end):
            yield start, end
        start = end


def _break_near(text: str, target: int, reach: int) -> int:
    for pattern in _BREAKS:
        ends = [match.end() for match in pattern.finditer(text, target - reach, target + reach)]
        if ends:
            return min(ends, key=lambda end: abs(end - target))
    return target
