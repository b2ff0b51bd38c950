/*
 * turnstile.c - prevent starvation on a filesystem lock.
 *
 * Filesystem locks are polled, so they have no queue: a rank that unlocks and relocks at once wins
 * every time, and so do readers whose shared locks overlap. The turnstile is a second lock. A rank
 * that has waited for STARVATION_NS holds it until it has the first. Every rank passes through it
 * at most once in that interval, and so blocks while another rank starves.
 */
#include "adio/lock/backend.h"
#include <errno.h>

/*
 * The turnstile protects no data. So a rank ignores it after this timeout, and no stalled holder or
 * application lock on its byte can cause a hang.
 */
#define TURNSTILE_TIMEOUT_NS NS_PER_SECOND

/* Its byte is not adjacent to any range, so that the kernel does not merge the two locks. */
static int set_turnstile(struct lock *lock, enum adio_lock operation)
{
    return filesystem_set_lock(lock, true, operation, MAX_LOCK_OFFSET + 2, MAX_LOCK_OFFSET + 3);
}

bool turnstile_try_pass(struct lock *lock, const struct lock_request *request, bool is_exclusive)
{
    uint64_t now_ns = clock_nanoseconds();
    uint64_t wait_ns = request->first_failure_ns ? now_ns - request->first_failure_ns : 0;
    bool is_starving = wait_ns > STARVATION_NS;

    /* After an idle interval an exclusive lock has been free for others. A shared one may not. */
    if (is_exclusive && !wait_ns && now_ns - lock->lease.last_use_ns > STARVATION_NS)
        lock->turnstile_pass_ns = now_ns;
    if (lock->holds_turnstile ||
        (!is_starving && now_ns - lock->turnstile_pass_ns <= STARVATION_NS))
        return true;

    int errnum = set_turnstile(lock, is_starving ? ADIO_LOCK_EXCLUSIVE : ADIO_LOCK_SHARED);
    if (errnum == EAGAIN && wait_ns < TURNSTILE_TIMEOUT_NS)
        return false;
    lock->turnstile_pass_ns = now_ns;
    lock->holds_turnstile = errnum == 0;
    if (!is_starving)
        (void)turnstile_release(lock); /* after a failure it stays held, until lock_release */
    else if (lock->holds_turnstile)
        LOG_LOCK(lock, "starving, holds the turnstile: wait_us=%.1f", (double)wait_ns / 1e3);
    return true;
}

int turnstile_release(struct lock *lock)
{
    if (!lock->holds_turnstile)
        return 0;
    int errnum = set_turnstile(lock, ADIO_UNLOCK);
    lock->holds_turnstile = errnum != 0;
    lock->turnstile_pass_ns = clock_nanoseconds();
    return errnum;
}
