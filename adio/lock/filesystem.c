/*
 * filesystem.c - the back ends that poll the filesystem: fcntl locks, and a lock file.
 *
 * An fcntl lock for LOCK_ATOMIC is on the data file, and one for LOCK_POINTER on the value file.
 */
#include "adio/base/arithmetic.h"
#include "adio/lock/backend.h"
#include "adio/storage/sidecar.h"
#include <errno.h>

enum { MIN_BACKOFF_NS = 20000, MAX_BACKOFF_NS = 5000000 };

/* After this time the holder is presumed dead. */
#define LOCK_TIMEOUT_NS (3600 * NS_PER_SECOND)

/* A queued rank polls at this interval, in case the rank before it has stopped. */
#define QUEUED_POLL_INTERVAL_NS NS_PER_SECOND

static bool uses_lock_file(const struct lock *lock)
{
    return lock->backend == &lock_backend_lock_file;
}

/* A lock that stays would block every other rank, so a failed unlock is retried. */
int filesystem_set_lock(struct lock *lock, bool is_turnstile, enum adio_lock operation, int64_t low,
                        int64_t high)
{
    static const enum sidecar lock_files[LOCK_COUNT][2] = {
        [LOCK_ATOMIC] = {SIDECAR_ATOMIC_LOCK, SIDECAR_ATOMIC_TURNSTILE},
        [LOCK_POINTER] = {SIDECAR_POINTER_LOCK, SIDECAR_POINTER_TURNSTILE}};
    struct storage *storage = lock->file->storage;
    enum sidecar lock_file = lock_files[lock->id][is_turnstile];
    if (uses_lock_file(lock))
        return operation == ADIO_UNLOCK ? sidecar_remove(storage, lock_file)
                                        : lock_file_try_acquire(storage, lock_file);
    struct adio_handle *handle =
        lock->id == LOCK_ATOMIC ? &storage->handle : &lock->file->value_file;
    int errnum = storage->driver->lock(handle, operation, low, high - low);
    if (errnum && operation == ADIO_UNLOCK)
        errnum = storage->driver->lock(handle, operation, low, high - low);
    return errnum;
}

/* The byte at MAX_LOCK_OFFSET represents all that follow it. */
static int set_held_range(struct lock *lock, bool is_locking)
{
    enum adio_lock type = lock->held.is_exclusive ? ADIO_LOCK_EXCLUSIVE : ADIO_LOCK_SHARED;
    return filesystem_set_lock(lock, false, is_locking ? type : ADIO_UNLOCK,
                               min64(lock->held.low, MAX_LOCK_OFFSET),
                               min64(lock->held.high, MAX_LOCK_OFFSET + 1));
}

/* Returns an errno value. Does not wait for a range ahead that another rank holds. */
static int try_range(struct lock *lock, struct lock_request *request)
{
    lock->held = (struct lock_range){.low = request->low,
                                     .high = lock_get_ahead_limit(lock, request),
                                     .is_exclusive = request->writing};
    if (lock->held.high > request->high) {
        if (set_held_range(lock, true) == 0)
            return 0;
        lock->sequential_low = request->low;
        lock->held.high = request->high;
    }
    request->leased = false;
    return set_held_range(lock, true);
}

/* Returns EAGAIN, or ETIMEDOUT. */
static int schedule_retry(struct lock_request *request)
{
    uint64_t now_ns = clock_nanoseconds();
    if (!request->first_failure_ns)
        request->first_failure_ns = now_ns;
    request->backoff_ns =
        (uint64_t)min64(max64(2 * (int64_t)request->backoff_ns, MIN_BACKOFF_NS), MAX_BACKOFF_NS);
    request->retry_ns = now_ns + now_ns % request->backoff_ns; /* jitter separates the waiters */
    return now_ns - request->first_failure_ns > LOCK_TIMEOUT_NS ? ETIMEDOUT : EAGAIN;
}

/*
 * Closing the value file does not release its fcntl lock. That belongs to the open file
 * description, which a forked child keeps open. And FUSE reports a close to its daemon later, when
 * the lock owner ID may already identify the next descriptor, whose lock would be released instead.
 */
