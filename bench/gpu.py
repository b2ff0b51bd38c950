#!/usr/bin/env python3
"""Time MPI-IO from the memory of a real NVIDIA GPU, on Brio and its peers, as a Markdown table.

    gpu.py --brio ompi5=build/.libs/libbrio.so.1 --peers ompi5,ompi5:romio

Cells are milliseconds, and --mib is per rank. "device" passes the device pointer, "staged" first
copies the whole buffer to pinned memory, and "host" starts there. "lead" is the fastest peer's time
over Brio's from device memory. "floor" is Brio's time from device memory over that from host
memory. The exit status is 1 if a run of Brio fails, or with --check if it misses a target.

small-calls will probably miss its targets, since each blocking call waits for a copy of its own. So
will the read of particles, which takes a copy per extent.
"""
import os
import statistics
import sys

import jobs

MAX_FLOORS = {"slab": 1.25, "ghost3d": 1.25, "small-calls": 2, "overlap": 1.25, "field": 2,
              "particles": 2}
MIN_LEAD, MIN_MEAN_LEAD = 1, 2

Launch = tuple[jobs.Contender, list[str]]  # contender, and the sources that it measures in one job
Cell = float | str  # milliseconds, or why there are none


def list_launches(contenders: list[jobs.Contender]) -> list[Launch]:
    """A peer's run from device memory may crash or time out, so it is a job of its own."""
    launches: list[Launch] = []
    for contender in contenders:
        if contender.library:
            launches.append((contender, ["staged", "host", "device"]))
            continue
        if not contender.variant:
            launches.append((contender, ["device"]))
        launches.append((contender, ["staged"]))
    return launches


def measure_workload(bench: jobs.Jobs, launches: list[Launch], name: str) -> dict[str, list[Cell]]:
    """Returns the cells of each row, in the order of `launches`. The last is Brio's from device."""
    directions = ["write"] if name == "overlap" else ["write", "read"]
    rows: dict[str, list[Cell]] = {f"{name}-{direction}": [] for direction in directions}
    for contender, sources in launches:
        os.environ["OMPI_MCA_opal_cuda_support"] = str(int(sources == ["device"]))
        seconds = bench.launch(contender, "gpu", [name, *sources])
        for index, cells in enumerate(rows.values()):
            for column in range(len(sources)):
                cells.append(seconds if isinstance(seconds, str)
                             else 1e3 * seconds[index * len(sources) + column])
    return rows


def format_row(cells: list[Cell]) -> str:
    return "| " + " | ".join(c if isinstance(c, str) else f"{c:.2f}" for c in cells) + " |"


def main() -> int:
    parser = jobs.make_parser(__doc__)
    parser.add_argument("names", nargs="*", help=f"workloads (default: {' '.join(MAX_FLOORS)})")
    parser.add_argument("--check", action="store_true", help="also fail if a target is missed")
    args = parser.parse_args()
    if len(args.brio) != 1 or not set(args.names) <= set(MAX_FLOORS):
        parser.error(f"give --brio once, and workloads among {', '.join(MAX_FLOORS)}")
    leads, missed, has_failed = [], [], False
    with jobs.prepare(args) as bench:
        launches = list_launches(bench.contenders)
        columns = [f"{contender.label} {source}" for contender, sources in launches for source in sources]
        print(format_row(["Workload", *columns, "lead", "floor"]))
        print("|---" + "|---:" * (len(columns) + 2) + "|", flush=True)
        for name in args.names or MAX_FLOORS:
            for row, cells in measure_workload(bench, launches, name).items():
                host, device = cells[-2:]
                peers = [cell for cell in cells[:-3] if not isinstance(cell, str)]
                ratios: list[Cell] = ["-", "-"]
                if isinstance(host, str) or isinstance(device, str):
                    has_failed = True
                    missed.append(row)
                else:
                    ratios[1] = device / host
                    if peers:
                        leads.append(min(peers) / device)
                        ratios[0] = leads[-1]
                    if device / host > MAX_FLOORS[name] or not peers or leads[-1] < MIN_LEAD:
                        missed.append(row)
                print(format_row([row, *cells, *ratios]), flush=True)
    if leads:
        mean_lead = statistics.geometric_mean(leads)
        print(f"\nmean lead: geometric {mean_lead:.2f}, arithmetic {statistics.mean(leads):.2f}")
        if mean_lead < MIN_MEAN_LEAD:
            missed.append("mean lead")
    print(f"missed targets: {', '.join(missed) or 'none'}")
    return int(has_failed or (args.check and bool(missed)))


if __name__ == "__main__":
    sys.exit(main())
