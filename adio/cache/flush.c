/* flush.c - write dirty extents to the file, so that other ranks see them. */
#include "adio/base/poller.h"
#include "adio/base/signals.h"
#include "adio/cache/file_cache.h"
#include "adio/storage/strided_write.h"
#include <errno.h>
#include <inttypes.h>

/* Fewer extents are written sooner than the ranks can commit. */
enum { MIN_AGGREGATED_EXTENTS = 8 };

_Atomic uint64_t cache_flush_progress;
_Thread_local bool cache_is_flushing;

void cache_lock_io(struct cache *cache)
{
    struct poller poller = {.max_sleep_ns = NS_PER_MILLISECOND};
    for (mutex_lock(&cache->io_mutex); cache->snapshot_owner; mutex_lock(&cache->io_mutex)) {
        mutex_unlock(&cache->io_mutex);
        poller_pause(&poller);
    }
}

bool cache_try_lock_io(struct cache *cache)
{
    if (!mutex_try_lock(&cache->io_mutex))
        return false;
    if (!cache->snapshot_owner)
        return true;
    mutex_unlock(&cache->io_mutex);
    return false;
}

/* With io_mutex: gives `error`, of a write to [low, high), to every handle of the file. */
static void defer_error(struct cache *cache, const struct error *error, int64_t low, int64_t high)
{
    cache->lost_low = cache->lost_high ? min64(cache->lost_low, low) : low;
    cache->lost_high = max64(cache->lost_high, high);
    cache->lost_errnum = error->class == MPI_ERR_NO_SPACE ? ENOSPC
                         : error->class == MPI_ERR_QUOTA  ? EDQUOT
                                                          : EIO;
    DEBUG_LOG(DEBUG_CACHE, "deferred error: low=%" PRId64 " high=%" PRId64 " class=%d text=%s", low,
              high, error->class, error->text);
    for (struct cache_handle *handle = cache->handles; handle; handle = handle->next)
        deferred_error_store(&handle->storage->deferred_error, DEFER_TO_NEXT_CALL,
                             "an earlier write failed: ", error);
}

void cache_consume_error(struct cache_handle *handle, struct error *error)
{
    struct cache *cache = handle->cache;
    if (!deferred_error_consume(&handle->storage->deferred_error, error) || !cache ||
        handle->storage->access == O_RDONLY)
        return;
    ENTER_INTERNAL_SCOPE();
    mutex_lock(&cache->io_mutex);
    cache->lost_high = 0;
    mutex_unlock(&cache->io_mutex);
}

/* An unsorted log is written one run at a time, or an earlier write might arrive last. */
static void write_block(struct cache *cache, const struct dirty_block *block)
{
    struct storage *storage = atomic_load(&cache->writer)->storage;
    struct mapping mapping = {0};
    struct error error;
    error.class = MPI_SUCCESS;
    uint64_t start_time = clock_nanoseconds();
    size_t step = block->is_sorted ? block->run_count : 1;
    const char *packed = block->data;
    strided_write_begin(&mapping, storage, block->low, block->high, block->extent_count, false);
    for (size_t i = 0; i < block->run_count && error.class == MPI_SUCCESS; i += step)
        packed +=
            strided_write_runs(&mapping, storage, &block->runs[i], step, packed, false, &error);
    mapping_end(&mapping);
    if (block->extent_count > 1) {
        cache->drain_time += clock_nanoseconds() - start_time;
        cache->drained_extents += (uint64_t)block->extent_count;
    }
    cache_flush_progress++;
    if (error.class)
        defer_error(cache, &error, block->low, block->high);
}

/* Extents that were added below `cursor` must not stall a pass, so their block is written whole. */
static struct dirty_block *start_write(struct cache *cache, struct dirty_extents *source,
                                       int64_t cursor, int64_t end, int64_t max_extents)
{
    size_t index = dirty_find_block(source, cursor);
    if (index == source->block_count || source->blocks[index]->low >= end)
        return NULL;
    BLOCK_SIGNALS_IN_SCOPE();
    cache->in_flight = dirty_remove_head(
        source, index, source->blocks[index]->low < cursor ? INT64_MAX : max_extents);
    return cache->in_flight;
}