static void unlock_filesystem(struct lock *lock, struct error *error)
{
    if (lock->id == LOCK_POINTER && uses_lock_file(lock))
        value_file_close(lock->file, error);
    int errnum = set_held_range(lock, false);
    if (!errnum)
        errnum = turnstile_release(lock);
    if (errnum)
        error_from_errno(error, errnum, "cannot unlock '%s'", lock->file->storage->user_filename);
    if (lock->id == LOCK_POINTER && !uses_lock_file(lock)) {
        value_file_close(lock->file, error);
        lock->holds_turnstile = false;
    }
}

/*
 * Of a node's waiters whose ranges overlap, only the first polls the filesystem. A request joins
 * the queue after its first failure, and leaves it when it is granted.
 */
static bool is_retry_due(const struct lock *lock, struct lock_request *request, bool is_whole_file)
{
    struct lock_range range = {request->low, request->high, .is_exclusive = true};
    bool is_first =
        node_queue_try_pass(lock, request, is_whole_file ? WHOLE_FILE_RANGE(true) : range) ||
        lock->holds_turnstile;
    return clock_nanoseconds() >= request->retry_ns + (is_first ? 0 : QUEUED_POLL_INTERVAL_NS);
}

static enum lock_result try_filesystem(struct lock *lock, struct lock_request *request,
                                       struct error *error)
{
    struct file_locks *locks = lock->file;
    bool has_value = lock->id == LOCK_POINTER;

    /* Where a grant costs an invalidation of the whole cache, it may as well cover the file. */
    bool is_whole_file = has_value || !lock->backend->refreshes_cache;
    if (request->retry_ns && !is_retry_due(lock, request, is_whole_file))
        return LOCK_PENDING;
    if (has_value && !request->retry_ns) {
        if (value_file_check_directory(locks, error))
            return LOCK_FAILED;
        if (!request->writing && !value_file_exists(locks))
            return LOCK_SKIPPED;
        if (!uses_lock_file(lock) && value_file_open(locks, error))
            return LOCK_FAILED;
    }

    bool has_passed = turnstile_try_pass(lock, request, is_whole_file || request->writing);
    uint64_t attempt_ns = clock_nanoseconds();
    int errnum = EAGAIN;
    lock->held = WHOLE_FILE_RANGE(true);
    if (has_passed)
        errnum = is_whole_file ? set_held_range(lock, true) : try_range(lock, request);
    if (errnum == EAGAIN && (errnum = schedule_retry(request)) == EAGAIN)
        return LOCK_PENDING;
    node_queue_leave(lock, request);
    (void)turnstile_release(lock); /* lock_release retries, and reports a failure */
    if (errnum)
        error_from_errno(error, errnum, "cannot lock '%s' for %s", locks->storage->user_filename,
                         has_value ? "the shared file pointer" : "atomic mode");
    if (errnum || (has_value && value_file_load(lock, error))) {
        if (!errnum || (has_value && !uses_lock_file(lock))) /* locked, or the value file is open */
            unlock_filesystem(lock, error);
        return LOCK_FAILED;
    }
    lease_begin(lock, clock_nanoseconds() - attempt_ns);
    return LOCK_GRANTED;
}

static void release_filesystem(struct lock *lock, struct error *error)
{
    if (lock->id == LOCK_POINTER)
        value_file_store(lock->file, lock->value, false, error);
    unlock_filesystem(lock, error);
}

#define FILESYSTEM_OPERATIONS \
    .has_leases = true, .try_acquire = try_filesystem, .release = release_filesystem

const struct lock_backend lock_backend_fcntl = {
    .name = "fcntl", .refreshes_cache = true, FILESYSTEM_OPERATIONS};
const struct lock_backend lock_backend_fcntl_whole_file = {.name = "fcntl_whole_file",
                                                           FILESYSTEM_OPERATIONS};
const struct lock_backend lock_backend_lock_file = {.name = "lock_file", FILESYSTEM_OPERATIONS};
