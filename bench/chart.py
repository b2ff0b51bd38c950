#!/usr/bin/env python3
"""Draw compare.py's results as an SVG chart, or print them as a Markdown table.

    chart.py results.tsv >chart.svg
    chart.py --markdown results.tsv

The input is the TSV file, or the text table that compare.py prints.
"""
import argparse
import math
import sys
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

import results
from results import Result, Row

# There is no background, so each colour must stand out from both white and near black.
TEXT_COLOUR, AHEAD, BEHIND = "#737d8c", "#2f81f7", "#d9730d"
WIDTH, PANEL, TOP, LINE = 900, 430, 100, 22
CHARACTER_WIDTH = 7  # the width allowed for a character
LEAD_WIDTH, FLOOR_WIDTH = 44, 52


class Axis(NamedTuple):
    """Logarithmic, so that twice as fast and half as fast are bars of one length."""
    low: float
    high: float
    left: float
    right: float

    def x(self, ratio: float) -> float:
        part = math.log(ratio / self.low) / math.log(self.high / self.low)
        return self.left + part * (self.right - self.left)

    def ticks(self) -> list[float]:
        steps = (1, 2, 5) if self.high / self.low <= 150 else (1,)
        every = (step * 10.0 ** power for power in range(-3, 6) for step in steps)
        return [tick for tick in every if self.low <= tick <= self.high]


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def times(ratio: float) -> str:
    return f"{ratio:.{0 if ratio >= 9.95 else 1 if ratio >= 1.995 else 2}f}×"


def short_name(row: Row) -> str:
    name, _, extent_size = row.name.partition("@")
    return name.rpartition("-")[0] + (f", {extent_size} B" if extent_size else "")


def grid(axis: Axis, bottom: int) -> Iterator[str]:
    for tick in axis.ticks():
        yield (f'<path d="M{axis.x(tick):.1f} {TOP}V{bottom}" stroke="{TEXT_COLOUR}" '
               f'stroke-opacity="{1 if tick == 1 else 0.2}"/>')
        yield text(axis.x(tick), bottom + 16, f"{tick:g}×", "middle", 'font-size="11"')


def bar(row: Row, axis: Axis, y: int) -> Iterator[str]:
    if not row.lead:
        cause = results.get_failures(row.cells) or ["no comparison"]
        yield text(axis.x(1) + 5, y + 15, cause[0], style=f'fill="{BEHIND}"')
        return
    left, right = sorted((axis.x(1), axis.x(row.lead)))
    colour = AHEAD if row.lead >= 1 else BEHIND
    yield (f'<rect x="{left:.1f}" y="{y + 4}" width="{max(right - left, 1):.1f}" '
           f'height="{LINE - 8}" fill="{colour}"/>')
    yield text(right + 5, y + 15, times(row.lead), style=f'fill="{colour}" font-weight="bold"')


def panel(title: str, rows: list[Row], axis: Axis, width: int) -> Iterator[str]:
    yield text(0, TOP - 10, title, style='font-size="14" font-weight="bold"')
    yield text(width, TOP - 10, "time ÷ plain", "end", 'font-size="11"')
    yield from grid(axis, TOP + LINE * len(rows))
    for index, row in enumerate(sorted(rows, key=lambda row: -(row.lead or 0))):
        y = TOP + LINE * index
        yield text(0, y + 15, short_name(row))
        yield from bar(row, axis, y)
        yield text(width, y + 15, times(row.floor) if row.floor else "-", "end")


def svg(rows: list[Row], title: str) -> Iterator[str]:
    kinds = {"Writes": [row for row in rows if "-write" in row.name],
             "Reads": [row for row in rows if "-write" not in row.name]}
    panels = {kind: some for kind, some in kinds.items() if some}
    width = PANEL if len(panels) == 2 else WIDTH - 8
    leads = [row.lead for row in rows if row.lead]
    axis = Axis(min([1, *leads]), max([2, *leads]),
                8 + CHARACTER_WIDTH * max(len(short_name(row)) for row in rows),
                width - LEAD_WIDTH - FLOOR_WIDTH)
    height = TOP + LINE * max(map(len, panels.values())) + 26
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
           f'viewBox="0 0 {WIDTH} {height}" role="img" fill="{TEXT_COLOUR}" font-size="13" '
           'font-family="Helvetica, Arial, sans-serif">')
    yield f"<title>{escape(title)}</title>"
    yield text(4, 22, title, style='font-size="18" font-weight="bold"')
    yield text(4, 43, "Bars: the fastest peer's time over Brio's, log scale; longer is better. "
                      f"Geometric mean {results.mean_lead(rows)}×.")
    yield text(4, 61, "Right column: Brio's time over that of plain contiguous system calls for as "
                      "many bytes; lower is better.")
    for left, (kind, some) in zip((4, WIDTH - PANEL - 4), panels.items()):
        yield f'<g transform="translate({left} 0)">'
        yield from panel(kind, some, axis, width)
        yield "</g>"
    yield "</svg>"


def markdown_cell(cell: Result | str) -> str:
    return cell if isinstance(cell, str) else f"{cell.seconds * 1e3:.1f} (+{cell.growth:.0f})"


def markdown(rows: list[Row]) -> Iterator[str]:
    labels = list(dict.fromkeys(label for row in rows for label in row.cells))
    yield "Times are in ms, with the growth of a rank's memory in MiB in brackets.\n"
    yield f"| Workload | Plain calls | {' | '.join(labels)} | Lead | Brio ÷ plain |"
    yield "|---|" + "---:|" * (len(labels) + 3)
    for row in rows:
        cells = " | ".join(markdown_cell(row.cells.get(label, "-")) for label in labels)
        yield (f"| {row.name} | {row.plain * 1e3:.1f} | {cells} | "
               f"{results.ratio_text(row.lead)} | {results.ratio_text(row.floor)} |")
    yield f"\nThe geometric mean of the leads is {results.mean_lead(rows)}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=argparse.FileType(), help="a file, or - for standard input")
    parser.add_argument("--markdown", action="store_true", help="print the table, not the chart")
    parser.add_argument("--title", default="How many times faster Brio is than the fastest peer")
    args = parser.parse_args()
    try:
        rows = [row for row in results.parse(args.input.read())
                if set(row.cells.values()) != {"skipped"}]
    except (TypeError, ValueError, ZeroDivisionError) as error:
        sys.exit(f"chart: {args.input.name} has a malformed row: {error}")
    if not rows:
        sys.exit(f"chart: {args.input.name} has no results")
    lines = markdown(rows) if args.markdown else svg(rows, args.title)
    sys.stdout.buffer.write(("\n".join(lines) + "\n").encode())


if __name__ == "__main__":
    main()
