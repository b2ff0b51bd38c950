/* flushes.c - writes that all nodes see at once, with no MPI_File_sync. */
#include "test/testbeds/scenario.h"

enum { ROUNDS = 100 };

static void append_and_verify(MPI_Offset start)
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    MPI_Offset row = job.ranks * (MPI_Offset)sizeof(int), size = 0;
    for (int round = 0; round < ROUNDS; round++, start += row) {
        int value = round * job.ranks + job.rank, first = -1;
        OK(MPI_File_write_at_all(file, start + job.rank * (MPI_Offset)sizeof value, &value, 1,
                                 MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_get_size(file, &size));
        OK(MPI_File_read_at(file, start, &first, 1, MPI_INT, MPI_STATUS_IGNORE));
        expect_equal("the size", start + row, size);
        expect_equal("rank 0's int", round * job.ranks, first);
        barrier();
    }
    OK(MPI_File_close(&file));
}

static void small_file(void)
{
    append_and_verify(0);
}

static void large_file(void)
{
    append_and_verify(3 << 20);
}

/* After each barrier another rank acquires the locks. */
static void atomic_log(void)
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    OK(MPI_File_set_atomicity(file, true));
    for (int value = 0; value < ROUNDS; value++) {
        if (value % job.ranks == job.rank)
            OK(MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        barrier();
    }
    OK(MPI_File_close(&file));
    expect_sequence("f", ROUNDS);
}

/* The first node has the old bytes in its page cache, from read(2), when another replaces them.
 */
static void posix_data_after_close(void)
{
    enum { COUNT = 1 << 19, HALF = COUNT / 2 };
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    OK(MPI_File_set_size(file, sizeof(int[COUNT])));
    if (job.rank == 0) {
        int fd = open(get_path("f"), O_RDONLY);
        POSIX(read(fd, make_ints(COUNT, -1, 0), sizeof(int[COUNT])) == sizeof(int[COUNT]));
        POSIX(close(fd) == 0);
    }
    barrier();
    if (job.rank == job.last)
        OK(MPI_File_write_at(file, sizeof(int[HALF]), make_ints(HALF, HALF, 1), HALF, MPI_INT,
                             MPI_STATUS_IGNORE));
    barrier();
    if (job.rank == 0)
        OK(MPI_File_write_at(file, 0, make_ints(HALF, 0, 1), HALF, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    expect_sequence("f", COUNT);
}

/* check-gluster counts the system calls. */
static void resize_repeatedly(void)
{
    enum { RESIZE_COUNT = 100 };
    MPI_Offset size = 0;
    MPI_File file = open_or_fail("resized", NEW_FILE, NULL);
    for (int i = 1; i <= RESIZE_COUNT; i++)
        OK(MPI_File_set_size(file, i));
    OK(MPI_File_get_size(file, &size));
    expect_equal("the size", RESIZE_COUNT, size);
    OK(MPI_File_close(&file));
}

const struct check flush_checks[] = {
    SCENARIO("resize", resize_repeatedly),
    SCENARIO("small-file", small_file),
    SCENARIO("large-file", large_file),
    SCENARIO("atomic-log", atomic_log),
    SCENARIO("posix-data-after-close", posix_data_after_close),
    {0},
};
