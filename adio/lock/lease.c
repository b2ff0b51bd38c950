/* lease.c - when to retain a lock, and the task that releases idle ones. */
#include "adio/base/mutex.h"
#include "adio/base/poller.h"
#include "adio/lock/backend.h"
#include "adio/runtime/task.h"
#include <inttypes.h>

enum {
    MAX_COST_NS = 10000000, /* so that one slow round trip does not cause long leases */
    MAX_TERM_IN_COSTS = 32, /* then the lock is released, for the other ranks */
    MIN_CHECK_INTERVAL_NS = 200000
};

static void end_idle_leases(void);

/* An unlock flushes data to the filesystem. */
static struct task expiry_task = {.run = end_idle_leases};

static struct mutex lease_list_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct lock *listed_locks;
static atomic_int unfinished_count; /* of those, plus the one that the task is unlocking */
static atomic_bool is_shut_down;

static bool is_idle(const struct lease *lease)
{
    uint64_t expiry_ns = lease->last_use_ns + lease->cost_ns;
    return clock_nanoseconds() > expiry_ns;
}

static void schedule_check(const struct lease *lease)
{
    uint64_t now_ns = clock_nanoseconds(), expiry_ns = lease->last_use_ns + lease->cost_ns;
    task_schedule(&expiry_task, expiry_ns > now_ns + MIN_CHECK_INTERVAL_NS ? expiry_ns - now_ns
                                                                           : MIN_CHECK_INTERVAL_NS);
}

/* The caller holds lease_list_mutex, and has entered the lease. */
static void unlist_lock(struct lock *lock)
{
    struct lock **link = &listed_locks;
    while (*link != lock)
        link = &(*link)->lease.next;
    *link = lock->lease.next;
    lock->lease.is_listed = false;
}

/* Returns NULL if no lease is idle. Schedules a check for each that it skips. */
static struct lock *enter_idle_lease(void)
{
    mutex_lock(&lease_list_mutex);
    struct lock *lock = listed_locks;
    for (; lock && (!is_idle(&lock->lease) || atomic_exchange(&lock->lease.is_entered, true));
         lock = lock->lease.next)
        schedule_check(&lock->lease);
    if (lock)
        unlist_lock(lock);
    mutex_unlock(&lease_list_mutex);
    return lock;
}

static void end_idle_leases(void)
{
    for (struct lock *lock; (lock = enter_idle_lease()); unfinished_count--) {
        struct error error = {.class = MPI_SUCCESS};
        lease_end(lock, "idle", &error);
        deferred_error_store(&lock->file->storage->deferred_error, DEFER_TO_SYNC, "", &error);
        lease_leave(&lock->lease);
    }
}

/* Each attempt renews the reservation, so that of a waiter that has stopped polling expires. */
bool lease_enter(struct lease *lease, uint64_t *first_refusal_ns)
{
    const uint64_t *starving_waiter = lease->starving_waiter;
    bool must_yield = starving_waiter && starving_waiter != first_refusal_ns &&
                      clock_nanoseconds() < lease->reserved_until_ns;
    if (!must_yield && !atomic_exchange(&lease->is_entered, true)) {
        if (starving_waiter)
            lease->starving_waiter = NULL;
        return true;
    }
    uint64_t now_ns = clock_nanoseconds();
    if (!*first_refusal_ns)
        *first_refusal_ns = now_ns;
    if (!must_yield && now_ns - *first_refusal_ns > STARVATION_NS) {
        lease->reserved_until_ns = now_ns + STARVATION_NS;
        lease->starving_waiter = first_refusal_ns;
    }
    return false;
}

bool lease_should_retain(const struct lease *lease)
{
    bool is_term_over = lease->is_held &&
                        clock_nanoseconds() - lease->start_ns > MAX_TERM_IN_COSTS * lease->cost_ns;
    return !is_shut_down && !is_term_over && !is_idle(lease) && task_register(&expiry_task);
}

void lease_begin(struct lock *lock, uint64_t cost_ns)
{
    ASSERT(lock->lease.is_entered && !lock->lease.is_held);
    visibility_acquire();
    lock->lease.is_held = true;
    lock->lease.start_ns = clock_nanoseconds();
    lock->lease.cost_ns = cost_ns < MAX_COST_NS ? cost_ns : MAX_COST_NS;
    LOG_LOCK(lock, "lease begins: low=%" PRId64 " high=%" PRId64 " exclusive=%d cost_us=%.1f",
             lock->held.low, lock->held.high, lock->held.is_exclusive, (double)cost_ns / 1e3);
}

/* The lock's next holder is ordered after this rank, for the data of every file. */
void lease_end(struct lock *lock, const char *reason, struct error *error)
{
    ASSERT(lock->lease.is_entered);
    if (!lock->lease.is_held)
        return;
    cache_flush("lock");
    if (lock->cache)
        cache_flush_file(lock->cache, "lock");
    lock->cache = NULL;
    if (lock->id == LOCK_ATOMIC)
        storage_flush(lock->file->storage, error);
    lock->backend->release(lock, error);
    lock->lease.is_held = false;
    LOG_LOCK(lock, "lease ends: reason=\"%s\" held_us=%.1f", reason,
             (double)(clock_nanoseconds() - lock->lease.start_ns) / 1e3);
}

void lease_finish_request(struct lock *lock, bool should_retain, struct error *error)
{
    if (!should_retain)
        lease_end(lock, "not retained", error);
    lock->lease.last_use_ns = clock_nanoseconds();
    if (!should_retain || lock->lease.is_listed)
        return;
    mutex_lock(&lease_list_mutex);
    lock->lease.is_listed = true;
    lock->lease.next = listed_locks;
    listed_locks = lock;
    unfinished_count++;
    mutex_unlock(&lease_list_mutex);
    schedule_check(&lock->lease);
}

void lease_cancel(struct lock *lock, struct error *error)
{
    struct poller poller = {.max_sleep_ns = MIN_CHECK_INTERVAL_NS};
    for (uint64_t first_refusal_ns = 0; !lease_enter(&lock->lease, &first_refusal_ns);)
        poller_pause(&poller);
    if (lock->lease.is_listed) {
        mutex_lock(&lease_list_mutex);
        unlist_lock(lock);
        unfinished_count--;
        mutex_unlock(&lease_list_mutex);
    }
    lease_end(lock, "cancelled", error);
    lease_leave(&lock->lease);
}

void lease_shut_down(void)
{
    struct poller poller = {.max_sleep_ns = MIN_CHECK_INTERVAL_NS};
    is_shut_down = true;
    while (unfinished_count)
        poller_pause(&poller);
}
