/* libc_calls.c - what the application observes through the C library during a burst of writes. */
#include "test/cache/burst.h"
#include "test/mpi/cases.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECORD_BYTES = 64, BURST_RECORDS = 1000 };

static char name[32];

static MPI_File open_rank_file(const char *hints)
{
    (void)snprintf(name, sizeof name, "f%d", rank);
    return open_file(MPI_COMM_SELF, name, NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
}

/* By a system call that Brio does not intercept, as a process outside the job would see it. */
static int64_t get_raw_size(void)
{
    struct statx status;
    EQUAL(0, syscall(SYS_statx, AT_FDCWD, name, 0, STATX_SIZE, &status));
    return (int64_t)status.stx_size;
}

static int64_t wait_for_size(pid_t child)
{
    int status;
    CHECK(child > 0 && syscall(SYS_wait4, child, &status, 0, NULL) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* Each of these returns the size of the file as it sees it. */

static int64_t get_size_by_open(void)
{
    int fd = open(name, O_RDONLY);
    int64_t size = lseek(fd, 0, SEEK_END);
    EQUAL(0, close(fd));
    return size;
}

static int64_t get_size_by_fopen(void)
{
    FILE *stream = fopen(name, "a");
    CHECK(stream != NULL);
    int64_t size = ftell(stream);
    EQUAL(0, fclose(stream));
    return size;
}

static int64_t get_size_by_stat(void)
{
    struct stat status;
    EQUAL(0, stat(name, &status));
    return status.st_size;
}

static int64_t get_size_after_rename(void)
{
    EQUAL(0, rename(name, name));
    return get_raw_size();
}

static int64_t get_size_in_forked_child(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit((int)get_raw_size());
    return wait_for_size(child);
}

#define EXIT_WITH_SIZE "exit $(stat -c %s \"$0\")"

static int64_t get_size_by_posix_spawn(void)
{
    pid_t child;
    char *arguments[] = {"sh", "-c", EXIT_WITH_SIZE, name, NULL};
    EQUAL(0, posix_spawnp(&child, "sh", NULL, NULL, arguments, environ));
    return wait_for_size(child);
}

static int64_t get_size_by_vfork(void)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        execle("/bin/sh", "sh", "-c", EXIT_WITH_SIZE, name, NULL, environ);
        _exit(0);
    }
    return wait_for_size(child);
}

static int64_t get_size_by_system(void)
{
    char command[64];
    (void)snprintf(command, sizeof command, "exit $(stat -c %%s %s)", name);
    return WEXITSTATUS(system(command)); // NOLINT(cert-env33-c)
}

static void libc_calls_see_buffered_writes(void)
{
    static int64_t (*const observers[])(void) = {
        get_size_by_open,         get_size_by_fopen,       get_size_by_stat,  get_size_after_rename,
        get_size_in_forked_child, get_size_by_posix_spawn, get_size_by_vfork, get_size_by_system};
    MPI_File file = open_rank_file(CACHED);
    for (int i = 0; i < LENGTH(observers); i++) {
        set_detail("observer %d", i);
        write_buffered(file, 10L * i, "0123456789", 10);
        EQUAL(10 * (i + 1), observers[i]());
    }
    close_file(&file);
}

static void libc_changes_override_buffered_writes(void)
{
    char actual[4];
    MPI_File file = open_rank_file(CACHED);
    write_buffered(file, 0, "abcdef", 6);
    EQUAL(0, truncate(name, 4));
    write_buffered(file, 0, "ABC", 3);
    OK(MPI_File_read_at(file, 3, actual, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    int fd = open(name, O_WRONLY);
    EQUAL(2, pwrite(fd, "xy", 2, 2));
    OK(MPI_File_read_at(file, 0, actual, 4, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES("ABxy", actual, 4);
    EQUAL(1, pwrite(fd, "z", 1, 3));
    OK(MPI_File_read_at(file, 0, actual, 4, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES("ABxz", actual, 4);
    EQUAL(0, close(fd));
    OK(MPI_File_sync(file));
    FILE_EQUALS(name, "ABxz", 4);
    close_file(&file);
}

/* Returns the number of filesystem calls that a burst of appends has made. */
static int64_t append_records(MPI_File file)
{
    static const char record[RECORD_BYTES] = "record";
    int64_t call_count = count_filesystem_calls(file);
    for (int i = 0; i < BURST_RECORDS; i++)
        OK(MPI_File_write(file, record, RECORD_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    return count_filesystem_calls(file) - call_count;
}

static void libc_descriptors_and_mappings_prevent_buffering(void)
{
    MPI_File file = open_rank_file(CACHED);
    int fd = open(name, O_RDONLY);
    EQUAL(BURST_RECORDS, append_records(file));
    EQUAL(0, close(fd));
    CHECK(append_records(file) < BURST_RECORDS / 2);
    MPI_File next = open_file(MPI_COMM_SELF, rank ? "g" : "h", NEW_FILE, CACHED);
    fd = (int)syscall(SYS_openat, AT_FDCWD, rank ? "g" : "h", O_RDONLY);
    EQUAL(BURST_RECORDS, append_records(next));
    EQUAL(0, close(fd));
    close_file(&next);
    fd = open(name, O_RDONLY);
    void *mapping = mmap(NULL, RECORD_BYTES, PROT_READ, MAP_SHARED, fd, 0);
    CHECK(mapping != MAP_FAILED && close(fd) == 0);
    EQUAL(BURST_RECORDS, append_records(file));
    EQUAL(0, munmap(mapping, RECORD_BYTES));
    close_file(&file);
}

static bool is_locked_for_others(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(lockf(open(name, O_RDWR), F_TLOCK, 0) != 0);
    return wait_for_size(child);
}

static void libc_record_locks_are_granted_and_retained(void)
{
    const char *const hints[] = {"", "brio_driver=nfs"};
    for (int i = 0; i < LENGTH(hints); i++) {
        set_detail("%s", hints[i]);
        MPI_File file = open_rank_file(hints[i]);
        (void)append_records(file);
        int fd = open(name, O_RDWR);
        OK(MPI_File_write(file, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        EQUAL(0, lockf(fd, F_TLOCK, 0));
        OK(MPI_File_write(file, "y", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        barrier();
        CHECK(is_locked_for_others());
        EQUAL(0, close(fd));
        close_file(&file);
    }
}

static siginfo_t received_signal;
static volatile int64_t size_in_handler;

static void record_signal(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)context;
    received_signal = *info;
    size_in_handler = get_raw_size();
}

static void libc_signal_handlers_are_unchanged(void)
{
    struct sigaction original, actual,
        action = {.sa_sigaction = record_signal, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    MPI_File file = open_rank_file(CACHED);
    EQUAL(0, sigaction(SIGUSR2, &action, &original));
    write_buffered(file, 0, "abc", 3);
    EQUAL(0, pthread_sigqueue(pthread_self(), SIGUSR2, (union sigval){.sival_int = 42}));
    EQUAL(42, received_signal.si_value.sival_int);
    EQUAL(3, size_in_handler);
    write_buffered(file, 3, "def", 3);
    EQUAL(0, sigaction(SIGUSR2, &original, &actual));
    CHECK(actual.sa_handler == SIG_DFL);

    /* system saves and restores the disposition of SIGINT. */
    EQUAL(0, sigaction(SIGINT, NULL, &original));
    write_buffered(file, 6, "ghi", 3);
    barrier();
    EQUAL(0, system("sleep 0.1")); // NOLINT(cert-env33-c)
    EQUAL(0, sigaction(SIGINT, NULL, &actual));
    CHECK(actual.sa_handler == original.sa_handler);
    close_file(&file);
}

static void stat_in_handler(int signal_number)
{
    (void)signal_number;
    struct stat status;
    size_in_handler = stat(name, &status) == 0 ? status.st_size : -1;
}

/* The signal mostly interrupts malloc, with the arena locked. A stall would last 10 s. */
static void libc_calls_flush_in_a_handler_that_interrupts_malloc(void)
{
    MPI_File file = open_rank_file(CACHED);
    CHECK(signal(SIGVTALRM, stat_in_handler) != SIG_ERR);
    for (int64_t size = 0; size < 20L * 4096; size += 4096) {
        static const char page[4096];
        size_in_handler = 0;
        write_buffered(file, size + 4096, page, sizeof page);
        write_buffered(file, size + 2 * MIB, page, sizeof page);
        EQUAL(0, setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 1000}}, NULL));
        while (!size_in_handler) {
            void *volatile memory = malloc(5000);
            free(memory);
        }
        EQUAL(size + 2 * MIB + 4096, size_in_handler);
    }
    close_file(&file);
}

static void a_line_in_each_step_is_written_through(void)
{
    MPI_File file = open_rank_file(CACHED);
    for (int step = 1; step <= 100; step++) {
        OK(MPI_File_write(file, "line\n", 5, MPI_BYTE, MPI_STATUS_IGNORE));
        EQUAL(5 * step, get_raw_size());
        barrier();
    }
    close_file(&file);
}

static void an_idle_burst_is_flushed_and_ends(void)
{
    MPI_File file = open_rank_file(CACHED);
    for (int64_t size = 0; size < 12; size += 6) {
        write_buffered(file, size, "abc", 3);
        while (get_raw_size() < size + 3)
            (void)usleep(10000);
        OK(MPI_File_write_at(file, size + 3, "def", 3, MPI_BYTE, MPI_STATUS_IGNORE));
        EQUAL(size + 6, get_raw_size());
    }
    close_file(&file);
}

/* The writes overlap, so no limit forces a flush. Without the age flush this would not end. */
static void old_data_is_flushed_during_a_burst(void)
{
    MPI_File file = open_rank_file(CACHED);
    write_buffered(file, 0, "abc", 3);
    while (get_raw_size() < 3) {
        OK(MPI_File_write_at(file, 0, "a", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        (void)usleep(1000);
    }
    close_file(&file);
}

/* Full blocks and writes of 512 KiB leave the cache early. The pattern has no zero byte. */
static void appends_reach_the_file_in_order(void)
{
    enum { FILE_BYTES = 6 << 20, LARGE_BYTES = 512 << 10 };
    unsigned char *expected = new_pattern(FILE_BYTES, 1), *actual = allocate(FILE_BYTES);
    MPI_File file = open_rank_file(CACHED);
    for (int64_t end = 0, checked = 0, i = 1; end < FILE_BYTES - LARGE_BYTES; i++) {
        int size = i % 2500 ? 1000 : LARGE_BYTES;
        OK(MPI_File_write(file, expected + end, size, MPI_BYTE, MPI_STATUS_IGNORE));
        end += size;
        int64_t visible = get_raw_size();
        if (visible == checked)
            continue;
        int fd = (int)syscall(SYS_openat, AT_FDCWD, name, O_RDONLY);
        EQUAL(visible - checked, pread(fd, actual, (size_t)(visible - checked), checked));
        SAME_BYTES(expected + checked, actual, visible - checked);
        EQUAL(0, close(fd));
        checked = visible;
    }
    close_file(&file);
    free(actual);
    free(expected);
}

const struct test_case libc_cases[] = {
    CASE(libc_calls_see_buffered_writes, 1),
    CASE(libc_changes_override_buffered_writes, 1),
    CASE(libc_descriptors_and_mappings_prevent_buffering, 1),
    CASE(libc_record_locks_are_granted_and_retained, 1),
    CASE(libc_signal_handlers_are_unchanged, 1),
    CASE(libc_calls_flush_in_a_handler_that_interrupts_malloc, 1),
    CASE(a_line_in_each_step_is_written_through, 1),
    CASE(an_idle_burst_is_flushed_and_ends, 1),
    CASE(old_data_is_flushed_during_a_burst, 1),
    CASE(appends_reach_the_file_in_order, 1),
    {0}};
