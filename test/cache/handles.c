/* handles.c - several handles and groups of ranks on one file. */
#include "test/cache/burst.h"
#include "test/mpi/cases.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int sync_count;

/* Replaces the C library's, for Brio too. */
__attribute__((visibility("default"))) int fsync(int fd)
{
    sync_count++;
    return (int)syscall(SYS_fsync, fd);
}

static void write_integer(MPI_File file, int index, int value)
{
    write_buffered(file, index * (MPI_Offset)sizeof value, &value, sizeof value);
}

static void sync_leaves_no_other_handle_stale(void)
{
    MPI_File writer_file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, CACHED);
    MPI_File other_file = open_file(MPI_COMM_WORLD, "f", MPI_MODE_RDWR, CACHED);
    MPI_Offset local_offset = 2 * (MPI_Offset)sizeof(int) * rank;
    int actual[2];
    write_integer(writer_file, 2 * rank + 1, 1);
    OK(MPI_File_sync(writer_file));
    OK(MPI_File_read_at(writer_file, local_offset, actual, 2, MPI_INT, MPI_STATUS_IGNORE));
    write_integer(writer_file, 2 * rank, 2);
    OK(MPI_File_read_at(other_file, local_offset, actual, 2, MPI_INT, MPI_STATUS_IGNORE));
    EQUAL(2, actual[0]);
    close_file(&other_file);
    close_file(&writer_file);
}

static void sync_covers_data_flushed_through_another_handle(void)
{
    MPI_File writer_file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, CACHED);
    MPI_File other_file = open_file(MPI_COMM_WORLD, "f", MPI_MODE_RDWR, CACHED);
    write_integer(writer_file, 2 * rank, 1);
    write_integer(other_file, 2 * rank + 1, 2);
    sync_count = 0;
    OK(MPI_File_sync(writer_file));
    EQUAL(1, sync_count);
    close_file(&other_file);
    close_file(&writer_file);
}

static MPI_File open_by_pair(int lower, const char *name, int amode)
{
    MPI_Comm pair;
    bool is_member = rank == lower || rank == lower + 1;
    OK(MPI_Comm_split(MPI_COMM_WORLD, is_member, rank, &pair));
    MPI_File file = is_member ? open_file(pair, name, amode, CACHED) : MPI_FILE_NULL;
    OK(MPI_Comm_free(&pair));
    return file;
}

/* Rank 2 is ordered after rank 0's write only through rank 1, and only by file calls. */
static void ordering_passes_from_group_to_group(void)
{
    MPI_File world_file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, CACHED);
    write_integer(world_file, rank, 1);
    MPI_File first = open_by_pair(0, "g", NEW_FILE);
    MPI_File second = open_by_pair(1, "f", MPI_MODE_RDONLY);
    int actual = 0;
    barrier();
    if (second != MPI_FILE_NULL)
        OK(MPI_File_read_at_all(second, 0, &actual, 1, MPI_INT, MPI_STATUS_IGNORE));
    if (rank == 0) {
        (void)usleep(50000); /* so that the others have probably read */
        write_integer(world_file, 0, 2);
    }
    if (first != MPI_FILE_NULL)
        close_file(&first);
    if (second != MPI_FILE_NULL) {
        OK(MPI_File_read_at_all(second, 0, &actual, 1, MPI_INT, MPI_STATUS_IGNORE));
        EQUAL(2, actual);
        close_file(&second);
    }
    close_file(&world_file);
}

enum { THREAD_COUNT = 2, ROUND_COUNT = 40, EXTENT_SIZE = 64, EXTENT_COUNT = 512 };

struct flusher {
    int index;
    MPI_File file;
    MPI_Comm comm;
    pthread_barrier_t *round_barrier;
};

/* Each round overwrites the last, so a late collective write of old data would be detected. */
static void *write_and_flush(void *argument)
{
    const struct flusher *flusher = argument;
    enum { SIZE = EXTENT_SIZE * EXTENT_COUNT };
    unsigned char *actual = allocate(SIZE);
    for (int round = 0; round < ROUND_COUNT; round++) {
        unsigned char *expected =
            new_pattern(SIZE, (unsigned)(round * THREAD_COUNT + flusher->index));
        OK(MPI_File_write_at(flusher->file, 0, expected, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        (void)pthread_barrier_wait(flusher->round_barrier);
        if (flusher->index == 0 && round % 2)
            OK(MPI_Barrier(flusher->comm));
        else
            OK(MPI_File_sync(flusher->file));
        OK(MPI_File_read_at(flusher->file, 0, actual, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(expected, actual, SIZE);
        free(expected);
    }
    free(actual);
    return NULL;
}

/*
 * Two threads flush one cache collectively, through two handles. If one handle's flush has the
 * extents on one rank and the other's on another, a flush that waited for them would deadlock.
 */
static void threads_flush_two_handles_in_opposite_orders(void)
{
    struct flusher flushers[THREAD_COUNT];
    pthread_t threads[THREAD_COUNT];
    pthread_barrier_t round_barrier;
    EQUAL(0, pthread_barrier_init(&round_barrier, NULL, THREAD_COUNT));
    for (int i = 0; i < THREAD_COUNT; i++) {
        flushers[i] = (struct flusher){.index = i, .round_barrier = &round_barrier};
        flushers[i].file = open_file(MPI_COMM_WORLD, "f", i ? MPI_MODE_RDWR : NEW_FILE, CACHED);
        interleaved_view(flushers[i].file, EXTENT_SIZE, rank * THREAD_COUNT + i,
                         ranks * THREAD_COUNT);
        OK(MPI_Comm_dup(MPI_COMM_WORLD, &flushers[i].comm));
    }
    for (int i = 0; i < THREAD_COUNT; i++)
        EQUAL(0, pthread_create(&threads[i], NULL, write_and_flush,
                                &flushers[(i + rank) % THREAD_COUNT]));
    for (int i = 0; i < THREAD_COUNT; i++)
        EQUAL(0, pthread_join(threads[i], NULL));
    for (int i = 0; i < THREAD_COUNT; i++) {
        OK(MPI_Comm_free(&flushers[i].comm));
        close_file(&flushers[i].file);
    }
    EQUAL(0, pthread_barrier_destroy(&round_barrier));
}

const struct test_case handle_cases[] = {
    THREADED_CASE(threads_flush_two_handles_in_opposite_orders),
    CASE(sync_leaves_no_other_handle_stale, 1),
    CASE(sync_covers_data_flushed_through_another_handle, 1),
    CASE(ordering_passes_from_group_to_group, 3),
    {0}};
