/* poller.h - the one function that yields or sleeps between two polls of a condition. */
#ifndef ADIO_POLLER_H
#define ADIO_POLLER_H

#include "adio/base/clock.h"

/* Set the limits, and zero the rest. With no limits set, poller_pause only yields. */
struct poller {
    uint64_t min_sleep_ns, max_sleep_ns;
    uint64_t start_ns; /* of the first pause; set it to 0 after progress */
};

/*
 * Sleeps for a quarter of the time since the first pause, within the limits. Yields instead while
 * that is less than the kernel's timer slack. Returns that time. Async-signal-safe.
 */
uint64_t poller_pause(struct poller *poller);

#endif
