"""`python -m benchmarks.chart RESULTS.json CHART.svg` draws the engine suite's main figures."""

import json
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

from benchmarks.options import OURS
from benchmarks.queries import KINDS
from benchmarks.report import figure

PANELS = [
    *(
        ("Top 10, words from the text", f"{kind}, mean µs", f"Top 10, {kind}", "µs")
        for kind in KINDS
    ),
    ("Indexing the passages", "CPU time, s", "Indexing, CPU time", "s"),
]
PANEL_WIDTH, PANEL_HEIGHT = 360, 116
NAME_WIDTH, BAR_WIDTH, LINE_HEIGHT = 66, 210, 24
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 } .page { fill: #fff } .ours { fill: #1a7f64 } .peer { fill: #afb8c1 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .ours { fill: #3fb997 } .peer { fill: #57606a }
}"""


def draw(tables: list[dict]) -> str:
    rows = {table["title"]: table["rows"] for table in tables}
    width, height = 2 * PANEL_WIDTH + 16, 2 * PANEL_HEIGHT + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img">',
        "<title>Search and indexing times. A shorter bar is better.</title>",
        f'<style>{STYLE}</style><rect class="page" width="100%" height="100%"/>',
    ]
    for number, (table, measure, title, unit) in enumerate(PANELS):
        row, column = divmod(number, 2)
        parts.append(f'<g transform="translate({16 + column * PANEL_WIDTH} {row * PANEL_HEIGHT})">')
        parts += [*_panel(title, rows[table][measure]["values"], unit), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _panel(title: str, values: dict[str, float], unit: str) -> Iterator[str]:
    yield f'<text class="title" y="26">{escape(title)}</text>'
    for line, (system, value) in enumerate(values.items()):
        top, length = 38 + line * LINE_HEIGHT, BAR_WIDTH * value / max(values.values())
        kind, label = "ours" if system == OURS else "peer", f"{figure(value)} {unit}"
        yield f'<text y="{top + 13}">{escape(system)}</text>'
        yield f'<rect class="{kind}" x="{NAME_WIDTH}" y="{top}" width="{length:.1f}" height="17"/>'
        yield f'<text x="{NAME_WIDTH + length + 6:.1f}" y="{top + 13}">{label}</text>'


if __name__ == "__main__":
    results, chart = map(Path, sys.argv[1:])
    chart.write_text(draw(json.loads(results.read_text())["tables"]), "utf-8")
