/* job.c - the ranks, and the suite's own communication. */
#include "tools/conform/job.h"
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct job job;
static MPI_Comm suite_comm;

/* A long wait is for a rank that is in the filesystem, whose daemons may need this core. */
static void wait_for_request(MPI_Request *request)
{
    enum { SPINS = 200, PAUSE_MICROSECONDS = 100 };
    int done = 0;
    for (long polls = 0;
         MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;
         polls++) {
        if (polls < SPINS)
            sched_yield();
        else
            usleep(PAUSE_MICROSECONDS);
    }
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static long long reduce(long long value, MPI_Op operation)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_LONG_LONG, operation, suite_comm, &request);
    wait_for_request(&request);
    return value;
}

long long job_sum(long long value)
{
    return reduce(value, MPI_SUM);
}

long long job_max(long long value)
{
    return reduce(value, MPI_MAX);
}

bool job_any(bool condition)
{
    return job_max(condition) != 0;
}

void barrier(void)
{
    job_max(0);
}

void job_broadcast(void *bytes, int size, int root)
{
    MPI_Request request;
    MPI_Ibcast(bytes, size, MPI_BYTE, root, suite_comm, &request);
    wait_for_request(&request);
}

void begin_serial_section(void)
{
    MPI_Request request;
    if (job.rank == job.last)
        return;
    MPI_Irecv(NULL, 0, MPI_BYTE, job.rank + 1, 0, suite_comm, &request);
    wait_for_request(&request);
}

void end_serial_section(void)
{
    if (job.rank > 0)
        MPI_Send(NULL, 0, MPI_BYTE, job.rank - 1, 0, suite_comm);
    barrier();
}

static int count_nodes(void)
{
    MPI_Comm node;
    int rank_on_node;
    MPI_Comm_split_type(suite_comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    MPI_Comm_free(&node);
    return (int)job_sum(rank_on_node == 0);
}

void job_start(bool threads)
{
    int provided, length;
    MPI_Init_thread(NULL, NULL, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);

    /* MPICH 5 turns buffering off, and another rank's message could then land inside a line. */
    static char line[BUFSIZ];
    (void)setvbuf(stdout, line, _IOLBF, sizeof line);
    MPI_Comm_dup(MPI_COMM_WORLD, &suite_comm);
    MPI_Comm_rank(suite_comm, &job.rank);
    MPI_Comm_size(suite_comm, &job.ranks);
    MPI_Get_processor_name(job.host, &length);
    job.last = job.ranks - 1;
    job.threads = threads && provided == MPI_THREAD_MULTIPLE;
    job.nodes = count_nodes();
    /* Some libraries raise the errors of file requests here; they should fail one check only. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

void job_end(void)
{
    MPI_Comm_free(&suite_comm);
    MPI_Finalize();
}

double get_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
