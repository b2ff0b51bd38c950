#!/usr/bin/env python3
"""Run Brio on a simulated machine. Start it in the build directory; see docs/simulation.md.

  table    print the counts of each scenario at each size
  check    assert the limits at one size, and the growth from 16 nodes
  compare  assert that a real MPI library on virtual nodes has the same counts (needs root)

Every file is verified, and so is every word that is read.
"""
import argparse
import sys
from collections.abc import Iterator

import jobs
from jobs import Result, Size

BUFFERED = "cyclic,independent"

# A name that is not listed here is passed to the workload as it is.
SCENARIOS = {
    "block": "block",
    "lattice": "lattice",
    "cyclic": "cyclic",
    "unstructured": "unstructured",
    "buffered-512": f"{BUFFERED},extent=512,calls=64,bytes=32768",
    "buffered-32": f"{BUFFERED},extent=32,calls=64,bytes=2048",
    "buffered-4096": f"{BUFFERED},extent=4096,calls=32,bytes=131072",
    "nonblocking": "cyclic,nonblocking,extent=512",
    "nonblocking-hookless": "cyclic,nonblocking,extent=512,hookless",
    "identical": "cyclic,identical,extent=65536,bytes=65536",
    "ordered": "cyclic,ordered,extent=16384,calls=4,bytes=65536",
    "atomic": "block,atomic",
    "atomic-overlap": "cyclic,atomic,overlap,extent=65536,bytes=65536",
    "atomic-independent": "cyclic,independent,atomic,extent=16384,calls=4,bytes=65536",
    "lustre": "cyclic,extent=512,lustre={stripe_count}",
    "late": "cyclic,extent=512,late=2",
    "late-buffered": f"{BUFFERED},extent=512,calls=64,bytes=32768,late=2",
}

COLUMNS = ("us", "messages", "message_bytes", "busiest", "peers", "io_calls", "opens",
           "lock_calls", "revocations", "heap_kib", "shared_kib")

# The maximum counts at up to 1,024 nodes of 4 ranks.
LIMITS = (("buffered-512", "write", "io_calls", 256), ("buffered-32", "write", "busiest", 300),
          ("cyclic", "write", "messages", 100_000), ("cyclic", "write", "peers", 100),
          ("cyclic", "read", "messages", 100_000), ("cyclic", "read", "peers", 100),
          ("identical", "read", "io_calls", 1), ("identical", "read", "peers", 100))

# The maximum ratios to BASE_NODE_COUNT nodes, for the writes and reads of every scenario.
BASE_NODE_COUNT = 16
MAX_GROWTH = {"us": 2.0, "memory_kib": 1.25}
MIN_BASE = {"us": 1, "memory_kib": 2048}  # buffers are smaller while the whole file is

# Without a progress hook or threads this read is independent, so its time is only printed.
UNLIMITED_GROWTH = ("nonblocking-hookless", "read", "us")

