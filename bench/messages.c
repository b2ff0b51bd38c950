/*
 * messages.c - what Brio adds to the MPI calls of a program that opens no file.
 *
 * Run it on 2 ranks, with Brio and without. It prints the nanoseconds of one message of a ping-pong
 * and of one barrier, each the median of many batches.
 */
#include "bench/common/harness.h"
#include <stdio.h>

enum { BATCHES = 200, CALLS = 1000 };

/* Each rank sends one message in every two calls. */
static void message(int call)
{
    char byte = 0;
    if (call % 2 == rank)
        MPI_Send(&byte, 1, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&byte, 1, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void barrier(int call)
{
    (void)call;
    MPI_Barrier(MPI_COMM_WORLD);
}

static double time_operation(void (*operation)(int call))
{
    double seconds[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = start_clock();
        for (int call = 0; call < CALLS; call++)
            operation(call);
        seconds[batch] = stop_clock(start);
    }
    return compute_median(seconds, BATCHES) / CALLS * 1e9;
}

int main(void)
{
    start_mpi();
    if (ranks != 2)
        fail("messages needs 2 ranks, and has %d", ranks);
    double one_message = time_operation(message), one_barrier = time_operation(barrier);
    if (rank == 0)
        printf("message %.0f ns, barrier %.0f ns\n", one_message, one_barrier);
    return MPI_Finalize();
}
