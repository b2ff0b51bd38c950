/*
 * profiler.c - a profiler that prints the calls it sees. With -DBY_DLSYM it works as Darshan does:
 * it defines the PMPI_ names too, and finds the next definition with the loader.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef BY_DLSYM
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, "P" #name))
#pragma weak PMPI_File_open = MPI_File_open
#else
#define REAL(name) P##name
#endif

int MPI_Init(int *argc, char ***argv)
{
    puts("profiler: MPI_Init");
    return REAL(MPI_Init)(argc, argv);
}

int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file)
{
    puts("profiler: MPI_File_open");
    return REAL(MPI_File_open)(comm, name, mode, info, file);
}
