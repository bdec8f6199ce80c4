"""A drawing of the top of the link graph: pages on two arcs, and links as chords between them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

WIDTH = 880
_ARC_RADIUS = 200
_ROW_HEIGHT = 44
_MARGIN = 36
_SMALLEST, _LARGEST = 4, 16  # Radii of the dots.


@dataclass(frozen=True)
class Dot:
    id: str
    x: float
    y: float
    radius: float
    on_left: bool


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    dots: list[Dot]
    chords: dict[str, list[str]]  # SVG paths, by the page that they point to.


def draw(pages: Sequence[tuple[str, float]], links: Iterable[tuple[str, str]]) -> Drawing:
    """Lay out pages, given with their ranks, highest first. A dot's area follows its rank."""
    rows = (len(pages) + 1) // 2
    height = max(rows - 1, 3) * _ROW_HEIGHT + 2 * _MARGIN
    dots = {}
    for place, (id, rank) in enumerate(pages):
        row, on_right = divmod(place, 2)
        level = 2 * row / (rows - 1) - 1 if rows > 1 else 0  # From -1 at the top to 1.
        reach = _ARC_RADIUS * math.sqrt(1 - 0.85 * level**2)
        dots[id] = Dot(
            id,
            x=round(WIDTH / 2 + (reach if on_right else -reach), 1),
            y=round(height / 2 + level * (height / 2 - _MARGIN), 1),
            radius=round(max(_SMALLEST, _LARGEST * math.sqrt(rank / (pages[0][1] or 1))), 1),
            on_left=not on_right,
        )
    chords: dict[str, list[str]] = {id: [] for id in dots}
    for origin, target in links:
        chords[target].append(_chord(dots[origin], dots[target], height))
    return Drawing(WIDTH, height, list(dots.values()), chords)


def _chord(origin: Dot, target: Dot, height: int) -> str:
    """A curve that bends towards the centre and stops short of the target, to show its arrow."""
    bend_x = (origin.x + target.x + WIDTH) / 4
    bend_y = (origin.y + target.y + height) / 4
    share = (target.radius + 3) / math.hypot(bend_x - target.x, bend_y - target.y)
    end_x, end_y = target.x + (bend_x - target.x) * share, target.y + (bend_y - target.y) * share
    return f"M{origin.x} {origin.y}Q{bend_x:.1f} {bend_y:.1f} {end_x:.1f} {end_y:.1f}"
