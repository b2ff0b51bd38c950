/* job.c - run the user's command once, and measure it. */
#include "tools/compare/job.h"
#include "adio/base/clock.h"
#include "adio/base/disable.h"
#include "adio/base/measurement.h"
#include "tools/command/command.h"
#include "tools/report/arena.h"
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static off_t input_offset = -1; /* where a seekable standard input began */
static int input_copy_fd = -1;  /* what has been read from a piped one */

static void set_variable(const char *name, const char *value, bool overwrites)
{
    if (setenv(name, value, overwrites) != 0)
        err(EXIT_CANNOT_PRELOAD, "cannot set %s", name);
}

/* Over ssh, Open MPI 4 and 5 do not pass LD_PRELOAD to other nodes, but accept a wrapper. */
static void set_launch_agents(void)
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self) || strchr(self, ' ')) {
        warnx("warning: brio's path is unknown or has a space; give Open MPI's mpiexec -x "
              "LD_PRELOAD -x BRIO_DISABLE");
        return;
    }
    set_variable("OMPI_MCA_orte_fork_agent", arena_printf("%s run --quiet", self), false);
    set_variable("PRTE_MCA_odls_base_exec_agent", arena_printf("%s run --quiet", self), false);
}

void prepare_job_environment(void)
{
    struct stat status;
    prepare_application_environment();
    set_launch_agents();
    input_offset = isatty(STDIN_FILENO) ? -1 : lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
        (input_copy_fd = memfd_create("input", MFD_CLOEXEC)) < 0)
        err(EXIT_CANNOT_RUN, "cannot store the standard input");
}

/* Sends the stored input, then stores and sends more. A kill loses nothing, as splice is atomic. */
static _Noreturn void replay_input(int output_fd)
{
    enum { CHUNK_BYTES = 1 << 16 };
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (off_t offset = 0;;) {
        ssize_t length = sendfile(output_fd, input_copy_fd, &offset, CHUNK_BYTES);
        if (length == 0)
            length = splice(STDIN_FILENO, NULL, input_copy_fd, &(off_t){offset}, CHUNK_BYTES, 0);
        if (length <= 0)
            _exit(EXIT_SUCCESS);
    }
}

/* Returns the descriptor of the job's input, and sets the pid of the process that feeds it. */
static int open_input(pid_t *feeder)
{
    int fds[2];
    if (input_offset >= 0)
        (void)lseek(STDIN_FILENO, input_offset, SEEK_SET);
    if (input_copy_fd < 0)
        return STDIN_FILENO;
    if (pipe2(fds, O_CLOEXEC) != 0 || (*feeder = fork()) < 0)
        err(EXIT_CANNOT_RUN, "cannot replay the standard input");
    if (*feeder == 0)
        replay_input(fds[1]);
    (void)close(fds[1]);
    return fds[0];
}

/* Returns the signal that was received meanwhile, or 0. A terminal signals the job by itself. */
static int wait_for_job(pid_t job, const sigset_t *signals, int *wait_status)
{
    int received_signal = 0;
    for (siginfo_t information; waitpid(job, wait_status, WNOHANG) == 0;) {
        if (sigwaitinfo(signals, &information) <= 0 || information.si_signo == SIGCHLD)
            continue;
        received_signal = information.si_signo;
        if (information.si_code != SI_KERNEL)
            (void)kill(job, received_signal);
    }
    return received_signal;
}

/* Blocks SIGCHLD and the signals that would end this process. */
static void block_signals(sigset_t *signals, sigset_t *saved_mask)
{
    static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    (void)signal(SIGCHLD, SIG_DFL); /* if ignored, the status would be lost */
    sigemptyset(signals);
    sigaddset(signals, SIGCHLD);
    for (size_t i = 0; i < LENGTH(fatal_signals); i++) {
        struct sigaction action;
        if (sigaction(fatal_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(signals, fatal_signals[i]);
    }
    (void)sigprocmask(SIG_BLOCK, signals, saved_mask);
}

struct job_result run_job(char **command, bool is_on_brio)
{
    struct job_result result = {0};
    sigset_t signals, saved_mask;
    pid_t feeder = 0;
    int input_fd = open_input(&feeder), received_signal = 0;
    block_signals(&signals, &saved_mask);
    char *directory = arena_printf("%s/.brio-compare-XXXXXX", find_spool_parent());
    if (!mkdtemp(directory))
        err(EXIT_CANNOT_PRELOAD, "cannot create %s for the measurements", directory);
    set_variable(MEASURE_VARIABLE, directory, true);
    set_variable(DISABLE_VARIABLE, is_on_brio ? "0" : "1", true);

    uint64_t start_ns = clock_nanoseconds();
    pid_t job = fork();
    if (job == 0) {
        (void)sigprocmask(SIG_SETMASK, &saved_mask, NULL);
        if (input_fd != STDIN_FILENO && dup2(input_fd, STDIN_FILENO) < 0)
            err(EXIT_CANNOT_RUN, "cannot replay the standard input");
        exec_program(command);
    }
    if (job > 0) {
        received_signal = wait_for_job(job, &signals, &result.wait_status);
    } else {
        warn("cannot start the job");
        result.wait_status = W_EXITCODE(EXIT_CANNOT_RUN, 0);
    }
    result.seconds = (double)(clock_nanoseconds() - start_ns) / 1e9;

    if (feeder && kill(feeder, SIGKILL) == 0)
        (void)waitpid(feeder, NULL, 0);
    if (feeder)
        (void)close(input_fd);
    result.measurement = consume_measurements(directory);
    if (received_signal)
        (void)raise(received_signal);
    (void)sigprocmask(SIG_SETMASK, &saved_mask, NULL);
    return result;
}
