/* termination.c - a callback that runs before the process ends. */
#include "adio/runtime/termination.h"
#include "adio/base/poller.h"
#include "adio/base/signals.h"
#include "adio/runtime/task.h"

#define CALLBACK_TIMEOUT_NS (10 * NS_PER_SECOND)

static _Atomic(termination_callback *) current_callback;
static atomic_int fatal_signal;
static atomic_bool has_started, has_finished;

static void run_task(void)
{
    termination_callback *callback = current_callback;
    if (callback)
        callback(fatal_signal);
    has_finished = true;
}

static struct task termination_task = {.run = run_task};

bool termination_prepare(void)
{
    return task_register(&termination_task);
}

void termination_set_callback(termination_callback *callback)
{
    current_callback = callback;
}

bool termination_has_callback(void)
{
    return current_callback && task_is_registered(&termination_task);
}

void termination_run_callback(int signal_number)
{
    struct poller poller = {.min_sleep_ns = 100 * NS_PER_MICROSECOND,
                            .max_sleep_ns = NS_PER_SECOND / 100};
    if (!termination_has_callback())
        return;
    if (!atomic_exchange(&has_started, true)) {
        BLOCK_SIGNALS_IN_SCOPE(); /* a handler would wait for a task that is only half scheduled */
        fatal_signal = signal_number;
        task_schedule(&termination_task, 0);
    }
    while (!has_finished)
        if (poller_pause(&poller) >= CALLBACK_TIMEOUT_NS)
            has_finished = true;
}
