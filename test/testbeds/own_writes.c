/* own_writes.c - a rank reads what it has just written: with no fetch, unless it was overwritten.
 */
#include "test/testbeds/scenario.h"
#include <stdlib.h>

/* A block is too long for write-behind and for read-ahead. */
enum { BLOCK_INTS = 70001, BLOCK_BYTES = BLOCK_INTS * sizeof(int), STEP_COUNT = 3 };

/* `fd` is /proc/self/io. It is opened once, since an open discards the retained data. */
static long long get_bytes_read(int fd)
{
    char text[64] = "";
    POSIX(pread(fd, text, sizeof text - 1, 0) > 0);
    return strtoll(text + strlen("rchar:"), NULL, 10);
}

/* A hole follows each step. */
static MPI_Offset get_block_offset(int step, int rank)
{
    return (MPI_Offset)(step * (job.ranks + 1) + rank) * BLOCK_BYTES;
}

static void write_blocks(MPI_File file)
{
    for (int step = 0; step < STEP_COUNT; step++)
        OK(MPI_File_write_at_all(file, get_block_offset(step, job.rank),
                                 make_ints(BLOCK_INTS, step, 1), BLOCK_INTS, MPI_INT,
                                 MPI_STATUS_IGNORE));
}

/* Rank 0 expects `first_value` as the first int of the file. */
static void expect_blocks(MPI_File file, int first_value)
{
    int *actual = make_ints(BLOCK_INTS, -1, 0);
    for (int step = 0; step < STEP_COUNT; step++) {
        int *expected = make_ints(BLOCK_INTS, step, 1);
        if (step == 0 && job.rank == 0)
            expected[0] = first_value;
        barrier();
        OK(MPI_File_read_at_all(file, get_block_offset(step, job.rank), actual, BLOCK_INTS, MPI_INT,
                                MPI_STATUS_IGNORE));
        expect_ints("the block", expected, actual, BLOCK_INTS);
    }
}

static MPI_File reopen_for_reading(MPI_File file, const char *name)
{
    OK(MPI_File_close(&file));
    return open_or_fail(name, MPI_MODE_RDONLY, NULL);
}

/* The data expires after a second, and a loaded machine can take longer, so this retries. */
static void read_collectively_without_fetch(void)
{
    enum { ATTEMPT_COUNT = 5 };
    int fd = open("/proc/self/io", O_RDONLY);
    for (int reopens = 0; reopens < 2; reopens++) {
        int has_fetched = true;
        for (int attempt = 0; attempt < ATTEMPT_COUNT && has_fetched; attempt++) {
            const char *name = scratch_printf("f%d.%d", reopens, attempt);
            MPI_File file = open_or_fail(name, NEW_FILE, NULL);
            write_blocks(file);
            file = reopens ? reopen_for_reading(file, name) : file;
            long long start_bytes = get_bytes_read(fd);
            expect_blocks(file, 0);
            has_fetched = get_bytes_read(fd) - start_bytes >= BLOCK_BYTES;
            MPI_Allreduce(MPI_IN_PLACE, &has_fetched, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
            OK(MPI_File_close(&file));
        }
        expect_equal("whether a rank fetched its own block", false, has_fetched);
    }
    POSIX(close(fd) == 0);
}

enum writer { SAME_HANDLE, OWN_HANDLE, EARLIER_HANDLE, POSIX_WRITE, EARLIER_DESCRIPTOR };
enum { WRITER_COUNT = EARLIER_DESCRIPTOR + 1, NEW_VALUE = 42 };

struct overwriter {
    enum writer kind;
    const char *name;
    MPI_File file;
    int fd;
};

static void open_overwriter(struct overwriter *writer)
{
    if (writer->kind >= POSIX_WRITE)
        POSIX((writer->fd = open(get_path(writer->name), O_RDWR | O_CREAT, 0600)) >= 0);
    else if (writer->kind != SAME_HANDLE)
        OK(MPI_File_open(MPI_COMM_SELF, get_path(writer->name), NEW_FILE, MPI_INFO_NULL,
                         &writer->file));
}

static void overwrite_first_int(struct overwriter *writer)
{
    const int value = NEW_VALUE;
    if (writer->kind == OWN_HANDLE || writer->kind == POSIX_WRITE)
        open_overwriter(writer);
    if (writer->kind >= POSIX_WRITE) {
        POSIX(pwrite(writer->fd, &value, sizeof value, 0) == sizeof value);
        POSIX(close(writer->fd) == 0);
        return;
    }
    OK(MPI_File_write_at(writer->file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    if (writer->kind != SAME_HANDLE)
        OK(MPI_File_close(&writer->file));
}

static void read_collectively_after_overwrite(void)
{
    for (int index = 0; index < 2 * WRITER_COUNT; index++) {
        struct overwriter writer = {.kind = index / 2, .name = scratch_printf("f%d", index)};
        if (job.rank == job.last &&
            (writer.kind == EARLIER_HANDLE || writer.kind == EARLIER_DESCRIPTOR))
            open_overwriter(&writer);
        MPI_File file = open_or_fail(writer.name, NEW_FILE, NULL);
        if (writer.kind == SAME_HANDLE)
            writer.file = file;
        write_blocks(file);
        if (job.rank == job.last)
            overwrite_first_int(&writer);
        file = index % 2 ? reopen_for_reading(file, writer.name) : file;
        expect_blocks(file, NEW_VALUE);
        OK(MPI_File_close(&file));
    }
}

static void expect_first_block(MPI_File file, int first_value)
{
    int *expected = make_ints(BLOCK_INTS, 0, 1), *actual = make_ints(BLOCK_INTS, -1, 0);
    expected[0] = first_value;
    OK(MPI_File_read_at(file, 0, actual, BLOCK_INTS, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("the block", expected, actual, BLOCK_INTS);
}

/* By the reader itself, and then by another node. */
static void read_independently_after_overwrite(void)
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    struct overwriter writer = {.kind = SAME_HANDLE, .file = file};
    for (int by_last = 0; by_last < 2; by_last++) {
        if (job.rank == 0) {
            OK(MPI_File_write_at(file, 0, make_ints(BLOCK_INTS, 0, 1), BLOCK_INTS, MPI_INT,
                                 MPI_STATUS_IGNORE));
            expect_first_block(file, 0);
        }
        if (by_last)
            barrier();
        if (job.rank == (by_last ? job.last : 0))
            overwrite_first_int(&writer);
        if (by_last)
            barrier();
        if (job.rank == 0)
            expect_first_block(file, NEW_VALUE);
    }
    OK(MPI_File_close(&file));
}

static void read_after_truncation(void)
{
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    int *actual = make_ints(BLOCK_INTS, -1, 0);
    write_blocks(file);
    OK(MPI_File_set_size(file, 0));
    OK(MPI_File_set_size(file, get_block_offset(1, 0)));
    OK(MPI_File_read_at_all(file, get_block_offset(0, job.rank), actual, BLOCK_INTS, MPI_INT,
                            MPI_STATUS_IGNORE));
    expect_ints("the hole", make_ints(BLOCK_INTS, 0, 0), actual, BLOCK_INTS);
    OK(MPI_File_close(&file));
}

const struct check own_write_checks[] = {
    SCENARIO("read-collectively-without-fetch", read_collectively_without_fetch),
    SCENARIO("read-collectively-after-overwrite", read_collectively_after_overwrite),
    SCENARIO("read-independently-after-overwrite", read_independently_after_overwrite),
    SCENARIO("read-after-truncation", read_after_truncation),
    {0},
};
