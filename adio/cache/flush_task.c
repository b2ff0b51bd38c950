/*
 * flush_task.c - flush a cache in the background once it is idle or old.
 *
 * So a log stays current, a killed job loses little, and a long computation hides the I/O. A pass
 * writes what was dirty at its start in offset order, one batch at a time. Between two batches a
 * collective flush can take the rest. The task calls no MPI.
 */
#include "adio/base/poller.h"
#include "adio/base/signals.h"
#include "adio/cache/file_cache.h"
#include "adio/runtime/task.h"
#include <inttypes.h>

enum {
    MAX_AGE_NANOSECONDS = 750000000,
    TICK_NANOSECONDS = BURST_IDLE_NANOSECONDS / 2,
    PAUSE_NANOSECONDS = 100000, /* between batches, so that the application can take the mutexes */
    STALL_TIMEOUT_SECONDS = 10
};

static void run_flush_task(void);

static struct task flush_task = {.run = run_flush_task};
/* A free may wait for a thread whose signal handler has interrupted malloc and awaits a flush. */
static struct task free_task = {.run = dirty_free_retired_memory};
static _Atomic uint64_t requested_flushes, completed_flushes;

static void start_pass_if_due(struct cache *cache)
{
    struct background_flush *flush = &cache->background;
    uint64_t now = clock_nanoseconds(), write_count = cache->write_count;
    if (write_count != flush->seen_write_count || cache->unbuffered_write_count) {
        flush->seen_write_count = write_count;
        flush->seen_time = now;
    }
    if (!flush->dirty_since)
        flush->dirty_since = now;
    /* Interleaved extents wait for a collective flush, which a short pause must not spoil. */
    bool is_idle =
        now - flush->seen_time >= BURST_IDLE_NANOSECONDS &&
        !(cache->can_flush_collectively && cache_count_aggregable_extents(cache->handles));
    if (flush->is_active || (!is_idle && now - flush->dirty_since < MAX_AGE_NANOSECONDS))
        return;
    if (is_idle)
        cache_end_burst(cache->handles, "task", now - flush->seen_time);
    mutex_lock(&cache->extents_mutex);
    flush->end = dirty_get_end(&cache->dirty);
    DEBUG_LOG(DEBUG_CACHE,
              "background flush: file=%s trigger=%s extents=%" PRId64 " age_us=%" PRIu64,
              cache->handles->storage->user_filename, is_idle ? "idle" : "age",
              dirty_count_extents(&cache->dirty), (now - flush->dirty_since) / NS_PER_MICROSECOND);
    mutex_unlock(&cache->extents_mutex);
    flush->is_active = true;
    flush->start_time = now;
    flush->cursor = 0;
    flush->start_write_count = write_count;
}

uint64_t cache_get_dirty_age(const struct cache_handle *handle)
{
    uint64_t dirty_since = handle->cache->background.dirty_since;
    return dirty_since ? clock_nanoseconds() - dirty_since : 0;
}

/* Returns whether a pass is in progress. A thread that has a claim flushes the cache itself. */
static bool advance_pass(struct cache *cache)
{
    struct background_flush *flush = &cache->background;
    if (cache->claimed_handle || !cache_try_lock_io(cache))
        return flush->is_active;
    if (cache->is_dirty) /* so it has a handle */
        start_pass_if_due(cache);
    if (flush->is_active && cache->handles &&
        !cache_write_next(cache, &cache->dirty, &flush->cursor, flush->end,
                          cache_get_batch_extents(cache))) {
        cache_finish_flush(cache, flush->start_write_count);
        DEBUG_LOG(DEBUG_CACHE, "background flush ends: file=%s " DURATION_FORMAT,
                  cache->handles->storage->user_filename, DURATION_SINCE(flush->start_time));
    }
    bool is_active = flush->is_active;
    mutex_unlock(&cache->io_mutex);
    return is_active;
}

static void run_flush_task(void)
{
    ENTER_INTERNAL_SCOPE();
    uint64_t requests = requested_flushes, cursor = 0;
    bool any_is_active = false;
    dirty_set_deferred_frees(true);
    if (requests != completed_flushes)
        cache_flush("C library call");
    completed_flushes = requests;
    for (struct cache *cache; (cache = cache_acquire_next_dirty(&cursor)); cache->reference_count--)
        any_is_active |= advance_pass(cache);
    dirty_set_deferred_frees(false);
    if (cache_has_dirty_files()) {
        task_schedule(&flush_task, any_is_active ? PAUSE_NANOSECONDS : TICK_NANOSECONDS);
    } else {
        fatal_signals_update(0);
        task_schedule(&free_task, TICK_NANOSECONDS);
    }
}

bool flush_task_start(void)
{
    if (!task_is_registered(&flush_task) && task_register(&free_task) && task_register(&flush_task))
        flush_task_wake(); /* a nonblocking write may have made a cache dirty before */
    return task_is_registered(&flush_task);
}

void flush_task_wake(void)
{
    if (task_is_registered(&flush_task))
        task_schedule(&flush_task, TICK_NANOSECONDS);
}

/* The timeout is for a caller that holds a lock which the task needs. It is waited for once. */
void flush_task_flush_all(void)
{
    static _Atomic uint64_t stalled_request;
    if (!task_is_registered(&flush_task) || completed_flushes < stalled_request)
        return;
    uint64_t request = ++requested_flushes, progress = cache_flush_progress;
    struct poller poller = {.min_sleep_ns = 50 * NS_PER_MICROSECOND,
                            .max_sleep_ns = 100 * NS_PER_MICROSECOND};
    {
        BLOCK_SIGNALS_IN_SCOPE(); /* a handler would wait for a task that is only half scheduled */
        task_schedule(&flush_task, 0);
    }
    while (completed_flushes < request) {
        if (poller_pause(&poller) >= STALL_TIMEOUT_SECONDS * NS_PER_SECOND) {
            stalled_request = request;
            return;
        }
        if (progress != cache_flush_progress)
            poller.start_ns = 0;
        progress = cache_flush_progress;
    }
}
