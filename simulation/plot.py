#!/usr/bin/env python3
"""Simulate growing jobs, and rewrite docs/scaling.svg and the last section of docs/performance.md.

Start it in the build directory, as make simulate-plot does.
"""
import math
import statistics
from collections.abc import Iterator

import simulate
from jobs import SOURCE_DIRECTORY, Size

NODE_COUNTS = (16, 64, 256, 1024)
RANKS_PER_NODE = 4
PROJECTED_NODE_COUNT = 100_000 // RANKS_PER_NODE
FITTED_POINT_COUNT = 3

# There is no background, so each colour must stand out from both white and near black.
TEXT_COLOUR = "#737d8c"
COLOURS = {"block": "#2f81f7", "lattice": "#2da44e", "cyclic": "#d9730d",
           "unstructured": "#bf4b8a", "buffered-512": "#8957e5"}
PANELS = {"us": "Simulated time, µs", "busiest": "Messages at the busiest rank",
          "memory_kib": "Memory of the largest rank, KiB"}
PANEL_WIDTH, PLOT_WIDTH, PLOT_HEIGHT, LEFT, TOP = 310, 235, 220, 58, 60

HEADING = "## Simulated scaling\n"
SECTION = """{heading}
These figures come from [the simulation](simulation.md), not from hardware. `make simulate-plot` regenerates this
section. Each node has 4 ranks, and each rank writes the same amount at every size.

![Simulated time, messages and memory against the number of nodes](scaling.svg)

{table}

\\* **A projection, not a result:** the power law that fits the three largest simulated sizes, at 100,000 ranks.

The model has links of 25 GB/s and 2 µs, and 0.2 µs for each send or receive. A filesystem call takes 50 µs plus its
bytes at 2 GB/s. Computation and copies take no time, and neither switches nor file servers are ever a bottleneck.
A real filesystem's total bandwidth is limited, so the times show only Brio's own overhead. Trust the counts more.
"""

# For a scenario and a count: its value at each of NODE_COUNTS, and then the projection.
Series = dict[tuple[str, str], list[float]]


def project_value(values: list[float]) -> float:
    slope, intercept = statistics.linear_regression(
        [math.log(count) for count in NODE_COUNTS[-FITTED_POINT_COUNT:]],
        [math.log(value) for value in values[-FITTED_POINT_COUNT:]])
    return float(f"{math.exp(intercept) * PROJECTED_NODE_COUNT ** slope:.2g}")


def measure_series() -> Series:
    tables = [simulate.print_table(Size(node_count, RANKS_PER_NODE), list(COLOURS), [])
              for node_count in NODE_COUNTS]
    series = {(name, key): [float(max(table[name, "write"][key], 1)) for table in tables]
              for name in COLOURS for key in PANELS}
    return {key: [*values, project_value(values)] for key, values in series.items()}


def draw_text(x: float, y: float, text: str, anchor: str = "middle",
              colour: str = TEXT_COLOUR) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def draw_line(points: list[tuple[float, float]], colour: str, attributes: str) -> str:
    coordinates = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{coordinates}" fill="none" stroke="{colour}" {attributes}/>'


def draw_panel(series: Series, key: str, left: float) -> Iterator[str]:
    """Both axes are logarithmic."""
    powers = [math.log10(value) for name in COLOURS for value in series[name, key]]
    low, high = math.floor(min(powers)), math.floor(max(powers)) + 1
    node_counts = (*NODE_COUNTS, PROJECTED_NODE_COUNT)
    xs = [left + PLOT_WIDTH * math.log(count / node_counts[0], node_counts[-1] / node_counts[0])
          for count in node_counts]

    def get_y(value: float) -> float:
        return TOP + PLOT_HEIGHT * (high - math.log10(value)) / (high - low)

    yield (f'<rect x="{xs[-2]:.0f}" y="{TOP}" width="{xs[-1] - xs[-2]:.0f}" '
           f'height="{PLOT_HEIGHT}" fill="{TEXT_COLOUR}" opacity="0.12"/>')
    yield draw_text((xs[-2] + xs[-1]) / 2, TOP + 14, "projection")
    yield draw_text(left + PLOT_WIDTH / 2, TOP - 12, PANELS[key])
    yield draw_text(left + PLOT_WIDTH / 2, TOP + PLOT_HEIGHT + 34, "nodes of 4 ranks")
    for x, count in zip(xs, node_counts):
        yield draw_text(x, TOP + PLOT_HEIGHT + 16, f"{count:,}")
    for tick in (10 ** power for power in range(low, high + 1)):
        yield draw_line([(xs[0], get_y(tick)), (xs[-1], get_y(tick))], TEXT_COLOUR, 'opacity="0.4"')
        yield draw_text(left - 6, get_y(tick) + 4, f"{tick:,}", "end")
    for name, colour in COLOURS.items():
        points = list(zip(xs, map(get_y, series[name, key])))
        yield draw_line(points[:-1], colour, 'stroke-width="2"')
        yield draw_line(points[-2:], colour, 'stroke-width="2" stroke-dasharray="3 4"')
        for x, y in points[:-1]:
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>'


def draw_plot(series: Series) -> Iterator[str]:
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{len(PANELS) * PANEL_WIDTH + 10}" '
           f'height="{TOP + PLOT_HEIGHT + 44}" font-family="sans-serif" font-size="12">')
    for index, (name, colour) in enumerate(COLOURS.items()):
        yield draw_text(LEFT + 120 * index, 18, f"● {name}", "start", colour)
    for index, key in enumerate(PANELS):
        yield from draw_panel(series, key, LEFT + index * PANEL_WIDTH)
    yield "</svg>\n"


def format_table(series: Series) -> Iterator[str]:
    yield (f"| Write | Time in µs at {NODE_COUNTS[0]} nodes | {NODE_COUNTS[-1]:,} | "
           f"{PROJECTED_NODE_COUNT:,}\\* | Messages at the busiest rank at {NODE_COUNTS[0]} | "
           f"{NODE_COUNTS[-1]:,} | {PROJECTED_NODE_COUNT:,}\\* |")
    yield "|---|" + "---:|" * 6
    for name in COLOURS:
        cells = (f"{series[name, key][index]:,.0f}" for key in ("us", "busiest")
                 for index in (0, -2, -1))
        yield f"| `{name}` | {' | '.join(cells)} |"


def main() -> None:
    series = measure_series()
    (SOURCE_DIRECTORY / "docs/scaling.svg").write_text("\n".join(draw_plot(series)), "utf-8")
    page = SOURCE_DIRECTORY / "docs/performance.md"
    before, _, old_section = page.read_text("utf-8").partition(HEADING)
    _, separator, later_sections = old_section.partition("\n## ")
    section = SECTION.format(heading=HEADING, table="\n".join(format_table(series)))
    page.write_text(f"{before.rstrip()}\n\n{section}{separator}{later_sections}", "utf-8")


if __name__ == "__main__":
    main()
