/* coalesce.c - combine adjacent requests, for larger pages in the kernel and fewer calls. */
#include "adio/independent/coalesce.h"
#include "adio/base/arithmetic.h"
#include "adio/storage/storage.h"

static bool is_contiguous(const struct transfer *transfer)
{
    return transfer && transfer->is_independent && transfer->shape.extent_count == 1 &&
           !transfer->error.class;
}

static bool is_followed_in_file(const struct transfer *transfer)
{
    return is_contiguous(transfer) && is_contiguous(transfer->next) &&
           transfer->next->writing == transfer->writing &&
           transfer->next->shape.low == transfer->shape.high;
}

void coalesce_prepare(struct transfer *first)
{
    for (struct transfer *last; first; first = last->next) {
        last = first;
        while (is_followed_in_file(last))
            last = last->next;
        first->is_streaming |= last->is_streaming;
        if (last != first && first->writing && first->storage->is_open)
            storage_reserve(first->storage, first->shape.low, last->shape.high, RESERVE_FOR_ONE);
    }
}

/* Whether a waiting transfer starts where this one ends, in the file and in memory. */
static bool is_continued(const struct transfer *last)
{
    const struct transfer *next = last->next;
    return is_followed_in_file(last) && next->independent.phase == INDEPENDENT_STARTING &&
           !next->bytes_transferred &&
           next->stream.contiguous == last->stream.contiguous + last->stream.size;
}

static int64_t get_coalesced_size(const struct transfer *first, int64_t limit)
{
    int64_t size = first->stream.size - first->bytes_transferred;
    for (const struct transfer *last = first;
         is_continued(last) && last->next->stream.size <= limit - size; last = last->next)
        size += last->next->stream.size;
    return size;
}

/* A read from a local page cache gains nothing. On a network only a stream runs without a queue. */
static bool may_coalesce(const struct transfer *transfer)
{
    const struct adio_handle *handle = &transfer->storage->handle;
    return !transfer->queue && !transfer->independent.has_tried_combined_io &&
           !lock_is_required(transfer->lock, transfer->writing) &&
           !transfer_uses_direct_io(transfer) &&
           (transfer->is_streaming ||
            (transfer->writing && !transfer->independent.cache && (handle->traits & ADIO_LOCAL)));
}

/* Returns the bytes transferred. After an error each transfer retries its remainder. */
static int64_t transfer_extent(struct transfer *transfer, struct adio_piece extent)
{
    struct cache_handle *cache = transfer->independent.cache;
    struct io io = {.extent = extent, .writing = transfer->writing};
    struct error unused = {.class = MPI_SUCCESS};
    int64_t min_file_size;
    if (cache && transfer->writing)
        cache_write_back(cache, extent.offset + extent.size);
    if (cache && !transfer->writing)
        cache_submit_read(cache, NULL, &io, false, &min_file_size);
    else
        storage_submit(transfer->storage, NULL, &io);
    storage_retire(transfer->storage, &io, &unused);
    return io.done;
}

bool coalesce_transfer(struct transfer *transfer, int64_t limit)
{
    if (!may_coalesce(transfer))
        return false;
    int64_t size = get_coalesced_size(transfer, limit);
    if (size == transfer->stream.size - transfer->bytes_transferred)
        return false;

    int64_t done = transfer_extent(
        transfer, (struct adio_piece){transfer->stream.contiguous + transfer->bytes_transferred,
                                      transfer->shape.low + transfer->bytes_transferred, size});
    for (struct transfer *each = transfer; size > 0; each = each->next) {
        int64_t remaining = each->stream.size - each->bytes_transferred,
                share = min64(done, remaining);
        each->independent.has_tried_combined_io = true;
        each->bytes_transferred += share;
        done -= share;
        size -= remaining;
    }
    return true;
}
