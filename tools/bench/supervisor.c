/*
 * supervisor.c - enforce the time limit of brio-bench, and clean up however the job ends.
 *
 * An MPI-IO call can hang or abort, and a launcher ends ranks with SIGKILL. So this runs in a
 * process of its own, outside rank 0's process group.
 */
#include "adio/base/clock.h"
#include "adio/base/launcher_rank.h"
#include "tools/bench/session.h"
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static bool try_removal(const char *directory)
{
    DIR *stream = opendir(directory);
    if (!stream)
        return errno == ENOENT;
    for (const struct dirent *entry; (entry = readdir(stream));)
        (void)unlinkat(dirfd(stream), entry->d_name, 0);
    (void)closedir(stream);
    return rmdir(directory) == 0;
}

/* Retries, since other ranks may still create files, and NFS retains those that are open. */
bool remove_work_directory(const struct session *session)
{
    enum { MAX_ATTEMPTS = 8, RETRY_MICROSECONDS = 250000 };
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (!*session->work_directory || try_removal(session->work_directory))
            return true;
        (void)usleep(RETRY_MICROSECONDS);
    }
    return false;
}

/* `fd` is a pipe that closes when `parent` exits. */
static _Noreturn void supervise(struct session *session, pid_t parent, int fd)
{
    (void)setsid();
    (void)signal(SIGTERM, SIG_IGN);
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGPIPE, SIG_IGN);
    struct pollfd event = {.fd = fd, .events = POLLIN};
    bool has_timed_out =
        TEMP_FAILURE_RETRY(poll(&event, 1, (int)session->time_limit_seconds * 1000)) == 0;
    if (has_timed_out && session->is_reported) /* only MPI_Finalize remains */
        has_timed_out = TEMP_FAILURE_RETRY(poll(&event, 1, -1)) == 0;
    if (has_timed_out)
        (void)kill(parent, SIGSTOP);
    if (has_timed_out && session->current_workload < 0)
        warnx("the time limit of %ld s passed before the first workload",
              session->time_limit_seconds);
    (void)report_results(session, has_timed_out ? "The time limit passed" : "The job ended");

    /* Before the kill too, since a batch system may then kill this process. */
    bool is_removed = remove_work_directory(session);
    if (has_timed_out)
        (void)kill(parent, SIGKILL);
    if (!is_removed && !remove_work_directory(session))
        warnx("cannot remove %s", session->work_directory);
    _exit(EXIT_SUCCESS);
}

struct session *start_supervisor(const struct session *initial)
{
    int fds[2];
    struct session *session =
        mmap(NULL, sizeof *session, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    check_errno(session != MAP_FAILED, "mmap");
    *session = *initial;
    session->start_ns = clock_nanoseconds();
    session->current_workload = -1;
    if (launcher_get_rank() > 0)
        return session;

    check_errno(pipe2(fds, O_CLOEXEC) == 0, "pipe2");
    pid_t parent = getpid(), child = fork();
    check_errno(child >= 0, "fork");
    (void)close(fds[child == 0]);
    if (child == 0)
        supervise(session, parent, fds[0]);
    return session;
}