bool cache_write_next(struct cache *cache, struct dirty_extents *source, int64_t *cursor,
                      int64_t end, int64_t max_extents)
{
    ASSERT(mutex_held_counts[MUTEX_CACHE_IO] && !cache->snapshot_owner && !cache->in_flight);
    mutex_lock(&cache->extents_mutex);
    struct dirty_block *block = start_write(cache, source, *cursor, end, max_extents);
    mutex_unlock(&cache->extents_mutex);
    if (!block)
        return false;
    write_block(cache, block);
    *cursor = block->high;
    mutex_lock(&cache->extents_mutex);
    cache->in_flight = NULL;
    mutex_unlock(&cache->extents_mutex);
    dirty_block_free(block);
    return true;
}

void cache_finish_flush(struct cache *cache, uint64_t write_count)
{
    struct error error;
    error.class = MPI_SUCCESS;
    for (struct cache_handle *handle = cache->handles; handle; handle = handle->next)
        storage_flush(handle->storage, &error);
    if (error.class) /* the client does not report which bytes it has lost */
        defer_error(cache, &error, 0, INT64_MAX);
    mutex_lock(&cache->extents_mutex);
    if (!cache->dirty.block_count) {
        cache->has_extents = false;
        cache->added_extents = 0;
        dirty_clear(&cache->dirty);
    }
    mutex_unlock(&cache->extents_mutex);
    cache->background.is_active = false;
    cache->background.dirty_since = 0;
    cache->burst_cost = 0;
    cache_mark_clean(cache, write_count);
}

/* With io_mutex. */
static void take_snapshot(struct cache *cache)
{
    ASSERT(!cache->snapshot_owner && !cache->snapshot.block_count);
    cache->snapshot_write_count = cache->write_count;
    cache->snapshot_time = debug_get_time(DEBUG_CACHE);
    mutex_lock(&cache->extents_mutex);
    if (cache->dirty.block_count) {
        BLOCK_SIGNALS_IN_SCOPE();
        cache->snapshot = cache->dirty;
        cache->dirty = (struct dirty_extents){0};
    }
    mutex_unlock(&cache->extents_mutex);
}

/* With io_mutex. The duration of a flush does not count as idle time of a burst. */
static void finish_snapshot(struct cache *cache, bool is_written, const char *trigger)
{
    bool was_dirty = cache->is_dirty;
    int64_t extent_count = dirty_count_extents(&cache->snapshot);
    int64_t bytes = dirty_count_bytes(&cache->snapshot);
    for (int64_t cursor = 0;
         !is_written && cache_write_next(cache, &cache->snapshot, &cursor, INT64_MAX, INT64_MAX);) {
    }
    dirty_clear(&cache->snapshot);
    cache_finish_flush(cache, cache->snapshot_write_count);
    if (!was_dirty)
        return;
    cache->last_activity = clock_nanoseconds();
    DEBUG_LOG(
        DEBUG_CACHE,
        "flush: file=%s trigger=%s mode=%s extents=%" PRId64 " bytes=%" PRId64 " " DURATION_FORMAT,
        cache->handles->storage->user_filename, trigger, is_written ? "collective" : "independent",
        extent_count, bytes, DURATION_SINCE(cache->snapshot_time));
}

static void flush_cache(struct cache *cache, const char *trigger)
{
    ENTER_INTERNAL_SCOPE();
    bool was_flushing = cache_is_flushing;
    cache_is_flushing = true;
    cache_lock_io(cache);
    take_snapshot(cache);
    finish_snapshot(cache, false, trigger);
    mutex_unlock(&cache->io_mutex);
    cache_is_flushing = was_flushing;
}

void cache_flush(const char *trigger)
{
    if (!cache_has_dirty_files() || cache_is_flushing)
        return;
    ENTER_INTERNAL_SCOPE();
    uint64_t cursor = 0;
    for (struct cache *cache; (cache = cache_acquire_next_dirty(&cursor)); cache->reference_count--)
        flush_cache(cache, trigger);
}

void cache_flush_file(struct cache_handle *handle, const char *trigger)
{
    if (handle->cache)
        flush_cache(handle->cache, trigger);
}

/* Aggregation turns small writes into large ones, so it gains nothing where they are large. */
int64_t cache_count_aggregable_extents(const struct cache_handle *handle)
{
    ENTER_INTERNAL_SCOPE();
    struct cache *cache = handle->cache;
    mutex_lock(&cache->extents_mutex);
    int64_t count = dirty_count_extents(&cache->dirty), bytes = dirty_count_bytes(&cache->dirty);
    mutex_unlock(&cache->extents_mutex);
    return count >= MIN_AGGREGATED_EXTENTS && bytes / count < MAX_BUFFERED_EXTENT_BYTES ? count : 0;
}

