/* faults.c - a preload for brio-bench. MPI_File_write_at does what the variable FAULT names. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void *buffer, int count,
                      MPI_Datatype type, MPI_Status *status)
{
    const char *fault = getenv("FAULT");
    while (fault && strcmp(fault, "hang") == 0)
        pause();
    if (fault && strcmp(fault, "error") == 0)
        count = -1;
    else if (offset == 0)
        offset = 1;
    return PMPI_File_write_at(file, offset, buffer, count, type, status);
}
