"""The part of a document that its preview shows, as lines with their matches marked."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from findling.document import Document

Span = tuple[int, int]

PART_LENGTH = 100_000  # Characters. A browser lays out this many at once.
_PASSAGE_LENGTHS = (200, 30)  # The short one breaks ties.
_MATCHES_WEIGHED = 2000


@dataclass(frozen=True)
class Run:
    """Text that lies within one match, or outside all."""

    text: str
    match: int | None = None  # From 1.
    continued: bool = False  # The match began on an earlier line.


@dataclass(frozen=True)
class Line:
    runs: list[Run]
    is_heading: bool
    page: int | None  # The page that begins here, from 1.


def locate(
    text: str, matches: Sequence[Span], match: int | None, part: int | None
) -> tuple[int, int]:
    """The numbers of the match and the part to show, given either or neither. No match is 0.

    A number past the end means the last: the document may have shrunk since the link was made.
    """
    if part and not match:
        part = min(part, part_count(text))
        first = bisect_left(matches, (_part_end(text, part - 1), 0))
        return min(first + 1, len(matches)), part
    if not matches:
        return 0, 1
    match = min(match or _best_match(text, matches), len(matches))
    return match, _part_holding(text, matches[match - 1][0])


def _best_match(text: str, matches: Sequence[Span]) -> int:
    """The number of the first match that opens a passage with the most different words."""
    weighed = matches[:_MATCHES_WEIGHED]
    words = [text[start:end].casefold()[:5] for start, end in weighed]  # Roughly their stems.

    def variety(first: int) -> list[int]:
        ends = ((weighed[first][0] + length, 0) for length in _PASSAGE_LENGTHS)
        return [len(set(words[first : bisect_left(weighed, end)])) for end in ends]

    return max(range(len(weighed)), key=variety) + 1


def part_count(text: str) -> int:
    return max(1, -(-len(text) // PART_LENGTH))


def _part_holding(text: str, offset: int) -> int:
    part = offset // PART_LENGTH + 1
    return part + 1 if offset >= _part_end(text, part) else part


def lines(document: Document, matches: Sequence[Span], part: int) -> Iterator[Line]:
    text = document.text
    start = _part_end(text, part - 1)
    headings = set(document.headings)
    for line in text[start : _part_end(text, part)].splitlines(keepends=True):
        end = start + len(line)
        page = bisect_left(document.pages, end)
        begins_page = page > 0 and document.pages[page - 1] >= start
        runs = list(_runs(text, matches, start, start + len(line.splitlines()[0])))
        yield Line(runs, line.strip("# \r\n") in headings, page if begins_page else None)
        start = end


def _part_end(text: str, part: int) -> int:
    """Parts end with a line where one is near, so that no word is cut."""
    limit = part * PART_LENGTH
    if not 0 < limit < len(text):
        return min(limit, len(text))
    return text.rfind("\n", limit - PART_LENGTH // 10, limit) + 1 or limit


def _runs(text: str, matches: Sequence[Span], start: int, end: int) -> Iterator[Run]:
    done = start
    first = bisect_right(matches, start, key=lambda match: match[1])
    for number in range(first, bisect_left(matches, (end, 0))):
        begins, ends = matches[number]
        yield Run(text[done:begins])
        done = min(ends, end)
        yield Run(text[max(begins, start) : done], number + 1, continued=begins < start)
    yield Run(text[done:end])
