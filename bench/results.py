"""A comparison's rows, as a text table and as a TSV file. Both can be read back."""
import re
import statistics
from collections.abc import Iterable
from typing import NamedTuple

TSV_HEADER = "workload\tcontender\tseconds\tplain_seconds\tgrowth_mib\n"


class Result(NamedTuple):
    seconds: float
    plain: float
    growth: float


class Row(NamedTuple):
    """With several builds of Brio, each ratio is the worst build's."""
    name: str
    cells: dict[str, Result | str]  # by contender; a word says why there is no result
    plain: float
    lead: float | None   # the fastest peer's time over Brio's
    floor: float | None  # Brio's time over that of the plain calls


def is_brio(label: str) -> bool:
    return label.startswith("brio/")


def get_results(cells: dict[str, Result | str], brio: bool) -> dict[str, Result]:
    return {label: cell for label, cell in cells.items()
            if isinstance(cell, Result) and is_brio(label) == brio}


def get_failures(cells: dict[str, Result | str]) -> list[str]:
    """Brio's only."""
    return [cell for label, cell in cells.items()
            if is_brio(label) and isinstance(cell, str) and cell != "skipped"]


def make_row(name: str, cells: dict[str, Result | str]) -> Row:
    brio_results, peer_results = get_results(cells, True).values(), get_results(cells, False).values()
    plain = statistics.median([result.plain for result in (*brio_results, *peer_results)] or [0.0])
    if not brio_results or get_failures(cells):
        return Row(name, cells, plain, None, None)
    lead = min(r.seconds for r in peer_results) / max(r.seconds for r in brio_results) if peer_results else None
    return Row(name, cells, plain, lead, max(r.seconds / r.plain for r in brio_results))


def mean_lead(rows: list[Row]) -> str:
    leads = [row.lead for row in rows if row.lead]
    return f"{statistics.geometric_mean(leads):.2f}" if leads else "-"


def ratio_text(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}"


def table_header(labels: Iterable[str], width: int) -> str:
    return f"{'':{width}}  plain" + "".join(f"{label:>15}" for label in labels) + "    lead  floor"


def table_line(row: Row, width: int) -> str:
    cells = (cell if isinstance(cell, str) else f"{cell.seconds * 1e3:.1f} +{cell.growth:.0f}M"
             for cell in row.cells.values())
    return (f"{row.name:{width}} {row.plain * 1e3:6.1f}" + "".join(f" {c:>14}" for c in cells)
            + f" {ratio_text(row.lead):>7} {ratio_text(row.floor):>6}")


def tsv_lines(row: Row) -> str:
    return "".join(f"{row.name}\t{label}\t"
                   + (f"{cell}\t\t" if isinstance(cell, str) else "\t".join(map(str, cell))) + "\n"
                   for label, cell in row.cells.items())


def parse_tsv(lines: list[str]) -> list[Row]:
    cells: dict[str, dict[str, Result | str]] = {}
    for line in lines:
        if line.strip() and not line.startswith(("#", "workload\t")):
            name, label, *figures = line.split()
            cells.setdefault(name, {})[label] = (
                figures[0] if len(figures) == 1 else Result(*map(float, figures)))
    return [make_row(name, row) for name, row in cells.items()]


def parse_table_line(line: str, labels: list[str]) -> Row:
    """The ratios are taken as printed, since the times beside them are rounded."""
    name, milliseconds, rest = line.partition("MISSED")[0].split(maxsplit=2)
    plain = float(milliseconds) / 1e3
    words = re.findall(r"([\d.]+) \+(-?\d+)M|(\S+)", rest)
    cells: dict[str, Result | str] = {
        label: word or Result(float(time) / 1e3, plain, float(growth))
        for label, (time, growth, word) in zip(labels, words[:len(labels)], strict=True)}
    lead, floor = [None if word in ("-", "inf") else float(word)
                   for _, _, word in words[len(labels):]] or [None, None]
    return Row(name, cells, plain, lead, floor)


def parse(text: str) -> list[Row]:
    """Reads either form. Other output around a text table is passed over."""
    lines = text.splitlines()
    if TSV_HEADER in text:
        return parse_tsv(lines)
    rows, labels = [], []
    for line in lines:
        if line.split()[:1] == ["plain"]:
            labels = [word for word in line.split()[1:] if word not in ("lead", "floor")]
        elif labels and re.match(r"\S+-(read|write)(@\d+)? +\d", line):
            rows.append(parse_table_line(line, labels))
    return rows
