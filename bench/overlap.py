#!/usr/bin/env python3
"""Print how much of a nonblocking write is hidden behind other work, as a Markdown table.

    overlap.py --brio ompi4=build/.libs/libbrio.so.1

"Alone" is the write with nothing to overlap. "Exposed" is what it adds to work that lasts twice as
long and calls no MPI. "Hidden" is the rest of it, kept within 0 and 100%. Where every core has a
rank, computing leaves the write no core; sleeping shows what a spare one would hide.
"""
import itertools
import sys

import jobs


def cells(figures: list[float] | str) -> str:
    if isinstance(figures, str):
        return f"{figures} | - | -"
    alone, exposed = figures[0], max(figures[1], 0)
    return f"{alone * 1e3:.1f} | {exposed * 1e3:.1f} | {max(1 - exposed / alone, 0):.0%}"


def main() -> int:
    failed = False
    with jobs.prepare(jobs.make_parser(__doc__).parse_args()) as bench:
        print("| Write | Other work | MPI-IO | Alone, ms | Exposed, ms | Hidden |")
        print("|---|---|---|---:|---:|---:|", flush=True)
        for pattern, work, contender in itertools.product(
                ("contiguous", "strided"), ("computing", "sleeping"), bench.contenders):
            figures = bench.launch(contender, "overlap", [pattern, work])
            failed |= bool(contender.library) and isinstance(figures, str)
            print(f"| {pattern} | {work} | {contender.label} | {cells(figures)} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
