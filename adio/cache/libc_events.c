/* libc_events.c - flush and invalidate the caches around the application's C library calls. */
#include "adio/base/descriptors.h"
#include "adio/base/measurement.h"
#include "adio/cache/file_cache.h"
#include "adio/runtime/termination.h"
#include "adio/storage/own_writes.h"
#include <unistd.h>

#pragma weak brio_set_libc_hook

static pid_t process_id; /* a child has only a copy of the caches, or after vfork the parent's */
static atomic_bool has_hook_run;

/*
 * The flush task does the work, since the caller may be a signal handler or the child of vfork.
 * An open flushes after the call too, since another thread may have begun a burst meanwhile.
 */
static void flush_and_invalidate(enum libc_event event, bool has_returned)
{
    if (event == LIBC_OPEN)
        descriptor_generation++;
    if ((!has_returned || event == LIBC_OPEN) && cache_has_dirty_files())
        MEASURE_AS_IO(flush_task_flush_all());
    if (event != LIBC_MESSAGE) {
        own_writes_disable();
        visibility_acquire_locally();
    }
}

static void handle_event(enum libc_event event, bool has_returned)
{
    if (!has_hook_run)
        has_hook_run = true;
    size_limit_invalidate(); /* for any event, since a child such as prlimit(1) can set the limit */
    if (event == LIBC_LIMIT)
        return;
    bool is_exit = event == LIBC_EXIT || event == LIBC_QUICK_EXIT;
    if (!is_exit && event != LIBC_SIGNAL && !internal_scope_depth)
        flush_and_invalidate(event, has_returned);
    if (event == LIBC_OPEN || event == LIBC_OBSERVE || event == LIBC_MESSAGE ||
        getpid() != process_id)
        return;
    if (is_exit)
        cache_flush_for_exit();
    else if (event == LIBC_EXEC) /* for its errors, and for a handler that has interrupted Brio */
        cache_replay_all();
    else
        fatal_signals_update(has_returned ? -1 : 1);
    if (event == LIBC_QUICK_EXIT) /* after exit, an atexit handler may still close the files */
        termination_run_callback(0);
}

static void remove_hook(void)
{
    brio_set_libc_hook(NULL);
}

static void install_hook(void)
{
    process_id = getpid();
    if (!brio_set_libc_hook || pthread_atfork(NULL, NULL, remove_hook) != 0)
        return;
    brio_set_libc_hook(handle_event);

    /* The C library precedes Brio if a module that is linked with Brio is loaded by dlopen. */
    (void)!truncate("", 0);
    if (has_hook_run)
        descriptor_generation++;
    else
        remove_hook();
}

bool cache_intercept_libc(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, install_hook) == 0 && descriptor_generation;
}

/* For a return from main, which calls the C library's exit directly. */
__attribute__((destructor)) static void flush_at_exit(void)
{
    handle_event(LIBC_EXIT, false);
}
