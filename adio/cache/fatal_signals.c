/*
 * fatal_signals.c - write dirty data before a signal ends the process.
 *
 * The handler is installed only during a burst or for a termination callback, and is removed around
 * the application's calls that could see it. It replays the caches, restores the application's
 * dispositions, and queues the signal again, so that the application's handler or the default
 * action gets the original siginfo.
 */
#include "adio/base/signals.h"
#include "adio/cache/file_cache.h"
#include "adio/runtime/termination.h"
#include <errno.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* The C library's other name for sigaction, which Brio does not intercept. */
extern __typeof__(sigaction) call_sigaction __asm__("__sigaction");

enum { WATCHDOG_SIGNAL = SIGSYS, WATCHDOG_SECONDS = 5, CRASH_SIGNAL_COUNT = 7 };

/* The signals of a crash come first. */
static const int fatal_signals[] = {SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,  SIGSEGV,
                                    SIGSYS,  SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1, SIGUSR2,
                                    SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ};
enum { SIGNAL_COUNT = sizeof fatal_signals / sizeof *fatal_signals };

static struct mutex install_mutex = MUTEX_INITIALIZER(MUTEX_SIGNAL_SAFE);
static int suspension_count;
static atomic_bool is_installed;
static _Atomic pid_t installing_process;
static struct sigaction application_actions[SIGNAL_COUNT];

/* A periodic timer forwards the signal if the replay blocks, in malloc or on a server. */
static struct {
    atomic_bool is_armed;
    int timer_id;
    siginfo_t signal_info;
    _Atomic uint64_t seen_progress;
} watchdog;

static void handle_signal(int signal_number, siginfo_t *info, void *context);

static void restore_actions(void)
{
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        struct sigaction current;
        if (call_sigaction(fatal_signals[i], NULL, &current) == 0 &&
            current.sa_sigaction == handle_signal)
            (void)call_sigaction(fatal_signals[i], &application_actions[i], NULL);
    }
}

/* Uses the system calls, since the C library's timer_create may allocate memory. */
static bool arm_watchdog(const siginfo_t *info)
{
    struct sigaction current;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                             .sigev_signo = WATCHDOG_SIGNAL,
                             .sigev_value.sival_ptr = &watchdog};
    struct itimerspec period = {{WATCHDOG_SECONDS, 0}, {WATCHDOG_SECONDS, 0}};
    if (call_sigaction(WATCHDOG_SIGNAL, NULL, &current) != 0 ||
        current.sa_sigaction != handle_signal || atomic_exchange(&watchdog.is_armed, true))
        return false;
    watchdog.signal_info = *info;
    watchdog.seen_progress = cache_flush_progress;
    watchdog.is_armed = syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &watchdog.timer_id) == 0;
    if (!watchdog.is_armed)
        return false;
    (void)syscall(SYS_timer_settime, watchdog.timer_id, 0, &period, NULL);
    return true;
}

/* Returns whether this call, and no other, has disarmed it. */
static bool disarm_watchdog(void)
{
    int timer_id = watchdog.timer_id;
    if (!atomic_exchange(&watchdog.is_armed, false))
        return false;
    (void)syscall(SYS_timer_delete, timer_id);
    return true;
}

/*
 * The signal is delivered when the handler returns to `context`. Its mask may block the signal:
 * after sigsuspend, or if the watchdog has interrupted the handler.
 */
static void forward_signal(siginfo_t info, ucontext_t *context)
{
    (void)signals_block_all();
    (void)disarm_watchdog();
    is_installed = false;
    restore_actions();
    sigdelset(&context->uc_sigmask, info.si_signo);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), info.si_signo, &info) != 0)
        (void)raise(info.si_signo);
}

/* Whether the forwarded signal is sure to end the process. */
static bool has_default_action(int signal_number)
{
    for (int i = 0; i < SIGNAL_COUNT; i++)
        if (fatal_signals[i] == signal_number)
            return application_actions[i].sa_handler == SIG_DFL;
    return false;
}

static void handle_signal(int signal_number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    if (getpid() != installing_process) {
        forward_signal(*info, context);
    } else if (signal_number == WATCHDOG_SIGNAL && info->si_code == SI_TIMER &&
               info->si_ptr == &watchdog) {
        uint64_t progress = cache_flush_progress;
        if (atomic_exchange(&watchdog.seen_progress, progress) == progress && disarm_watchdog())
            forward_signal(watchdog.signal_info, context);
    } else {
        bool has_watchdog = arm_watchdog(info);
        cache_replay_all();
        if (!has_watchdog || disarm_watchdog()) {
            if (has_default_action(signal_number))
                termination_run_callback(signal_number);
            forward_signal(*info, context);
        }
    }
    errno = saved_errno;
}

/*
 * A handler for a signal such as SIGALRM usually returns, and may run often. If it ends the
 * process, it does so through an intercepted call, unless SA_RESETHAND lets it raise the signal
 * again.
 */
static bool needs_handler(int index, const struct sigaction *current)
{
    return current->sa_handler != SIG_IGN && current->sa_sigaction != handle_signal &&
           (index < CRASH_SIGNAL_COUNT || current->sa_handler == SIG_DFL ||
            ((unsigned)current->sa_flags & SA_RESETHAND));
}

static void install_handlers(void)
{
    struct sigaction action = {.sa_sigaction = handle_signal};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, WATCHDOG_SIGNAL);
    installing_process = getpid();
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        struct sigaction current;
        if (call_sigaction(fatal_signals[i], NULL, &current) != 0 || !needs_handler(i, &current))
            continue;
        application_actions[i] = current;
        action.sa_flags = SA_SIGINFO | (current.sa_flags & (SA_RESTART | SA_ONSTACK));
        (void)call_sigaction(fatal_signals[i], &action, NULL);
    }
}

/* Either this sees the dirty file of a concurrent writer, or that sees is_installed false. */
void fatal_signals_update(int suspension_change)
{
    BLOCK_SIGNALS_IN_SCOPE();
    mutex_lock(&install_mutex);
    suspension_count += suspension_change;
    bool was_installed = atomic_exchange(&is_installed, false);
    bool is_needed =
        suspension_count == 0 && (cache_has_dirty_files() || termination_has_callback());
    if (is_needed && !was_installed)
        install_handlers();
    else if (was_installed && !is_needed)
        restore_actions();
    is_installed = is_needed;
    mutex_unlock(&install_mutex);
}

void fatal_signals_install(void)
{
    if (!is_installed)
        fatal_signals_update(0);
}
