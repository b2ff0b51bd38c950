/*
 * supervise.c - brio run --report: collect the records of all ranks, and summarise them at the end.
 *
 * The launcher starts one brio run for each rank, and they cannot communicate. So each derives the
 * name of the same hidden file from the launcher's job id, and the library appends its records
 * there. Only rank 0 stays alive to read it. Gathering the records through MPI instead would hang a
 * job in which only some ranks were given --report. With BRIO_DISABLE the spool is a directory, for
 * the files of adio/base/measurement.h.
 */
#include "adio/base/disable.h"
#include "adio/base/measurement.h"
#include "adio/report/launcher.h"
#include "adio/report/report.h"
#include "adio/report/shards.h"
#include "tools/command/command.h"
#include "tools/compare/builtin_summary.h"
#include "tools/compare/measurement.h"
#include "tools/report/exit_summary.h"
#include "tools/report/report.h"
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_requested;

/* Absolute, because the application may change its directory. */
static void set_path(const char *variable, const char *directory, const char *name)
{
    char resolved[PATH_MAX] = "", *path;
    if (name[0] != '/' && !realpath(directory, resolved))
        err(EXIT_CANNOT_PRELOAD, "cannot find the directory for the report");
    if (asprintf(&path, "%s%s%s", resolved, *resolved ? "/" : "", name) < 0 ||
        setenv(variable, path, 1) < 0)
        err(EXIT_CANNOT_PRELOAD, "cannot set %s", variable);
    free(path);
}

/* A file name in BRIO_REPORT already enables the report, and is preserved. */
void report_request(const char *file)
{
    is_requested = true;
    if (file && !*file)
        usage_error("--report= needs the name of a file");
    if (file)
        set_path("BRIO_REPORT", ".", file);
    else if (!report_is_enabled() && setenv("BRIO_REPORT", "1", 1) < 0)
        err(EXIT_CANNOT_PRELOAD, "cannot set BRIO_REPORT");
}

/* The working directory is the one most likely to be shared by the nodes. */
const char *find_spool_parent(void)
{
    static char resolved[PATH_MAX];
    const char *temporary = getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;
    if (!realpath(access(".", W_OK) == 0 ? "." : temporary, resolved))
        err(EXIT_CANNOT_PRELOAD, "cannot find a directory for temporary records");
    return resolved;
}

static const char *set_spool_path(const char *variable, int rank)
{
    char job[LAUNCHER_ID_SIZE], name[LAUNCHER_ID_SIZE + 64];
    launcher_get_job_id(job);
    (void)snprintf(name, sizeof name, ".brio-%s-%s-%ld",
                   is_disabled_by_environment() ? "measure" : "report", job,
                   rank < 0 ? (long)getpid() : (long)getuid());
    set_path(variable, find_spool_parent(), name);
    return getenv(variable);
}

