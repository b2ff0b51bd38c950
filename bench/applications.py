#!/usr/bin/env python3
"""Run Debian's builds of real applications on Brio and its peers, and compare their output and cost.

    applications.py --brio ompi4=LIB --peers ompi4,ompi4:romio [NAME...]
    on-gluster -r 1 -t 3600 -- applications.py --nodes --requests --brio ompi4=LIB

Each cell is the median milliseconds between MPI_Init and MPI_Finalize; on GlusterFS also the
requests that the servers received, and the MiB that they read and wrote. Output is WRONG unless it
equals that of the MPI library's own MPI-IO on a local disk. "lead" is the fastest correct peer's
time over Brio's. "requests" and "bytes" are Brio's over the minimum of the correct peers. The exit
status is 1 if a run of Brio fails. The inputs are written for 2 ranks.
"""
import hashlib
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import gluster_profile
import jobs
import results
from gluster_profile import Traffic

INPUTS = jobs.BENCH / "applications"
CELL_WIDTH = 24


class Application(NamedTuple):
    command: str           # a first word that ends in .c is compiled
    output_patterns: str   # the files to compare
    input_names: str = ""  # copied to the working directory, as NAME or NAME:NEW_NAME
    libraries: str = ""    # the compiler's options
    setup_script: str = ""


APPLICATIONS = {
    "abinit": Application("abinit abinit.abi", "*_WFK *_DEN *_POT", "abinit.abi abinit.psp"),
    "code-saturne": Application("/usr/lib/code_saturne/cs_solver --mpi", "checkpoint/* postprocessing/*",
                                "saturne.xml:setup.xml", setup_script="saturne-mesh"),
    "cp2k": Application("cp2k.psmp -i cp2k.inp", "*.cube", "cp2k.inp"),
    "lammps": Application("lmp -in lammps.in -log none", "*.mpiio", "lammps.in"),
    "meep": Application("meep meep.ctl", "*.h5", "meep.ctl"),
    "p4est": Application("p4est.c", "*.p8est", libraries="-lp4est -lsc"),
    "petsc-binary": Application("petsc.c", "*.bin", libraries="petsc hdf5-openmpi"),
    "petsc-hdf5": Application("petsc.c -hdf5", "*.h5", libraries="petsc hdf5-openmpi"),
    "pnetcdf-independent": Application("pnetcdf.c independent", "*.nc", libraries="-lpnetcdf"),
    "pnetcdf-records": Application("pnetcdf.c records", "*.nc", libraries="-lpnetcdf"),
}


class Run(NamedTuple):
    seconds: float
    digest: str
    traffic: Traffic | None


Cells = dict[str, Run | str]  # by contender; a word says why there is no result


def compile_source(bench: jobs.Jobs, host: str, source: str, libraries: str) -> str:
    """`libraries` has compiler options and pkg-config names."""
    binary = bench.tools / f"{Path(source).stem}-{host}"
    flags = [flag for word in libraries.split() for flag in (
        [word] if word.startswith("-") else jobs.capture_output(["pkg-config", "--cflags", "--libs", word]).split())]
    if not binary.exists() and subprocess.call([*bench.compiler(host), "-O2", "-D_GNU_SOURCE", "-o", str(binary),
                                                str(INPUTS / source), *flags]):
        sys.exit(f"bench: {source} does not compile for {host}; see scripts/install-packages applications")
    return str(binary)


def write_inputs(application: Application, directory: Path) -> None:
    for word in application.input_names.split():
        name, _, new_name = word.partition(":")
        shutil.copyfile(INPUTS / name, directory / (new_name or name))
    if application.setup_script:
        subprocess.run([INPUTS / application.setup_script], cwd=directory, stdout=subprocess.DEVNULL, check=True)


def compute_digest(application: Application, directory: Path) -> str:
    """Empty if there is no output. An HDF5 file is dumped, since its bytes include timestamps."""
    paths = sorted(path for pattern in application.output_patterns.split() for path in directory.glob(pattern))
    digest = hashlib.sha256()
    for path in paths:
        digest.update(path.name.encode())
        digest.update(path.read_bytes() if path.suffix != ".h5" else subprocess.run(
            ["h5dump", "-m", "%a", path.name], cwd=path.parent, capture_output=True, check=False).stdout)
    return digest.hexdigest() if paths else ""


