/* dlsym.c - dlsym FILE: a binding takes MPI_Init and MPI_Barrier from the MPI library's handle. */
#include "test/cache/burst.h"
#include <dlfcn.h>

static void *find_in_mpi_library(const char *symbol)
{
    Dl_info library;
    CHECK(dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_library_version"), &library));
    return dlsym(dlopen(library.dli_fname, RTLD_NOW), symbol);
}

int main(int argc, char **argv)
{
    enum { WRITE_COUNT = 2000 };
    __typeof__(MPI_Init) *call_init = find_in_mpi_library("MPI_Init");
    __typeof__(MPI_Barrier) *call_barrier = find_in_mpi_library("MPI_Barrier");
    int actual = 0;
    OK(call_init(&argc, &argv));
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File file = open_file(MPI_COMM_WORLD, argv[1], NEW_FILE, CACHED);
    CONTAINS(get_hint_value(file, "brio_write_behind"), "false");
    for (int i = 1; rank == 0 && i <= WRITE_COUNT; i++)
        OK(MPI_File_write_at(file, 0, &i, 1, MPI_INT, MPI_STATUS_IGNORE));
    OK(call_barrier(MPI_COMM_WORLD));
    OK(MPI_File_read_at(file, 0, &actual, 1, MPI_INT, MPI_STATUS_IGNORE));
    EQUAL(WRITE_COUNT, actual);
    OK(MPI_File_close(&file));
    return MPI_Finalize();
}
