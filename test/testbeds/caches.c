/* caches.c - sequences in which a client's cache of names or pages is out of date. */
#include "test/testbeds/scenario.h"
#include <fcntl.h>
#include <stdio.h>

enum { PAGES = 16, PAGE = 4096, ROUNDS = 3 };

static void sync_barrier_sync(MPI_File file)
{
    OK(MPI_File_sync(file));
    barrier();
    OK(MPI_File_sync(file));
}

static void write_int(MPI_File file, int offset, int value)
{
    OK(MPI_File_write_at(file, offset, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
}

static int read_int(MPI_File file, int offset)
{
    int value = -1;
    OK(MPI_File_read_at(file, offset, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    return value;
}

/* A page that is dirty again cannot simply be dropped from the cache. */
static void write_before_reading(void)
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    OK(MPI_File_set_size(file, (MPI_Offset)PAGES * PAGE));
    for (int round = 1; round <= ROUNDS; round++) {
        for (int page = 0; job.rank == job.last && page < PAGES; page++)
            write_int(file, page * PAGE + PAGE / 2, round);
        sync_barrier_sync(file);
        for (int page = 0; job.rank == 0 && page < PAGES; page++)
            write_int(file, page * PAGE + 8, -round);
        for (int page = 0; job.rank == 0 && page < PAGES; page++)
            expect_equal("the other node's int", round, read_int(file, page * PAGE + PAGE / 2));
        sync_barrier_sync(file);
    }
    OK(MPI_File_close(&file));
}

/* Where preallocating writes zeros, they share the old last page with another node's data. */
static void preallocate_again(void)
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    OK(MPI_File_preallocate(file, 1000));
    if (job.rank == job.last)
        write_int(file, 100, 42);
    sync_barrier_sync(file);
    OK(MPI_File_preallocate(file, 2000));
    OK(MPI_File_close(&file));
    file = open_or_fail("f", MPI_MODE_RDONLY, NULL);
    expect_equal("the int in the old last page", 42, read_int(file, 100));
    OK(MPI_File_close(&file));
}

/* As checkpoints are rotated: the name comes to mean a new file, at either end of the job. */
static void rotate(void)
{
    for (int round = 1; round <= ROUNDS; round++) {
        MPI_File file = open_or_fail("f", NEW_FILE, NULL);
        write_int(file, job.rank * (int)sizeof(int), round);
        OK(MPI_File_close(&file));
        file = open_or_fail("f", MPI_MODE_RDONLY, NULL);
        for (int rank = 0; rank < job.ranks; rank++)
            expect_equal("an int of the new file", round, read_int(file, rank * (int)sizeof(int)));
        OK(MPI_File_close(&file));
        if (job.rank == (round % 2 ? 0 : job.last))
            POSIX(rename(get_path("f"), get_path(scratch_printf("old%d", round))) == 0);
    }
    for (int round = 1; round <= ROUNDS; round++) {
        MPI_File file = open_or_fail(scratch_printf("old%d", round), MPI_MODE_RDONLY, NULL);
        for (int rank = 0; rank < job.ranks; rank++)
            expect_equal("an int of an old file", round, read_int(file, rank * (int)sizeof(int)));
        OK(MPI_File_close(&file));
    }
}

/* One node has just written a file that another deletes, and its client still has the name. */
static void create_after_deletion(void)
{
    for (int round = 1; round <= 2 * ROUNDS; round++) {
        int writer = round % 2 ? job.last : 0, fd;
        const char *name = scratch_printf("f%d", round);
        if (job.rank == writer) {
            POSIX((fd = open(get_path(name), O_WRONLY | O_CREAT, 0600)) >= 0);
            POSIX(write(fd, "old", 3) == 3 && close(fd) == 0);
        }
        barrier();
        if (job.rank == job.last - writer)
            POSIX(unlink(get_path(name)) == 0);
        barrier();
        MPI_File file = open_or_fail(name, NEW_FILE, NULL);
        write_int(file, job.rank * (int)sizeof(int), job.rank);
        OK(MPI_File_close(&file));
        expect_sequence(name, job.ranks);
    }
}

/* Rank 0 writes the first node's records, and makes no MPI call while another node reads them. */
static void ordered_on_one_node(void)
{
    MPI_Comm node;
    MPI_File log, file = open_or_fail("f", NEW_FILE, NULL);
    int value = 42, ranks;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, job.rank, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &ranks);
    job_broadcast(&ranks, sizeof ranks, 0);
    if (job.rank < ranks) {
        OK(MPI_File_open(node, get_path("f"), MPI_MODE_WRONLY, MPI_INFO_NULL, &log));
        OK(MPI_File_write_ordered(log, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    }
    if (job.rank == ranks - 1)
        MPI_Send(NULL, 0, MPI_INT, job.last, 0, MPI_COMM_WORLD);
    if (job.rank == 0)
        (void)usleep(500000);
    if (job.rank == job.last) {
        MPI_Recv(NULL, 0, MPI_INT, ranks - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        expect_equal("the sender's record", value, read_int(file, (ranks - 1) * (int)sizeof value));
    }
    if (job.rank < ranks)
        OK(MPI_File_close(&log));
    OK(MPI_File_close(&file));
    MPI_Comm_free(&node);
}

/* The first node has stopped writing, and has seen the size, before the last makes the file grow.
 */
static void posix_size_after_close(void)
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    for (int rank = 0; rank < job.ranks; rank++) {
        if (rank == job.rank)
            write_int(file, rank * (int)sizeof rank, rank);
        barrier();
    }
    OK(MPI_File_close(&file));
    expect_sequence("f", job.ranks);
}

/* Each read starts where the last one ended, and is too long for Brio's own cache. */
static void read_sequentially_after_change(int block_count)
{
    enum { COUNT = 40001 };
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    int *actual = make_ints(COUNT, -1, 0);
    for (int block = 0; block < 5; block++) {
        MPI_Offset offset = block * (MPI_Offset)sizeof(int[COUNT]);
        if (job.rank == job.last)
            OK(MPI_File_write_at(file, 0, make_ints(block_count * COUNT, block, 0),
                                 block_count * COUNT, MPI_INT, MPI_STATUS_IGNORE));
        barrier();
        if (job.rank == 0) {
            OK(MPI_File_read_at(file, offset, actual, COUNT, MPI_INT, MPI_STATUS_IGNORE));
            expect_ints("the next block", make_ints(COUNT, block, 0), actual, COUNT);
        }
        barrier();
    }
    OK(MPI_File_close(&file));
}

static void read_sequentially_in_small_file(void)
{
    read_sequentially_after_change(5);
}

static void read_sequentially_in_large_file(void)
{
    read_sequentially_after_change(12);
}

/* Only one node has the file open, so ceph-fuse serves the reader from its own cache. */
static void overwrite_beside_a_reader(void)
{
    MPI_File writer, reader;
    if (job.rank != 0)
        return;
    OK(MPI_File_open(MPI_COMM_SELF, get_path("f"), NEW_FILE, MPI_INFO_NULL, &writer));
    OK(MPI_File_open(MPI_COMM_SELF, get_path("f"), MPI_MODE_RDONLY, MPI_INFO_NULL, &reader));
    for (int round = 1; round <= ROUNDS; round++) {
        write_int(writer, 0, round);
        write_int(writer, PAGE, round);
        OK(MPI_File_sync(writer));
        OK(MPI_File_sync(reader));
        expect_equal("the int that the other handle wrote", round, read_int(reader, 0));
    }
    OK(MPI_File_close(&reader));
    OK(MPI_File_close(&writer));
}

/* Each node caches whole pages while it writes some of their bytes, and so does the other. */
static void posix_data_after_interleaved_writes(void)
{
    enum { COUNT = 40 };
    for (int round = 0; round < 4 * ROUNDS; round++) {
        const char *name = scratch_printf("f%d", round);
        MPI_File file = open_or_fail(name, NEW_FILE, NULL);
        for (int index = job.rank; index < COUNT; index += job.ranks)
            write_int(file, index * (int)sizeof index, index);
        OK(MPI_File_close(&file));
        expect_sequence(name, COUNT);
    }
}

static void write_int_privately(const char *name, int value)
{
    MPI_File file;
    OK(MPI_File_open(MPI_COMM_SELF, get_path(name), NEW_FILE, MPI_INFO_NULL, &file));
    write_int(file, 0, value);
    OK(MPI_File_close(&file));
}

/* The reader renews its read lease until the instant of the write. */
static void overwrite_during_a_read_lease(unsigned age_seconds)
{
    const char *const names[] = {"a", "b", "c", "d"};
    for (int i = 0; job.rank == 0 && i < 4; i++)
        write_int_privately(names[i], 1);
    (void)sleep(age_seconds);
    barrier();
    for (int i = 0; i < 4; i++) {
        MPI_File file = open_or_fail(names[i], MPI_MODE_RDONLY, NULL);
        MPI_File writer = i % 2 ? open_or_fail(names[i], MPI_MODE_RDWR, NULL) : MPI_FILE_NULL;
        expect_equal("the int before the write", 1, read_int(file, 0));
        barrier();
        if (job.rank == job.last && i % 2)
            write_int(writer, 0, 2);
        else if (job.rank == job.last)
            write_int_privately(names[i], 2);
        barrier();
        expect_equal("the int after the write", 2, read_int(file, 0));
        if (i % 2)
            OK(MPI_File_close(&writer));
        OK(MPI_File_close(&file));
    }
}

static void overwrite_leased_old_file(void)
{
    overwrite_during_a_read_lease(3);
}

static void overwrite_leased_recent_file(void)
{
    overwrite_during_a_read_lease(0);
}

/* A daemon's copy of a small file is made by the lookup that follows this node's own write. */
static void reopen_after_both_nodes_wrote(void)
{
    for (int value = 0; value < 2 * ROUNDS; value++) {
        MPI_File file;
        if (job.rank == (value % 2 ? job.last : 0))
            write_int_privately("f", value);
        if (value % 2)
            barrier();
        if (job.rank == 0) {
            OK(MPI_File_open(MPI_COMM_SELF, get_path("f"), MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
            expect_equal("the int that was written last", value, read_int(file, 0));
            OK(MPI_File_close(&file));
        }
        barrier();
    }
}

const struct check cache_checks[] = {
    SCENARIO("write-before-reading", write_before_reading),
    SCENARIO("preallocate-again", preallocate_again),
    SCENARIO("overwrite-beside-a-reader", overwrite_beside_a_reader),
    SCENARIO("overwrite-leased-old-file", overwrite_leased_old_file),
    SCENARIO("overwrite-leased-recent-file", overwrite_leased_recent_file),
    SCENARIO("reopen-after-both-nodes-wrote", reopen_after_both_nodes_wrote),
    SCENARIO("rotate", rotate),
    SCENARIO("create-after-deletion", create_after_deletion),
    SCENARIO("posix-size-after-close", posix_size_after_close),
    SCENARIO("posix-data-after-interleaved-writes", posix_data_after_interleaved_writes),
    SCENARIO("ordered-on-one-node", ordered_on_one_node),
    SCENARIO("read-sequentially-in-small-file", read_sequentially_in_small_file),
    SCENARIO("read-sequentially-in-large-file", read_sequentially_in_large_file),
    {0},
};
