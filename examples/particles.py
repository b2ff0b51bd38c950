"""particles.py [collective]: each rank writes its own columns of an HDF5 table, with h5py.

It is slow as it stands, and docs/walk-through.md finds out why. The argument applies the fix.
"""

import sys

import h5py  # type: ignore[import]
import numpy
from mpi4py import MPI

ROWS, COLUMNS_OF_A_RANK = 200_000, 3

comm = MPI.COMM_WORLD
columns = slice(comm.rank * COLUMNS_OF_A_RANK, (comm.rank + 1) * COLUMNS_OF_A_RANK)
positions = numpy.random.default_rng(comm.rank).random((ROWS, COLUMNS_OF_A_RANK))

comm.Barrier()
started = MPI.Wtime()
with h5py.File("particles.h5", "w", driver="mpio", comm=comm) as file:
    table = file.create_dataset("positions", (ROWS, comm.size * COLUMNS_OF_A_RANK), "f8")
    if sys.argv[1:] == ["collective"]:
        with table.collective:
            table[:, columns] = positions
    else:
        table[:, columns] = positions
comm.Barrier()
if comm.rank == 0:
    print(f"wrote particles.h5 in {MPI.Wtime() - started:.3f} s")
