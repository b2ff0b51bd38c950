/*
 * contention.c - no forked child and no polling rank or thread blocks a lock. See cases.h for
 * usage.
 *
 * Brio reads the data and the shared pointer's sidecar file under their locks. So a hook on its
 * pread runs while a lock is held: it forks there, or extends the hold and counts it.
 */
#include "test/faults/redirect.h"
#include "test/mpi/cases.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A waiter gets priority within about 20 holds. The limit leaves a margin for a loaded machine. */
enum { HOLD_MICROSECONDS = 5000, MAX_HOLD_COUNT = 150, ROUND_COUNT = 3, THREAD_ROUND_COUNT = 12 };

/* Byte-range locks, and lock files. */
static const char *const drivers[] = {"generic", "failsafe"};

static _Thread_local enum { HOOK_OFF, HOOK_FORK, HOOK_DELAY } hook_mode;
static atomic_int hold_count;
static atomic_bool fails_expiry;
static pid_t child_pid;

static void fork_idle_child(void)
{
    child_pid = fork();
    CHECK(child_pid >= 0);
    if (child_pid > 0)
        return;
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;)
        (void)pause();
}

static void stop_child(void)
{
    CHECK(child_pid > 0 && kill(child_pid, SIGKILL) == 0 && waitpid(child_pid, NULL, 0) > 0);
    child_pid = 0;
}

static ssize_t hook_pread(int fd, void *buffer, size_t size, off_t offset)
{
    if (hook_mode == HOOK_FORK && !child_pid)
        fork_idle_child();
    if (hook_mode == HOOK_DELAY) {
        if (++hold_count > MAX_HOLD_COUNT)
            FAIL("the poller held the lock %d times while the writer waited", hold_count);
        (void)usleep(HOLD_MICROSECONDS);
    }
    return pread(fd, buffer, size, offset);
}

/* A write of the shared pointer from another thread is the expiry of a lease. */
static ssize_t hook_pwrite(int fd, const void *buffer, size_t size, off_t offset)
{
    if (size == sizeof(int64_t) && gettid() != getpid() && atomic_exchange(&fails_expiry, false)) {
        errno = ENOSPC;
        return -1;
    }
    return pwrite(fd, buffer, size, offset);
}

