"""mpi4py and h5py on Brio. numpy and h5dump check the files without MPI-IO."""

import h5py
import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.rank, world.size
ITEMS = 3000
local_items = np.arange(rank, ITEMS * ranks, ranks, dtype="i4")


def open_view(name, datarep):
    file = MPI.File.Open(world, name, MPI.MODE_CREATE | MPI.MODE_RDWR)
    info = file.Get_info()
    assert info.Get("brio_version")
    slot = MPI.INT.Create_subarray([ranks], [1], [rank]).Commit()
    file.Set_view(0, MPI.INT, slot, datarep, info)
    slot.Free()
    info.Free()
    return file


def write_split_collective(file):
    file.Write_all_begin(local_items)
    file.Write_all_end(local_items)


def check_mpi4py():
    writers = {
        "independent": lambda file: file.Write(local_items),
        "collective": lambda file: file.Write_all(local_items),
        "nonblocking": lambda file: MPI.Request.Waitall([file.Iwrite_at_all(0, local_items)]),
        "split": write_split_collective,
    }
    for datarep, dtype in (("native", "=i4"), ("external32", ">i4")):
        for kind, write in writers.items():
            name = f"{kind}-{datarep}.dat"
            file = open_view(name, datarep)
            write(file)
            actual, status = np.zeros_like(local_items), MPI.Status()
            file.Read_at_all(0, actual, status)
            assert status.Get_count(MPI.INT) == ITEMS and np.array_equal(actual, local_items), name
            assert MPI.File.f2py(file.py2f()) == file
            file.Close()
            world.Barrier()
            assert np.array_equal(np.fromfile(name, dtype), np.arange(ITEMS * ranks)), name


def check_exception():
    try:
        MPI.File.Open(world, "missing", MPI.MODE_RDONLY)
    except MPI.Exception as error:
        assert error.Get_error_class() == MPI.ERR_NO_SUCH_FILE
        assert "missing" in str(error), str(error)
    else:
        raise AssertionError("opened a missing file")


def check_h5py():
    shape, part = (ITEMS // 10, 10 * ranks), np.s_[:, rank::ranks]
    block = local_items.reshape(-1, 10)
    with h5py.File("h5py.h5", "w", driver="mpio", comm=world) as file:
        file.atomic = True
        assert file.atomic
        file.create_dataset("independent", shape, "i4")[part] = block
        file.atomic = False
        for name, options in (("collective", {}), ("compressed", {"compression": "gzip"})):
            dataset = file.create_dataset(name, shape, "i4", **options)
            with dataset.collective:
                dataset[part] = block
    with h5py.File("h5py.h5", "r", driver="mpio", comm=world) as file:
        for name in ("independent", "collective", "compressed"):
            assert np.array_equal(file[name][part], block), name


check_mpi4py()
check_exception()
check_h5py()
