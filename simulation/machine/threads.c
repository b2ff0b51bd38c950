/*
 * threads.c - the simulated clock, and how a thread waits.
 *
 * Brio polls. To simulate each poll would take most of the time, so sched_yield blocks until an
 * event concerns the thread: a message, or a store to shared memory that it has read. It also
 * returns after a timeout, for callers that wait for a deadline.
 */
#include "adio/base/arithmetic.h"
#include "adio/base/clock.h"
#include "simulation/machine/machine.h"
#include <math.h>
#include <pthread.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <string.h>

enum {
    MIN_TIMEOUT_NS = 200000,
    IDLE_TIME_DIVISOR = 4, /* the timeout is this fraction of the time since the last event */
    MAX_FAILED_POLLS = 4096,
    MAX_PHASE_SECONDS = 60,
    MUTEX_POLL_NS = 10000
};

_Thread_local struct thread *own_thread;

int64_t get_time_ns(void)
{
    return llround(simgrid_get_clock() * 1e9);
}

static void check_phase_duration(int64_t now_ns)
{
    if (now_ns - machine->phase_start_ns > MAX_PHASE_SECONDS * (int64_t)NS_PER_SECOND)
        fail_simulation("the phase has not ended after %d simulated seconds", MAX_PHASE_SECONDS);
}

void sleep_until(int64_t time_ns)
{
    int64_t now_ns = get_time_ns();
    check_phase_duration(now_ns);
    if (time_ns <= now_ns)
        return;
    own_thread->failed_poll_count = 0;
    struct task_thread *task_thread = leave_thread();
    sg_actor_sleep_for((double)(time_ns - now_ns) / 1e9);
    resume_thread(task_thread);
}

void wake_thread(struct thread *thread, int64_t time_ns)
{
    if (time_ns >= thread->wake_ns)
        return;
    thread->wake_ns = time_ns;
    if (!thread->is_paused)
        return;
    thread->is_paused = false;
    struct task_thread *task_thread = leave_thread();
    sg_sem_release(thread->semaphore);
    resume_thread(task_thread);
}

void pause_until(int64_t deadline_ns)
{
    struct thread *thread = own_thread;
    int64_t now_ns = get_time_ns();
    check_phase_duration(now_ns);
    for (int64_t end_ns; (end_ns = min64(deadline_ns, thread->wake_ns)) > now_ns;
         now_ns = get_time_ns()) {
        thread->is_paused = true;
        struct task_thread *task_thread = leave_thread();
        (void)sg_sem_acquire_timeout(thread->semaphore, (double)(end_ns - now_ns) / 1e9);
        resume_thread(task_thread);
        thread->is_paused = false;
    }
    if (thread->wake_ns <= now_ns)
        thread->idle_since_ns = now_ns;
    thread->wake_ns = NEVER;
    thread->failed_poll_count = 0;
    memset(thread->watched, 0, sizeof thread->watched);
}

void pause_thread(void)
{
    int64_t now_ns = get_time_ns();
    pause_until(now_ns +
                max64(MIN_TIMEOUT_NS, (now_ns - own_thread->idle_since_ns) / IDLE_TIME_DIVISOR));
}

/* A step that has changed something may enable the next, so the next pause returns at once. */
void record_progress(void)
{
    own_thread->wake_ns = 0;
    own_thread->failed_poll_count = 0;
}

/* A loop that polls without yielding would never see the clock advance. */
void record_failed_poll(int64_t retry_ns)
{
    wake_thread(own_thread, retry_ns);
    if (++own_thread->failed_poll_count < MAX_FAILED_POLLS)
        return;
    pause_thread();
    record_progress(); /* the pause has consumed an event that the caller must still see */
}

WRAP(int, sched_yield, void)
{
    pause_thread();
    return 0;
}

WRAP(int, nanosleep, const struct timespec *duration, struct timespec *remaining)
{
    (void)remaining;
    sleep_until(get_time_ns() + duration->tv_sec * (int64_t)NS_PER_SECOND + duration->tv_nsec);
    return 0;
}

/* Brio takes a time of 0 for "not set". */
WRAP(int, clock_gettime, clockid_t clock, struct timespec *result)
{
    (void)clock;
    *result = clock_make_timespec(NS_PER_SECOND + (uint64_t)get_time_ns());
    return 0;
}

WRAP(int, pthread_mutex_lock, pthread_mutex_t *mutex)
{
    while (pthread_mutex_trylock(mutex) != 0)
        sleep_until(get_time_ns() + MUTEX_POLL_NS);
    return 0;
}
