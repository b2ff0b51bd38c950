/*
 * burst.c - decide which writes are buffered, and how many.
 *
 * A file starts in write-through mode. It is buffered once small writes have cost
 * BURST_NANOSECONDS since the last flush, until it is idle for BURST_IDLE_NANOSECONDS. So a log
 * that gets one line in each step is never buffered.
 */
#include "adio/base/descriptors.h"
#include "adio/cache/file_cache.h"
#include <inttypes.h>

enum {
    BURST_NANOSECONDS = 1000000,

    /* An extent counts as a round trip, and one slow write is not yet a burst. */
    MIN_WRITE_NANOSECONDS = BURST_NANOSECONDS / 16,
    MAX_WRITE_NANOSECONDS = BURST_NANOSECONDS / 4,
    /* The servers get such a write from every rank, so from 128 ranks on the first begins a burst.
     */
    RANKS_PER_WEIGHT = 8,
    LOCAL_WRITE_NANOSECONDS = 500,

    MAX_DRAIN_NANOSECONDS = 2000000000,
    MIN_MEASURED_EXTENTS = 1024,
    MAX_UNMEASURED_EXTENTS = 256,
    BATCH_NANOSECONDS = 2000000,
    MIN_BATCH_EXTENTS = 32 /* fills the queue */
};

bool cache_is_exclusive(struct cache_handle *handle)
{
    struct cache *cache = handle->cache;
    uint64_t generation = descriptor_generation;
    if (generation && cache->exclusive_generation == generation)
        return true;
    if (application_has_file_open(handle->storage->handle.fd))
        return false;
    cache->exclusive_generation = generation;
    return true;
}

void cache_end_burst(struct cache_handle *handle, const char *observer, uint64_t idle_ns)
{
    if (atomic_exchange(&handle->cache->is_in_burst, false))
        DEBUG_LOG(DEBUG_CACHE, "burst ends: file=%s seen_by=%s idle_us=%" PRIu64,
                  handle->storage->user_filename, observer, idle_ns / NS_PER_MICROSECOND);
}

static void update_burst(struct cache_handle *handle, int64_t extent_count)
{
    struct cache *cache = handle->cache;
    uint64_t now = clock_nanoseconds(), idle_ns = now - atomic_exchange(&cache->last_activity, now);
    if (idle_ns > BURST_IDLE_NANOSECONDS) {
        cache_end_burst(handle, "write", idle_ns);
        cache->burst_cost = 0;
    }
    int64_t weight = max64(cache->rank_count / RANKS_PER_WEIGHT, 1);
    cache->burst_cost +=
        (uint64_t)(min64(extent_count, BURST_NANOSECONDS) * weight) * MIN_WRITE_NANOSECONDS;
    if (cache->burst_cost >= BURST_NANOSECONDS && !atomic_exchange(&cache->is_in_burst, true)) {
        DEBUG_LOG(DEBUG_CACHE, "burst begins: file=%s cost_us=%" PRIu64 " threshold_us=%d",
                  handle->storage->user_filename, cache->burst_cost / NS_PER_MICROSECOND,
                  BURST_NANOSECONDS / 1000);
        if (descriptor_generation)
            descriptor_generation++; /* a descriptor may also come from a system call or a socket */
    }

    /* Ranks whose bursts begin at different writes must reach the limit at the same one. */
    if (!cache->is_in_burst)
        cache->added_extents += extent_count;
}

void cache_expect_burst(struct cache_handle *handle)
{
    struct cache *cache = handle->cache;
    if (cache) {
        cache->last_activity = clock_nanoseconds();
        cache->burst_cost = BURST_NANOSECONDS;
    }
}

bool cache_begin_write(struct cache_handle *handle, int64_t extent_count)
{
    struct cache *cache = handle->cache;
    bool is_on = cache_mode(handle) == CACHE_ON;
    if (is_on && (!cache->is_in_burst || !cache->is_dirty))
        update_burst(handle, extent_count);
    const char *rejection = !is_on                        ? "no, write-behind is off or bypassed"
                            : !extent_count               ? "no, not a small independent write"
                            : !cache->is_in_burst         ? "no, not in a burst"
                            : !cache_is_exclusive(handle) ? "no, the application has a descriptor"
                            : !flush_task_start()         ? "no, cannot create a thread"
                                                          : NULL;
    DEBUG_LOG(DEBUG_CACHE, "write: file=%s extents=%" PRId64 " buffered=%s",
              handle->storage->user_filename, extent_count, rejection ? rejection : "yes");
    if (rejection)
        cache->unbuffered_write_count++;
    return !rejection;
}

/*
 * Returns the time to write one extent independently. Until that has been measured it is the same
 * on all ranks, so that they reach the extent limit together, and can flush collectively.
 */
static int64_t get_extent_cost(const struct cache *cache)
{
    int64_t cost = cache->is_local ? LOCAL_WRITE_NANOSECONDS : MIN_WRITE_NANOSECONDS;
    uint64_t extent_count = cache->drained_extents;
    return extent_count < (cache->can_flush_collectively ? MIN_MEASURED_EXTENTS : MIN_BATCH_EXTENTS)
               ? cost
               : max64(cost, (int64_t)(cache->drain_time / extent_count));
}

int64_t cache_get_extent_limit(const struct cache_handle *handle)
{
    return MAX_DRAIN_NANOSECONDS / get_extent_cost(handle->cache);
}

int64_t cache_get_batch_extents(const struct cache *cache)
{
    return max64(MIN_BATCH_EXTENTS, BATCH_NANOSECONDS / get_extent_cost(cache));
}

/* Where no flush is collective, one batch is written early, in case the server is much slower. */
static void measure_extent_cost(struct cache *cache)
{
    if (cache->can_flush_collectively || cache->is_local ||
        atomic_exchange(&cache->has_sampled, true))
        return;
    ENTER_INTERNAL_SCOPE();
    cache_lock_io(cache);
    (void)cache_write_next(cache, &cache->dirty, &(int64_t){0}, INT64_MAX, MIN_BATCH_EXTENTS);
    mutex_unlock(&cache->io_mutex);
}

/* Extents that adjoin or overlap count once, as the columns of a matrix do when it is complete. */
static bool exceeds_extent_limit(struct cache_handle *handle)
{
    struct cache *cache = handle->cache;
    if (cache->added_extents <= MAX_UNMEASURED_EXTENTS)
        return false;
    measure_extent_cost(cache);
    int64_t limit = cache_get_extent_limit(handle);
    if (cache->added_extents <= limit)
        return false;
    ENTER_INTERNAL_SCOPE();
    mutex_lock(&cache->extents_mutex);
    (void)dirty_sort_blocks(&cache->dirty);
    int64_t extent_count = dirty_count_extents(&cache->dirty);
    cache->added_extents = extent_count;
    mutex_unlock(&cache->extents_mutex);
    return extent_count > limit / 2;
}

bool cache_end_write(struct cache_handle *handle, bool is_buffered)
{
    struct cache *cache = handle->cache;
    if (!is_buffered)
        cache->unbuffered_write_count--;
    if (is_buffered || !handle->storage->write_behind)
        return is_buffered && exceeds_extent_limit(handle);
    uint64_t now = clock_nanoseconds();
    int64_t elapsed = (int64_t)(now - atomic_exchange(&cache->last_activity, now));
    if (cache->burst_cost && elapsed > MIN_WRITE_NANOSECONDS)
        cache->burst_cost +=
            (uint64_t)(min64(elapsed, MAX_WRITE_NANOSECONDS) - MIN_WRITE_NANOSECONDS);
    (void)flush_task_start();
    cache_mark_dirty(cache);
    return false;
}