static MPI_File open_with_driver(MPI_Comm comm, const char *driver)
{
    static bool is_hooked;
    const struct redirection hooks[] = {{"pread", (void (*)(void))hook_pread},
                                        {"pread64", (void (*)(void))hook_pread},
                                        {"pwrite", (void (*)(void))hook_pwrite},
                                        {"pwrite64", (void (*)(void))hook_pwrite}};
    char hints[128];
    set_detail("driver %s", driver);
    (void)snprintf(hints, sizeof hints,
                   "brio_shared_memory=false brio_lock_manager=false brio_driver=%s", driver);
    MPI_File file = open_file(comm, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
    CHECK(is_hooked || redirect_imports(hooks, LENGTH(hooks)) > 0);
    is_hooked = true;
    return file;
}

/* The two ways to publish a value under a lock, and to read it. */
struct channel {
    void (*publish)(MPI_File file, int value);
    int (*read)(MPI_File file);
};

static void write_flag(MPI_File file, int value)
{
    OK(MPI_File_write_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
}

static int read_flag(MPI_File file)
{
    int value = 0;
    OK(MPI_File_read_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    return value;
}

/* For a channel, `value` must count the calls, from 1. */
static void append_record(MPI_File file, int value)
{
    OK(MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
}

static int count_records(MPI_File file)
{
    return (int)(get_shared_position(file) / (MPI_Offset)sizeof(int));
}

static const struct channel flag_channel = {write_flag, read_flag};
static const struct channel pointer_channel = {append_record, count_records};

/* Rank 0 publishes 1. */
static MPI_File open_channel(MPI_Comm comm, const char *driver, const struct channel *channel)
{
    MPI_File file = open_with_driver(comm, driver);
    OK(MPI_File_set_atomicity(file, channel == &flag_channel));
    if (rank == 0)
        channel->publish(file, 1);
    OK(MPI_File_sync(file));
    return file;
}

/* If the child retained the lock, rank 0 would block until the deadline of the case. */
static void check_fork_under_lock(const struct channel *channel)
{
    for (int i = 0; i < LENGTH(drivers); i++) {
        MPI_File file = open_channel(MPI_COMM_WORLD, drivers[i], channel);
        if (rank == 1) {
            hook_mode = HOOK_FORK;
            EQUAL(1, channel->read(file));
            hook_mode = HOOK_OFF;
        }
        barrier();
        if (rank == 0)
            channel->publish(file, 2);
        barrier();
        EQUAL(2, channel->read(file));
        close_file(&file);
        if (rank == 1)
            stop_child();
    }
}

static void child_retains_no_range_lock(void)
{
    check_fork_under_lock(&flag_channel);
}

static void child_retains_no_pointer_lock(void)
{
    check_fork_under_lock(&pointer_channel);
}

static void child_retains_no_lock_after_close(void)
{
    MPI_File file = open_with_driver(MPI_COMM_WORLD, "nfs");
    struct flock whole_file = {.l_type = F_WRLCK};
    int fd = open("file", O_RDWR);
    write_flag(file, 1);
    OK(MPI_File_sync(file));
    fork_idle_child();
    close_file(&file);
    EQUAL(0, fcntl(fd, F_OFD_GETLK, &whole_file));
    EQUAL(F_UNLCK, whole_file.l_type);
    EQUAL(0, close(fd));
    barrier();
    stop_child();
}

struct poll {
    MPI_File file;
    const struct channel *channel;
    int expected;
};

static void *poll_until_expected(void *argument)
{
    const struct poll *poll = argument;
    hold_count = 0;
    hook_mode = HOOK_DELAY;
    while (poll->channel->read(poll->file) != poll->expected) {
    }
    hook_mode = HOOK_OFF;
    return NULL;
}

static void publish_during_poll(const struct poll *poll)
{
    (void)usleep(4 * HOLD_MICROSECONDS);
    poll->channel->publish(poll->file, poll->expected);
}

static void check_polling_ranks(const struct channel *channel)
{
    for (int i = 0; i < LENGTH(drivers); i++) {
        struct poll poll = {open_channel(MPI_COMM_WORLD, drivers[i], channel), channel, 2};
        for (; poll.expected < 2 + ROUND_COUNT; poll.expected++) {
            barrier();
            if (rank == 0)
                publish_during_poll(&poll);
            else
                poll_until_expected(&poll);
        }
        close_file(&poll.file);
        barrier();
        EQUAL(0, count_entries("."));
        barrier();
    }
}

static void polling_a_flag_starves_no_rank(void)
{
    check_polling_ranks(&flag_channel);
}

static void polling_the_pointer_starves_no_rank(void)
{
    check_polling_ranks(&pointer_channel);
}

static void polling_starves_no_thread(void)
{
    struct poll poll = {open_channel(MPI_COMM_WORLD, "generic", &flag_channel), &flag_channel, 2};
    for (; rank == 0 && poll.expected < 2 + THREAD_ROUND_COUNT; poll.expected++) {
        pthread_t thread;
        EQUAL(0, pthread_create(&thread, NULL, poll_until_expected, &poll));
        publish_during_poll(&poll);
        EQUAL(0, pthread_join(thread, NULL));
    }
    barrier();
    close_file(&poll.file);
}

static void sync_reports_failed_lease_expiry(void)
{
    enum { BURST_CALL_COUNT = 100 };
    MPI_File file = open_with_driver(MPI_COMM_WORLD, "generic");
    for (fails_expiry = rank == 0; fails_expiry; (void)usleep(HOLD_MICROSECONDS))
        for (int i = 0; i < BURST_CALL_COUNT; i++)
            append_record(file, i);
    CLASS(MPI_ERR_NO_SPACE, MPI_File_sync(file));
    OK(MPI_File_sync(file));
    close_file(&file);
}

static const struct test_case cases[] = {
    CASE(sync_reports_failed_lease_expiry, 2), CASE(child_retains_no_range_lock, 2),
    CASE(child_retains_no_pointer_lock, 2),    CASE(child_retains_no_lock_after_close, 2),
    CASE(polling_a_flag_starves_no_rank, 2),   CASE(polling_the_pointer_starves_no_rank, 2),
    THREADED_CASE(polling_starves_no_thread),  {0},
};

int main(int argc, char **argv)
{
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