# What grows with the ranks of a node, at one size: the scenario, phase, count and its maximum.
WIDE_SIZE = Size(2, 128)
CONTENDED = "cyclic,independent,atomic,bytes=256,extent=128"
WIDE_LIMITS = (("block,bytes=4096", "open", "opens", WIDE_SIZE.node_count),
               ("block,bytes=4096", "write", "opens", WIDE_SIZE.rank_count // 8),
               ("cyclic,independent,rename,bytes=256", "write", "opens", WIDE_SIZE.rank_count),
               # One aggregator would need 8,400 us for its node's 16 MiB.
               ("cyclic,extent=4096,bytes=131072", "write", "us", 6000),
               (CONTENDED, "write", "lock_calls", 12 * WIDE_SIZE.rank_count))

# In the other scenarios the counts depend on timing. The hint routes an exchange of few nodes.
DETERMINISTIC_SCENARIOS = ["block", "lattice", "cyclic", "unstructured", "ordered", "atomic",
                           "cyclic,brio_exchange_radix=4,cb_buffer_size=262144",
                           "cyclic,identical,extent=65536,brio_exchange_radix=4"]
COMPARED_COUNTS = ("messages", "message_bytes", "io_calls")

Counts = dict[tuple[str, str], dict[str, int]]


def parse_size(text: str) -> Size:
    node_count, ranks_per_node = map(int, text.split("x"))
    if min(node_count, ranks_per_node) < 1:
        raise ValueError(text)
    return Size(node_count, ranks_per_node)


def expand_scenario(name: str, size: Size) -> str:
    text = SCENARIOS.get(name, name).format(stripe_count=max(size.node_count // 4, 1))
    if name not in SCENARIOS or "buffered" in name:
        return text
    if size.ranks_per_node <= 4:  # a node's data fills a file domain, so each has an aggregator
        return f"{text},cb_buffer_size=262144"
    return text if "bytes=" in text else f"{text},bytes=8192"


def run_scenarios(size: Size, names: list[str], flags: list[str],
                  mpi: str | None = None) -> Iterator[Result]:
    texts = {expand_scenario(name, size): name for name in names}
    results = (jobs.run_simulated(size, list(texts), flags) if mpi is None
               else jobs.run_real(size, list(texts), flags, mpi))
    return (result._replace(scenario=texts[result.scenario]) for result in results)


def print_table(size: Size, names: list[str], flags: list[str]) -> Counts:
    """Of the opens it prints only the first two, of which the first also finds the nodes."""
    width = max(len(name) for name in [*names, str(size)])
    print(f"\n{str(size):{width}} phase", *(f"{column:>8}" for column in COLUMNS))
    table: Counts = {}
    for name, phase, counts in run_scenarios(size, names, flags):
        if phase != "open" or name in names[:2]:
            print(f"{name:{width}} {phase:5}",
                  *(f"{counts[column]:{max(len(column), 8)}}" for column in COLUMNS), flush=True)
        counts["memory_kib"] = counts["heap_kib"] + counts["shared_kib"] // size.ranks_per_node
        table[name, phase] = counts
    return table


def report_assertion(description: str, value: float, limit: float) -> bool:
    print(f"{'ok  ' if value <= limit else 'FAIL'} {description}: {value:g}, at most {limit:g}")
    return value <= limit


def check_limits(size: Size, names: list[str], flags: list[str]) -> bool:
    base = print_table(size._replace(node_count=BASE_NODE_COUNT), names, flags)
    table = print_table(size, names, flags)
    wide = print_table(WIDE_SIZE, list(dict.fromkeys(limit[0] for limit in WIDE_LIMITS)), [])
    print()
    outcomes = [report_assertion(f"{name} {phase}: {key}", table[name, phase][key], limit)
                for name, phase, key, limit in LIMITS if name in names]
    outcomes += [report_assertion(f"{name} {phase}: {key} over {BASE_NODE_COUNT} nodes",
                                  round(counts[key] / max(base[name, phase][key], MIN_BASE[key]),
                                        3), limit)
                 for key, limit in MAX_GROWTH.items()
                 for (name, phase), counts in table.items()
                 if phase != "open" and (name, phase, key) != UNLIMITED_GROWTH]
    outcomes += [report_assertion(f"{name} {phase}: {key} at {WIDE_SIZE}", wide[name, phase][key],
                                  limit) for name, phase, key, limit in WIDE_LIMITS]
    print(f"{outcomes.count(False)} of {len(outcomes)} assertions failed")
    return all(outcomes)


def compare_with_mpi(size: Size, names: list[str], flags: list[str], mpi: str) -> bool:
    is_equal = True
    for simulated, real in zip(list(run_scenarios(size, names, flags)),
                               run_scenarios(size, names, flags, mpi), strict=True):
        if real.phase == "open":  # brio_file_stats begins in the middle of it
            continue
        pairs = {key: (simulated.counts[key], real.counts[key]) for key in COMPARED_COUNTS}
        agrees = all(first == second for first, second in pairs.values())
        is_equal &= agrees
        print("ok  " if agrees else "FAIL", size, real.scenario, real.phase, "(simulated/real):",
              *(f"{key}={first}/{second}" for key, (first, second) in pairs.items()), flush=True)
    return is_equal


def main() -> int:
    default_sizes = {"table": "16x4 64x4 256x4", "check": "1024x4", "compare": "16x2 32x1 64x1"}
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=default_sizes)
    parser.add_argument("scenarios", nargs="*",
                        help=f"DECOMPOSITION[,OPTION...], or {', '.join(SCENARIOS)}")
    parser.add_argument("--size", action="append", type=parse_size, metavar="NODESxRANKS")
    parser.add_argument("--threads", action="store_true", help="use MPI_THREAD_MULTIPLE")
    parser.add_argument("--mpi", default="ompi4", help="for compare: a name of scripts/with-mpi")
    arguments = parser.parse_intermixed_args()
    flags = ["--threads"] if arguments.threads else []
    succeeded = True
    for size in arguments.size or map(parse_size, default_sizes[arguments.command].split()):
        if arguments.command == "table":
            print_table(size, arguments.scenarios or list(SCENARIOS), flags)
        elif arguments.command == "check":
            succeeded &= check_limits(size, arguments.scenarios or list(SCENARIOS), flags)
        else:
            succeeded &= compare_with_mpi(size, arguments.scenarios or DETERMINISTIC_SCENARIOS,
                                          flags, arguments.mpi)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
