#!/usr/bin/env python3
"""Run the workloads on Brio and its peers, side by side, and print the ratios.

    compare.py --brio mpich4=build/.libs/libbrio.so.1
    compare.py --brio ompi4=LIB --peers ompi4,mpich4:tuned cells-write cells-read
    compare.py --brio ompi4=LIB --pieces 8,512,65536 --overwrite

Each cell is milliseconds and the growth of a rank's memory. "lead" is the fastest peer's time over
Brio's. "floor" is Brio's time over that of plain contiguous system calls for as many bytes. With
several builds, each ratio is the worst build's. The exit status is 1 if a run of Brio fails.
"""
import argparse
import os
import statistics
import sys

import jobs
import results
from results import Result, Row

Target = tuple[float, ...]  # min_lead, max_floor, max_growth
EXTENT_WORKLOADS = ("cells-write", "cells-read", "rows-indep-write", "rows-indep-read")


def read_targets(table: str) -> dict[str, Target]:
    lines = (jobs.BENCH / table).read_text().splitlines()
    rows = [line.split() for line in lines if line and not line.startswith("#")]
    return {row[0]: tuple(map(float, row[1:4])) for row in rows}


def parse_arguments() -> argparse.Namespace:
    parser = jobs.make_parser(__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="workloads (default: targets.tsv's, hdf5-write, pnetcdf-write)")
    add("--rounds", type=jobs.positive, default=1, help="launches of each, in turn")
    add("--pieces", metavar="BYTES,...",
        type=lambda text: list(map(jobs.positive, text.split(","))),
        help="run the cells and rows-indep workloads with extents of these sizes")
    add("--overwrite", action="store_true", help="write over an existing file")
    add("--cold", action="store_true", help="drop the file from the page cache before each run")
    add("--tsv", type=argparse.FileType("w"), default=os.devnull, help="write the results there")
    add("--check", action="store_true", help="mark the rows that miss their targets, and fail if any")
    return parser.parse_args()


def workloads(args: argparse.Namespace, targets: dict[str, Target]) -> list[str]:
    if args.pieces:
        return [f"{name}@{size}" for name in args.names or EXTENT_WORKLOADS for size in args.pieces]
    applications = [] if args.nodes else [f"{name}-write" for name in jobs.APPLICATIONS]
    return args.names or [*targets, *applications]


def conditions(args: argparse.Namespace) -> list[str]:
    return ["--overwrite"] * bool(args.overwrite) + ["--cold"] * bool(args.cold or args.nodes)


def combine_rounds(runs: tuple[list[float] | str, ...]) -> Result | str:
    for run in runs:
        if isinstance(run, str):
            return run
    seconds, plain, growth = zip(*runs)
    return Result(statistics.median(seconds), statistics.median(plain), max(growth))


def measure(bench: jobs.Jobs, name: str) -> Row:
    stem = name.rpartition("-")[0]
    program = stem if stem in jobs.APPLICATIONS else "patterns"
    words = [name, *conditions(bench.args)]
    rounds = [[bench.launch(contender, program, words) for contender in bench.contenders]
              for _ in range(bench.args.rounds)]
    return results.make_row(name, {contender.label: combine_rounds(runs)
                                   for contender, runs in zip(bench.contenders, zip(*rounds))})


def meets_target(row: Row, target: Target) -> bool:
    min_lead, max_floor, max_growth = target
    return (row.floor is not None and row.floor <= max_floor
            and (row.lead is None or row.lead >= min_lead)
            and all(r.growth <= max_growth for r in results.get_results(row.cells, True).values()))


def main() -> int:
    args = parse_arguments()
    nodes_table = "targets-lustre.tsv" if "LUSTRE_OPTIONS" in os.environ else "targets-nodes.tsv"
    targets = read_targets(nodes_table if args.nodes else "targets.tsv")
    names = workloads(args, targets)
    width = max(20, *map(len, names))
    rows, missed = [], []
    with jobs.prepare(args) as bench:
        ranks = f"{os.environ['NODES']} x {os.environ['RANKS']}" if args.nodes else args.ranks
        print(f"# {ranks} ranks, {args.mib} MiB, median of {args.rounds} x {args.reps}",
              *conditions(args), file=args.tsv)
        args.tsv.write(results.TSV_HEADER)
        print(results.table_header((contender.label for contender in bench.contenders), width), flush=True)
        for name in names:
            rows.append(row := measure(bench, name))
            line = results.table_line(row, width)
            if args.check and name in targets and not meets_target(row, targets[name]):
                missed.append(name)
                line += "  MISSED (lead %g, floor %g, +%gM)" % targets[name]
            print(line, flush=True)
            print(results.tsv_lines(row), end="", file=args.tsv, flush=True)
    summary = f"; {len(missed)} missed: {' '.join(missed)}" if args.check else ""
    print(f"geometric mean lead {results.mean_lead(rows)}{summary}")
    return int(bool(missed) or any(results.get_failures(row.cells) for row in rows))


if __name__ == "__main__":
    sys.exit(main())
