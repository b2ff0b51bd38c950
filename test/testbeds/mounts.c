/* mounts.c - the ranks share a directory, but reach it through different mounts. */
#include "test/testbeds/scenario.h"

enum { COUNT = 3000 };

static void write_interleaved(const char *name, const char *hint, bool collective)
{
    MPI_File file = open_or_fail(name, NEW_FILE, hint);
    const int *values = set_interleaved_view(file, COUNT);
    if (collective)
        OK(MPI_File_write_all(file, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    else
        OK(MPI_File_write(file, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    barrier();
    if (job.rank == 0) {
        expect_sequence(name, COUNT * job.ranks);
        expect_text("names after close", scratch_printf("%s ", name), list_directory());
    }
}

static void new_file(void)
{
    write_interleaved("f", NULL, true);
}

static void existing_file(void)
{
    int *actual = make_ints(COUNT, -1, 0);
    if (job.rank == 0)
        store_sequence("f", 1);
    write_interleaved("f", NULL, false);
    MPI_File file = open_or_fail("f", MPI_MODE_RDONLY, NULL);
    const int *expected = set_interleaved_view(file, COUNT);
    OK(MPI_File_read(file, actual, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    expect_ints("read back", expected, actual, COUNT);
}

static void deferred_opens(void)
{
    write_interleaved("f", "romio_no_indep_rw", false);
}

const struct check mount_checks[] = {
    SCENARIO("new-file", new_file),
    SCENARIO("existing-file", existing_file),
    SCENARIO("deferred-opens", deferred_opens),
    {0},
};
