/* counts.c - the filesystem calls that the cache saves, with its real timeouts. */
#include "brio.h"
#include "test/cache/burst.h"
#include "test/mpi/cases.h"
#include "test/mpi/oracle/random.h"
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SEPARATE_NODES "brio_shared_memory=false romio_ds_write=disable brio_write_behind_size=2M "
enum { EXTENT_SIZE = 64 };

/*
 * A rank that the scheduler pauses ends its burst or misses a commit. So a case checks the contents
 * in every attempt, and needs the expected count in one. Returns whether to make another.
 */
static bool should_retry(int *attempt_count, int64_t call_count, int64_t max_call_count)
{
    enum { MAX_ATTEMPT_COUNT = 40 };
    if (call_count > max_call_count && ++*attempt_count < MAX_ATTEMPT_COUNT)
        return true;
    set_detail("%lld calls, expected at most %lld", (long long)call_count,
               (long long)max_call_count);
    CHECK(call_count <= max_call_count);
    return false;
}

static void write_interleaved(MPI_File file, const unsigned char *contents, int64_t size)
{
    for (int64_t offset = (int64_t)EXTENT_SIZE * rank; offset < size;
         offset += (int64_t)EXTENT_SIZE * ranks)
        OK(MPI_File_write_at(file, offset, contents + offset, EXTENT_SIZE, MPI_BYTE,
                             MPI_STATUS_IGNORE));
}

