/* lock.c - acquire and release a lock through its back end, and decide what a lease covers. */
#include "adio/base/arithmetic.h"
#include "adio/lock/backend.h"
#include <inttypes.h>

/* Sequential requests lock ahead by a multiple of their total length so far. */
enum { LOCK_AHEAD_FACTOR = 8, MAX_LOCK_AHEAD_BYTES = 64 * MIB };

int64_t lock_get_ahead_limit(const struct lock *lock, const struct lock_request *request)
{
    if (!request->leased || request->high >= MAX_LOCK_OFFSET)
        return request->high;
    return request->high + LOCK_AHEAD_FACTOR * min64(request->high - lock->sequential_low,
                                                     MAX_LOCK_AHEAD_BYTES / LOCK_AHEAD_FACTOR);
}

/*
 * Ranks whose extents interleave can hold their ranges concurrently, which a wider lease would
 * prevent. But some back ends always lock the whole file, and short extents are faster through the
 * cache, one rank at a time.
 */
static void plan_range_lease(struct lock *lock, struct lock_request *request, struct error *error)
{
    bool is_sequential = request->low == lock->sequential_high;
    if (!is_sequential)
        lock->sequential_low = request->low;
    lock->sequential_high = request->high;
    request->leases_whole_file = lock->backend == &lock_backend_server
                                     ? !is_sequential && lock->file->storage->write_behind &&
                                           request->high - request->low < MAX_BUFFERED_EXTENT_BYTES
                                     : !lock->backend->refreshes_cache;
    request->leased = request->cache && (is_sequential || request->leases_whole_file) &&
                      lease_should_retain(&lock->lease);
    if (request->low < lock->held.low || request->high > lock->held.high ||
        request->writing > lock->held.is_exclusive)
        lease_end(lock, "range not covered", error);
}

static enum lock_result try_with_lease(struct lock *lock, struct lock_request *request,
                                       struct error *error)
{
    if (!lock->lease.is_held) {
        enum lock_result result = lock->backend->try_acquire(lock, request, error);
        if (result == LOCK_SHUT_DOWN) {
            lock->backend = lock->file->filesystem_backend;
            LOG_LOCK(lock, "server has shut down: backend=%s", lock->backend->name);
            result = lock->backend->try_acquire(lock, request, error);
        }
        if (result == LOCK_FAILED)
            request->leased = false;
        if (result != LOCK_GRANTED)
            return result;

        /* A back end may refresh the filesystem client's cache, but never Brio's read-ahead. */
        if (lock->id == LOCK_ATOMIC && (request->leased || !lock->backend->refreshes_cache))
            storage_invalidate(lock->file->storage);
    }
    if (request->leased)
        lock->cache = request->cache;
    else if (lock->cache) /* this access bypasses the cache, so the file must be current */
        cache_flush_file(lock->cache, "lock");
    return LOCK_GRANTED;
}

static inline enum lock_result try_lock(struct lock *lock, struct lock_request *request,
                                        struct error *error)
{
    bool is_new = !request->has_entered;
    if (is_new && !(request->has_entered = lease_enter(&lock->lease, &request->first_refusal_ns)))
        return LOCK_PENDING;
    if (!lock->backend->has_leases)
        return lock->backend->try_acquire(lock, request, error);
    if (is_new && lock->id == LOCK_POINTER)
        request->leased = lease_should_retain(&lock->lease);
    else if (is_new)
        plan_range_lease(lock, request, error);
    return error->class ? LOCK_FAILED : try_with_lease(lock, request, error);
}

__attribute__((cold)) static enum lock_result
try_lock_with_log(struct lock *lock, struct lock_request *request, struct error *error)
{
    if (!request->start_ns)
        request->start_ns = clock_nanoseconds();
    enum lock_result result = try_lock(lock, request, error);
    uint64_t wait_ns = clock_nanoseconds() - request->start_ns;
    if (result == LOCK_GRANTED)
        LOG_LOCK(lock,
                 "granted: backend=%s low=%" PRId64 " high=%" PRId64
                 " writing=%d wait_us=%.1f from_lease=%d retained=%d",
                 lock->backend->name, request->low, request->high, request->writing,
                 (double)wait_ns / 1e3,
                 lock->lease.is_held && lock->lease.start_ns < request->start_ns, request->leased);
    if (result == LOCK_PENDING && wait_ns > DEBUG_LONG_WAIT_NS && !request->has_logged_wait) {
        request->has_logged_wait = true;
        LOG_LOCK(lock, "not granted after 60 s: low=%" PRId64 " high=%" PRId64 " waits_for=%s",
                 request->low, request->high,
                 request->has_entered ? lock->backend->name : "another thread of this rank");
    }
    return result;
}

bool lock_try_acquire(struct file_locks *locks, struct lock_request *request, struct error *error)
{
    struct lock *lock = &locks->locks[request->id];
    ASSERT(request->low <= request->high);
    return (debug_categories & DEBUG_LOCK ? try_lock_with_log(lock, request, error)
                                          : try_lock(lock, request, error)) != LOCK_PENDING;
}

void lock_release(struct file_locks *locks, struct lock_request *request, struct error *error)
{
    struct lock *lock = &locks->locks[request->id];
    if (!request->has_entered)
        return;
    node_queue_leave(lock, request);
    int errnum = lock->holds_turnstile ? turnstile_release(lock) : 0;
    if (errnum)
        error_from_errno(error, errnum, "cannot unlock '%s'", locks->storage->user_filename);
    if (!lock->backend->has_leases)
        lock->backend->release(lock, error);
    else if (lock->lease.is_held)
        lease_finish_request(lock, request->leased && !error->class, error);
    request->has_entered = false;
    lease_leave(&lock->lease);
}

void lock_end_leases(struct file_locks *locks, struct error *error)
{
    for (enum lock_id id = 0; id < LOCK_COUNT; id++)
        lease_cancel(&locks->locks[id], error);
}
