/* app.c - an application that makes all MPI-IO calls through a library, as a user of HDF5 does. */
#include "probe.h"
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int status = probe(argv + 1);
    MPI_Finalize();
    return status;
}
