/* full_disk.c - the server's disk is full, which a client learns only when it writes back. */
#include "test/testbeds/scenario.h"

enum { COUNT = 1 << 20 };

/* Only the last rank writes, so the others can learn of the error only from it. */
static void write_and_finish(int (*finish)(MPI_File *file))
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    int code = MPI_SUCCESS;
    if (job.rank == job.last)
        code = MPI_File_write(file, make_ints(COUNT, 0, 1), COUNT, MPI_INT, MPI_STATUS_IGNORE);
    bool deferred = !job_any(code != MPI_SUCCESS);
    int deferred_code = finish(&file);
    if (file != MPI_FILE_NULL)
        MPI_File_close(&file);
    POSIX(job.rank != 0 || unlink(get_path("f")) == 0);
    if (code != MPI_SUCCESS)
        expect_class("the write", MPI_ERR_NO_SPACE, code);
    skip_unless(deferred, "the write itself reported the full disk");
    expect_class("after a write that was buffered", MPI_ERR_NO_SPACE, deferred_code);
}

static int sync_file(MPI_File *file)
{
    return MPI_File_sync(*file);
}

static void error_at_sync(void)
{
    write_and_finish(sync_file);
}

static void error_at_close(void)
{
    write_and_finish(MPI_File_close);
}

/* The first write that does not fit must fail, on every rank, and all before it must be there. */
static void error_at_small_collective_write(void)
{
    enum { EXTENT_LENGTH = 2500 };
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    int row = EXTENT_LENGTH * job.ranks, stored = -row, code = MPI_SUCCESS;
    while (code == MPI_SUCCESS && stored < COUNT) {
        stored += row;
        int first = stored + EXTENT_LENGTH * job.rank;
        code = MPI_File_write_at_all(file, first * (MPI_Offset)sizeof(int),
                                     make_ints(EXTENT_LENGTH, first, 1), EXTENT_LENGTH, MPI_INT,
                                     MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
    expect_class("the last write", MPI_ERR_NO_SPACE, code);
    int *actual = make_ints(stored, -1, 0);
    file = open_or_fail("f", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, NULL);
    OK(MPI_File_read(file, actual, stored, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    expect_true("some writes fit", stored > 0);
    expect_ints("the writes that succeeded", make_ints(stored, 0, 1), actual, stored);
}

/* GlusterFS gives a write's deferred error to the first process of the node that flushes. */
static void error_with_concurrent_reader(void)
{
    enum { CALL_INTS = COUNT / 8 };
    MPI_File file = open_or_fail("f", NEW_FILE, NULL), self_file;
    OK(MPI_File_close(&file));
    int amode = job.rank == 0 ? MPI_MODE_WRONLY : MPI_MODE_RDONLY, code = MPI_SUCCESS, value;
    OK(MPI_File_open(MPI_COMM_SELF, get_path("f"), amode, MPI_INFO_NULL, &self_file));
    MPI_Request request;
    for (int i = 0; job.rank == 0 && i < 7 && code == MPI_SUCCESS; i++) /* 3.5 MiB */
        code = MPI_File_write(self_file, make_ints(CALL_INTS, 0, 1), CALL_INTS, MPI_INT,
                              MPI_STATUS_IGNORE);
    if (job.rank == 0) {
        (void)usleep(300000);
        int close_code = MPI_File_close(&self_file);
        code = code ? code : close_code;
    }
    OK(MPI_Ibarrier(MPI_COMM_WORLD, &request));
    for (int is_done = 0; !is_done; (void)usleep(1000)) {
        if (job.rank != 0 && code == MPI_SUCCESS)
            code = MPI_File_read_at(self_file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
        OK(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE));
        OK(MPI_Barrier(MPI_COMM_SELF)); /* so that each read refreshes */
    }
    if (job.rank != 0)
        OK(MPI_File_close(&self_file));
    OK(MPI_Barrier(MPI_COMM_WORLD));
    POSIX(job.rank != 0 || unlink(get_path("f")) == 0);
    expect_class("the first failure", job.rank == 0 ? MPI_ERR_NO_SPACE : MPI_SUCCESS, code);
}

const struct check full_disk_checks[] = {
    SCENARIO("full-disk-at-small-collective-write", error_at_small_collective_write),
    SCENARIO("full-disk-at-sync", error_at_sync),
    SCENARIO("full-disk-at-close", error_at_close),
    SCENARIO("full-disk-beside-a-reader", error_with_concurrent_reader),
    {0},
};
