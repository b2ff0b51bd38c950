/*
 * watchdog.c - end the run with a report when a check hangs or crashes, or the job is stopped.
 *
 * A rank that is blocked inside MPI cannot be recovered, so a thread that never calls MPI reports
 * for it. Only rank 0 reports; the others wait for it, since a launcher kills all when one rank
 * ends.
 */
#include "tools/conform/watchdog.h"
#include "tools/conform/job.h"
#include "tools/conform/options.h"
#include "tools/conform/report.h"
#include "tools/conform/workdir.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TICK_MICROSECONDS = 50000, GRACE_SECONDS = 10 };

static const int signals[] = {SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction saved_actions[LENGTH(signals)];
static atomic_int caught_signal;
static atomic_bool stopping;
static pthread_t watchdog_thread;

static pthread_mutex_t current_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct result current; /* its check is NULL outside a watch */
static double start_time;

static bool is_crash(int signal_number)
{
    return signal_number != 0 && signal_number != SIGINT && signal_number != SIGTERM;
}

static void record_signal(int signal_number)
{
    caught_signal = signal_number;
    if (!is_crash(signal_number))
        return;
    /* Outside a check the watchdog does not end the process, so the signal must. */
    for (int second = 0; second < options.timeout + 2 * GRACE_SECONDS; second++)
        sleep(1);
    signal(signal_number, SIG_DFL);
}

/* Some MPI-IO libraries abort the job, which would leave no report and no time to clean up. */
int PMPI_Abort(MPI_Comm comm, int code)
{
    (void)comm, (void)code;
    abort();
}

int MPI_Abort(MPI_Comm comm, int code)
{
    return PMPI_Abort(comm, code);
}

static void report_stop(int signal_number)
{
    struct check_status *status = &current.status;
    bool is_killed = signal_number && !is_crash(signal_number);
    status->outcome = is_killed ? SKIPPED : FAILED;
    results.kill_signal = is_killed ? signal_number : 0;
    if (is_killed)
        snprintf(status->detail, DETAIL_SIZE, "stopped from outside");
    else if (signal_number)
        snprintf(status->detail, DETAIL_SIZE, "expected it to finish, got a signal: %s",
                 strsignal(signal_number));
    else
        snprintf(status->detail, DETAIL_SIZE, "hangs: expected it to finish within %d s",
                 options.timeout);
    current.seconds = get_seconds() - start_time;
    results_add(&current);
    results.stopped_in = current.check->name;
    report_result(&current);
    report_end();
}

static _Noreturn void report_and_exit(int signal_number)
{
    if (job.rank == 0) {
        alarm(GRACE_SECONDS); /* the filesystem may be what hangs */
        report_stop(signal_number);
        workdir_remove();
        usleep(4 * TICK_MICROSECONDS); /* for the launcher to pass the report on */
    } else if (is_crash(signal_number)) {
        fprintf(stderr, "brio-conform: rank %d on %s crashed in %s: %s\n", job.rank, job.host,
                current.check->name, strsignal(signal_number));
        sleep((unsigned)options.timeout + GRACE_SECONDS);
    } else {
        sleep(GRACE_SECONDS);
    }
    _exit(EXIT_FAILURE);
}

static void *run_watchdog(void *unused)
{
    while (!stopping) {
        pthread_mutex_lock(&current_mutex);
        if (current.check && (caught_signal || get_seconds() - start_time > options.timeout))
            report_and_exit(caught_signal);
        pthread_mutex_unlock(&current_mutex);
        usleep(TICK_MICROSECONDS);
    }
    return unused;
}

bool watchdog_start(void)
{
    const struct sigaction action = {.sa_handler = record_signal, .sa_flags = SA_RESTART};
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size should fail a check, not end the job */
    if (pthread_create(&watchdog_thread, NULL, run_watchdog, NULL) != 0)
        return false;
    for (int i = 0; i < LENGTH(signals); i++)
        sigaction(signals[i], &action, &saved_actions[i]);
    return true;
}

void watch_begin(const struct suite *suite, const struct check *check)
{
    pthread_mutex_lock(&current_mutex);
    current = (struct result){.suite = suite, .check = check};
    start_time = get_seconds();
    pthread_mutex_unlock(&current_mutex);
}

void watch_end(void)
{
    watch_begin(NULL, NULL);
}

void watchdog_stop(void)
{
    for (int i = 0; i < LENGTH(signals); i++)
        sigaction(signals[i], &saved_actions[i], NULL);
    stopping = true;
    pthread_join(watchdog_thread, NULL);
}
