/* profiler.c - a PMPI profiler that prints the name of each call that it intercepts on rank 0. */
#include <mpi.h>
#include <stdio.h>

#define PROFILE(name, parameters, ...)         \
    int MPI_##name parameters                  \
    {                                          \
        int rank;                              \
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank); \
        if (rank == 0)                         \
            puts("profiled " #name);           \
        return PMPI_##name(__VA_ARGS__);       \
    }

/* clang-format off */
PROFILE(File_open, (MPI_Comm c, const char *n, int m, MPI_Info i, MPI_File *f), c, n, m, i, f)
PROFILE(File_close, (MPI_File *f), f)
PROFILE(File_set_size, (MPI_File f, MPI_Offset s), f, s)
PROFILE(File_set_errhandler, (MPI_File f, MPI_Errhandler h), f, h)
PROFILE(File_set_view,
        (MPI_File f, MPI_Offset d, MPI_Datatype e, MPI_Datatype t, const char *r, MPI_Info i),
        f, d, e, t, r, i)
PROFILE(File_write_at_all,
        (MPI_File f, MPI_Offset o, const void *b, int n, MPI_Datatype t, MPI_Status *s),
        f, o, b, n, t, s)
