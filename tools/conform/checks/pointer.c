/* pointer.c - moving and sharing the file pointers. */
#include "tools/conform/checks/common.h"

static const struct seek {
    int offset, whence, expected_position;
} seeks[] = {{7, MPI_SEEK_SET, 7},   {5, MPI_SEEK_CUR, 12},  {-9, MPI_SEEK_CUR, 3},
             {0, MPI_SEEK_END, 30},  {-4, MPI_SEEK_END, 26}, {10, MPI_SEEK_END, 40},
             {-26, MPI_SEEK_CUR, 14}};

/* Its view has 30 ints, in threes; the one at offset 14 has the value 31. */
static MPI_File open_seek_file(void)
{
    create_file_with_ints("f", 62, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    set_view(file, 2 * INT_BYTES, MPI_INT, make_slot_type(MPI_INT, 3, 1, 2), "native");
    return file;
}

static void check_seek(void)
{
    int value = -1;
    MPI_File file = open_seek_file();
    for (int i = 0; i < LENGTH(seeks); i++) {
        OK(MPI_File_seek(file, seeks[i].offset, seeks[i].whence));
        expect_equal(scratch_printf("pointer after seek %d", i), seeks[i].expected_position,
                     get_position(file));
    }
    expect_equal("byte offset", 31 * INT_BYTES, get_byte_offset(file, 14));
    OK(MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    expect_equal("int read there", 31, value);
    close_file(file);
}

static void check_seek_shared(void)
{
    int value = -1;
    MPI_File file = open_seek_file();
    for (int i = 0; i < LENGTH(seeks); i++) {
        OK(MPI_File_seek_shared(file, seeks[i].offset, seeks[i].whence));
        expect_equal(scratch_printf("pointer after seek %d", i), seeks[i].expected_position,
                     get_shared_position(file));
    }
    if (job.rank == job.last) {
        OK(MPI_File_read_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        expect_equal("int read there", 31, value);
    }
    expect_equal("individual pointer", 0, get_position(file));
    close_file(file);
}

/* The file ends inside a block of rank 0, which is inside a hole for the others. */
static void check_seek_to_end(void)
{
    enum { TILES = 500 };
    const int count = 4 * (job.ranks + 1) * TILES + 3;
    create_file_with_ints("f", count, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    expect_equal("end in the default view", count * INT_BYTES, get_position(file));
    set_int_view(file, make_slot_type(MPI_INT, 4, job.rank, job.ranks + 1));
    OK(MPI_File_seek(file, 0, MPI_SEEK_END));
    expect_equal("end in a view with holes", 4 * TILES + (job.rank == 0 ? 3 : 0),
                 get_position(file));
    close_file(file);
}

/* Append mode only positions the pointers; it does not force writes to the end. */
static void check_append(void)
{
    const int length = 2 + job.ranks;
    int *expected = make_ints(length, 0, 1);
    create_file_with_ints("f", 2, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_WRONLY | MPI_MODE_APPEND);
    expect_equal("shared pointer after open", 2 * INT_BYTES, get_shared_position(file));
    OK(MPI_File_write_ordered(file, &expected[2 + job.rank], 1, MPI_INT, MPI_STATUS_IGNORE));
    expect_equal("shared pointer after writing", length * INT_BYTES, get_shared_position(file));
    expect_equal("individual pointer", 2 * INT_BYTES, get_position(file));
    expected[0] = 99;
    if (job.rank == job.last)
        write_ints(file, 0, expected, 1);
    close_file(file);
    expect_file_ints("f", expected, length);
}

enum { RECORDS = 20, RECORD = 5 }; /* a rank's records; the ints in one */

/* Each record is one number repeated. A rank's records must be in the order it wrote them. */
static void expect_whole_log(const int *log)
{
    int *next = make_ints(job.ranks, 0, 0);
    for (int i = 0; i < RECORDS * job.ranks; i++, log += RECORD) {
        int rank = *log / RECORDS;
        expect_ints(scratch_printf("record %d", i), make_ints(RECORD, *log, 0), log, RECORD);
        if (*log < 0 || rank >= job.ranks)
            fail("record %d: expected one that was written, got %d", i, *log);
        else
            expect_equal(scratch_printf("next record of rank %d", rank), next[rank]++,
                         *log % RECORDS);
    }
}

static void check_concurrent_writers(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    set_int_view(file, MPI_INT);
    for (int i = 0; i < RECORDS; i++) {
        int *record = make_ints(RECORD, job.rank * RECORDS + i, 0);
        MPI_Request request = MPI_REQUEST_NULL;
        if (i % 2)
            OK(MPI_File_iwrite_shared(file, record, RECORD, MPI_INT, &request));
        else
            OK(MPI_File_write_shared(file, record, RECORD, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    expect_equal("shared pointer", RECORDS * RECORD * job.ranks, get_shared_position(file));
    close_file(file);
    expect_whole_log(read_file_bytes("f", (size_t)job.ranks * RECORDS * RECORD * sizeof(int)));
}

static void check_concurrent_readers(void)
{
    const int total = RECORDS * job.ranks;
    int *read_counts = make_ints(total, 0, 0);
    create_file_with_ints("f", total, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    for (int i = 0; i < RECORDS; i++) {
        int value = -1;
        OK(MPI_File_read_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
        if (value >= 0 && value < total)
            read_counts[value]++;
    }
    close_file(file);
    MPI_Allreduce(MPI_IN_PLACE, read_counts, total, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    expect_ints("times that each was read", make_ints(total, 1, 0), read_counts, total);
}

static void check_one_per_open(void)
{
    int value = -1;
    create_file_with_ints("f", job.ranks, 0, 1);
    MPI_File first = open_file("f", MPI_MODE_RDONLY), second = open_file("f", MPI_MODE_RDONLY);
    OK(MPI_File_read_ordered(first, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    expect_equal("int read", job.rank, value);
    expect_equal("pointer of the handle used", job.ranks * INT_BYTES, get_shared_position(first));
    expect_equal("pointer of the other", 0, get_shared_position(second));
    close_file(first);
    close_file(second);
}

static void check_sequential_mode(void)
{
    const int section = 3 * job.ranks;
    MPI_File file = open_file("f", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
    for (int i = 0; i < 3; i++) {
        MPI_Offset displacement = -1;
        MPI_Datatype etype, filetype;
        char datarep[MPI_MAX_DATAREP_STRING];
        set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native");
        OK(MPI_File_get_view(file, &displacement, &etype, &filetype, datarep));
        expect_equal("displacement", i * section * INT_BYTES, displacement);
        OK(MPI_File_write_ordered(file, make_ints(3, i * section + 3 * job.rank, 1), 3, MPI_INT,
                                  MPI_STATUS_IGNORE));
    }
    close_file(file);
    expect_file_ints("f", make_ints(3 * section, 0, 1), 3 * section);
}

/* MPI_MODE_RDONLY means what O_RDONLY does, which needs no permission to create files. */
static void check_read_only_directory(void)
{
    int actual[4] = {0};
    create_file_with_ints("f", 4 * job.ranks, 0, 1);
    POSIX(job.rank != 0 || chmod(get_path(""), S_IRUSR | S_IXUSR) == 0);
    drop_permission_override();
    barrier();
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    OK(MPI_File_read_ordered(file, actual, 4, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("data", make_ints(4, 4 * job.rank, 1), actual, 4);
    close_file(file);
}

static const struct check checks[] = {
    CHECK("pointer.seek", "14.4.3", check_seek,
          "seeks count etypes from the start, the pointer or the end"),
    CHECK("pointer.seek-end", "14.4.3", check_seek_to_end,
          "the end is the view's first etype past it"),
    CHECK("pointer.seek-shared", "14.4.4", check_seek_shared, "the shared pointer seeks likewise"),
    CHECK("pointer.append", "14.2.1", check_append,
          "MPI_MODE_APPEND starts both pointers at the end"),
    CHECK("pointer.concurrent-writers", "14.4.4", check_concurrent_writers,
          "records appended at once are all there, whole"),
    CHECK("pointer.concurrent-readers", "14.4.4", check_concurrent_readers,
          "records read at once are each read once"),
    CHECK("pointer.one-per-open", "14.4.4", check_one_per_open,
          "each open has its own shared pointer"),
    CHECK("pointer.sequential", "14.6.2", check_sequential_mode,
          "MPI_DISPLACEMENT_CURRENT continues from the shared pointer"),
    CHECK("pointer.read-only-directory", BRIO_GUARANTEE, check_read_only_directory,
          "an ordered read needs no permission to create files"),
    {0},
};

const struct suite pointer_suite = {"seeking or shared file pointers", checks};
