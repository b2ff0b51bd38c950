/* background.c - the task that runs transfers while the application computes. */
#include "adio/progress/background.h"
#include "adio/base/arithmetic.h"
#include "adio/base/poller.h"
#include "adio/progress/progress.h"
#include "adio/runtime/task.h"

enum {
    IDLE_POLL_NS = 500000,
    IDLE_POLL_COUNT = 4, /* requests come in bursts, and waking a worker costs more than these */
    MIN_BLOCKED_POLL_NS = 50000,
    MAX_BLOCKED_POLL_NS = 20000000,
    BLOCKED_POLL_DIVISOR = 256 /* the poll interval is this fraction of the time without progress */
};

static void run_transfers(void);

static struct task task = {.run = run_transfers};
static atomic_bool is_polling, has_left_mpi;
static atomic_int waiting_thread_count;

/*
 * Returns the delay until the next poll, if that is longer than IDLE_POLL_NS. Returns 0 once idle,
 * or while a waiting thread steps the transfers.
 */
static uint64_t poll_transfers(void)
{
    static struct poller blocked; /* persists while a timer replaces the loop */
    for (int idle_count = 0; idle_count <= IDLE_POLL_COUNT && !waiting_thread_count;) {
        bool is_busy = progress_is_busy();
        bool has_progressed = is_busy && progress_advance(RUNNER_THREAD);
        idle_count = is_busy ? 0 : idle_count + 1;
        if (has_progressed || !is_busy)
            blocked.start_ns = 0;
        if (has_progressed)
            continue;
        uint64_t blocked_ns = blocked.start_ns ? clock_nanoseconds() - blocked.start_ns : 0;
        int64_t interval_ns = (int64_t)blocked_ns / BLOCKED_POLL_DIVISOR;
        if (interval_ns > IDLE_POLL_NS)
            return (uint64_t)min64(interval_ns, MAX_BLOCKED_POLL_NS);
        blocked.min_sleep_ns = is_busy ? 0 : IDLE_POLL_NS;
        blocked.max_sleep_ns = (uint64_t)max64(interval_ns, MIN_BLOCKED_POLL_NS);
        (void)poller_pause(&blocked);
    }
    return 0;
}

/* A submission that found `is_polling` set has not scheduled the task, so it checks once more. */
static void run_transfers(void)
{
    is_polling = true;
    uint64_t delay_ns = poll_transfers();
    is_polling = false;
    if (progress_is_busy() && !waiting_thread_count)
        task_schedule(&task, delay_ns);
}

bool progress_thread_start(void)
{
    return task_register(&task);
}

bool progress_thread_exists(void)
{
    return task_is_registered(&task);
}

void progress_thread_wake(void)
{
    if (!is_polling)
        task_schedule(&task, 0);
}

/* The delay lets a series of Wait calls continue without waking a worker each time. */
void progress_thread_count_waiting(int change)
{
    waiting_thread_count += change;
    if (change < 0 && !waiting_thread_count && progress_is_busy())
        task_schedule(&task, IDLE_POLL_NS);
}

void progress_thread_leave_mpi(void)
{
    has_left_mpi = true;
}

bool progress_thread_has_left_mpi(void)
{
    return has_left_mpi;
}
