"""Ranks append lines to one log through the shared file pointer, in the order of their ranks.

mpiexec -n 4 brio run python3 shared_log.py [FILE]
"""

import sys

from mpi4py import MPI

STEPS = 3


def main(name: str) -> None:
    world = MPI.COMM_WORLD
    log = MPI.File.Open(world, name, MPI.MODE_CREATE | MPI.MODE_WRONLY | MPI.MODE_APPEND)
    for step in range(STEPS):
        log.Write_ordered(f"step {step}: rank {world.Get_rank()}\n".encode())

    info = log.Get_info()
    version = info.Get("brio_version")
    info.Free()
    log.Close()
    if world.Get_rank() == 0:
        server = f"Brio {version}" if version else "the MPI library's own MPI-IO"
        print(f"appended {STEPS * world.Get_size()} lines to {name}, served by {server}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "shared.log")
