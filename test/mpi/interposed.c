/*
 * interposed.c - Brio in an application that interposes the C library. See cases.h for usage.
 *
 * It counts the bytes of pread and pwrite as Darshan does, for each name that opened a descriptor,
 * and can make pthread_create fail.
 */
#undef _FORTIFY_SOURCE
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define EXPORTED __attribute__((visibility("default")))

enum { BYTES_PER_RANK = 2 << 20, EXTENT_SIZE = 64, MAX_DESCRIPTORS = 1024 };

static _Atomic int64_t byte_count, call_count, getrlimit_count;
static atomic_bool fails_pthread_create;
static atomic_bool is_profiled[MAX_DESCRIPTORS]; /* opened by the name "file" */
static void (*_Atomic change_name)(void); /* runs once, before that name is opened with O_DIRECT */
static atomic_bool changes_name_early;    /* or after its first open */

static ssize_t count_call(int fd, ssize_t result)
{
    call_count++;
    byte_count += result > 0 && fd < MAX_DESCRIPTORS && is_profiled[fd] ? result : 0;
    return result;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
EXPORTED int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    bool is_match = strcmp(basename(path), "file") == 0;
    if (is_match && (flags & O_DIRECT) && change_name)
        atomic_exchange(&change_name, NULL)();
    int fd = NEXT(open)(path, flags, mode);
    if (fd >= 0 && fd < MAX_DESCRIPTORS)
        is_profiled[fd] = is_match;
    if (fd >= 0 && is_match && changes_name_early && change_name)
        atomic_exchange(&change_name, NULL)();
    return fd;
}

EXPORTED ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    return count_call(fd, NEXT(pwrite)(fd, data, size, offset));
}

EXPORTED ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    return count_call(fd, NEXT(pread)(fd, data, size, offset));
}

