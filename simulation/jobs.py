"""Run the workload, on the simulated machine or on virtual nodes, and parse its counts."""
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

SOURCE_DIRECTORY = Path(__file__).resolve().parent.parent

# A message between two nodes crosses two links.
PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-{last_node}" speed="1Gf" core="{cores}"
           bw="25GBps" lat="1us" sharing_policy="SPLITDUPLEX"
           loopback_bw="100GBps" loopback_lat="200ns"/>
</platform>
"""

# Collectives use trees, since recursive doubling is slow to simulate.
SMPI_SETTINGS = """smpi/simulate-computation:no smpi/host-speed:1Gf smpi/wtime:0
    network/model:CM02 network/crosstraffic:0 surf/precision:1e-10
    smpi/allreduce:redbcast smpi/reduce:binomial smpi/barrier:ompi_tree smpi/bcast:binomial_tree
    smpi/gather:ompi_binomial contexts/stack-size:128 contexts/guard-size:0""".split()


class Size(NamedTuple):
    node_count: int
    ranks_per_node: int

    def __str__(self) -> str:
        return f"{self.node_count}x{self.ranks_per_node}"

    @property
    def rank_count(self) -> int:
        return self.node_count * self.ranks_per_node


class Result(NamedTuple):
    scenario: str
    phase: str  # open, write or read
    counts: dict[str, int]


def run_workload(command: list[str], scenarios: list[str], directory: str) -> Iterator[Result]:
    """Yield each scenario's results once its file is verified. Exit unless all are."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # removes the files
    unverified: list[Result] = []
    verified_count = 0
    with subprocess.Popen(command + scenarios, cwd=directory, stdout=subprocess.PIPE,
                          text=True) as process:
        for line in process.stdout or []:
            scenario, phase, *fields = line.split() + [""] * (2 - len(line.split()))
            if scenario not in scenarios:
                sys.stderr.write(line)
            elif phase == "verified":
                verified_count += 1
                yield from unverified
                unverified = []
            else:
                pairs = (field.split("=") for field in fields)
                unverified.append(Result(scenario, phase, {key: int(text) for key, text in pairs}))
    if process.returncode or verified_count != len(scenarios):
        sys.exit(f"simulate: the workload ended with status {process.returncode} and did not "
                 f"verify {' '.join(scenarios[verified_count:][:1]) or 'its shutdown'}")


def run_simulated(size: Size, scenarios: list[str], flags: list[str]) -> Iterator[Result]:
    with tempfile.TemporaryDirectory(prefix="brio-simulation-") as directory:
        Path(directory, "platform.xml").write_text(
            PLATFORM.format(last_node=max(size.node_count - 1, 1), cores=size.ranks_per_node))
        Path(directory, "hosts").write_text(
            "".join(f"node{node}:{size.ranks_per_node}\n" for node in range(size.node_count)))

        # Each rank has up to two descriptors in the one process.
        command = ["sh", "-c", 'ulimit -Sn "$(ulimit -Hn)" && TMPDIR=$PWD exec "$@"', "sh",
                   "smpirun", "-np", str(size.rank_count), "-platform", "platform.xml",
                   "-hostfile", "hosts", "--log=root.thresh:warning",
                   *(f"--cfg={setting}" for setting in SMPI_SETTINGS),
                   str(Path("simulation/workload.so").resolve()), *flags]
        yield from run_workload(command, scenarios, directory)


def run_real(size: Size, scenarios: list[str], flags: list[str], mpi: str) -> Iterator[Result]:
    with tempfile.TemporaryDirectory(prefix="brio-simulation-") as directory:
        command = [str(SOURCE_DIRECTORY / "test/testbeds/on-nodes"), "-m", mpi, "-t", "900",
                   "-n", str(size.node_count), "-r", str(size.ranks_per_node), "--",
                   str(Path("simulation/real-workload").resolve()), *flags]
        yield from run_workload(command, scenarios, directory)
