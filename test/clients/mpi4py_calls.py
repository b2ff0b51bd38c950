"""mpi4py_calls.py DIRECTORY: communication and I/O, for which mpi4py selects MPI functions at run time."""
import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size

assert world.bcast(42 if rank == 0 else None) == 42
assert world.allgather(rank) == list(range(size))
assert world.sendrecv(rank, (rank + 1) % size) == (rank - 1) % size
total = array("i", [1])
world.Iallreduce(MPI.IN_PLACE, total).Wait()
assert total[0] == size

window = MPI.Win.Allocate(4, 4, comm=world)
window.Fence()
source = array("i", [rank])
window.Put(source, (rank + 1) % size)
window.Fence()
assert memoryview(window.tomemory()).cast("i")[0] == (rank - 1) % size
window.Free()

amode = MPI.MODE_CREATE | MPI.MODE_RDWR | MPI.MODE_DELETE_ON_CLOSE
file = MPI.File.Open(world, f"{sys.argv[1]}/mpi4py_calls.dat", amode)
assert file.Get_info().Get("brio_version")
assert MPI.File.f2py(file.py2f()) == file
file.Write_at_all(4 * rank, source)
actual = array("i", [-1] * size)
file.Iread_at(0, actual).Wait()
assert actual.tolist() == list(range(size))
file.Close()