/* Either this sees the count of a concurrent cache_enter_collective, or that sees the claim. */
bool cache_claim_handle(struct cache_handle *handle)
{
    struct cache_handle *none = NULL;
    if (!handle->can_flush_collectively ||
        !atomic_compare_exchange_strong(&handle->cache->claimed_handle, &none, handle))
        return false;
    bool is_available = !handle->collective_call_count;
    if (!is_available)
        cache_unclaim(handle);
    return is_available;
}

struct cache_handle *cache_claim(struct cache *cache)
{
    ENTER_INTERNAL_SCOPE();
    if (!cache->can_flush_collectively || cache->claimed_handle)
        return NULL;
    mutex_lock(&cache->io_mutex);
    struct cache_handle *handle = cache->handles;
    while (handle && !cache_claim_handle(handle))
        handle = handle->next;
    mutex_unlock(&cache->io_mutex);
    return handle;
}

struct cache_handle *cache_claim_next(uint64_t *cursor)
{
    ENTER_INTERNAL_SCOPE();
    struct cache_handle *handle = NULL;
    for (struct cache *cache; !handle && (cache = cache_acquire_next_dirty(cursor));
         cache->reference_count--)
        handle = cache_claim(cache);
    return handle;
}

void cache_unclaim(struct cache_handle *handle)
{
    ASSERT(handle->cache->claimed_handle == handle);
    handle->cache->claimed_handle = NULL;
}

void cache_enter_collective(struct cache_handle *handle)
{
    ASSERT(!mutex_is_any_held(0));
    struct poller poller = {.max_sleep_ns = NS_PER_MILLISECOND};
    for (handle->collective_call_count++; handle->cache->claimed_handle == handle;)
        poller_pause(&poller);
}

bool cache_write_batch(struct cache_handle *handle, int64_t range[2])
{
    struct cache *cache = handle->cache;
    cache_lock_io(cache);
    mutex_lock(&cache->extents_mutex);
    range[1] = min64(range[1], dirty_get_end(&cache->dirty)); /* other threads may be appending */
    mutex_unlock(&cache->extents_mutex);
    bool has_written =
        cache_write_next(cache, &cache->dirty, &range[0], range[1], cache_get_batch_extents(cache));
    mutex_unlock(&cache->io_mutex);
    return has_written;
}

/* With io_mutex. */
static bool needs_sync(const struct cache_handle *handle)
{
    if (handle->storage->cached || storage_is_local(handle->storage))
        return false;
    for (const struct cache_handle *other = handle->cache->handles; other; other = other->next)
        if (other != handle && other->storage->buffered_writes && !other->is_closing)
            return true;
    return false;
}

bool cache_needs_sync(const struct cache_handle *handle)
{
    if (!handle->cache->has_extents)
        return false;
    ENTER_INTERNAL_SCOPE();
    mutex_lock(&handle->cache->io_mutex);
    bool result = needs_sync(handle);
    mutex_unlock(&handle->cache->io_mutex);
    return result;
}

bool cache_take_snapshot(struct cache_handle *handle, bool will_sync, struct layout **file,
                         struct layout **memory)
{
    struct cache *cache = handle->cache;
    *file = *memory = NULL;
    mutex_lock(&cache->io_mutex);
    bool is_available = !cache->snapshot_owner;
    if (is_available) {
        take_snapshot(cache);
        cache->snapshot_owner = pthread_self();
        if (cache->snapshot.block_count && (will_sync || !needs_sync(handle)))
            dirty_make_layouts(&cache->snapshot, file, memory);
    }
    mutex_unlock(&cache->io_mutex);
    return is_available;
}

void cache_finish_snapshot(struct cache_handle *handle, bool is_written, const char *trigger)
{
    struct cache *cache = handle->cache;
    mutex_lock(&cache->io_mutex);
    cache->snapshot_owner = 0;
    if (is_written)
        cache->drained_extents = cache->drain_time = 0;
    cache_flush_progress++;
    finish_snapshot(cache, is_written, trigger);
    mutex_unlock(&cache->io_mutex);
}
