/*
 * lease.h - retain a lock across requests that arrive faster than it can be acquired.
 *
 * Between nodes a lock costs round trips, to the lock server or to the filesystem's server. A rank
 * that is about to need it again retains it instead. A task releases it once it has been idle for
 * as long as the acquisition took, so no rank waits for another that computes or is blocked.
 */
#ifndef ADIO_LEASE_H
#define ADIO_LEASE_H

#include "adio/base/error.h"
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A thread that has waited this long for a lock gets priority over those that keep relocking. */
enum { STARVATION_NS = 50000000 };

struct lock;

struct lease {
    atomic_bool is_entered; /* by one request or by the task; guards is_held and start_ns */
    bool is_held, is_listed;
    uint64_t start_ns;
    _Atomic uint64_t cost_ns, last_use_ns;
    const uint64_t *_Atomic starving_waiter; /* compared, never dereferenced */
    _Atomic uint64_t reserved_until_ns;      /* for that waiter */
    struct lock *next;
};

/*
 * Never waits. A starving waiter has priority over threads that keep entering. `first_refusal_ns`
 * starts at 0, and its address identifies the waiter.
 */
bool lease_enter(struct lease *lease, uint64_t *first_refusal_ns);

static inline void lease_leave(struct lease *lease)
{
    atomic_store_explicit(&lease->is_entered, false, memory_order_release);
}

/* At the start of a request: whether to retain the lock after it. */
bool lease_should_retain(const struct lease *lease);

/* Records that lock->held is granted, and how long the successful attempt took. */
void lease_begin(struct lock *lock, uint64_t cost_ns);

/* Unlocks, if the lock is held. `reason` is for the debug log. */
void lease_end(struct lock *lock, const char *reason, struct error *error);

/* Passes the held lock to the task if `should_retain`, and otherwise unlocks. */
void lease_finish_request(struct lock *lock, bool should_retain, struct error *error);

/* Enters the lease, unlocks and leaves. The lock may then be freed. */
void lease_cancel(struct lock *lock, struct error *error);

/* Waits until the task has released every lock. No lock is retained from then on. */
void lease_shut_down(void);

#endif
