/*
 * job.h - the ranks, and the suite's own communication.
 *
 * These calls use a communicator of their own and yield the processor while they wait, since
 * the suite often runs with more ranks than cores.
 */
#ifndef CONFORM_JOB_H
#define CONFORM_JOB_H

#include <mpi.h>
#include <stdbool.h>

struct job {
    int rank, ranks, nodes;
    int last;     /* the highest rank */
    bool threads; /* MPI_THREAD_MULTIPLE is in force */
    char host[MPI_MAX_PROCESSOR_NAME];
};

extern struct job job;

void job_start(bool threads);
void job_end(void);

/* Collective. */
void barrier(void);
long long job_sum(long long value);
long long job_max(long long value);
bool job_any(bool condition);
void job_broadcast(void *bytes, int size, int root);

/* Collective: the code between the two calls runs on one rank at a time, the highest first. */
void begin_serial_section(void);
void end_serial_section(void);

/* Seconds on the monotonic clock. Needs no MPI. */
double get_seconds(void);

#endif
