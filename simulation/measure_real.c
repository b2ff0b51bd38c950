/* measure_real.c - implements measure.h on a real MPI library, with Brio's own counters. */
#include "brio.h"
#include "simulation/measure.h"
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

static struct counts start_counts;

static void require(bool condition, const char *message)
{
    if (condition)
        return;
    (void)fprintf(stderr, "workload: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Replaces the C library's function, so that Brio sees the filesystem of the simulated machine. */
int statfs(const char *path, struct statfs *result)
{
    int code = (int)syscall(SYS_statfs, path, result);
    if (path[0] != '/') /* the MPI library's own paths are absolute */
        result->f_type = PANFS_MAGIC;
    return code;
}

void measure_init(int requested_thread_level)
{
    int thread_level;
    MPI_Init_thread(NULL, NULL, requested_thread_level, &thread_level);
    require(thread_level >= requested_thread_level, "MPI lacks the requested thread level");
}

void *measure_allocate(size_t size)
{
    void *address = calloc(1, size);
    require(address, "calloc failed");
    return address;
}

void measure_free(void *address)
{
    free(address);
}

void measure_synchronize(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

void measure_set_stripe_count(int stripe_count)
{
    require(!stripe_count, "the option lustre needs the simulated machine");
}

void measure_set_progress_hook(bool has_hook)
{
    require(has_hook, "the option hookless needs the simulated machine");
}

static struct counts get_counts(MPI_File file)
{
    struct brio_stats stats = {0};
    require(file == MPI_FILE_NULL || brio_file_stats(file, &stats, sizeof stats) == MPI_SUCCESS,
            "brio_file_stats failed");
    return (struct counts){(int64_t)(MPI_Wtime() * 1e9), (int64_t)stats.messages,
                           (int64_t)stats.message_bytes,
                           .filesystem_calls = (int64_t)stats.filesystem_calls};
}

void measure_begin_phase(MPI_File file)
{
    measure_synchronize();
    start_counts = get_counts(file);
}

const struct counts *measure_end_phase(MPI_File file)
{
    static struct counts *all_counts;
    struct counts counts = get_counts(file);
    int rank, rank_count;
    counts.elapsed_ns -= start_counts.elapsed_ns;
    counts.sent_messages -= start_counts.sent_messages;
    counts.sent_bytes -= start_counts.sent_bytes;
    counts.filesystem_calls -= start_counts.filesystem_calls;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    if (rank == 0 && !all_counts)
        all_counts = measure_allocate((size_t)rank_count * sizeof *all_counts);
    MPI_Gather(&counts, sizeof counts, MPI_BYTE, all_counts, sizeof counts, MPI_BYTE, 0,
               MPI_COMM_WORLD);
    return all_counts;
}