static void is_off_where_writes_are_visible_at_once(void)
{
    MPI_File file = open_file(MPI_COMM_SELF, rank ? "g" : "f", NEW_FILE, "brio_driver=generic");
    CONTAINS(get_hint_value(file, "brio_write_behind"), "false");
    OK(MPI_File_write_at(file, 0, "abc", 3, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(1, count_filesystem_calls(file));
    close_file(&file);
}

static void small_writes_become_large_ones(void)
{
    const int64_t size = 4 * MIB;
    unsigned char *contents = new_pattern(size, 1);
    int attempt_count = 0;
    for (bool retries = rank == 0; retries;) {
        MPI_File file = open_file(MPI_COMM_SELF, "f", NEW_FILE, CACHED);
        CONTAINS(get_hint_value(file, "brio_write_behind"), "true");
        CONTAINS(get_hint_value(file, "romio_visibility_immediate"), "true");
        for (int64_t offset = 0; offset < size / 2; offset += 512) {
            OK(MPI_File_write_at(file, offset, contents + offset, 512, MPI_BYTE,
                                 MPI_STATUS_IGNORE));
            OK(MPI_File_write_at(file, size - offset - 512, contents + size - offset - 512, 512,
                                 MPI_BYTE, MPI_STATUS_IGNORE));
        }
        OK(MPI_File_sync(file));
        /* The burst begins with the 16th write. */
        retries = should_retry(&attempt_count, count_filesystem_calls(file), 4 + 15);
        close_file(&file);
        FILE_EQUALS("f", contents, size);
        EQUAL(0, unlink("f"));
    }
    free(contents);
}

static int64_t count_flush_calls(void (*flush)(MPI_File), bool uses_private_handle, int64_t size)
{
    const char *hints = CACHED " brio_write_behind_size=2M";
    unsigned char *contents = new_pattern(size, 2), *actual = allocate(size);
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
    MPI_File private_file = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, hints);
    barrier();
    write_interleaved(uses_private_handle ? private_file : file, contents, size);
    flush(file);
    int64_t call_count =
        reduce(count_filesystem_calls(file) + count_filesystem_calls(private_file), MPI_SUM);
    OK(MPI_File_read_at(file, 0, actual, (int)size, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES(contents, actual, size);
    close_file(&private_file);
    close_file(&file);
    free(actual);
    free(contents);
    return call_count;
}

static void expect_aggregation(void (*flush)(MPI_File), bool uses_private_handle, int64_t size)
{
    int attempt_count = 0;
    while (should_retry(&attempt_count, count_flush_calls(flush, uses_private_handle, size),
                        size / EXTENT_SIZE / 20)) {
    }
}

static void sync_file(MPI_File file)
{
    OK(MPI_File_sync(file));
}

static void enter_barrier(MPI_File file)
{
    (void)file;
    OK(MPI_Barrier(MPI_COMM_WORLD));
}

static void extents_are_aggregated_at_a_sync(void)
{
    expect_aggregation(sync_file, false, ranks * 256 * KIB);
}

static void extents_of_another_handle_are_aggregated_at_a_barrier(void)
{
    expect_aggregation(enter_barrier, true, ranks * 256 * KIB);
}

static void extents_are_aggregated_when_the_cache_is_full(void)
{
    expect_aggregation(sync_file, false, ranks * 6 * MIB);
}

/* An MPI library without a progress hook needs independent writes, which must cost no more. */
static int64_t count_request_calls(const char *hints, bool uses_test_calls)
{
    const int64_t size = ranks * 3 * MIB;
    unsigned char *contents = new_pattern(size, 5);
    unsigned char *local_data = extract_interleaved(contents, size, EXTENT_SIZE, rank, ranks);
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
    MPI_Request request;
    MPI_Status status;
    set_detail("%s", hints);
    interleaved_view(file, EXTENT_SIZE, rank, ranks);
    OK(MPI_File_iwrite_all(file, local_data, 3 * MIB, MPI_BYTE, &request));
    for (int done = 0; uses_test_calls && !done;)
        OK(MPI_Test(&request, &done, &status));
    if (!uses_test_calls)
        OK(MPI_Wait(&request, &status));
    EQUAL(3 * MIB, get_byte_count(&status));
    sync_file(file);
    int64_t call_count = reduce(count_filesystem_calls(file), MPI_SUM);
    if (rank == 0)
        FILE_EQUALS("f", contents, size);
    close_file(&file);
    free(local_data);
    free(contents);
    return call_count;
}

static void expect_request_aggregation(const char *hints, bool uses_test_calls)
{
    int attempt_count = 0;
    while (should_retry(&attempt_count, count_request_calls(hints, uses_test_calls),
                        ranks * 3 * MIB / EXTENT_SIZE / 20)) {
    }
}

static void expect_aggregation_in_all_modes(bool uses_test_calls)
{
    expect_request_aggregation(SEPARATE_NODES CACHED, uses_test_calls);
    expect_request_aggregation(SEPARATE_NODES "brio_write_behind=false", uses_test_calls);
    expect_request_aggregation(SEPARATE_NODES "brio_write_behind=false brio_driver=failsafe",
                               uses_test_calls);
}

static void requests_are_aggregated_in_wait_calls(void)
{
    expect_aggregation_in_all_modes(false);
}

static void requests_are_aggregated_in_test_calls(void)
{
    expect_aggregation_in_all_modes(true);
}

static void requests_are_aggregated_in_wait_and_test_calls(void)
{
    expect_request_aggregation(SEPARATE_NODES "brio_write_behind=false", rank == 0);
    expect_request_aggregation(SEPARATE_NODES "brio_write_behind=false", rank != 0);
}

/* One rank tests its request until it is done, while the others are blocked in a broadcast. */
static void tested_request_completes_without_other_ranks(void)
{
    const int64_t size = ranks * 16 * KIB;
    unsigned char *contents = new_pattern(size, 7);
    unsigned char *local_data = extract_interleaved(contents, size, EXTENT_SIZE, rank, ranks);
    for (int tester = 0; tester < 2; tester++) {
        const char *name = tester ? "g" : "f";
        MPI_File file =
            open_file(MPI_COMM_WORLD, name, NEW_FILE, SEPARATE_NODES "brio_write_behind=false");
        MPI_Request request;
        interleaved_view(file, EXTENT_SIZE, rank, ranks);
        OK(MPI_File_iwrite_all(file, local_data, 16 * KIB, MPI_BYTE, &request));
        for (int done = 0; rank == tester && !done;)
            OK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
        OK(MPI_Bcast(&(int){0}, 1, MPI_INT, tester, MPI_COMM_WORLD));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        close_file(&file);
        FILE_EQUALS(name, contents, size);
    }
    free(local_data);
    free(contents);
}

static bool lacks_progress_hook(void)
{
    return !dlsym(RTLD_DEFAULT, "MPIX_Async_start") &&
           !dlsym(RTLD_DEFAULT, "opal_progress_register");
}

/*
 * Rank 0 tests once, before the others have started. Without a progress hook its write must then
 * proceed independently, with no further MPI call. With one it stays collective.
 */
static void request_progresses_after_one_test(void)
{
    unsigned char *local_data = new_pattern(16 * KIB, 8);
    MPI_File file =
        open_file(MPI_COMM_WORLD, "f", NEW_FILE, SEPARATE_NODES "brio_write_behind=false");
    MPI_Request request;
    int done;
    interleaved_view(file, EXTENT_SIZE, rank, ranks);
    while (rank != 0 && !file_exists("tested"))
        (void)usleep(200);
    OK(MPI_File_iwrite_all(file, local_data, 16 * KIB, MPI_BYTE, &request));
    OK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    if (rank == 0 && lacks_progress_hook()) {
        while (count_filesystem_calls(file) == 0)
            (void)usleep(1000);
    } else if (rank == 0) {
        EQUAL(0, done);
        EQUAL(0, count_filesystem_calls(file));
    }
    if (rank == 0)
        put_file("tested", "", 0);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (!lacks_progress_hook())
        CHECK(reduce(count_filesystem_calls(file), MPI_SUM) <= ranks);
    close_file(&file);
    EQUAL(ranks * 16 * KIB, file_size("f"));
    free(local_data);
}

/* The other ranks start only when rank 0 has tested a message of its own, so that must not wait. */
static void test_of_a_message_starts_no_collective_flush(void)
{
    const int64_t size = ranks * 256 * KIB;
    unsigned char *contents = new_pattern(size, 6);
    unsigned char *local_data = extract_interleaved(contents, size, EXTENT_SIZE, rank, ranks);
    MPI_File file =
        open_file(MPI_COMM_WORLD, "f", NEW_FILE, SEPARATE_NODES "brio_write_behind=false");
    MPI_Request request, message;
    int done = 0;
    interleaved_view(file, EXTENT_SIZE, rank, ranks);
    while (rank != 0 && !file_exists("tested"))
        (void)usleep(200);
    OK(MPI_File_iwrite_all(file, local_data, 256 * KIB, MPI_BYTE, &request));
    OK(MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &message));
    OK(MPI_Test(&message, &done, MPI_STATUS_IGNORE));
    if (rank == 0) {
        EQUAL(0, count_filesystem_calls(file));
        put_file("tested", "", 0);
    }
    while (!done)
        OK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    OK(MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF));
    OK(MPI_Wait(&message, MPI_STATUS_IGNORE));
    close_file(&file);
    FILE_EQUALS("f", contents, size);
    free(local_data);
    free(contents);
}

/* The others wait for this rank's message, so they never arrive at the commit. */
static void single_rank_flushes_independently(void)
{
    const int64_t size = 64 * KIB;
    unsigned char *contents = new_pattern(size, 3), actual[EXTENT_SIZE];
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, CACHED);
    for (int step = 0; step < 2 * ranks; step++) {
        int writer = step % ranks;
        if (rank == writer)
            write_interleaved(file, contents, size);
        OK(MPI_Bcast(&(int){0}, 1, MPI_INT, writer, MPI_COMM_WORLD));
        OK(MPI_File_read_at(file, (MPI_Offset)EXTENT_SIZE * writer, actual, EXTENT_SIZE, MPI_BYTE,
                            MPI_STATUS_IGNORE));
        SAME_BYTES(contents + (size_t)EXTENT_SIZE * writer, actual, EXTENT_SIZE);
    }
    close_file(&file);
    free(contents);
}

