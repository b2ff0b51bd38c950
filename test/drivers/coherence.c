/*
 * coherence.c - what one node writes, another reads, on each mock filesystem with client caches.
 *
 * Usage: coherence MOUNT DRIVER, where DRIVER is the expected value of the hint brio_driver. It
 * needs one rank on each of 2 nodes.
 */
#include "test/cache/burst.h"
#include "test/drivers/checks.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUND_COUNT = 4, RECORD_SIZE = 100 };

static const char *mount, *expected_driver;

/* The result is valid until the next call. */
static const char *get_path(const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/%s", mount, name);
    set_detail("%s", path);
    return path;
}

static void write_record(MPI_File file, MPI_Offset offset, int salt)
{
    unsigned char *record = new_pattern(RECORD_SIZE, salt);
    OK(MPI_File_write_at(file, offset, record, RECORD_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    free(record);
}

static void check_record(MPI_File file, MPI_Offset offset, int salt)
{
    unsigned char actual[RECORD_SIZE], *expected = new_pattern(RECORD_SIZE, salt);
    MPI_Status status;
    OK(MPI_File_read_at(file, offset, actual, RECORD_SIZE, MPI_BYTE, &status));
    EQUAL(RECORD_SIZE, get_byte_count(&status));
    SAME_BYTES(expected, actual, RECORD_SIZE);
    free(expected);
}

static void check_size(MPI_File file, MPI_Offset expected)
{
    MPI_Offset size;
    OK(MPI_File_get_size(file, &size));
    EQUAL(expected, size);
}

/* The model must show stale data to POSIX calls, or the other tests prove nothing. */
static void check_mock_caches_data(void)
{
    char byte = 0;
    const char *path = get_path("posix");
    if (rank == 0)
        put_file(path, "a", 1);
    barrier();
    int fd = open(path, O_RDWR);
    EQUAL(1, pread(fd, &byte, 1, 0));
    barrier();
    if (rank == 0)
        CHECK(pwrite(fd, "b", 1, 0) == 1 && fsync(fd) == 0);
    barrier();
    EQUAL(1, pread(fd, &byte, 1, 0));
    EQUAL(rank == 1 && mock_filesystems[find_mock(fd).kind].caches_data ? 'a' : 'b', byte);
    close(fd);
}

static void check_reported_hints(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, get_path("hints"), NEW_FILE, "");
    HINT(file, "brio_driver", expected_driver);
    HINT(file, "romio_visibility_immediate", "true");
    close_file(&file);

    /* PnetCDF's independent mode opens the file so, in a job on several nodes. */
    file = open_file(MPI_COMM_SELF, get_path("hints"), MPI_MODE_RDWR, "");
    HINT(file, "brio_driver", expected_driver);
    close_file(&file);

    /* A user who names a driver vouches for the filesystem. */
    file = open_file(MPI_COMM_WORLD, get_path("hints"), MPI_MODE_RDWR, "brio_driver=failsafe");
    HINT(file, "romio_visibility_immediate", "true");
    close_file(&file);
}

static void overwrite_alternately(const char *name, const char *hints)
{
    MPI_File file = open_file(MPI_COMM_WORLD, get_path(name), NEW_FILE, hints);
    for (int round = 0; round < 2 * ROUND_COUNT; round++) {
        if (rank == round / 2 % 2)
            write_record(file, 1, round);
        barrier();
        check_record(file, 1, round);
        barrier();
    }
    close_file(&file);
}

static void check_unaligned_overwrites(void)
{
    overwrite_alternately("overwritten", "");
    overwrite_alternately("written-through", "brio_write_behind=false");
    overwrite_alternately("failsafe", "brio_driver=failsafe");
}

/* An aligned direct transfer must not make the later unaligned ones fail. */
static void check_direct_hints(void)
{
    static _Alignas(4096) char pages[256 * 4096];
    MPI_File file = open_file(MPI_COMM_WORLD, get_path("direct"), NEW_FILE,
                              "direct_read=true direct_write=true");
    OK(MPI_File_write_at(file, rank * MIB, pages, sizeof pages, MPI_BYTE, MPI_STATUS_IGNORE));
    write_record(file, rank * MIB + 1, rank);
    barrier();
    check_record(file, !rank * MIB + 1, !rank);
    close_file(&file);
}

static void check_read_only_handle(void)
{
    const char *path = get_path("followed");
    MPI_File writer = open_file(MPI_COMM_WORLD, path, NEW_FILE, "");
    MPI_File reader = open_file(MPI_COMM_WORLD, path, MPI_MODE_RDONLY, "");
    for (int round = 0; round < ROUND_COUNT; round++) {
        if (rank == 0)
            write_record(writer, 0, round);
        barrier();
        check_record(reader, 0, round);
        barrier();
    }
    close_file(&reader);
    close_file(&writer);
}

static void check_size_changes(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, get_path("resized"), NEW_FILE, "");
    MPI_Offset offset = 7;
    for (int round = 0; round < ROUND_COUNT; round++, offset *= 31) {
        if (rank == round % 2)
            write_record(file, offset, round);
        barrier();
        check_size(file, offset + RECORD_SIZE);
        barrier();
    }
    for (MPI_Offset size = 1001; size >= 0; size -= 1001) {
        OK(MPI_File_set_size(file, size));
        check_size(file, size);
    }
    OK(MPI_File_preallocate(file, 5000));
    check_size(file, 5000);
    close_file(&file);
}

