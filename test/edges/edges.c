/* edges.c - guarantees that a file's final bytes do not show, and random cases rarely reach. */
#include "brio.h"
#include "test/faults/redirect.h"
#include "test/mpi/cases.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Overrides for the library's system calls. Each case resets those that it sets. */
static atomic_int sync_count, sync_error, unlink_error;
static ssize_t (*_Atomic transfer_override)(bool write, int fd, char *bytes, size_t size,
                                            off_t offset);

static int fail_with_errno(int errnum)
{
    errno = errnum;
    return -1;
}

static ssize_t real_transfer(bool write, int fd, char *bytes, size_t size, off_t offset)
{
    return write ? pwrite(fd, bytes, size, offset) : pread(fd, bytes, size, offset);
}

static ssize_t mock_pwrite(int fd, char *bytes, size_t size, off_t offset)
{
    return (transfer_override ? transfer_override : real_transfer)(true, fd, bytes, size, offset);
}

static ssize_t mock_pread(int fd, char *bytes, size_t size, off_t offset)
{
    return (transfer_override ? transfer_override : real_transfer)(false, fd, bytes, size, offset);
}

static int mock_fsync(int fd)
{
    sync_count++;
    return sync_error ? fail_with_errno(sync_error) : fsync(fd);
}

static int mock_unlinkat(int directory, const char *name, int flags)
{
    return unlink_error ? fail_with_errno(unlink_error) : unlinkat(directory, name, flags);
}

static int mock_unlink(const char *name)
{
    return mock_unlinkat(AT_FDCWD, name, 0);
}

/* Selects pread and pwrite, so that nonblocking calls use the redirected functions too. */
static MPI_File open_redirected(int amode)
{
#define TO(name, function)               \
    {                                    \
        name, (void (*)(void))(function) \
    }
    static const struct redirection calls[] = {
        TO("pwrite", mock_pwrite), TO("pwrite64", mock_pwrite),  TO("pread", mock_pread),
        TO("pread64", mock_pread), TO("fsync", mock_fsync),      TO("fdatasync", mock_fsync),
        TO("unlink", mock_unlink), TO("unlinkat", mock_unlinkat)};
    CHECK(redirect_imports(calls, LENGTH(calls)) >= 4);
    return open_file(MPI_COMM_WORLD, "file", amode, "brio_queue=plain");
}

