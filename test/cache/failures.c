/* failures.c - a write that fails after its call has returned. */
#include "brio.h"
#include "test/cache/burst.h"
#include "test/mpi/cases.h"
#include <stdlib.h>
#include <sys/resource.h>

/* The writes before the burst begins fail at once. */
static void write_until_buffered(MPI_File file)
{
    int code;
    while ((code = MPI_File_write_at(file, 0, "abc", 3, MPI_BYTE, MPI_STATUS_IGNORE)) !=
           MPI_SUCCESS)
        CLASS(MPI_ERR_NO_SPACE, code);
}

static MPI_File open_full_disk_with_dirty_data(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "/dev/full", MPI_MODE_RDWR, CACHED);
    if (rank == ranks - 1)
        write_until_buffered(file);
    return file;
}

static void deferred_error_reaches_the_next_call_and_then_every_rank(void)
{
    char byte;
    MPI_File file = open_full_disk_with_dirty_data();
    barrier();
    CLASS(rank == ranks - 1 ? MPI_ERR_NO_SPACE : MPI_SUCCESS,
          MPI_File_read_at(file, 0, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, 3, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CLASS(MPI_ERR_NO_SPACE, MPI_File_sync(file));
    CONTAINS(brio_last_error(), "an earlier write failed: cannot write '/dev/full'");
    close_file(&file);
}

static void deferred_error_reaches_a_collective_call_and_the_close(void)
{
    MPI_File file = open_full_disk_with_dirty_data();
    CLASS(MPI_ERR_NO_SPACE, MPI_File_read_all(file, NULL, 0, MPI_BYTE, MPI_STATUS_IGNORE));
    CLASS(MPI_ERR_NO_SPACE, MPI_File_close(&file));
    file = open_full_disk_with_dirty_data();
    CLASS(MPI_ERR_NO_SPACE, MPI_File_close(&file));
}

static void deferred_error_outlives_the_handle_that_wrote(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "/dev/full", MPI_MODE_RDWR, CACHED);
    MPI_File private_file = open_file(MPI_COMM_SELF, "/dev/full", MPI_MODE_RDWR, CACHED);
    if (rank == 0)
        write_until_buffered(private_file);
    CLASS(rank == 0 ? MPI_ERR_NO_SPACE : MPI_SUCCESS, MPI_File_close(&private_file));
    CLASS(MPI_ERR_NO_SPACE, MPI_File_close(&file));
}

static void deferred_error_reaches_readers_and_every_read_of_the_lost_bytes(void)
{
    char byte;
    MPI_File writer = open_file(MPI_COMM_SELF, "/dev/full", MPI_MODE_WRONLY, CACHED);
    MPI_File reader = open_file(MPI_COMM_SELF, "/dev/full", MPI_MODE_RDONLY, CACHED);
    OK(MPI_File_read_at(reader, 100, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    write_until_buffered(writer);
    MPI_File later_reader = open_file(MPI_COMM_SELF, "/dev/full", MPI_MODE_RDONLY, "");
    CLASS(MPI_ERR_NO_SPACE, MPI_File_read_at(reader, 100, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CLASS(MPI_ERR_NO_SPACE, MPI_File_close(&reader));
    for (int offset = 0; offset <= 3; offset++)
        CLASS(offset < 3 ? MPI_ERR_NO_SPACE : MPI_SUCCESS,
              MPI_File_read_at(later_reader, offset, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CLASS(MPI_ERR_NO_SPACE, MPI_File_close(&writer));
    close_file(&later_reader);
}

/* One call with so many extents is a burst. */
static void write_interleaved(MPI_File file, const unsigned char *contents, int64_t size)
{
    unsigned char *local = extract_interleaved(contents, size, 64, rank, ranks);
    interleaved_view(file, 64, rank, ranks);
    OK(MPI_File_write(file, local, (int)(size / ranks), MPI_BYTE, MPI_STATUS_IGNORE));
    free(local);
}

static void failed_collective_flush_is_an_error_on_every_rank(void)
{
    unsigned char *contents = new_pattern(ranks * 32 * KIB, 1);
    MPI_File file = open_file(MPI_COMM_WORLD, "/dev/full", MPI_MODE_RDWR, CACHED);
    write_interleaved(file, contents, ranks * 32 * KIB);
    CLASS(MPI_ERR_NO_SPACE, MPI_File_close(&file));
    free(contents);
}

static void failed_collective_flush_without_write_behind_fails_its_request(void)
{
    unsigned char *local_data = new_pattern(64 * KIB, 1);
    MPI_Request request;
    MPI_File file = open_file(MPI_COMM_WORLD, "/dev/full", MPI_MODE_RDWR,
                              "brio_shared_memory=false brio_write_behind=false");
    interleaved_view(file, 64, rank, ranks);
    OK(MPI_File_iwrite_all(file, local_data, 64 * KIB, MPI_BYTE, &request));
    MPI_Status status;
    CLASS(MPI_ERR_NO_SPACE, MPI_Wait(&request, &status));
    EQUAL(0, get_byte_count(&status));

    int code = MPI_File_iwrite_all(file, local_data, 64 * KIB, MPI_BYTE, &request);
    for (int done = 0; code == MPI_SUCCESS && !done;)
        code = MPI_Test(&request, &done, &status);
    CLASS(MPI_ERR_NO_SPACE, code);
    EQUAL(0, get_byte_count(&status));
    close_file(&file);
    free(local_data);
}

/* The aggregator's limit fails the collective write, but its local extents are below it. */
static void failed_collective_flush_loses_nothing_that_can_be_written(void)
{
    const int64_t size = ranks * 16 * KIB;
    unsigned char *contents = new_pattern(size, 2);
    struct rlimit original_limit, limit;
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, CACHED " cb_nodes=1");
    write_interleaved(file, contents, size);
    EQUAL(0, getrlimit(RLIMIT_FSIZE, &original_limit));
    limit = (struct rlimit){rank ? original_limit.rlim_cur : (rlim_t)(size - 64),
                            original_limit.rlim_max};
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &limit));
    close_file(&file);
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &original_limit));
    file = open_file(MPI_COMM_WORLD, "f", MPI_MODE_RDONLY, "");
    unsigned char *actual = allocate(size);
    OK(MPI_File_read(file, actual, (int)size, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES(contents, actual, size);
    close_file(&file);
    free(actual);
    free(contents);
}

const struct test_case failure_cases[] = {
    CASE(deferred_error_reaches_the_next_call_and_then_every_rank, 1),
    CASE(deferred_error_reaches_a_collective_call_and_the_close, 1),
    CASE(deferred_error_outlives_the_handle_that_wrote, 1),
    CASE(deferred_error_reaches_readers_and_every_read_of_the_lost_bytes, 1),
    CASE(failed_collective_flush_is_an_error_on_every_rank, 2),
    CASE(failed_collective_flush_without_write_behind_fails_its_request, 2),
    CASE(failed_collective_flush_loses_nothing_that_can_be_written, 2),
    {0}};
