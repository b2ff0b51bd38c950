/* access.c - one rank's reads and writes, through its file's cache or bypassing it. */
#include "adio/cache/file_cache.h"
#include "adio/storage/own_writes.h"
#include <string.h>

/* With io_mutex: writes the blocks that have bytes in [low, high), in offset order. */
static void write_range(struct cache *cache, int64_t low, int64_t high)
{
    while (cache_write_next(cache, &cache->dirty, &low, high, INT64_MAX)) {
    }
}

/*
 * A full block gains nothing from staying dirty, and its memory is then reused. The blocks that it
 * continues go first, so that an appended file never has a hole.
 */
static void write_block_if_full(struct cache *cache, int64_t offset)
{
    const struct dirty_extents *dirty = &cache->dirty;
    int64_t low = 0, high = 0;
    if (!cache_try_lock_io(cache))
        return;
    mutex_lock(&cache->extents_mutex);
    size_t index = dirty_find_block(dirty, offset);
    if (index < dirty->block_count && dirty->blocks[index]->is_sorted &&
        dirty->blocks[index]->size == DIRTY_BLOCK_SIZE) {
        high = dirty->blocks[index]->high;
        while (index && dirty->blocks[index - 1]->high == dirty->blocks[index]->low)
            index--;
        low = dirty->blocks[index]->low;
    }
    mutex_unlock(&cache->extents_mutex);
    write_range(cache, low, high);
    mutex_unlock(&cache->io_mutex);
}

bool cache_is_full(int64_t bytes)
{
    return dirty_get_memory() + read_ahead_get_memory() + bytes > cache_get_budget();
}

int64_t cache_buffer_runs(struct cache_handle *handle, const struct run *runs, size_t count,
                          const char *packed, struct error *error)
{
    ENTER_INTERNAL_SCOPE();
    struct cache *cache = handle->cache;
    int64_t bytes = 0, new_extents = 0;
    for (size_t i = 0; i < count; i++)
        bytes += runs[i].count * runs[i].length;

    mutex_lock(&cache->extents_mutex);
    atomic_store_explicit(&cache->writer, handle, memory_order_release);
    int64_t stored = dirty_add_runs(&cache->dirty, runs, count, packed, &new_extents);
    atomic_store_explicit(&cache->has_extents, true, memory_order_release);
    if (new_extents)
        cache->added_extents += new_extents;
    mutex_unlock(&cache->extents_mutex);

    handle->storage->buffered_writes++;
    visibility.write_count++;
    cache_mark_dirty(cache);
    fatal_signals_install();
    if (runs->offset % DIRTY_BLOCK_SIZE + bytes >= DIRTY_BLOCK_SIZE)
        write_block_if_full(cache, runs->offset);
    if (stored < bytes)
        error_no_memory(error);
    return stored;
}

void cache_write_back(struct cache_handle *handle, int64_t end)
{
    struct cache *cache = handle->cache;
    if (!cache->has_extents)
        return;
    ENTER_INTERNAL_SCOPE();
    cache_lock_io(cache);
    write_range(cache, 0, end);
    mutex_unlock(&cache->io_mutex);
}

/*
 * With io_mutex. If one dirty extent has all bytes of the read `io`, copies them and returns true.
 * Else writes the blocks up to the last that overlaps it. Sets *dirty_end in both cases.
 */
static bool read_or_write_back(struct cache *cache, const struct io *io, int64_t *dirty_end)
{
    const struct dirty_extents *dirty = &cache->dirty;
    const char *data = NULL;
    int64_t high = io->offset + io->size, overlap_end = 0;
    mutex_lock(&cache->extents_mutex);
    *dirty_end = dirty_get_end(dirty);
    for (size_t index = dirty_find_block(dirty, io->offset);
         index < dirty->block_count && dirty->blocks[index]->low < high; index++)
        if (dirty_block_overlaps(dirty->blocks[index], io->offset, high, &data))
            overlap_end = dirty->blocks[index]->high;
    if (data)
        memcpy(io->buffer, data, (size_t)io->size);
    mutex_unlock(&cache->extents_mutex);
    if (!data && overlap_end)
        write_range(cache, 0, overlap_end);
    return data != NULL;
}

