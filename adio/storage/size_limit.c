/*
 * size_limit.c - check RLIMIT_FSIZE without a system call for each write.
 *
 * Only the absence of a limit is cached. It expires with the next tick of the coarse clock, since
 * another process can set a limit too.
 */
#include "adio/storage/size_limit.h"
#include "adio/base/clock.h"
#include <sys/resource.h>

static _Atomic uint64_t invalidation_count, unlimited_version;

void size_limit_invalidate(void)
{
    invalidation_count++;
}

/* Both terms only grow, so the sum changes whenever either does. Returns 0 if nothing is cached. */
static uint64_t get_current_version(void)
{
    uint64_t count = invalidation_count;
    return count ? count + clock_read(CLOCK_MONOTONIC_COARSE) : 0;
}

bool exceeds_size_limit(int64_t end)
{
    struct rlimit limit;
    uint64_t version = get_current_version();
    if ((version && version == unlimited_version) || getrlimit(RLIMIT_FSIZE, &limit) < 0)
        return false;
    if (limit.rlim_cur == RLIM_INFINITY)
        unlimited_version = version;
    return (uint64_t)end > limit.rlim_cur;
}