EXPORTED int getrlimit(__rlimit_resource_t resource, struct rlimit *limit)
{
    getrlimit_count++;
    return NEXT(getrlimit)(resource, limit);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*run)(void *), void *argument)
{
    return fails_pthread_create ? EAGAIN : NEXT(pthread_create)(thread, attributes, run, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* Rank 0 has no thread, and does not return to its request until the others have finished theirs.
 */
static void finishes_without_a_thread(void)
{
    MPI_Comm comm;
    unsigned char *file_data = new_pattern((int64_t)BYTES_PER_RANK * ranks, 1);
    unsigned char *local_data =
        extract_interleaved(file_data, (int64_t)BYTES_PER_RANK * ranks, EXTENT_SIZE, rank, ranks);
    fails_pthread_create = rank == 0;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < 6; i++) {
        enum way way = (enum way[]){IAT, IAT_ALL, AT_ALL_BEGIN}[i / 2];
        MPI_File file = open_file(comm, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, "");
        struct call call = {&accesses[way], true,           false,           file, 0,
                            local_data,     BYTES_PER_RANK, .type = MPI_BYTE};
        set_detail("%s, atomic %d", call_name(&call), i % 2);
        OK(MPI_File_set_atomicity(file, i % 2));
        interleaved_view(file, EXTENT_SIZE, rank, ranks);
        OK(call_start(&call));
        for (int others = ranks - 1; rank == 0 && others > 0; others--)
            MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
        OK(call_finish(&call));
        if (rank != 0)
            MPI_Ssend(NULL, 0, MPI_BYTE, 0, 0, comm);
        sync_barrier_sync(file);
        FILE_EQUALS("file", file_data, (int64_t)BYTES_PER_RANK * ranks);
        close_file(&file);
    }
    MPI_Comm_free(&comm);
    fails_pthread_create = false;
    free(file_data);
    free(local_data);
}

/* The application sleeps, so that the progress thread does the work. */
static void profiler_sees_nonblocking_calls(void)
{
    unsigned char *data = new_pattern(BYTES_PER_RANK, 2);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    CONTAINS(get_hint_value(file, "brio_queue"), "plain");
    for (int write = 1; write >= 0; write--) {
        struct call call = {&accesses[IAT], write,          false,           file, 0,
                            data,           BYTES_PER_RANK, .type = MPI_BYTE};
        byte_count = 0;
        OK(call_start(&call));
        while (byte_count < BYTES_PER_RANK)
            (void)usleep(500);
        OK(call_finish(&call));
        EQUAL(BYTES_PER_RANK, byte_count);
    }
    close_file(&file);
    free(data);
}

/* O_DIRECT needs an aligned buffer. */
static unsigned char *new_aligned_data(void)
{
    unsigned char *data = aligned_alloc(BYTES_PER_RANK, BYTES_PER_RANK);
    CHECK(data);
    return memset(data, 'x', BYTES_PER_RANK);
}

static void profiler_sees_reopened_descriptors(void)
{
    unsigned char *data = new_aligned_data();
    MPI_File file =
        open_file(MPI_COMM_WORLD, "file", NEW_FILE, "direct_read=true direct_write=true");
    byte_count = 0;
    OK(MPI_File_write_at(file, 0, data, BYTES_PER_RANK, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(BYTES_PER_RANK, byte_count);
    OK(MPI_File_read_at(file, 0, data, BYTES_PER_RANK, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(2 * BYTES_PER_RANK, byte_count);
    close_file(&file);
    free(data);
}

static void remove_name(void)
{
    CHECK(link("file", "original") == 0 && unlink("file") == 0);
}

static void replace_with_file(void)
{
    CHECK(rename("file", "original") == 0 && mknod("file", S_IFREG | 0600, 0) == 0);
}

static void replace_with_fifo(void)
{
    CHECK(rename("file", "original") == 0 && mkfifo("file", 0600) == 0);
}

static void reopen_ignores_a_changed_name(void)
{
    void (*const changes[])(void) = {remove_name, replace_with_file, replace_with_fifo};
    unsigned char *data = new_aligned_data();
    for (int i = 0; i < 6 && rank == 0; i++) {
        set_detail("variant %d", i);
        change_name = changes[i / 2];
        changes_name_early = i % 2;
        MPI_File file = open_file(MPI_COMM_SELF, "file", NEW_FILE, "direct_write=true");
        CHECK(!change_name);
        OK(MPI_File_write_at(file, 0, data, BYTES_PER_RANK, MPI_BYTE, MPI_STATUS_IGNORE));
        close_file(&file);
        FILE_EQUALS("original", data, BYTES_PER_RANK);
        EQUAL(0, unlink("original"));
        if (changes[i / 2] != remove_name)
            CHECK(file_size("file") == 0 && unlink("file") == 0);
    }
    free(data);
}

/* The manual gives this threshold. */
enum { MIN_UNPROFILED_EXTENTS = 8192 };

static void profiler_sees_strided_writes_of_few_extents(void)
{
    unsigned char *data = new_pattern(BYTES_PER_RANK, 4);
    for (int count = MIN_UNPROFILED_EXTENTS - 1; count <= MIN_UNPROFILED_EXTENTS && rank == 0;
         count++) {
        MPI_File file = open_file(MPI_COMM_SELF, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, "");
        interleaved_view(file, EXTENT_SIZE, 0, 2);
        call_count = 0;
        OK(MPI_File_write(file, data, count * EXTENT_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK(count < MIN_UNPROFILED_EXTENTS ? call_count == count : call_count <= 1);
        close_file(&file);
    }
    free(data);
}

/* No file domain and no single call has MIN_UNPROFILED_EXTENTS. */
static void profiler_sees_a_bounded_number_of_extents(void)
{
    enum { CALLS = 8, SIZE = MIN_UNPROFILED_EXTENTS / 2 * EXTENT_SIZE };
    static const char *const hints[] = {"romio_cb_write=enable", "romio_cb_write=disable"};
    unsigned char *data = new_pattern(CALLS * SIZE, 5), *actual = allocate(CALLS * SIZE);
    for (int i = 0; i < 2; i++) {
        MPI_File file =
            open_file(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints[i]);
        set_detail("%s", hints[i]);
        interleaved_view(file, EXTENT_SIZE, 8 * rank, 8 * ranks);
        call_count = 0;
        for (int offset = 0; offset < CALLS * SIZE; offset += SIZE)
            OK(MPI_File_write_all(file, data + offset, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        /* Of four times as many. A window beside a hole of the file may not be mapped. */
        CHECK(call_count < 2 * MIN_UNPROFILED_EXTENTS);
        OK(MPI_File_read_at(file, 0, actual, CALLS * SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(data, actual, CALLS * SIZE);
        close_file(&file);
    }
    free(actual);
    free(data);
}

static void small_writes_share_one_getrlimit(void)
{
    enum { CALLS = 1000 };
    struct rlimit limit;
    EQUAL(0, getrlimit(RLIMIT_FSIZE, &limit));
    if (limit.rlim_cur != RLIM_INFINITY) {
        skip_case("RLIMIT_FSIZE is set");
        return;
    }
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "brio_write_behind=false");
    getrlimit_count = 0;
    for (int i = 0; i < CALLS; i++)
        OK(MPI_File_write_at(file, rank * CALLS + i, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(getrlimit_count < CALLS / 2);
    close_file(&file);
}

/* Without a lease each call would write its data, and a shared one also use a sidecar file. */
static void consecutive_calls_share_one_lock(void)
{
    enum { CALLS = 4000 };
    for (int atomic = 0; atomic < 2; atomic++) {
        MPI_File file =
            open_file(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE,
                      "brio_shared_memory=false brio_driver=failsafe brio_write_behind=true");
        OK(MPI_File_set_atomicity(file, atomic));
        call_count = 0;
        for (int i = 0; i < CALLS; i++)
            OK(atomic
                   ? MPI_File_write_at(file, rank * CALLS + i, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE)
                   : MPI_File_write_shared(file, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        sync_barrier_sync(file);
        CHECK(call_count < CALLS / 2);
        EQUAL(CALLS * ranks, file_size("file"));
        close_file(&file);
    }
}

int main(int argc, char **argv)
{
    /* The first case must come before anything has started the progress thread. */
    const struct test_case cases[] = {CASE(finishes_without_a_thread, 2),
                                      CASE(profiler_sees_nonblocking_calls, 1),
                                      CASE(profiler_sees_reopened_descriptors, 1),
                                      CASE(reopen_ignores_a_changed_name, 1),
                                      CASE(profiler_sees_strided_writes_of_few_extents, 1),
                                      CASE(profiler_sees_a_bounded_number_of_extents, 1),
                                      CASE(small_writes_share_one_getrlimit, 1),
                                      CASE(consecutive_calls_share_one_lock, 2),
                                      {0}};
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
