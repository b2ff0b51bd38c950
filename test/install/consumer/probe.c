/* probe.c - a mock for an I/O library. */
#include "probe.h"
#include <mpi.h>
#include <stdio.h>

static void print_hint(MPI_Info info, const char *key)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int found, rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL - 1, value, &found);
    if (rank == 0)
        printf("%s=%s\n", key, found ? value : "none");
}

int probe(char **keys)
{
    MPI_File file;
    MPI_Info requested, effective;
    MPI_Info_create(&requested);
    MPI_Info_set(requested, "cb_buffer_size", "65536");
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    if (MPI_File_open(MPI_COMM_WORLD, "probe.dat", mode, requested, &file) != MPI_SUCCESS ||
        MPI_File_write_at_all(file, 0, "probe", 5, MPI_CHAR, MPI_STATUS_IGNORE) != MPI_SUCCESS ||
        MPI_File_get_info(file, &effective) != MPI_SUCCESS)
        return 1;
    print_hint(effective, "brio_version");
    while (*keys)
        print_hint(effective, *keys++);
    MPI_Info_free(&requested);
    MPI_Info_free(&effective);
    return MPI_File_close(&file) != MPI_SUCCESS;
}
