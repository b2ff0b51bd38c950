/* access.c - each routine that reads or writes, and the end of the file. */
#include "tools/conform/access_test.h"
#include "tools/conform/checks/common.h"

struct routine {
    enum form form;
    bool writes;
};

static void check_routine(void)
{
    static const struct shape shapes[] = {
        {"contiguous", 1000, 0, NULL},
        {"interleaved", 50, 3, NULL},
        {"in many rounds", 3000, 250,
         "cb_buffer_size=4096 romio_cb_read=enable romio_cb_write=enable"},
        {0},
    };
    const struct routine *routine = get_check_argument();
    run_access_tests(&(struct test_config){routine->form, 1, shapes, .writes = routine->writes});
}

static void check_large_count(void)
{
#ifdef HAVE_MPI_LARGE_COUNT
    test_every_form((struct test_config){.large_count = true});
#else
    skip_unless(false, NO_LARGE_COUNTS);
#endif
}

/* Enough to fill any default staging buffer several times. */
static void check_large_collective(void)
{
    const int block = 1025, count = block * (job.ranks < 1024 ? 2048 / job.ranks : 2);
    int *values = get_local_indices(count, block), *actual = make_ints(count, -1, 0);
    MPI_File file = open_file("f", NEW_FILE);
    set_interleaved_view(file, block);
    OK(MPI_File_write_all(file, values, count, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, actual, count, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("read back", values, actual, count);
    close_file(file);
    expect_file_ints("f", make_ints(count * job.ranks, 0, 1), count * job.ranks);
}

static void check_zero_count(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    OK(MPI_File_seek(file, 100, MPI_SEEK_SET));
    OK(MPI_File_seek_shared(file, 100, MPI_SEEK_SET));
    for (int i = 0; i < 2 * FORM_COUNT; i++) {
        int unused = 0;
        struct access access = {(enum form)(i / 2), i % 2, false, file, 100, &unused, 0, MPI_INT};
        MPI_Status status;
        memset(&status, 1, sizeof status);
        set_context("%s", get_form_name(access.form, access.writes));
        expect_success("the call", perform_access(&access, &status));
        expect_equal("count", 0, get_count(&status, MPI_INT));
    }
    set_context("afterwards");
    expect_equal("individual pointer", 100, get_position(file));
    expect_equal("shared pointer", 100, get_shared_position(file));
    close_file(file);
    expect_file_size("f", 0);
}

static void check_overlapping_reads(void)
{
    enum { COUNT = 5000 };
    int *actual = make_ints(COUNT, -1, 0);
    create_file_with_ints("f", COUNT + 1, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    OK(MPI_File_read_at_all(file, INT_BYTES, actual, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("data", make_ints(COUNT, 1, 1), actual, COUNT);
    close_file(file);
}

static void check_eof_in_every_form(void)
{
    test_every_form((struct test_config){.past_the_end = true});
}

static void check_eof_inside_item(void)
{
    int actual[8], elements = -1;
    MPI_Datatype quad = make_contiguous(4, MPI_INT);
    MPI_Status status = {0};
    create_file_with_ints("f", 6, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    set_int_view(file, MPI_INT);
    OK(MPI_File_read(file, actual, 2, quad, &status));
    OK(MPI_Get_elements(&status, quad, &elements));
    expect_equal("MPI_Get_count", MPI_UNDEFINED, get_count(&status, quad));
    expect_equal("MPI_Get_elements", 6, elements);
    expect_ints("data", make_ints(6, 0, 1), actual, 6);
    close_file(file);
}

static void check_empty_file(void)
{
    int actual[4];
    MPI_Status status = {0};
    MPI_File file = open_file("f", NEW_FILE);
    set_interleaved_view(file, 2);
    OK(MPI_File_read_at(file, 1000, actual, 4, MPI_INT, &status));
    expect_equal("count of an independent read", 0, get_count(&status, MPI_INT));
    OK(MPI_File_read_all(file, actual, 4, MPI_INT, &status));
    expect_equal("count of a collective read", 0, get_count(&status, MPI_INT));
    close_file(file);
    expect_file_size("f", 0);
}

/* The view's last hole is not part of the file. */
static void check_size_after_writes(void)
{
    const MPI_Offset size = (job.ranks + 1 + job.ranks) * 100 * INT_BYTES;
    MPI_File file = open_file("f", NEW_FILE);
    set_int_view(file, make_slot_type(MPI_INT, 100, job.rank, job.ranks + 1));
    OK(MPI_File_write_at_all(file, 100, make_ints(100, 0, 1), 100, MPI_INT, MPI_STATUS_IGNORE));
    sync_barrier_sync(file);
    expect_equal("size", size, get_size(file));
    close_file(file);
    expect_file_size("f", size);
}

#define ROUTINE(name, section, form, writes, summary_text)                                        \
    {                                                                                             \
        "access." name, section, check_routine, summary_text, .argument = &(const struct routine) \
        {                                                                                         \
            form, writes                                                                          \
        }                                                                                         \
    }
#define BOTH(before, after, section, form, summary_text)              \
    ROUTINE(before "write" after, section, form, true, summary_text), \
        ROUTINE(before "read" after, section, form, false, summary_text)

static const struct check checks[] = {
    BOTH("", "_at", "14.4.2", AT, "explicit offset, independent"),
    BOTH("", "_at_all", "14.4.2", AT_ALL, "explicit offset, collective"),
    BOTH("i", "_at", "14.4.2", AT_NONBLOCKING, "explicit offset, independent, nonblocking"),
    BOTH("i", "_at_all", "14.4.2", AT_ALL_NONBLOCKING, "explicit offset, collective, nonblocking"),
    BOTH("", "", "14.4.3", INDIVIDUAL, "individual pointer, independent"),
    BOTH("", "_all", "14.4.3", INDIVIDUAL_ALL, "individual pointer, collective"),
    BOTH("i", "", "14.4.3", INDIVIDUAL_NONBLOCKING, "individual pointer, independent, nonblocking"),
    BOTH("i", "_all", "14.4.3", INDIVIDUAL_ALL_NONBLOCKING,
         "individual pointer, collective, nonblocking"),
    BOTH("", "_shared", "14.4.4", SHARED, "shared pointer, independent"),
    BOTH("i", "_shared", "14.4.4", SHARED_NONBLOCKING, "shared pointer, independent, nonblocking"),
    BOTH("", "_ordered", "14.4.4", ORDERED, "shared pointer, in rank order"),
    BOTH("", "_at_all_begin", "14.4.5", AT_ALL_SPLIT, "explicit offset, split collective"),
    BOTH("", "_all_begin", "14.4.5", INDIVIDUAL_ALL_SPLIT, "individual pointer, split collective"),
    BOTH("", "_ordered_begin", "14.4.5", ORDERED_SPLIT, "shared pointer, split collective"),
    CHECK("access.large-count", "14.4", check_large_count, "the _c form of every routine"),
    CHECK("access.nothing", "14.4.1", check_zero_count, "a count of 0 changes nothing"),
    CHECK("access.megabytes", "14.4.1", check_large_collective, "8 MiB in one collective call"),
    CHECK("access.same-bytes", "14.4.2", check_overlapping_reads, "all ranks read the same bytes"),
    CHECK("eof.every-routine", "14.4.1", check_eof_in_every_form,
          "a read across the end returns the exact count"),
    CHECK("eof.inside-item", "14.4.1", check_eof_inside_item, "a partial item shows in the status"),
    CHECK("eof.empty-file", "14.4.1", check_empty_file, "a read past the end returns no data"),
    CHECK("eof.after-writes", "14.6.10", check_size_after_writes, "a file ends with its last byte"),
    {0},
};

const struct suite access_suite = {"reading and writing, or the counts they report", checks};
