"""CuPy and PyTorch arrays on a real GPU, through mpi4py. `make check-gpu` runs it.

    mpiexec -n 2 python3 -m mpi4py arrays.py cupy|cupy-async|cupy-managed|torch DIRECTORY

PYTORCH_CUDA_ALLOC_CONF selects PyTorch's allocator.
"""
import importlib.util
import sys

import numpy
from mpi4py import MPI

LIBRARY, DIRECTORY = sys.argv[1:]
WORLD = MPI.COMM_WORLD
PATH = f"{DIRECTORY}/arrays.dat"
ROW_COUNT, COLUMN_COUNT = 3000, 2048  # 47 MiB, more than two of PyTorch's physical blocks

if not importlib.util.find_spec(LIBRARY.partition("-")[0]):
    print(f"SKIP: {LIBRARY} is not installed")
    sys.exit()

if LIBRARY == "torch":
    import torch

    def upload(array):
        return torch.from_numpy(array).cuda()

    def download(array):
        return array.cpu().numpy()

    def delay_default_stream():
        torch.cuda._sleep(50_000_000)
else:
    import cupy

    if LIBRARY != "cupy":
        cupy.cuda.set_allocator(cupy.cuda.malloc_async if LIBRARY == "cupy-async"
                                else cupy.cuda.malloc_managed)
    upload, download = cupy.asarray, cupy.asnumpy
    SPIN = cupy.RawKernel('extern "C" __global__ void spin() {'
                          ' for (long long end = clock64() + 50000000; clock64() < end;); }', "spin")

    def delay_default_stream():
        SPIN((1,), (1,), ())


def check_round_trip(name, memory_type, select):
    """`select` returns the elements of a 2-D array that `memory_type` describes, in its order."""
    source = numpy.random.default_rng(WORLD.rank).random((ROW_COUNT, COLUMN_COUNT))
    expected = select(source + 1).ravel()
    block = 250
    file_type = MPI.DOUBLE.Create_contiguous(block).Create_resized(0, 8 * block * WORLD.size)
    file = MPI.File.Open(WORLD, PATH, MPI.MODE_CREATE | MPI.MODE_RDWR | MPI.MODE_DELETE_ON_CLOSE)
    assert "brio_version" in file.Get_info()
    file.Set_view(8 * block * WORLD.rank, MPI.DOUBLE, file_type.Commit())
    memory_type.Commit()

    array = upload(source)
    delay_default_stream()
    array += 1  # still queued when the write starts
    file.Write_at_all(0, [array, 1, memory_type])
    file.Sync()
    WORLD.Barrier()
    actual = numpy.fromfile(PATH).reshape(-1, WORLD.size, block)[:, WORLD.rank].ravel()
    assert numpy.array_equal(expected, actual), f"{name}: wrong file contents"

    for is_blocking in True, False:
        delay_default_stream()
        array *= 0
        if is_blocking:
            file.Read_at_all(0, [array, 1, memory_type])
        else:
            download(array[:1])  # a nonblocking call does not wait for kernels
            file.Iread_at(0, [array, 1, memory_type]).Wait()
        actual = download(array)
        assert numpy.array_equal(expected, select(actual).ravel()), f"{name}: wrong data read"
        assert numpy.count_nonzero(actual) == expected.size, f"{name}: a hole was overwritten"
    file.Close()
    if WORLD.rank == 0:
        print(f"PASS: {LIBRARY}: {name}", flush=True)


SIZE = ROW_COUNT * COLUMN_COUNT
PERMUTATION = numpy.random.default_rng(0).permutation(SIZE // 4)[:250_000]
check_round_trip("contiguous", MPI.DOUBLE.Create_contiguous(SIZE), lambda array: array)
check_round_trip("interior",
                 MPI.DOUBLE.Create_subarray([ROW_COUNT, COLUMN_COUNT], [2990, 2000], [5, 24]),
                 lambda array: array[5:2995, 24:2024])
check_round_trip("field", MPI.DOUBLE.Create_vector(SIZE // 8, 1, 8), lambda array: array[:, ::8])
check_round_trip("permutation", MPI.DOUBLE.Create_indexed_block(4, (4 * PERMUTATION).tolist()),
                 lambda array: array.reshape(-1, 4)[PERMUTATION])
