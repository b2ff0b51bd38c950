"""Who is measured, and how the benchmark programs are compiled and launched for each."""
import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).resolve().parent
WITH_MPI = str(BENCH.parent / "scripts" / "with-mpi")
HOSTS = ("mpich4", "mpich5", "abi", "ompi4", "ompi5")
OTHER_HOST = "mpi"  # an MPI that with-mpi does not know, reached by --mpicc and --mpiexec
TUNED_HINTS = "cb_config_list *:*\ncb_buffer_size 1048576\n"  # every rank aggregates, in cache

# The programs that need a library, and the pkg-config names under which it may be found.
APPLICATIONS = {"hdf5": ("hdf5-openmpi", "hdf5-mpich", "hdf5"), "pnetcdf": ("pnetcdf",)}


class Contender(NamedTuple):
    host: str
    variant: str = ""  # "romio", "tuned" or none
    library: str = ""  # Brio's, to preload

    @property
    def label(self) -> str:
        if self.library:
            return f"brio/{self.host}"
        return f"{self.host}:{self.variant}" if self.variant else self.host


def parse_host(name: str) -> str:
    if name not in (*HOSTS, OTHER_HOST):
        raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(HOSTS)}, {OTHER_HOST}")
    return name


def parse_peers(text: str) -> list[Contender]:
    peers = []
    for peer in text.replace(",", " ").split():
        host, _, variant = peer.partition(":")
        if variant not in ("", "romio", "tuned"):
            raise argparse.ArgumentTypeError(f"'{variant}' is neither romio nor tuned")
        peers.append(Contender(parse_host(host), variant))
    return peers


def parse_build(text: str) -> Contender:
    host, _, library = text.partition("=")
    if not os.path.isfile(library):
        raise argparse.ArgumentTypeError(f"'{text}' names no library")
    return Contender(parse_host(host), library=os.path.abspath(library))


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def make_job_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--brio", action="append", default=[], type=parse_build, metavar="HOST=LIB",
        help="a build to measure; may be repeated")
    add("--peers", type=parse_peers, metavar="HOST,...",
        help="HOST:romio is Open MPI's ROMIO, HOST:tuned ROMIO with hints (default: the builds')")
    add("--ranks", type=positive, default=2)
    add("--nodes", action="store_true", help="inside a testbed: use its ranks and its filesystem")
    add("--timeout", type=positive, default=60, help="seconds for one launch")
    add("--dir", help="a directory on the filesystem to measure")
    add("--mpicc", default="mpicc", help=f"the compiler of the host '{OTHER_HOST}'")
    add("--mpiexec", default="mpiexec", help="and its launcher, with any options")
    return parser


def make_parser(description: str | None) -> argparse.ArgumentParser:
    """With the options of the benchmark programs."""
    parser = make_job_parser(description)
    add = parser.add_argument
    add("--mib", type=positive, default=128, help="the file's size")
    add("--reps", type=positive, default=7, help="timed runs in one launch")
    add("--built", default="", metavar="HOST=DIR", help="where make put that host's programs")
    return parser


