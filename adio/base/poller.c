/* poller.c - the one function that yields or sleeps between two polls of a condition. */
#include "adio/base/poller.h"
#include "adio/base/arithmetic.h"
#include <sched.h>

enum { TIMER_SLACK_NS = 50000 };

uint64_t poller_pause(struct poller *poller)
{
    uint64_t now = clock_nanoseconds();
    if (!poller->start_ns)
        poller->start_ns = now;
    uint64_t elapsed_ns = now - poller->start_ns;
    uint64_t sleep_ns =
        max_u64(min_u64(elapsed_ns / 4, poller->max_sleep_ns), poller->min_sleep_ns);
    struct timespec duration = clock_make_timespec(sleep_ns);
    if (sleep_ns < TIMER_SLACK_NS)
        (void)sched_yield();
    else
        (void)nanosleep(&duration, NULL); /* after a signal, the caller just polls early */
    return elapsed_ns;
}
