/* job.c - a small job for run.sh. The argument says how it ends, or that it does no I/O. */
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static MPI_File write_own_file(int rank, int step)
{
    char name[64];
    MPI_File file;
    snprintf(name, sizeof name, "out/rank%d.step%d", rank, step);
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write(file, &step, 1, MPI_INT, MPI_STATUS_IGNORE);
    return file;
}

static void write_until_terminated(int rank, bool sends_signal)
{
    static const char extent[64];
    int ranks;
    MPI_File file;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_open(MPI_COMM_WORLD, "out/shared", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    for (int i = 0; i < 200; i++)
        MPI_File_write_at(file, (MPI_Offset)sizeof extent * (i * ranks + rank), extent,
                          sizeof extent, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (sends_signal)
        kill(getpid(), SIGTERM);
    else if (rank == 0)
        dprintf(STDOUT_FILENO, "waiting\n");
    pause();
}

static void finalize_mpi(void)
{
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    int rank;
    const char *ending = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    if (strcmp(ending, "terminated") == 0 || strcmp(ending, "waiting") == 0)
        write_until_terminated(rank, strcmp(ending, "terminated") == 0);
    for (int step = 0; strcmp(ending, "idle") != 0 && step < 3; step++) {
        MPI_File file = write_own_file(rank, step);
        MPI_File_close(&file);
    }
    if (strcmp(ending, "last-unclosed") == 0)
        return write_own_file(rank, 3) == MPI_FILE_NULL;
    if (strcmp(ending, "quick-exit") == 0)
        _exit(write_own_file(rank, 3) == MPI_FILE_NULL);
    if (strcmp(ending, "finalized") == 0)
        exit(write_own_file(rank, 3) == MPI_FILE_NULL || atexit(finalize_mpi));
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(ending, "abort") == 0 && rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 3);
    else if (strcmp(ending, "abort") == 0)
        pause();
    return MPI_Finalize();
}
