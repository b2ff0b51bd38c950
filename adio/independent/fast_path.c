/* fast_path.c - the fast path of a small contiguous independent call, without a transfer. */
#include "adio/independent/fast_path.h"

static int64_t read_through_cache(struct cache_handle *cache, struct adio_piece extent,
                                  struct error *error)
{
    struct storage *storage = cache->storage;
    struct io io;
    int64_t min_file_size;
    deferred_error_report(&storage->deferred_error, error);
    if (error->class || cache_begin_read(cache, error) || storage_prepare(storage, false, error))
        return 0;
    io.extent = extent;
    io.writing = io.is_batched = false;
    cache_submit_read(cache, NULL, &io, !storage->handle.direct_read, &min_file_size);
    cache_finish_read(&io, min_file_size);
    storage_retire(storage, &io, error);
    return io.done;
}

int64_t fast_path_transfer(struct cache_handle *cache, bool writing, char *memory, int64_t offset,
                           int64_t size, struct error *error)
{
    struct storage *storage = cache->storage;
    uint64_t started = stats_get_timestamp(storage->stats);
    int64_t done = 0;
    DEBUG_LOG(DEBUG_PLAN, "%s: file=%s bytes=%" PRId64 " low=%" PRId64 " route=fast_path",
              writing ? "write" : "read", storage->user_filename, size, offset);
    if (!writing && cache_is_involved(cache))
        done = read_through_cache(cache, (struct adio_piece){memory, offset, size}, error);
    else if (storage_prepare(storage, writing, error) == MPI_SUCCESS)
        done = writing ? storage_write(storage, memory, offset, size, error)
                       : storage_read(storage, memory, offset, size, error);
    stats_count_access(storage->stats, writing ? BRIO_WRITE : BRIO_READ, BRIO_INDEPENDENT, done,
                       offset, offset + size, started);
    return done;
}
