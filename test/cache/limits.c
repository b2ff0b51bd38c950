/* limits.c - the bounds on the cache's memory and dirty extents, and on the cost of idle files. */
#include "test/cache/burst.h"
#include "test/faults/redirect.h"
#include "test/mpi/cases.h"
#include "test/mpi/oracle/random.h"
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>

static size_t get_heap_bytes(void)
{
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

static size_t peak_heap_bytes;

static void *reallocate_and_measure(void *memory, size_t size)
{
    void *result = realloc(memory, size);
    size_t heap_bytes = size >= 64 * KIB ? get_heap_bytes() : 0;
    peak_heap_bytes = heap_bytes > peak_heap_bytes ? heap_bytes : peak_heap_bytes;
    return result;
}

/* Random extents of 8 bytes have the most metadata, in the cache and in a collective flush. */
static void limits_hold_for_the_memory_of_scattered_writes(void)
{
    enum { WRITE_COUNT = 400000 };
    struct redirection redirection = {"realloc", (void (*)(void))reallocate_and_measure};
    struct random random = {(uint64_t)rank + 1};
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, CACHED " brio_write_behind_size=8M");
    size_t initial_bytes = get_heap_bytes();
    CHECK(redirect_imports(&redirection, 1) > 0);
    for (int64_t i = 0; i < WRITE_COUNT; i++)
        OK(MPI_File_write_at(file, (random_below(&random, 2L * WRITE_COUNT) * ranks + rank) * 8, &i,
                             8, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    CHECK(peak_heap_bytes <= initial_bytes + 10 * MIB);
    redirection.replacement = (void (*)(void))realloc;
    CHECK(redirect_imports(&redirection, 1) > 0);
}

static int describe_as_nfs(const char *path, struct statfs *status)
{
    int result = statfs(path, status);
    status->f_type = 0x6969;
    return result;
}

/* On a network filesystem a call may leave only as many extents as two seconds can write. */
static void limits_hold_for_dirty_extents(void)
{
    enum { EXTENT_COUNT = 40000 };
    struct redirection redirection = {"statfs", (void (*)(void))describe_as_nfs};
    if (rank != 0)
        return;
    unsigned char *data = new_pattern(EXTENT_COUNT, 1);
    CHECK(redirect_imports(&redirection, 1) > 0);
    MPI_File file = open_file(MPI_COMM_SELF, "f", NEW_FILE, "");
    CONTAINS(get_hint_value(file, "brio_write_behind"), "true");
    interleaved_view(file, 1, 0, 2);
    OK(MPI_File_write(file, data, EXTENT_COUNT, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(EXTENT_COUNT, count_filesystem_calls(file));
    close_file(&file);
    redirection.replacement = (void (*)(void))statfs;
    CHECK(redirect_imports(&redirection, 1) > 0);
    free(data);
}

static _Thread_local int64_t lock_count;

static int count_lock(pthread_mutex_t *mutex)
{
    lock_count++;
    return pthread_mutex_lock(mutex);
}

static void limits_hold_for_the_cost_of_idle_files(void)
{
    enum { FILE_COUNT = 200 };
    struct redirection redirection = {"pthread_mutex_lock", (void (*)(void))count_lock};
    MPI_File files[FILE_COUNT];
    for (int i = 0; i < FILE_COUNT; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "f%d.%d", rank, i);
        files[i] = open_file(MPI_COMM_SELF, name, NEW_FILE, CACHED);
        OK(MPI_File_write(files[i], "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    }
    OK(MPI_Barrier(MPI_COMM_SELF));
    CHECK(redirect_imports(&redirection, 1) > 0);
    OK(MPI_File_write(files[0], "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_Barrier(MPI_COMM_SELF));
    CHECK(lock_count > 0 && lock_count < FILE_COUNT / 10);
    redirection.replacement = (void (*)(void))pthread_mutex_lock;
    CHECK(redirect_imports(&redirection, 1) > 0);
    for (int i = 0; i < FILE_COUNT; i++)
        close_file(&files[i]);
}

const struct test_case limit_cases[] = {CASE(limits_hold_for_the_memory_of_scattered_writes, 1),
                                        CASE(limits_hold_for_dirty_extents, 1),
                                        CASE(limits_hold_for_the_cost_of_idle_files, 1),
                                        {0}};