def capture_output(command: list[str]) -> str:
    """Empty if the command fails or is missing."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return ""


def list_libraries(binary: Path, pattern: str, prefix: list[str]) -> set[Path]:
    listing = capture_output([*prefix, "ldd", str(binary)])
    return {Path(path).resolve()
            for path in re.findall(rf"^\s*{pattern}\.so\S* => (/\S+)", listing, re.MULTILINE)}


class Jobs:
    def __init__(self, args: argparse.Namespace, tools: Path, data: Path) -> None:
        self.args, self.tools, self.data = args, tools, data
        default_peers = [Contender(build.host) for build in args.brio]
        self.contenders: list[Contender] = (default_peers if args.peers is None else args.peers) + args.brio
        self.programs: dict[tuple[str, str], Path | None] = {}
        labels = {contender.label for contender in self.contenders}
        if not labels or len(labels) < len(self.contenders):
            sys.exit("bench: name each contender once, with --brio or --peers")
        (tools / "hints").write_text(TUNED_HINTS)

    def compiler(self, host: str) -> list[str]:
        return shlex.split(self.args.mpicc) if host == OTHER_HOST else [WITH_MPI, host, "cc"]

    def compile(self, host: str, name: str, flags: list[str]) -> Path:
        program = self.tools / f"{name}-{host}"
        sources = [BENCH / f"{name}.c", *sorted(BENCH.glob("common/*.c"))]
        if subprocess.call([*self.compiler(host), "-O2", "-D_GNU_SOURCE", f"-I{BENCH.parent}",
                            "-o", str(program), *map(str, sources), *flags]):
            sys.exit(f"bench: {name}.c does not compile for {host}")
        return program

    def compile_benchmark(self, host: str, name: str) -> Path:
        built_for, _, directory = self.args.built.partition("=")
        if host == built_for:
            return Path(directory, name).resolve()
        if host != OTHER_HOST and subprocess.call([WITH_MPI, host, "install"], stdout=sys.stderr):
            sys.exit(f"bench: {host} is not available")
        return self.compile(host, name, [])

    def compile_application(self, host: str, name: str) -> Path | None:
        """A library for another MPI may link well and then crash, so its own MPI is compared."""
        mpi = "libmpi(?:ch|_abi)?"
        in_host = [] if host == OTHER_HOST else [WITH_MPI, host, "env"]
        mpi_libraries = list_libraries(self.program(host, "patterns") or Path(), mpi, in_host)
        library = f"lib{name}.so"
        default_path = capture_output([*self.compiler(host), f"-print-file-name={library}"]).strip()
        for package in APPLICATIONS[name]:
            flags = capture_output(["pkg-config", "--cflags", "--libs", package]).split()
            candidates = [Path(flag[2:], library) for flag in flags if flag.startswith("-L")]
            found = next((path for path in candidates if path.exists()), Path(default_path))
            if flags and list_libraries(found, mpi, []) & mpi_libraries:
                return self.compile(host, name, flags)
        print(f"bench: skipping {name} on {host}: pkg-config has no build of it for this MPI",
              file=sys.stderr)
        return None

    def program(self, host: str, name: str) -> Path | None:
        if (host, name) not in self.programs:
            build = self.compile_application if name in APPLICATIONS else self.compile_benchmark
            self.programs[host, name] = build(host, name)
        return self.programs[host, name]

    def run_job(self, contender: Contender, command: list[str], *, profiler: str = "",
                directory: Path | None = None, is_local: bool = False) -> subprocess.CompletedProcess[str]:
        """`profiler` is preloaded before Brio. With `is_local`, a testbed's ranks all run on one node."""
        args = self.args
        rank_count = int(os.environ["NODES"]) * int(os.environ["RANKS"]) if args.nodes else args.ranks
        launcher = ([*shlex.split(args.mpiexec), "-n"] if contender.host == OTHER_HOST
                    else [WITH_MPI, contender.host, "run"]) + [str(rank_count)]
        if args.nodes and not is_local:
            launcher = ["mpi-job", contender.host]
        preload = ":".join(filter(None, (profiler, contender.library)))
        settings = [f"LD_PRELOAD={preload}"] if preload else []
        settings += [f"ROMIO_HINTS={self.tools}/hints"] if contender.variant == "tuned" else []
        return subprocess.run(
            ["timeout", "--foreground", "-k", "5", str(args.timeout), *launcher, "env", *settings, *command],
            capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL, check=False,
            cwd=directory, env={**os.environ, "IO": "romio" if contender.variant else "ompio"})

    def launch(self, contender: Contender, name: str, words: list[str]) -> list[float] | str:
        """The figures that the program printed, or a status word if there are none."""
        args, program = self.args, self.program(contender.host, name)
        if not program:
            return "skipped"
        done = self.run_job(contender, [str(program), str(self.data), str(args.mib), str(args.reps), *words])
        return parse_output(done, contender, words[0])


def get_failure(done: subprocess.CompletedProcess[str], contender: Contender, workload: str) -> str:
    """The status word of a job that gave no result. Prints the cause of an error."""
    if done.returncode in (124, 137):
        return "timeout"
    cause = next((line for line in done.stderr.splitlines() if re.search(r"\w", line)), "")
    print(f"{contender.label}, {workload}: {cause}", file=sys.stderr)
    return "error"


def check_implementation(server: str, done: subprocess.CompletedProcess[str], contender: Contender,
                         workload: str) -> None:
    if server != ("brio" if contender.library else "host"):
        sys.exit(f"bench: {workload} for {contender.label} was served by {server}\n{done.stderr}")


def parse_output(done: subprocess.CompletedProcess[str], contender: Contender,
              workload: str) -> list[float] | str:
    lines = [words for words in map(str.split, done.stdout.splitlines()) if words[:1] == [workload]]
    if lines and lines[0][1] == "WRONG":
        return "WRONG"
    if done.returncode or not lines:
        return get_failure(done, contender, workload)
    _, server, *figures = lines[0]
    check_implementation(server, done, contender, workload)
    return [float(figure) for figure in figures]


@contextmanager
def prepare(args: argparse.Namespace) -> Iterator[Jobs]:
    if args.nodes:
        if "TEST_DIR" not in os.environ:
            sys.exit("bench: --nodes needs one of the testbeds in test/testbeds")
        args.dir = os.environ["TEST_DIR"]
    if args.dir and not os.access(f"{args.dir}/.", os.W_OK):
        sys.exit(f"bench: {args.dir} is not a directory that can be written")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the directories are removed
    with (tempfile.TemporaryDirectory(prefix="brio-bench.") as tools,
          tempfile.TemporaryDirectory(prefix="brio-bench.", dir=args.dir,
                                      ignore_cleanup_errors=True) as data):
        yield Jobs(args, Path(tools), Path(data).resolve())