/* No other rank has a record yet: MPI_Init waits for this one. A killed job may have left some. */
static bool create_spool(const char *spool)
{
    struct stat status;
    if (is_disabled_by_environment()) {
        if (lstat(spool, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == getuid())
            (void)consume_measurements(spool);
        return mkdir(spool, 0700) == 0;
    }
    (void)unlink(spool);
    int fd = open(spool, O_WRONLY | O_CREAT | O_EXCL, 0600);
    return fd >= 0 && close(fd) == 0;
}

/*
 * A signal to the process group, as from a launcher or the terminal, reaches the application
 * directly, but here is indistinguishable from one to this process only. A monitor process in the
 * group resolves that: for a signal number, it replies whether it received that signal too. It
 * waits 50 ms, since Slurm signals a step's processes one by one. Returns its pid.
 */
static pid_t start_signal_monitor(int *channel)
{
    int fds[2];
    pid_t monitor = socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0 ? fork() : -1;
    if (monitor < 0)
        return -1;
    (void)close(fds[monitor == 0]);
    *channel = fds[monitor > 0];
    if (monitor > 0)
        return monitor;
    (void)prctl(PR_SET_NAME, "signal-monitor"); /* a signal to each "brio" must be forwarded */
    for (char signal_number; read(*channel, &signal_number, 1) == 1;) {
        sigset_t queried_signals;
        sigemptyset(&queried_signals);
        sigaddset(&queried_signals, signal_number);
        bool was_received =
            sigtimedwait(&queried_signals, NULL, &(struct timespec){.tv_nsec = 50000000}) > 0;
        (void)send(*channel, &was_received, 1, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}

static bool was_sent_to_group(int channel, char signal_number)
{
    bool was_received;
    return send(channel, &signal_number, 1, MSG_NOSIGNAL) == 1 &&
           read(channel, &was_received, 1) == 1 && was_received;
}

static void kill_and_reap(pid_t pid)
{
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        (void)waitpid(pid, NULL, 0);
}

static int wait_and_forward(pid_t application, const sigset_t *signals)
{
    int status, channel = -1;
    pid_t monitor = start_signal_monitor(&channel);
    while (waitpid(application, &status, WNOHANG) != application) {
        int signal_number = sigwaitinfo(signals, NULL);
        if (signal_number > 0 && signal_number != SIGCHLD &&
            !(was_sent_to_group(channel, (char)signal_number) && getpgid(application) == getpgrp()))
            (void)kill(application, signal_number);
    }
    kill_and_reap(monitor);
    return status;
}

static _Noreturn void exit_with_status(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* keep the application's core file */
        (void)signal(WTERMSIG(status), SIG_DFL);
        (void)raise(WTERMSIG(status));
        (void)sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    }
    exit(WEXITSTATUS(status));
}

static void summarise_and_unlink(const char *spool, int status)
{
    (void)signal(SIGPIPE, SIG_IGN);
    if (is_disabled_by_environment()) {
        print_builtin_summary(spool);
    } else {
        shards_merge(spool, O_NOFOLLOW, NULL);
        print_exit_summary(spool, status);
        (void)unlink(spool);
    }
}

/*
 * After MPI_Abort a launcher sends SIGKILL to each rank's process group. A process outside the
 * group then prints the summary instead; it detects this process's exit when their pipe closes.
 * Returns its pid.
 */
static pid_t start_fallback_reporter(const char *spool)
{
    int fds[2];
    char byte;
    pid_t reporter = pipe2(fds, O_CLOEXEC) == 0 ? fork() : -1;
    if (reporter < 0)
        return -1;
    (void)close(fds[reporter == 0]);
    if (reporter > 0)
        return reporter;
    (void)setsid();
    if (read(fds[0], &byte, 1) == 0)
        summarise_and_unlink(spool, W_EXITCODE(0, SIGKILL));
    _exit(EXIT_SUCCESS);
}

static void fork_and_wait(const char *spool)
{
    static const int handled[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigset_t signals, saved_mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigaddset(&signals, handled[i]);
    (void)sigprocmask(SIG_BLOCK, &signals, &saved_mask);
    sighandler_t saved_handler =
        signal(SIGCHLD, SIG_DFL); /* if ignored, the status would be lost */
    pid_t reporter = start_fallback_reporter(spool), application = fork();
    if (application < 0)
        err(EXIT_CANNOT_RUN, "cannot start the application");
    if (application == 0) {
        (void)prctl(PR_SET_PDEATHSIG, SIGKILL); /* SIGKILL cannot be forwarded */
        (void)signal(SIGCHLD, saved_handler);
        (void)sigprocmask(SIG_SETMASK, &saved_mask, NULL);
        return;
    }
    int status = wait_and_forward(application, &signals);
    summarise_and_unlink(spool, status);
    kill_and_reap(reporter);
    exit_with_status(status);
}

void report_supervise(void)
{
    bool is_builtin = is_disabled_by_environment();
    const char *variable = is_builtin ? MEASURE_VARIABLE : REPORT_SPOOL_VARIABLE;
    /* If the variable is set, an outer brio run or brio compare is collecting already. */
    if (!is_requested || !(is_builtin || can_read_records) || getenv(variable) ||
        (is_builtin && getenv(FORWARDED_PREFIX MEASURE_VARIABLE)))
        return;
    int rank = launcher_get_rank();
    const char *spool = set_spool_path(variable, rank);
    if (rank > 0)
        return;
    if (create_spool(spool)) {
        fork_and_wait(spool);
        return;
    }
    warn("cannot create %s, so %s", spool,
         is_builtin ? "there is no report" : "each file is reported when it is closed");
    (void)unsetenv(variable);
}
