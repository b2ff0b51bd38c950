/* growth.c - reads of a file that another node has extended, with no query of its size before. */
#include "test/testbeds/scenario.h"

/* CephFS stores 4 MiB in an object. */
enum { OLD_COUNT = 16, OBJECT_COUNT = (4 << 20) / sizeof(int) };

/* Rank 0 writes OLD_COUNT ints, the last rank appends up to `total`, and rank 0 reads. */
static void read_after_growth(int total, int first, int count)
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    MPI_Status status;
    if (job.rank == 0)
        OK(MPI_File_write_at(file, 0, make_ints(OLD_COUNT, 0, 1), OLD_COUNT, MPI_INT, &status));
    OK(MPI_File_sync(file));
    barrier();
    if (job.rank == job.last)
        OK(MPI_File_write_at(file, sizeof(int[OLD_COUNT]),
                             make_ints(total - OLD_COUNT, OLD_COUNT, 1), total - OLD_COUNT, MPI_INT,
                             &status));
    barrier();
    if (job.rank == 0) {
        int *values = make_ints(count, -1, 0), read_count = -1;
        int expected_count = count < total - first ? count : total - first;
        OK(MPI_File_read_at(file, first * (MPI_Offset)sizeof(int), values, count, MPI_INT,
                            &status));
        MPI_Get_count(&status, MPI_INT, &read_count);
        expect_equal("the count of ints read", expected_count, read_count);
        expect_ints("buffer", make_ints(expected_count, first, 1), values, expected_count);
    }
    barrier();
    OK(MPI_File_close(&file));
}

static void read_at_old_size(void)
{
    read_after_growth(100, OLD_COUNT, 10);
}

static void read_past_old_size(void)
{
    read_after_growth(100, OLD_COUNT + 5, 10);
}

static void read_past_new_size(void)
{
    read_after_growth(100, 0, 1000);
}

static void read_two_objects(void)
{
    read_after_growth(2 * OBJECT_COUNT, 0, 2 * OBJECT_COUNT);
}

const struct check growth_checks[] = {
    SCENARIO("at-old-size", read_at_old_size),
    SCENARIO("past-old-size", read_past_old_size),
    SCENARIO("past-new-size", read_past_new_size),
    SCENARIO("two-objects", read_two_objects),
    {0},
};
