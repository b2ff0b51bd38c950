/* measure.h - what the workload needs from the simulated machine, or from a real MPI library. */
#ifndef SIMULATION_MEASURE_H
#define SIMULATION_MEASURE_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define DATA_FILE_NAME "workload.dat"
#define PANFS_MAGIC \
    0xAAD7AAEAU /* what statfs reports: a remote filesystem with the generic driver */

/* One rank's counts in one phase. */
struct counts {
    int64_t elapsed_ns, sent_messages, sent_bytes, filesystem_calls;

    /* These are 0 on a real MPI library. */
    int64_t received_messages, peers, opens, lock_calls, revocations;
    int64_t heap_bytes;   /* the peak of Brio's allocations */
    int64_t shared_bytes; /* resident in the node's segments; 0 except on its first rank */
};

/* Initializes MPI. */
void measure_init(int requested_thread_level);

/* For memory that is not counted. It is zeroed. A failure ends the job. */
void *measure_allocate(size_t size);
void measure_free(void *address);

/* The rest is collective. */
void measure_synchronize(void);

/* The filesystem is Lustre from now on, or one without stripes if `stripe_count` is 0. */
void measure_set_stripe_count(int stripe_count);

/* Whether the MPI library has a progress hook from now on. A real one cannot change that. */
void measure_set_progress_hook(bool has_hook);

/* `file` may be MPI_FILE_NULL. On rank 0 the result has an element for each rank; else NULL. */
void measure_begin_phase(MPI_File file);
const struct counts *measure_end_phase(MPI_File file);

#endif
