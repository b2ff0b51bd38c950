/*
 * emergency_flush.c - write dirty data when the process is about to end.
 *
 * This may run in a signal handler that has interrupted Brio or malloc. So it allocates nothing,
 * waits for a lock only until a timeout, and changes no cache: it replays the logs with one
 * synchronous write for each extent. If the process continues, the next flush writes them again.
 */
#include "adio/base/poller.h"
#include "adio/cache/file_cache.h"
#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LOCK_TIMEOUT_SECONDS = 2 };

enum lock_state { LOCK_ACQUIRED, LOCK_INTERRUPTED, LOCK_TIMED_OUT };

/* The timeout restarts while another thread's flush makes progress. */
static enum lock_state acquire_mutex(struct mutex *mutex, time_t timeout_seconds)
{
    for (;;) {
        uint64_t progress = cache_flush_progress;
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += timeout_seconds;
        int errnum = pthread_mutex_timedlock(&mutex->native, &deadline);
        if (!errnum || errnum == EDEADLK)
            return errnum ? LOCK_INTERRUPTED : LOCK_ACQUIRED;
        if (progress == cache_flush_progress)
            return LOCK_TIMED_OUT;
    }
}

static void release_mutex(struct mutex *mutex, enum lock_state state)
{
    if (state == LOCK_ACQUIRED)
        pthread_mutex_unlock(&mutex->native);
}

/* Another thread's collective flush could overwrite newer data that the replay has written. */
static enum lock_state acquire_io_mutex(struct cache *cache, time_t timeout_seconds)
{
    for (struct poller poller = {.max_sleep_ns = NS_PER_MILLISECOND};;) {
        enum lock_state state = acquire_mutex(&cache->io_mutex, timeout_seconds);
        if (state != LOCK_ACQUIRED || !cache->snapshot_owner ||
            cache->snapshot_owner == pthread_self())
            return state;
        release_mutex(&cache->io_mutex, state);
        if (poller_pause(&poller) >= (uint64_t)timeout_seconds * NS_PER_SECOND)
            return acquire_mutex(&cache->io_mutex, timeout_seconds);
    }
}

static void replay_block(struct cache *cache, const struct dirty_block *block, struct error *error)
{
    const char *data = block->data;
    struct storage *storage = atomic_load(&cache->writer)->storage;
    for (const struct run *run = block->runs; run < block->runs + block->run_count; run++)
        for (int64_t i = 0; i < run->count && !error->class; i++, data += run->length) {
            storage_write(storage, data, run->offset + i * run->stride, run->length, error);
            cache_flush_progress++;
        }
}

static void replay_extents(struct cache *cache, const struct dirty_extents *dirty,
                           struct error *error)
{
    for (size_t i = 0; i < dirty->block_count; i++)
        replay_block(cache, dirty->blocks[i], error);
}

/* Needs extents_mutex. The snapshot and the list of handles also need io_mutex. */
static void replay_cache(struct cache *cache, bool has_io_mutex, struct error *error)
{
    if (cache->in_flight)
        replay_block(cache, cache->in_flight, error);
    if (has_io_mutex)
        replay_extents(cache, &cache->snapshot, error);
    replay_extents(cache, &cache->dirty, error);
    for (struct cache_handle *handle = cache->handles; has_io_mutex && handle;
         handle = handle->next)
        storage_flush(handle->storage, error);
}

static void print_error(const struct error *error)
{
    static const char prefix[] = "brio: data was lost after its write had returned: ";
    struct iovec parts[] = {
        {(char *)prefix, sizeof prefix - 1}, {(char *)error->text, strlen(error->text)}, {"\n", 1}};
    (void)!writev(STDERR_FILENO, parts, sizeof parts / sizeof *parts);
}

static void flush_cache(struct cache *cache, bool is_exiting)
{
    struct error error;
    error.class = MPI_SUCCESS;

    /* If this thread was interrupted while it held extents_mutex, the owner of io_mutex may wait
     * for it. */
    enum lock_state state = acquire_mutex(&cache->extents_mutex, 0);
    release_mutex(&cache->extents_mutex, state);
    enum lock_state io_state =
        acquire_io_mutex(cache, state == LOCK_INTERRUPTED ? 0 : LOCK_TIMEOUT_SECONDS);
    state = acquire_mutex(&cache->extents_mutex, LOCK_TIMEOUT_SECONDS);
    uint64_t write_count = cache->write_count;
    if (state != LOCK_TIMED_OUT && cache->is_dirty && cache->replayed_write_count != write_count) {
        replay_cache(cache, io_state != LOCK_TIMED_OUT, &error);
        cache->replayed_write_count = write_count;
    }
    for (struct cache_handle *handle = cache->handles; is_exiting && handle; handle = handle->next)
        storage_collect_shared_error(handle->storage, &error);
    for (struct cache_handle *handle = cache->handles; handle; handle = handle->next) {
        struct deferred_error *deferred = &handle->storage->deferred_error;
        if (deferred->is_due)
            error_set(&error, deferred->error.class, "%s", deferred->error.text);
        if (is_exiting)
            deferred->is_due = false;
    }
    if (error.class)
        print_error(&error);
    release_mutex(&cache->extents_mutex, state);
    release_mutex(&cache->io_mutex, io_state);
}

/* The list can be read if this thread was interrupted while it changed it, but not otherwise. */
static void flush_all_caches(bool is_exiting)
{
    ENTER_INTERNAL_SCOPE();
    unsigned char
        held_counts[MUTEX_RANK_COUNT]; /* the interrupted code's; no part of the lock order */
    memcpy(held_counts, mutex_held_counts, sizeof held_counts);
    memset(mutex_held_counts, 0, sizeof held_counts);
    enum lock_state state = acquire_mutex(&cache_list_mutex, LOCK_TIMEOUT_SECONDS);
    for (struct cache *cache = state == LOCK_TIMED_OUT ? NULL : cache_list; cache;
         cache = cache->next)
        flush_cache(cache, is_exiting);
    release_mutex(&cache_list_mutex, state);
    memcpy(mutex_held_counts, held_counts, sizeof held_counts);
}

void cache_replay_all(void)
{
    flush_all_caches(false);
}

/* A later write, by another thread or an exit handler, must not be buffered. */
void cache_flush_for_exit(void)
{
    cache_bypass_count++;
    flush_all_caches(true);
}
