/* early_reads.c - a series of small collective reads, in which ranks read before the plan. */
#include "brio.h"
#include "test/mpi/cases.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CACHED "brio_write_behind=true brio_shared_memory=false"
enum { EXTENT_SIZE = 64, SERIES_LENGTH = 4, SIZE = 1 << 20 };

static unsigned char *contents;

static MPI_File open_pattern(void)
{
    contents = new_pattern(SIZE, 1);
    if (rank == 0)
        put_file("f", contents, SIZE);
    barrier();
    return open_file(MPI_COMM_WORLD, "f", MPI_MODE_RDONLY, CACHED);
}

static void close_pattern(MPI_File *file)
{
    close_file(file);
    free(contents);
}

static void expect_read(MPI_File file, int offset, int size, bool nonblocking)
{
    int count = offset + size <= SIZE ? size : SIZE - offset;
    unsigned char *actual = allocate(size + 1);
    MPI_Status status;
    MPI_Request request;
    if (nonblocking) {
        OK(MPI_File_iread_at_all(file, offset, actual, size, MPI_BYTE, &request));
        OK(MPI_Wait(&request, &status));
    } else {
        OK(MPI_File_read_at_all(file, offset, actual, size, MPI_BYTE, &status));
    }
    EQUAL(count, get_byte_count(&status));
    SAME_BYTES(contents + offset, actual, count);
    free(actual);
}

/* Returns how many messages this rank sent. */
static int64_t read_series(MPI_File file, int call_count, int size)
{
    struct brio_stats before, after;
    OK(brio_file_stats(file, &before, sizeof before));
    for (int i = 0; i < call_count; i++)
        expect_read(file, (i * ranks + rank) * EXTENT_SIZE, size, false);
    OK(brio_file_stats(file, &after, sizeof after));
    return (int64_t)(after.messages - before.messages);
}

/* A call with no data takes one reduction. */
static void small_reads_take_one_reduction(void)
{
    MPI_File file = open_pattern();
    read_series(file, SERIES_LENGTH, EXTENT_SIZE);
    int64_t with_data = read_series(file, 20, EXTENT_SIZE), without_data = read_series(file, 20, 0);
    CHECK(without_data >= 20);
    EQUAL(without_data, with_data);
    close_pattern(&file);
}

static void read_after_a_write(const char *writers_hints)
{
    MPI_File file = open_pattern();
    MPI_File private_file = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, writers_hints);
    for (int writer = 0; writer < ranks; writer++) {
        read_series(file, SERIES_LENGTH, EXTENT_SIZE);
        memset(contents, 'a' + writer, EXTENT_SIZE);
        if (rank == writer)
            OK(MPI_File_write_at(private_file, 0, contents, EXTENT_SIZE, MPI_BYTE,
                                 MPI_STATUS_IGNORE));
        expect_read(file, 0, EXTENT_SIZE, false);
    }
    close_file(&private_file);
    close_pattern(&file);
}

static void early_read_is_repeated_after_a_write_that_the_call_orders(void)
{
    read_after_a_write(CACHED);
    barrier();
    read_after_a_write("brio_write_behind=false");
}

static void early_read_is_repeated_after_a_writer_that_never_reads(void)
{
    int size = rank ? EXTENT_SIZE : 0;
    MPI_File file = open_pattern();
    MPI_File private_file = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, "brio_write_behind=false");
    read_series(file, SERIES_LENGTH, size);
    memset(contents, 'a', EXTENT_SIZE);
    if (rank == 0) {
        (void)usleep(50000); /* the others have read by now */
        OK(MPI_File_write_at(private_file, 0, contents, EXTENT_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    }
    expect_read(file, 0, size, false);
    close_file(&private_file);
    close_pattern(&file);
}

/* The other ranks reach the end of the file, and may have to do so a second time. */
static void one_rank_may_deviate_from_the_series(void)
{
    const struct {
        int offset, size;
    } reads[] = {
        {0, 0},          {0, SIZE}, {0, SIZE / 2}, {SIZE - 10, EXTENT_SIZE}, {SIZE, EXTENT_SIZE},
        {SIZE / 2, SIZE}};
    MPI_File file = open_pattern();
    for (int i = 0; i < 2 * LENGTH(reads); i++) {
        bool deviates = rank == i % ranks;
        set_detail("read %d", i);
        read_series(file, SERIES_LENGTH, EXTENT_SIZE);
        expect_read(file, deviates ? reads[i / 2].offset : SIZE - 10,
                    deviates ? reads[i / 2].size : EXTENT_SIZE, i % 2);
    }
    close_pattern(&file);
}

static void error_in_a_series_reaches_every_rank(void)
{
    char actual[EXTENT_SIZE];
    MPI_File file = open_pattern();
    read_series(file, SERIES_LENGTH, EXTENT_SIZE);
    CLASS(MPI_ERR_COUNT, MPI_File_read_at_all(file, 0, actual, rank ? EXTENT_SIZE : -1, MPI_BYTE,
                                              MPI_STATUS_IGNORE));
    read_series(file, SERIES_LENGTH, EXTENT_SIZE);
    close_pattern(&file);
}

const struct test_case early_read_cases[] = {
    CASE(small_reads_take_one_reduction, 2),
    CASE(early_read_is_repeated_after_a_write_that_the_call_orders, 2),
    CASE(early_read_is_repeated_after_a_writer_that_never_reads, 2),
    CASE(one_rank_may_deviate_from_the_series, 2),
    CASE(error_in_a_series_reaches_every_rank, 2),
    {0}};