/* Frees the windows of the file that has not filled one for the longest time, unless it is busy. */
static void evict_read_ahead(const struct cache *reader)
{
    struct cache *oldest = NULL;
    mutex_lock(&cache_list_mutex);
    for (struct cache *cache = cache_list; cache; cache = cache->next)
        if (cache != reader && cache->read_ahead.last_fill_time &&
            (!oldest || cache->read_ahead.last_fill_time < oldest->read_ahead.last_fill_time))
            oldest = cache;
    if (oldest && mutex_try_lock(&oldest->io_mutex)) {
        read_ahead_clear(&oldest->read_ahead);
        mutex_unlock(&oldest->io_mutex);
    }
    mutex_unlock(&cache_list_mutex);
}

/* Returns false if the caller must read the file. */
static bool complete_read(struct cache_handle *handle, struct io *io, bool may_read_ahead,
                          int64_t *min_file_size)
{
    ENTER_INTERNAL_SCOPE();
    struct cache *cache = handle->cache;
    bool lacks_memory = false;
    cache_lock_io(cache);
    bool is_complete = cache->has_extents && read_or_write_back(cache, io, min_file_size);
    if (is_complete) {
        io_complete(io, 0);
        io->done = io->size;
    } else if (io->offset < cache->lost_high && cache->lost_low < io->offset + io->size) {
        io_complete(io, cache->lost_errnum);
        is_complete = true;
    } else if (may_read_ahead && read_ahead_accepts(&cache->read_ahead, handle->storage, io) &&
               cache_mode(handle) == CACHE_ON && cache_is_exclusive(handle)) {
        int64_t budget = cache_get_budget() / 2;
        uint64_t fill_time = cache->read_ahead.last_fill_time;
        is_complete = own_writes_complete_read(handle->storage, io) ||
                      read_ahead_complete_read(&cache->read_ahead, handle->storage, io, budget);
        lacks_memory = (!is_complete || cache->read_ahead.last_fill_time != fill_time) &&
                       read_ahead_get_memory() + MAX_WINDOW_BYTES > budget;
    }
    mutex_unlock(&cache->io_mutex);
    if (lacks_memory)
        evict_read_ahead(cache);
    return is_complete;
}

int cache_begin_read(struct cache_handle *handle, struct error *error)
{
    if (storage_ensure_open(handle->storage, error) || cache_attach(handle, error))
        return error->class;
    if (cache_mode(handle) == CACHE_IMMEDIATE)
        storage_invalidate(handle->storage);
    return MPI_SUCCESS;
}

void cache_submit_read(struct cache_handle *handle, struct queue *queue, struct io *io,
                       bool may_read_ahead, int64_t *min_file_size)
{
    *min_file_size = 0;
    if (!handle->cache || !complete_read(handle, io, may_read_ahead, min_file_size))
        storage_submit(handle->storage, queue, io);
}

void cache_retain_write(struct cache_handle *handle, const struct io *io, uint64_t version)
{
    struct cache *cache = handle->cache;
    if (!cache->read_ahead.last_fill_time || io->error || cache_mode(handle) != CACHE_ON ||
        !cache_is_exclusive(handle))
        return;
    ENTER_INTERNAL_SCOPE();
    if (!cache_try_lock_io(cache))
        return;
    read_ahead_apply_write(&cache->read_ahead, handle->storage, io, version);
    mutex_unlock(&cache->io_mutex);
}

void cache_finish_read(struct io *io, int64_t min_file_size)
{
    int64_t done = min64(io->size, min_file_size - io->offset);
    if (done > io->done && !io->error) {
        memset(io->buffer + io->done, 0, (size_t)(done - io->done));
        io->done = done;
    }
}

/* Reads the dirty extents first, since they may reach the file at any time. */
int cache_get_file_size(struct cache_handle *handle, int64_t *size, struct error *error)
{
    ENTER_INTERNAL_SCOPE();
    int64_t end = 0;
    deferred_error_report(&handle->storage->deferred_error, error);
    if (error->class || cache_begin_read(handle, error))
        return error->class;
    struct cache *cache = handle->cache;
    if (cache) {
        cache_lock_io(cache);
        mutex_lock(&cache->extents_mutex);
        end = dirty_get_end(&cache->dirty);
        mutex_unlock(&cache->extents_mutex);
        mutex_unlock(&cache->io_mutex);
    }
    if (storage_get_size(handle->storage, size, error) == MPI_SUCCESS)
        *size = max64(*size, end);
    return error->class;
}