/* Each node extends the file in every round, and then a second handle truncates it. */
static void check_concurrent_extension(void)
{
    const char *path = get_path("concurrent");
    MPI_File file = open_file(MPI_COMM_WORLD, path, NEW_FILE, "");
    MPI_File second_handle = open_file(MPI_COMM_WORLD, path, MPI_MODE_RDWR, "");
    for (int round = 0; round < 5 * ROUND_COUNT; round++) {
        write_record(file, (MPI_Offset)rank * RECORD_SIZE, round);
        barrier();
        check_size(file, (MPI_Offset)ranks * RECORD_SIZE);
        check_record(file, (MPI_Offset)!rank * RECORD_SIZE, round);
        OK(MPI_File_set_size(second_handle, 0));
    }
    close_file(&second_handle);
    close_file(&file);
}

static void check_read_after_set_size(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, get_path("extended"), NEW_FILE, "");
    OK(MPI_File_set_size(file, MIB));
    write_record(file, rank * MIB / 2, rank);
    sync_barrier_sync(file);
    check_record(file, !rank * MIB / 2, !rank);
    close_file(&file);
}

static void check_shared_pointer(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, get_path("appended"), NEW_FILE, "");
    for (int round = 0; round < 2 * ROUND_COUNT; round++) {
        if (rank == round % 2)
            OK(MPI_File_write_shared(file, &round, 1, MPI_INT, MPI_STATUS_IGNORE));
        barrier();
    }
    close_file(&file);
    FILE_EQUALS(get_path("appended"), ((int[]){0, 1, 2, 3, 4, 5, 6, 7}), 8 * sizeof(int));
}

/* A sync makes BeeGFS's servers wait for their disks, which visibility does not need. */
static void check_beegfs_needs_no_sync(void)
{
    overwrite_alternately("unsynced", "");
    EQUAL(0, get_state(get_path("unsynced"))->syncs);
}

/* A window that is filled late in the life of the client's cache must not outlive that cache. */
static void check_read_ahead_expires_with_the_client_cache(void)
{
    enum { SIZE = 256 * 1024, DELAY_MICROSECONDS = 600000 };
    const char *path = get_path("polled");
    unsigned char *contents = new_pattern(SIZE, 1);
    if (rank == 0)
        put_file(path, contents, SIZE);
    barrier();
    MPI_File file = open_file(MPI_COMM_WORLD, path, MPI_MODE_RDWR, "");
    double start = MPI_Wtime();
    OK(MPI_File_read_at(file, 0, contents, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    (void)usleep(DELAY_MICROSECONDS);
    check_record(file, 0, 1);
    bool has_refreshed_once = MPI_Wtime() - start < 1;
    int64_t call_count = count_filesystem_calls(file);
    (void)usleep(DELAY_MICROSECONDS);
    check_record(file, 0, 1);
    CHECK(!has_refreshed_once || count_filesystem_calls(file) > call_count);
    close_file(&file);
    free(contents);
}

int main(int argc, char **argv)
{
    start_on_mock();
    CHECK(argc == 3 && ranks == 2 && rank == get_node_index());
    mount = argv[1];
    expected_driver = argv[2];
    RUN(check_mock_caches_data);
    RUN(check_reported_hints);
    RUN(check_unaligned_overwrites);
    RUN(check_direct_hints);
    RUN(check_read_only_handle);
    RUN(check_size_changes);
    RUN(check_concurrent_extension);
    RUN(check_read_after_set_size);
    RUN(check_shared_pointer);
    if (strcmp(mount, "beegfs") == 0) {
        RUN(check_beegfs_needs_no_sync);
        RUN(check_read_ahead_expires_with_the_client_cache);
    }
    MPI_Finalize();
    return 0;
}
