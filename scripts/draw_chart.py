#!/usr/bin/env python3
"""Draws a table of docs/performance.md. Usage: draw_chart.py speed|sizes > docs/NAME.svg"""

import argparse
import math
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
LINE, AXIS, UNIT, WIDTH = 20, 150, 230, 930  # in pixels; UNIT is a ratio of 1
LONGEST = 1.9  # a longer bar is cut, so that the others stay readable
COLOURS = ["#08306b", "#2b7bba", "#17a2a2", "#7b4fb5", "#d95f02", "#2e8b3a", "#c2185b", "#777"]


class Row(NamedTuple):
    name: str
    peer: str
    ratio: float
    label: str


def read_table(first_heading: str) -> list[list[str]]:
    """The cells of the table whose first column has this heading, with the headings first."""
    page = PAGE.read_text(encoding="utf-8")
    lines = page[page.index(f"\n\n| {first_heading} |") + 2 :].split("\n\n", 1)[0].splitlines()
    return [[cell.strip(" *") for cell in line.split("|")[1:-1]] for line in lines[:1] + lines[2:]]


def read_rows() -> Iterator[Row | str]:
    """The benchmarks, and the table's bold headings as text."""
    for name, _, _, peer, _, ratio, *_ in read_table("benchmark")[1:]:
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


def begin(height: int, title: str) -> Iterator[str]:
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
           'font-family="sans-serif" font-size="13">')
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(10, 4, f"{title} The black line marks equal speed.")


def draw_speed() -> Iterator[str]:
    rows = list(read_rows())
    yield from begin(LINE * (len(rows) + 2), "Speed of knap relative to each peer.")
    for number, row in enumerate(rows):
        yield "".join(draw(row, LINE * (number + 1) + 10))


def draw_sizes() -> Iterator[str]:
    headings, *rows = read_table("elements")
    sizes = [int(each.replace(",", "")) for each in headings[1:]]

    def x_of(size: int) -> int:
        return round(60 + 125 * math.log10(size / sizes[0]))

    def y_of(ratio: float) -> int:
        return round(400 - 160 * (ratio - 0.5))

    right = x_of(sizes[-1])
    yield from begin(430, "Speed of knap relative to CUB, against the number of elements.")
    for ratio in (0.5, 1.0, 1.5, 2.0, 2.5):
        colour = "black" if ratio == 1 else "#ddd"
        yield f'<path d="M60 {y_of(ratio)}H{right}" stroke="{colour}"/>'
        yield text(50, y_of(ratio) - 10, str(ratio), ' text-anchor="end"')
    for power in range(3, 9):
        yield text(x_of(10**power), 404, f"{10**power:,}", ' text-anchor="middle"')
    label_y = 0
    rows.sort(key=lambda row: -float(row[-1]))
    for (name, *ratios), colour in zip(rows, COLOURS, strict=True):
        points = [f"{x_of(n)},{y_of(float(r))}" for n, r in zip(sizes, ratios, strict=True)]
        yield f'<path d="M{" ".join(points)}" fill="none" stroke="{colour}" stroke-width="2"/>'
        label_y = max(y_of(float(ratios[-1])) - 10, label_y + 15)  # labels must not overlap
        yield text(right + 8, label_y, name, f' fill="{colour}"')


def main() -> None:
    charts = {"speed": draw_speed, "sizes": draw_sizes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chart", choices=charts)
    print(*charts[parser.parse_args().chart](), "</svg>", sep="\n")


if __name__ == "__main__":
    main()
