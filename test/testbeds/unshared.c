/* unshared.c - each node has a directory of its own at the same path. Rank 0 is on node0. */
#include "test/testbeds/scenario.h"
#include <stdio.h>

enum { COUNT = 3000 };

static bool is_on_node_0(void)
{
    return strcmp(job.host, "node0") == 0;
}

static bool opens_lazily(void)
{
    return strcmp(driver, "scalable") == 0;
}

static void expect_explanation(const char *what, int code)
{
    char message[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, message, &length);
    expect_class(what, MPI_ERR_NO_SUCH_FILE, code);
    if (!strstr(message, "not shared") || !(strstr(message, "node1") || strstr(message, "node2")))
        fail("%s: expected 'not shared' and a host without the file, got '%s'", what, message);
}

static void expect_only_on_node_0(const char *names)
{
    barrier();
    expect_text("names on this node", is_on_node_0() ? names : "", list_directory());
    barrier();
}

static bool is_empty(const char *name)
{
    struct stat status;
    return stat(get_path(name), &status) == 0 && status.st_size == 0;
}

/* A rank of the scalable driver gets the error only when it first needs the file. */
static void expect_rejection(const char *name, int amode)
{
    MPI_File file;
    int value = 0, code = try_open(name, amode, NULL, &file);
    if (job_any(code != MPI_SUCCESS) || !opens_lazily()) {
        expect_explanation("open", code);
        return;
    }
    if (!is_on_node_0() && amode == MPI_MODE_RDONLY)
        expect_explanation("read", MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    else if (!is_on_node_0())
        expect_explanation("write", MPI_File_write(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    MPI_File_close(&file);
    if (job.rank == 0 && amode & MPI_MODE_CREATE && is_empty(name))
        POSIX(unlink(get_path(name)) == 0); /* the open succeeded, so the file must remain */
}

static void create_file(void)
{
    expect_rejection("f", NEW_FILE);
    expect_only_on_node_0("");
    expect_rejection("g", NEW_FILE | MPI_MODE_EXCL);
    expect_only_on_node_0("");
}

static void directory_missing_elsewhere(void)
{
    POSIX(job.rank != 0 || mkdir(get_path("sub"), 0700) == 0);
    expect_rejection("sub/f", NEW_FILE);
    expect_only_on_node_0("sub ");
    POSIX(job.rank != 0 || rmdir(get_path("sub")) == 0);
}

static void existing_file_is_kept(void)
{
    static const int modes[] = {MPI_MODE_RDONLY, MPI_MODE_RDWR, NEW_FILE};
    if (job.rank == 0)
        store_sequence("f", COUNT);
    for (int i = 0; i < LENGTH(modes); i++) {
        set_context("mode %#x", (unsigned)modes[i]);
        expect_rejection("f", modes[i]);
        expect_only_on_node_0("f ");
        if (job.rank == 0)
            expect_sequence("f", COUNT);
    }
}

static void copy_to_each_node(void)
{
    begin_serial_section();
    store_sequence("f", COUNT * job.ranks);
    end_serial_section();
}

static void read_copies(void)
{
    int *independent_data = make_ints(COUNT, -1, 0), *collective_data = make_ints(COUNT, -1, 0);
    copy_to_each_node();
    MPI_File file = open_or_fail("f", MPI_MODE_RDONLY, NULL);
    const int *expected = set_interleaved_view(file, COUNT);
    OK(MPI_File_read_at(file, 0, independent_data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, collective_data, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    expect_ints("independent read", expected, independent_data, COUNT);
    expect_ints("collective read", expected, collective_data, COUNT);
}

/* An aggregator must not give the other nodes the bytes of its own node's file. */
static void read_different_copies(void)
{
    int first_value = is_on_node_0() ? 0 : COUNT, *actual = make_ints(COUNT, -1, 0);
    if (opens_lazily())
        return;
    begin_serial_section();
    FILE *copy = fopen(get_path("f"), "w");
    size_t count = (size_t)COUNT * job.ranks;
    POSIX(copy &&
          fwrite(make_ints((int)count, first_value, 1), sizeof(int), count, copy) == count &&
          fclose(copy) == 0);
    end_serial_section();
    MPI_File file = open_or_fail("f", MPI_MODE_RDONLY, NULL);
    (void)set_interleaved_view(file, COUNT);
    OK(MPI_File_read_at_all(file, 0, actual, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    expect_ints("collective read", make_ints(COUNT, first_value + job.rank, job.ranks), actual,
                COUNT);
}

/* Writing to each node's copy would silently give one file per node. */
static void write_copies(void)
{
    copy_to_each_node();
    expect_rejection("f", MPI_MODE_RDWR);
    barrier();
    expect_sequence("f", COUNT * job.ranks);
}

static void collective_through_node_0(void)
{
    int *actual = make_ints(COUNT, -1, 0);
    MPI_Offset size = -1;
    MPI_File file = open_or_fail("f", NEW_FILE, "romio_no_indep_rw");
    const int *values = set_interleaved_view(file, COUNT);
    OK(MPI_File_write_all(file, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    OK(MPI_File_read_at_all(file, 0, actual, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("read back", values, actual, COUNT);
    if (is_on_node_0()) {
        OK(MPI_File_get_size(file, &size));
        expect_equal("size", (long long)sizeof(int) * COUNT * job.ranks, size);
    } else {
        expect_explanation("independent write",
                           MPI_File_write_at(file, 0, values, 1, MPI_INT, MPI_STATUS_IGNORE));
    }
    OK(MPI_File_close(&file));
    expect_only_on_node_0("f ");
    if (job.rank == 0)
        expect_sequence("f", COUNT * job.ranks);
}

/* Ranges that do not interleave need no exchange, but only node0 can write them. */
static void blocks_through_node_0(void)
{
    const MPI_Offset offset = (MPI_Offset)sizeof(int) * COUNT * job.rank;
    int *values = make_ints(COUNT, job.rank * COUNT, 1), *actual = make_ints(COUNT, -1, 0);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File file = open_or_fail("f", NEW_FILE, "romio_no_indep_rw");
    OK(MPI_File_iwrite_at_all(file, offset, values, COUNT, MPI_INT, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    file = open_or_fail("f", MPI_MODE_RDONLY, "romio_no_indep_rw");
    OK(MPI_File_read_at_all(file, offset, actual, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    expect_ints("read back", values, actual, COUNT);
    expect_only_on_node_0("f ");
    if (job.rank == 0)
        expect_sequence("f", COUNT * job.ranks);
}

const struct check unshared_checks[] = {
    SCENARIO("creating", create_file),
    SCENARIO("directory-missing-elsewhere", directory_missing_elsewhere),
    SCENARIO("existing-file-is-kept", existing_file_is_kept),
    SCENARIO("reading-copies", read_copies),
    SCENARIO("reading-different-copies", read_different_copies),
    SCENARIO("writing-copies", write_copies),
    SCENARIO("collective-through-node-0", collective_through_node_0),
    SCENARIO("blocks-through-node-0", blocks_through_node_0),
    {0},
};