static void memory_stays_bounded(void)
{
    char name[32], extent[1000] = "x";
    (void)snprintf(name, sizeof name, "f%d", rank);
    MPI_File file = open_file(MPI_COMM_SELF, name, NEW_FILE, CACHED " brio_write_behind_size=1M");
    struct mallinfo2 before = mallinfo2();
    for (int i = 0; i < 10000; i++) {
        OK(MPI_File_write_at(file, i % 100 * 1000L, extent, 1000, MPI_BYTE, MPI_STATUS_IGNORE));
        struct mallinfo2 now = i % 100 ? before : mallinfo2();
        CHECK(now.uordblks + now.hblkhd <= before.uordblks + before.hblkhd + 3 * MIB);
    }
    CHECK(count_filesystem_calls(file) >= 5);
    close_file(&file);
}

static int64_t get_bytes_read(void)
{
    char line[64] = "";
    FILE *source = fopen("/proc/thread-self/io", "r");
    CHECK(source && fgets(line, sizeof line, source) && fclose(source) == 0);
    return strtoll(line + strlen("rchar:"), NULL, 10);
}

/* Reads 2,000 extents `step` apart, or at random if that is 0. */
static int64_t count_read_calls(const unsigned char *contents, int64_t size, int64_t step,
                                int64_t max_bytes)
{
    struct random random = {1};
    unsigned char actual[EXTENT_SIZE];
    MPI_File file = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, CACHED);
    int64_t before = get_bytes_read();
    set_detail("step %lld", (long long)step);
    for (int i = 0; i < 2000; i++) {
        int64_t offset = step ? size / 2 + i * step : random_below(&random, size - EXTENT_SIZE);
        OK(MPI_File_read_at(file, offset, actual, EXTENT_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(contents + offset, actual, EXTENT_SIZE);
    }
    int64_t call_count = count_filesystem_calls(file);
    CHECK(get_bytes_read() - before <= max_bytes);
    close_file(&file);
    return call_count;
}

static void expect_reads(const unsigned char *contents, int64_t size, int64_t step,
                         int64_t max_call_count, int64_t max_bytes)
{
    int attempt_count = 0;
    while (should_retry(&attempt_count, count_read_calls(contents, size, step, max_bytes),
                        max_call_count)) {
    }
}

static void read_ahead_adapts_to_the_access_pattern(void)
{
    const int64_t size = 32 * MIB;
    if (rank != 0)
        return;
    unsigned char *contents = new_pattern(size, 4);
    put_file("f", contents, size);
    expect_reads(contents, size, EXTENT_SIZE, 12, MIB);
    expect_reads(contents, size, -EXTENT_SIZE, 12, MIB);
    expect_reads(contents, size, 5000, 24, 14 * MIB);
    expect_reads(contents, size, 0, 2000, 16 * MIB);
    free(contents);
}

/* MPI_Bcast is no acquire at its root. */
static void broadcast_keeps_the_roots_read_ahead(void)
{
    enum { READ_COUNT = 200 };
    const int64_t size = (int64_t)READ_COUNT * EXTENT_SIZE;
    unsigned char *contents = new_pattern(size, 5), actual[EXTENT_SIZE];
    if (rank == 0)
        put_file("f", contents, size);
    MPI_File file =
        rank == 0 ? open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, CACHED) : MPI_FILE_NULL;
    for (int64_t offset = 0; offset < size; offset += EXTENT_SIZE) {
        if (rank == 0)
            OK(MPI_File_read_at(file, offset, actual, EXTENT_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_Bcast(actual, EXTENT_SIZE, MPI_BYTE, 0, MPI_COMM_WORLD));
        SAME_BYTES(contents + offset, actual, EXTENT_SIZE);
    }
    if (rank == 0) {
        CHECK(count_filesystem_calls(file) <= READ_COUNT / 4);
        close_file(&file);
    }
    free(contents);
}

/* As in HDF5, a few small reads lie close together, and far from the next few. */
static int64_t count_clustered_read_calls(const unsigned char *contents, int cluster_count)
{
    unsigned char actual[EXTENT_SIZE];
    MPI_File file = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, CACHED);
    for (int i = 0; i < 4 * cluster_count; i++) {
        int64_t offset = i / 4 * 256L * 1024 + (i * 3L + 2) % 4 * 8000;
        OK(MPI_File_read_at(file, offset, actual, EXTENT_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(contents + offset, actual, EXTENT_SIZE);
    }
    int64_t call_count = count_filesystem_calls(file);
    close_file(&file);
    return call_count;
}

static void nearby_reads_share_a_call(void)
{
    enum { CLUSTER_COUNT = 16 };
    if (rank != 0)
        return;
    int attempt_count = 0;
    unsigned char *contents = new_pattern(4 * MIB, 5);
    put_file("f", contents, 4 * MIB);
    while (should_retry(&attempt_count, count_clustered_read_calls(contents, CLUSTER_COUNT),
                        CLUSTER_COUNT)) {
    }
    free(contents);
}

static void idle_files_give_up_their_read_ahead_memory(void)
{
    enum { FILE_COUNT = 6, READ_SIZE = 1024 };
    MPI_File files[FILE_COUNT];
    unsigned char actual[READ_SIZE];
    if (rank != 0)
        return;
    unsigned char *contents = new_pattern(MIB, 6);
    for (int i = 0; i < FILE_COUNT; i++) {
        const char name[] = {(char)('a' + i), '\0'};
        put_file(name, contents, MIB);
        files[i] =
            open_file(MPI_COMM_SELF, name, MPI_MODE_RDONLY, CACHED " brio_write_behind_size=4M");
        for (int offset = 0; offset < MIB; offset += READ_SIZE) {
            OK(MPI_File_read_at(files[i], offset, actual, READ_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
            SAME_BYTES(contents + offset, actual, READ_SIZE);
        }
        CHECK(count_filesystem_calls(files[i]) <= 20);
    }
    for (int i = 0; i < FILE_COUNT; i++)
        close_file(&files[i]);
    free(contents);
}

/* Updates each record, reads it back, and reads a header. Returns the filesystem's read calls. */
static int64_t count_read_back_calls(unsigned char *contents, int64_t size, int record_count)
{
    unsigned char actual[EXTENT_SIZE];
    put_file("f", contents, size);
    MPI_File file = open_file(MPI_COMM_SELF, "f", MPI_MODE_RDWR, CACHED);
    for (int i = 0; i < record_count; i++) {
        int64_t offset = i % 2 ? size / record_count * i : i; /* far away, or in the header */
        for (int j = 0; j < EXTENT_SIZE; j++)
            contents[offset + j]++;
        OK(MPI_File_write_at(file, offset, contents + offset, EXTENT_SIZE, MPI_BYTE,
                             MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, offset, actual, EXTENT_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(contents + offset, actual, EXTENT_SIZE);
        OK(MPI_File_read_at(file, 8, actual, EXTENT_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(contents + 8, actual, EXTENT_SIZE);
        if (i % 4 == 3)
            usleep(30000); /* so that no burst begins */
    }
    int64_t call_count = count_filesystem_calls(file);
    close_file(&file);
    FILE_EQUALS("f", contents, size);
    return call_count - record_count;
}

static void written_bytes_are_not_fetched_again(void)
{
    enum { RECORD_COUNT = 24, MAX_READ_CALLS = 8 /* one for each window */ };
    const int64_t size = 8 * MIB;
    int attempt_count = 0;
    if (rank != 0)
        return;
    unsigned char *contents = new_pattern(size, 7);
    while (should_retry(&attempt_count, count_read_back_calls(contents, size, RECORD_COUNT),
                        MAX_READ_CALLS)) {
    }
    free(contents);
}

const struct test_case count_cases[] = {
    CASE(is_off_where_writes_are_visible_at_once, 1),
    CASE(small_writes_become_large_ones, 1),
    CASE(extents_are_aggregated_at_a_sync, 2),
    CASE(extents_of_another_handle_are_aggregated_at_a_barrier, 2),
    CASE(extents_are_aggregated_when_the_cache_is_full, 2),
    CASE(requests_are_aggregated_in_wait_calls, 2),
    CASE(requests_are_aggregated_in_test_calls, 2),
    CASE(requests_are_aggregated_in_wait_and_test_calls, 2),
    CASE(tested_request_completes_without_other_ranks, 2),
    CASE(request_progresses_after_one_test, 2),
    CASE(test_of_a_message_starts_no_collective_flush, 2),
    CASE(single_rank_flushes_independently, 2),
    CASE(memory_stays_bounded, 1),

    CASE(read_ahead_adapts_to_the_access_pattern, 1),
    CASE(broadcast_keeps_the_roots_read_ahead, 2),
    CASE(nearby_reads_share_a_call, 1),
    CASE(written_bytes_are_not_fetched_again, 1),
    CASE(idle_files_give_up_their_read_ahead_memory, 1),
    {0}};