static int write_rank_byte(MPI_File file)
{
    return MPI_File_write_at(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
}

static void every_sync_after_a_write_reaches_the_disk(void)
{
    MPI_File file = open_redirected(NEW_FILE);
    for (int round = 0; round < 3; round++) {
        OK(write_rank_byte(file));
        sync_count = 0;
        OK(MPI_File_sync(file));
        CHECK(reduce(sync_count, MPI_SUM) > 0);
    }
    close_file(&file);
}

static void failed_sync_is_retried(void)
{
    MPI_File file = open_redirected(NEW_FILE);
    OK(write_rank_byte(file));
    sync_error = ENOSPC;
    CLASS(MPI_ERR_NO_SPACE, MPI_File_sync(file));
    CLASS(MPI_ERR_NO_SPACE, MPI_File_sync(file));
    sync_error = 0;
    OK(MPI_File_sync(file));
    close_file(&file);
}

static void failed_delete_on_close_is_reported(void)
{
    MPI_File file = open_redirected(NEW_FILE | MPI_MODE_DELETE_ON_CLOSE);
    unlink_error = EACCES;
    CLASS(MPI_ERR_ACCESS, MPI_File_close(&file));
    unlink_error = 0;
    CHECK(file_exists("file"));
}

static ssize_t fail_with_enospc(bool write, int fd, char *bytes, size_t size, off_t offset)
{
    return write ? fail_with_errno(ENOSPC) : real_transfer(write, fd, bytes, size, offset);
}

static ssize_t write_zero_bytes(bool write, int fd, char *bytes, size_t size, off_t offset)
{
    return write ? 0 : real_transfer(write, fd, bytes, size, offset);
}

static void write_of_no_bytes_is_a_failure(void)
{
    MPI_File file = open_redirected(NEW_FILE);
    transfer_override = write_zero_bytes;
    int code = write_rank_byte(file), sync_code = MPI_File_sync(file);
    transfer_override = NULL;
    CLASS(MPI_ERR_IO, code ? code : sync_code);
    close_file(&file);
}

/* Brio reserves space before a large write. The reservation must not change the file size. */
static void failed_write_does_not_lengthen_the_file(void)
{
    enum { SIZE = 16 * MIB };
    char *bytes = allocate(SIZE);
    MPI_File file = open_redirected(NEW_FILE);
    transfer_override = fail_with_enospc;
    CLASS(MPI_ERR_NO_SPACE, MPI_File_write_at(file, rank * (MPI_Offset)SIZE, bytes, SIZE, MPI_BYTE,
                                              MPI_STATUS_IGNORE));
    transfer_override = NULL;
    close_file(&file);
    EQUAL(0, file_size("file"));
    free(bytes);
}

static void sync_reports_the_failure_of_a_freed_request(void)
{
    enum { SIZE = 8 * MIB };
    char *bytes = allocate(SIZE);
    MPI_Request request;
    MPI_File file = open_redirected(NEW_FILE);
    transfer_override = fail_with_enospc;
    OK(MPI_File_iwrite_at(file, rank * (MPI_Offset)SIZE, bytes, SIZE, MPI_BYTE, &request));
    OK(MPI_Request_free(&request));
    CLASS(MPI_ERR_NO_SPACE, MPI_File_sync(file));
    transfer_override = NULL;
    close_file(&file);
    free(bytes);
}

static atomic_bool all_started;
static _Thread_local bool is_starter;

/* Blocks the progress thread until all requests are queued. */
static ssize_t transfer_after_all_started(bool write, int fd, char *bytes, size_t size,
                                          off_t offset)
{
    while (!is_starter && !all_started)
        (void)usleep(100);
    return real_transfer(write, fd, bytes, size, offset);
}

static void requests_adjacent_only_in_the_file_are_not_coalesced(void)
{
    enum { REQUESTS = 6, SIZE = MIB, BYTES_PER_RANK = REQUESTS * SIZE };
    unsigned char *file_data = new_pattern((int64_t)BYTES_PER_RANK * ranks, 1),
                  *strided = allocate(2LL * BYTES_PER_RANK);
    MPI_Request requests[REQUESTS];
    MPI_File file = open_redirected(NEW_FILE);
    is_starter = true;
    transfer_override = transfer_after_all_started;
    for (int64_t i = 0, offset = rank * (int64_t)BYTES_PER_RANK; i < REQUESTS; i++, offset += SIZE)
        OK(MPI_File_iwrite_at(file, offset,
                              memcpy(strided + 2 * i * SIZE, file_data + offset, SIZE), SIZE,
                              MPI_BYTE, &requests[i]));
    all_started = true;
    for (int i = 0; i < REQUESTS; i++)
        OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    transfer_override = NULL;
    close_file(&file);
    FILE_EQUALS("file", file_data, (int64_t)BYTES_PER_RANK * ranks);
    free(strided);
    free(file_data);
}

enum { CONFLICT_BYTES = 8192 };

/* Pauses halfway, long enough for the other rank's access unless a lock excludes it. */
static ssize_t pause_halfway(bool write, int fd, char *bytes, size_t size, off_t offset)
{
    transfer_override = NULL;
    ssize_t done = real_transfer(write, fd, bytes, size / 2, offset);
    put_file("halfway", "", 0);
    for (int i = 0; i < 50 && !file_exists("accessed"); i++)
        (void)usleep(1000);
    return done;
}

/* Rank 1 makes the opposite access, at offset `shift`, while rank 0 is paused in its own. */
static void run_conflicting_accesses(bool first_writes, int shift)
{
    static char bytes[CONFLICT_BYTES];
    const bool write = first_writes == (rank == 0);
    set_detail("rank 0 %s, shift %d", first_writes ? "writes" : "reads", shift);
    memset(bytes, 'o', CONFLICT_BYTES);
    if (rank == 0)
        put_file("file", bytes, CONFLICT_BYTES);
    barrier();
    MPI_File file = open_redirected(MPI_MODE_RDWR);
    OK(MPI_File_set_atomicity(file, 1));
    memset(bytes, 'n', CONFLICT_BYTES);
    transfer_override = rank == 0 ? pause_halfway : NULL;
    while (rank == 1 && !file_exists("halfway"))
        (void)usleep(100);
    const int offset = rank * shift, size = rank < 2 ? CONFLICT_BYTES - offset : 0;
    OK(write ? MPI_File_write_at(file, offset, bytes, size, MPI_BYTE, MPI_STATUS_IGNORE)
             : MPI_File_read_at(file, offset, bytes, size, MPI_BYTE, MPI_STATUS_IGNORE));
    if (rank == 1)
        put_file("accessed", "", 0);
    for (int i = 0; !write && i < size; i++)
        EQUAL(first_writes ? 'n' : 'o', bytes[i]);
    close_file(&file);
    if (rank == 0)
        remove_entries(".");
}

static void atomic_accesses_do_not_interleave(void)
{
    for (int i = 0; i < 4; i++)
        run_conflicting_accesses(i % 2, i / 2 * 100);
}

static void descriptors_are_closed_on_exec(void)
{
    struct stat expected, actual;
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "direct_read=true");
    OK(write_rank_byte(file));
    DIR *all = opendir("/proc/self/fd");
    int found = 0;
    CHECK(all && stat("file", &expected) == 0);
    for (const struct dirent *entry; (entry = readdir(all));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fstat(fd, &actual) != 0 || actual.st_ino != expected.st_ino ||
            actual.st_dev != expected.st_dev)
            continue;
        EQUAL(FD_CLOEXEC, fcntl(fd, F_GETFD));
        found++;
    }
    CHECK(closedir(all) == 0 && found > 0);
    close_file(&file);
}

