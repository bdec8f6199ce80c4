"""Printing what was left out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from findling.cli.terminal import DIM, YELLOW, Style

if TYPE_CHECKING:
    from findling.library import Library

EXAMPLES = 5


def skips_as_json(library: Library, sources: Sequence[str]) -> list[dict[str, str]]:
    skips = library.skips(*sources)
    return [{"id": skip.id, "reason": skip.reason, "detail": skip.detail} for skip in skips]


def print_skips(
    library: Library, sources: Sequence[str], counts: dict[str, int], limit: int | None = EXAMPLES
) -> None:
    if not counts:
        return
    style = Style()
    print("Skipped:")
    for reason, number in counts.items():
        print(f"  {style(reason, YELLOW)}: {number:,}")
        for skip in library.skips(*sources, reason=reason, limit=limit):
            print(f"    {style.link(skip.id)}  {style(skip.detail, DIM)}".rstrip())
        if limit and number > limit:
            print(style(f"    and {number - limit:,} more", DIM))
    if limit and max(counts.values()) > limit:
        print(style("`findling status --skipped` names them all.", DIM))