def run_application(bench: jobs.Jobs, name: str, contender: jobs.Contender, is_reference: bool = False) -> Run | str:
    application = APPLICATIONS[name]
    program, *arguments = shlex.split(application.command)
    if program.endswith(".c"):
        program = compile_source(bench, contender.host, program, application.libraries)
    timer = compile_source(bench, contender.host, "timer.c", "-shared -fPIC")
    counts_traffic = gluster_profile.is_available() and not is_reference
    with tempfile.TemporaryDirectory(dir=bench.tools if is_reference else bench.data,
                                     ignore_cleanup_errors=True) as path:
        directory = Path(path)
        write_inputs(application, directory)
        if counts_traffic:
            gluster_profile.collect_traffic()
        done = bench.run_job(contender, ["OMP_NUM_THREADS=1", "GUILE_AUTO_COMPILE=0", program, *arguments],
                             profiler=timer, directory=directory, is_local=is_reference)
        traffic = gluster_profile.collect_traffic() if counts_traffic else None
        timings = re.findall(r"^timer (\w+) ([\d.]+)$", done.stderr, re.MULTILINE)
        if done.returncode or not timings:
            return jobs.get_failure(done, contender, name)
        for implementation, _ in timings:
            jobs.check_implementation(implementation, done, contender, name)
        return Run(max(float(seconds) for _, seconds in timings), compute_digest(application, directory), traffic)


def select_median(runs: tuple[Run | str, ...], expected_digest: str) -> Run | str:
    """The median time, with the traffic of the run that has the median request count."""
    valid_runs = []
    for run in runs:
        if isinstance(run, str) or run.digest != expected_digest:
            return run if isinstance(run, str) else "WRONG"
        valid_runs.append(run)
    valid_runs.sort(key=lambda run: run.traffic.request_count if run.traffic else 0)
    return valid_runs[len(runs) // 2]._replace(seconds=statistics.median(run.seconds for run in valid_runs))


def measure_application(bench: jobs.Jobs, name: str) -> Cells:
    reference = run_application(bench, name, jobs.Contender(bench.contenders[0].host), is_reference=True)
    if isinstance(reference, str) or not reference.digest:
        sys.exit(f"bench: {name} gives no output on the local disk; see scripts/install-packages applications")
    rounds = [[run_application(bench, name, contender) for contender in bench.contenders]
              for _ in range(bench.args.rounds)]
    return {contender.label: select_median(runs, reference.digest)
            for contender, runs in zip(bench.contenders, zip(*rounds))}


def compute_ratio(cells: Cells, get_cost: Callable[[Run], float]) -> float | None:
    """The highest cost of Brio's builds over the lowest of the correct peers."""
    costs = {label: get_cost(cell) for label, cell in cells.items() if isinstance(cell, Run)}
    brio_costs = [cost for label, cost in costs.items() if results.is_brio(label)]
    peer_costs = [cost for label, cost in costs.items() if not results.is_brio(label)]
    return max(brio_costs) / min(peer_costs) if brio_costs and peer_costs and all(peer_costs) else None


def format_cell(cell: Run | str) -> str:
    if isinstance(cell, str):
        return cell
    traffic = f" / {cell.traffic.request_count} / {cell.traffic.byte_count / 2**20:.1f}" if cell.traffic else ""
    return f"{cell.seconds * 1e3:.0f}{traffic}"


def format_row(name: str, cells: list[str], ratios: list[str]) -> str:
    return f"{name:20}" + "".join(f"{cell:>{CELL_WIDTH}}" for cell in cells) + "".join(f"{r:>9}" for r in ratios)


def print_results(name: str, cells: Cells, prints_requests: bool) -> None:
    slowdown = compute_ratio(cells, lambda run: run.seconds)
    ratios = [slowdown and 1 / slowdown]
    if gluster_profile.is_available():
        ratios += [compute_ratio(cells, lambda run: run.traffic.request_count if run.traffic else 0),
                   compute_ratio(cells, lambda run: run.traffic.byte_count if run.traffic else 0)]
    print(format_row(name, list(map(format_cell, cells.values())), list(map(results.ratio_text, ratios))), flush=True)
    for label, cell in cells.items():
        if prints_requests and isinstance(cell, Run) and (traffic := cell.traffic):
            print(f"    {label}: {traffic.bytes_read} bytes read, {traffic.bytes_written} written;",
                  ", ".join(f"{kind} {count}" for kind, count in traffic.requests.most_common()), flush=True)


def main() -> int:
    parser = jobs.make_job_parser(__doc__)
    parser.add_argument("names", nargs="*", default=list(APPLICATIONS), help=f"of {', '.join(APPLICATIONS)}")
    parser.add_argument("--rounds", type=jobs.positive, default=3, help="launches of each, in turn")
    parser.add_argument("--requests", action="store_true", help="on GlusterFS, list the requests by type")
    args = parser.parse_args()
    if unknown_names := [name for name in args.names if name not in APPLICATIONS]:
        parser.error(f"'{unknown_names[0]}' is not one of {', '.join(APPLICATIONS)}")
    has_failed = False
    with jobs.prepare(args) as bench:
        if gluster_profile.is_available():
            gluster_profile.start_counting()
        print(format_row("", [contender.label for contender in bench.contenders],
                         ["lead", "requests", "bytes"] if gluster_profile.is_available() else ["lead"]), flush=True)
        for name in args.names:
            cells = measure_application(bench, name)
            print_results(name, cells, args.requests)
            has_failed |= any(results.is_brio(label) and isinstance(cell, str) for label, cell in cells.items())
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