static void ordered_call_cannot_overflow_the_pointer(void)
{
    char bytes[8];
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_seek_shared(file, INT64_MAX - 10, MPI_SEEK_SET));
    CLASS(MPI_ERR_ARG, MPI_File_read_ordered(file, bytes, 8, MPI_BYTE, MPI_STATUS_IGNORE));
    CONTAINS(brio_last_error(), "overflow");
    EQUAL(INT64_MAX - 10, get_shared_position(file));
    close_file(&file);
}

static int fail_if_called(void *user, MPI_Datatype type, int count, void *file, MPI_Offset position,
                          void *state)
{
    (void)user, (void)type, (void)count, (void)file, (void)position, (void)state;
    FAIL("the function of the other direction was called");
}

static int get_doubled_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    *extent = type == MPI_INT ? 2 * sizeof(int) : 1;
    return MPI_SUCCESS;
}

/* With no function, 8 bytes of the file would be copied into each int's 4. */
static void null_conversion_rejects_another_size(void)
{
    int values[8] = {0};
    if (rank == 0)
        put_file("file", "0123456789abcdef", 16);
    barrier();
    OK(MPI_Register_datarep("wide", MPI_CONVERSION_FN_NULL, fail_if_called, get_doubled_extent,
                            NULL));
    MPI_File file = open_file(MPI_COMM_WORLD, "file", MPI_MODE_RDONLY, "");
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "wide", MPI_INFO_NULL));
    CLASS(MPI_ERR_CONVERSION, MPI_File_read_at(file, 0, values, 2, MPI_INT, MPI_STATUS_IGNORE));
    SAME_BYTES((int[8]){0}, values, sizeof values);
    close_file(&file);
}

static const struct test_case cases[] = {
    CASE(every_sync_after_a_write_reaches_the_disk, 1),
    CASE(failed_sync_is_retried, 1),
    CASE(failed_delete_on_close_is_reported, 1),
    CASE(write_of_no_bytes_is_a_failure, 1),
    CASE(failed_write_does_not_lengthen_the_file, 1),
    CASE(sync_reports_the_failure_of_a_freed_request, 1),
    CASE(requests_adjacent_only_in_the_file_are_not_coalesced, 1),
    CASE(atomic_accesses_do_not_interleave, 2),
    CASE(descriptors_are_closed_on_exec, 1),
    CASE(ordered_call_cannot_overflow_the_pointer, 2),
    CASE(null_conversion_rejects_another_size, 1),
    {0},
};

int main(int argc, char **argv)
{
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
