/*
 * producer [FILE] - one rank produces blocks; the others fetch them with MPI_Get between fences
 * and write them collectively. FILE ends up holding the 64-bit integers 0, 1, 2 and so on.
 *
 * Brio keeps no reference to a buffer once its call has returned, and does not
 * touch the application's windows and epochs, so I/O and one-sided communication mix freely.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

enum { PRODUCER = 0, STEPS = 8, BLOCK = 4096 };

static void produce(int64_t *blocks, int consumers, int step)
{
    int64_t count = (int64_t)consumers * BLOCK;
    for (int64_t i = 0; i < count; i++)
        blocks[i] = step * count + i;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *name = argc > 1 ? argv[1] : "producer.dat";
    int consumers = ranks - 1;
    if (consumers == 0) {
        fputs("producer: needs at least 2 ranks\n", stderr);
        MPI_Finalize();
        return 2;
    }

    /* Errors in files are returned by default. This program prefers to stop. */
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, 0);
    MPI_File_set_view(file, 0, MPI_INT64_T, MPI_INT64_T, "native", MPI_INFO_NULL);

    int64_t *blocks;
    MPI_Win window;
    MPI_Aint size = rank == PRODUCER ? (MPI_Aint)sizeof *blocks * consumers * BLOCK : 0;
    MPI_Win_allocate(size, sizeof *blocks, MPI_INFO_NULL, MPI_COMM_WORLD, &blocks, &window);

    static int64_t local_data[BLOCK];
    int count = rank == PRODUCER ? 0 : BLOCK;
    MPI_Aint first = rank == PRODUCER ? 0 : (MPI_Aint)(rank - 1) * BLOCK;
    for (int step = 0; step < STEPS; step++) {
        if (rank == PRODUCER)
            produce(blocks, consumers, step);
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
        if (rank != PRODUCER)
            MPI_Get(local_data, count, MPI_INT64_T, PRODUCER, first, count, MPI_INT64_T, window);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

        /* The producer takes part with no data. */
        MPI_Offset offset = (MPI_Offset)step * consumers * BLOCK + first;
        MPI_File_write_at_all(file, offset, local_data, count, MPI_INT64_T, MPI_STATUS_IGNORE);
    }

    MPI_Win_free(&window);
    MPI_File_close(&file);
    if (rank == PRODUCER)
        printf("wrote %d blocks of %d integers to %s\n", STEPS * consumers, BLOCK, name);
    MPI_Finalize();
    return 0;
}
