#!/usr/bin/env python3
"""Draws the first table of docs/performance.md. Usage: draw_chart.py > docs/speed.svg"""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
LINE, AXIS, UNIT, WIDTH = 20, 150, 230, 930  # in pixels; UNIT is a ratio of 1
LONGEST = 1.9  # a longer bar is cut, so that the others stay readable


class Row(NamedTuple):
    name: str
    peer: str
    ratio: float
    label: str


def read_rows() -> Iterator[Row | str]:
    """The first table's rows, and its bold headings as text."""
    table = PAGE.read_text(encoding="utf-8").split("\n|", 1)[1].split("\n\n", 1)[0]
    for line in table.splitlines()[2:]:
        name, _, _, peer, _, ratio = (c.strip(" *") for c in line.split("|")[1:7])
        yield Row(name, peer.replace("`", ""), float(ratio), ratio) if ratio else name


def text(x: float, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 14}"{style}>{escape(words)}</text>'


def draw(row: Row | str, y: int) -> Iterator[str]:
    if isinstance(row, str):
        yield text(10, y, row, ' font-weight="bold"')
        return
    length = UNIT * min(row.ratio, LONGEST)
    yield text(AXIS - 8, y, row.name, ' text-anchor="end"')
    yield f'<rect x="{AXIS}" y="{y + 2}" width="{length:.0f}" height="{LINE - 4}" fill="#2b7bba"/>'
    yield text(AXIS + 6, y, row.label, ' fill="white"')
    if row.ratio > LONGEST:
        yield f'<path d="M{AXIS + length - 20:.0f} {y}l-8 {LINE}" stroke="white" stroke-width="4"/>'
    yield f'<path d="M{AXIS + UNIT} {y}v{LINE}" stroke="black"/>'
    yield text(AXIS + UNIT * LONGEST + 10, y, row.peer, ' fill="#555"')


def main() -> None:
    rows = list(read_rows())
    height = LINE * (len(rows) + 2)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
          'font-family="sans-serif" font-size="13">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(text(10, 4, "Speed of knap relative to each peer. The black line marks equal speed."))
    for number, row in enumerate(rows):
        print(*draw(row, LINE * (number + 1) + 10), sep="")
    print("</svg>")


if __name__ == "__main__":
    main()
