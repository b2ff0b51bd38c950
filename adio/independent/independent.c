/*
 * independent.c - the independent transfer of one rank.
 *
 * Each step transfers the next part of the access in one of three ways. A long extent is one io,
 * from the application's memory if possible. Short extents are read by data sieving,
 * and written by strided_write.c. At most one io is in the queue at a time.
 */
#include "adio/base/arithmetic.h"
#include "adio/base/buffer.h"
#include "adio/base/clock.h"
#include "adio/independent/coalesce.h"
#include "adio/independent/transfer.h"
#include "adio/storage/storage.h"
#include <stdlib.h>
#include <string.h>

enum {
    BACKGROUND_STEP_BYTES = 4 * MIB, /* bounds the time that one step adds to an MPI_Test */
    STRIDED_WINDOW = 8 * MIB,
    RUNS = 512
};

static int64_t get_remaining_bytes(const struct transfer *transfer)
{
    return transfer->stream.size - transfer->bytes_transferred;
}

static int64_t get_view_position(const struct transfer *transfer)
{
    return transfer->position + transfer->bytes_transferred;
}

static bool may_use_cache(const struct transfer *transfer)
{
    return !transfer_uses_direct_io(transfer) &&
           (!lock_is_required(transfer->lock, transfer->writing) ||
            transfer->independent.request.leased || transfer->storage->access == O_RDONLY);
}

static int64_t get_max_buffer_size(const struct transfer *transfer)
{
    const struct hints *hints = transfer->storage->hints;
    enum hint hint = transfer->writing ? HINT_IND_WR_BUFFER_SIZE : HINT_IND_RD_BUFFER_SIZE;
    bool fits_cache =
        hints->source[hint] == SOURCE_DEFAULT && hints->value[hint] <= BUFFER_LARGE_SIZE;
    /* Dozens of requests run at once, and share that cache. */
    return fits_cache && transfer->in_background ? BUFFER_DEFAULT_SIZE : hints->value[hint];
}

static bool ensure_buffer(struct transfer *transfer)
{
    struct independent *state = &transfer->independent;
    if (state->buffer)
        return true;
    int64_t span = add_saturating(transfer->shape.high - transfer->shape.low, DIRECT_ALIGNMENT);
    state->buffer_size = min64(get_max_buffer_size(transfer), span);
    state->buffer = buffer_acquire(state->buffer_size);
    return state->buffer || !error_no_memory(&transfer->error);
}

/* Data lies in the buffer as it does in its page of the file, as O_DIRECT and fast copies need. */
static char *get_buffer_address(const struct transfer *transfer, int64_t offset, int64_t *capacity)
{
    int64_t skipped = offset % DIRECT_ALIGNMENT;
    *capacity = transfer->independent.buffer_size - skipped;
    return transfer->independent.buffer + skipped;
}

/*
 * The kernel's copy can take twice as long if its target lies a few bytes after its source, modulo
 * the page size ("4K aliasing"). That is where malloc places a large read buffer.
 */
static bool can_use_memory(const struct transfer *transfer, const char *memory, int64_t offset,
                           int64_t length)
{
    enum { CACHE_LINE_BYTES = 64 };
    uintptr_t misalignment = ((uintptr_t)memory - (uintptr_t)offset) % DIRECT_ALIGNMENT;
    if (transfer_uses_direct_io(transfer) && length >= DIRECT_ALIGNMENT)
        return misalignment == 0;
    return misalignment == 0 || misalignment >= CACHE_LINE_BYTES || transfer->writing ||
           length < LONG_EXTENT_BYTES || !storage_is_local(transfer->storage);
}

static void submit(struct transfer *transfer, char *memory, int64_t offset, int64_t size)
{
    struct independent *state = &transfer->independent;
    state->io.buffer = memory;
    state->io.offset = offset;
    state->io.size = size;
    state->io.writing = transfer->writing;
    state->phase = INDEPENDENT_QUEUED;
    if (state->cache && transfer->writing)
        state->version = version_get(transfer->storage);
    if (state->cache && !transfer->writing)
        cache_submit_read(state->cache, transfer->queue, &state->io, may_use_cache(transfer),
                          &state->min_file_size);
    else
        storage_submit(transfer->storage, transfer->queue, &state->io);
}

/* The I/O of a GPU buffer uses the pinned slots directly, unless it needs longer calls. */
static bool start_from_slot(struct transfer *transfer, int64_t offset, int64_t length)
{
    if (!transfer->stream.device ||
        min64(length, get_max_buffer_size(transfer)) > BUFFER_LARGE_SIZE)
        return false;
    struct stats *stats = transfer->storage->stats;
    uint64_t started = stats_get_timestamp(stats);
    char *slot = stream_borrow_slot(&transfer->stream, !transfer->writing,
                                    transfer->bytes_transferred, &length);
    stats_add_time(&stats->counters.copy_nanoseconds, started);
    if (!slot || !can_use_memory(transfer, slot, offset, length))
        return false;
    transfer->independent.io_kind = IO_SCRATCH_BUFFER;
    transfer->independent.io_bytes = length;
    submit(transfer, slot, offset, length);
    return true;
}

static void start_extent(struct transfer *transfer, int64_t offset, int64_t length)
{
    struct independent *state = &transfer->independent;
    int64_t capacity =
        transfer->in_background ? BACKGROUND_STEP_BYTES - offset % DIRECT_ALIGNMENT : length;
    char *memory;
    if (start_from_slot(transfer, offset, length))
        return;
    if (transfer->stream.contiguous &&
        can_use_memory(transfer, transfer->stream.contiguous + transfer->bytes_transferred, offset,
                       length)) {
        if (coalesce_transfer(transfer, BACKGROUND_STEP_BYTES))
            return;
        state->io_kind = IO_USER_BUFFER;
        memory = transfer->stream.contiguous + transfer->bytes_transferred;
    } else if (ensure_buffer(transfer)) {
        state->io_kind = IO_SCRATCH_BUFFER;
        memory = get_buffer_address(transfer, offset, &capacity);
    } else {
        return;
    }
    state->io_bytes = min64(length, capacity);
    if (state->io_kind == IO_USER_BUFFER || !transfer->writing ||
        transfer_copy(transfer, transfer->bytes_transferred, state->io_bytes, (uintptr_t)memory,
                      true))
        submit(transfer, memory, offset, state->io_bytes);
}

/* The bounds of overlapping extents are found only by enumerating them. */
static int64_t count_unordered_bytes_within(const struct transfer *transfer, int64_t capacity,
                                            struct layout_shape *shape)
{
    enum { FEW_RUNS = 32 };
    struct run runs[FEW_RUNS];
    *shape = (struct layout_shape){.low = INT64_MAX};
    for (int64_t described; shape->size < get_remaining_bytes(transfer);) {
        size_t count = tiling_get_runs(&transfer->view, get_view_position(transfer) + shape->size,
                                       get_remaining_bytes(transfer) - shape->size, runs, FEW_RUNS,
                                       &described);
        for (const struct run *run = runs; run < runs + count; run++)
            for (int64_t i = 0; i < run->count; i++) {
                int64_t offset = run->offset + i * run->stride, low = min64(shape->low, offset);
                int64_t high = max64(shape->high, offset + run->length);
                if (high - low > capacity || shape->size + run->length > capacity)
                    return shape->size;
                *shape = (struct layout_shape){.size = shape->size + run->length,
                                               .low = low,
                                               .high = high,
                                               .extent_count = shape->extent_count + 1};
            }
    }
    return shape->size;
}

/* How many of the next bytes lie within `capacity` bytes of the file, and their shape. */
static int64_t count_bytes_within(const struct transfer *transfer, int64_t offset, int64_t capacity,
                                  struct layout_shape *shape)
{
    const struct tiling *view = &transfer->view;
    if (!transfer->shape.ordered)
        return count_unordered_bytes_within(transfer, capacity, shape);
    int64_t bytes = tiling_count_bytes_below(view, get_view_position(transfer),
                                             min64(get_remaining_bytes(transfer), capacity),
                                             add_saturating(offset, capacity));
    while (bytes && tiling_get_shape(view, get_view_position(transfer), bytes, shape) &&
           shape->high - shape->low > capacity)
        bytes /= 2;
    return bytes;
}

static bool start_sieve(struct transfer *transfer, int64_t offset)
{
    struct independent *state = &transfer->independent;
    struct layout_shape shape;
    int64_t capacity;
    if (state->has_tried_combined_io ||
        transfer->storage->hints->value[HINT_DS_READ] == SWITCH_DISABLE)
        return false;
    if (!ensure_buffer(transfer))
        return true;
    get_buffer_address(transfer, transfer->shape.ordered ? offset : DIRECT_ALIGNMENT - 1,
                       &capacity);
    int64_t bytes = count_bytes_within(transfer, offset, capacity, &shape);
    if (!bytes || shape.extent_count < 2)
        return false;
    int64_t mean_gap = (shape.high - shape.low - bytes) / (shape.extent_count - 1);
    int64_t max_gap = storage_get_call_bytes(transfer->storage);
    bool should_sieve = mean_gap <= max_gap;
    if (!transfer->bytes_transferred)
        DEBUG_LOG(DEBUG_PLAN,
                  "sieve=%d mean_gap=%" PRId64 " max_gap=%" PRId64 " buffer_size=%" PRId64,
                  should_sieve, mean_gap, max_gap, capacity);
    if (!should_sieve)
        return false;
    state->io_kind = IO_SIEVE_BUFFER;
    state->io_bytes = bytes;
    submit(transfer, get_buffer_address(transfer, shape.low, &capacity), shape.low,
           shape.high - shape.low);
    return true;
}

/* Without a lock, another rank might be writing into the holes. */
static bool can_use_rmw(const struct transfer *transfer)
{
    if (transfer->storage->has_locked_rmw)
        return transfer->independent.request.high && strided_write_can_use_rmw(transfer->storage);
    return transfer->rmw_allowed && transfer->comm->context->size == 1 &&
           strided_write_can_use_rmw(transfer->storage) &&
           !writers_have_other_handles(transfer->lock->writers);
}

static bool open_strided_window(struct transfer *transfer, int64_t offset)
{
    struct independent *state = &transfer->independent;
    struct layout_shape shape;
    int64_t bytes =
        count_bytes_within(transfer, offset, STRIDED_WINDOW - offset % STRIDED_WINDOW, &shape);
    if (!bytes || shape.extent_count < 2 || bytes / shape.extent_count >= LONG_EXTENT_BYTES)
        return false;
    strided_write_begin(&state->mapping, transfer->storage, shape.low, shape.high,
                        shape.extent_count, can_use_rmw(transfer));
    state->strided_end = transfer->bytes_transferred + bytes;
    return true;
}

/* Where a filetype's copies interleave, the holes of one write are the extents of another. */
static int64_t write_runs(struct transfer *transfer, const struct run *runs, size_t count,
                          const char *packed)
{
    struct independent *state = &transfer->independent;
    struct writers *writers = transfer->lock->writers;
    bool is_locked = transfer->storage->has_locked_rmw;
    bool uses_rmw = can_use_rmw(transfer) && (is_locked || writers_begin_rmw(writers, 1));
    if (uses_rmw &&
        state->cache) /* another thread may have left extents there since this call began */
        cache_write_back(state->cache, transfer->shape.high);
    int64_t done = strided_write_runs(&state->mapping, transfer->storage, runs, count, packed,
                                      uses_rmw, &transfer->error);
    if (uses_rmw && !is_locked)
        writers_end_rmw(writers, 1);
    return done;
}

static void write_next_runs(struct transfer *transfer, struct run *runs, size_t capacity)
{
    struct independent *state = &transfer->independent;
    bool dense = transfer->stream.contiguous;
    if (!dense && !ensure_buffer(transfer))
        return;
    char *packed =
        dense ? transfer->stream.contiguous + transfer->bytes_transferred : state->buffer;
    int64_t bytes =
        min64(state->strided_end - transfer->bytes_transferred, dense ? MIB : state->buffer_size);
    size_t count = tiling_get_runs(&transfer->view, get_view_position(transfer), bytes, runs,
                                   capacity, &bytes);
    if (!dense &&
        !transfer_copy(transfer, transfer->bytes_transferred, bytes, (uintptr_t)packed, true))
        return;
    if (state->is_buffered && cache_is_full(bytes))
        transfer->flush(transfer, FLUSH_FULL_CACHE);
    transfer->bytes_transferred +=
        state->is_buffered ? cache_buffer_runs(state->cache, runs, count, packed, &transfer->error)
                           : write_runs(transfer, runs, count, packed);
}

/* A contiguous write allocates nothing: a signal handler that interrupts it may call MPI_Abort. */
static void write_strided(struct transfer *transfer)
{
    if (transfer->shape.extent_count == 1) {
        write_next_runs(transfer, &(struct run){0}, 1);
        return;
    }
    struct run *runs = malloc(RUNS * sizeof *runs);
    if (runs)
        write_next_runs(transfer, runs, RUNS);
    else
        error_no_memory(&transfer->error);
    free(runs);
}

void independent_buffer_chunk(struct transfer *transfer)
{
    int64_t end =
        transfer->bytes_transferred + min64(get_remaining_bytes(transfer), cache_get_budget() / 2);
    while (transfer->bytes_transferred < end && !transfer->error.class)
        write_strided(transfer);
}

/* Without write-behind no data stays dirty after a step, so a failure belongs to this transfer. */
static void flush_request(struct transfer *transfer)
{
    int64_t start = transfer->bytes_transferred;
    transfer->flush(transfer, FLUSH_REQUEST);
    if (transfer->independent.may_stay_dirty || transfer->bytes_transferred == start)
        return;
    if (transfer->storage->deferred_error.is_for_sync)
        deferred_error_report(&transfer->storage->deferred_error, &transfer->error);
    else
        cache_consume_error(transfer->cache, &transfer->error);
    if (transfer->error.class)
        transfer->bytes_transferred = start;
}

/* Leaves the write to the progress task if it is not buffered, or if it can stay in the cache. */
static void poll_collective_flush(struct transfer *transfer)
{
    bool can_stay_dirty = transfer->independent.may_stay_dirty &&
                          transfer->stream.size <= cache_get_budget() / 2 &&
                          transfer->shape.extent_count <= cache_get_extent_limit(transfer->cache);
    transfer->flushes_collectively = transfer->independent.is_buffered && !can_stay_dirty &&
                                     dirty_get_memory() <= cache_get_budget() / 2;
    if (transfer->flushes_collectively)
        flush_request(transfer);
}

static void start_next(struct transfer *transfer)
{
    struct run run = {.offset = transfer->shape.low + transfer->bytes_transferred,
                      .length = get_remaining_bytes(transfer)};
    int64_t described;
    if (transfer->flushes_collectively && transfer->polled) {
        poll_collective_flush(transfer);
        return;
    }
    if (transfer->independent.is_buffered && !transfer->independent.may_stay_dirty) {
        if (transfer->flushes_collectively) {
            flush_request(transfer);
            return;
        }
        transfer->independent.is_buffered = false;
        transfer->independent.strided_end = 0;
    }
    if (transfer->bytes_transferred < transfer->independent.strided_end) {
        write_strided(transfer);
        return;
    }
    if (transfer->shape.extent_count != 1)
        tiling_get_runs(&transfer->view, get_view_position(transfer), get_remaining_bytes(transfer),
                        &run, 1, &described);
    bool is_short = run.length < LONG_EXTENT_BYTES && run.length < get_remaining_bytes(transfer);
    if (!transfer->bytes_transferred && transfer->shape.extent_count > 1)
        DEBUG_LOG(DEBUG_PLAN, "first_extent=%" PRId64 " long_extent=%d route=%s", run.length,
                  LONG_EXTENT_BYTES,
                  !is_short           ? "call_per_extent"
                  : transfer->writing ? "strided_write"
                                      : "sieve");
    if (is_short && transfer->writing && open_strided_window(transfer, run.offset))
        write_strided(transfer);
    else if (!is_short || transfer->writing || !start_sieve(transfer, run.offset))
        start_extent(transfer, run.offset, run.length);
}

static void retire(struct transfer *transfer)
{
    struct independent *state = &transfer->independent;
    struct io *io = &state->io;
    cache_finish_read(io, state->min_file_size);
    bool whole = io->done == io->size, sieved = state->io_kind == IO_SIEVE_BUFFER;
    int64_t bytes = whole ? state->io_bytes : io->done;
    state->phase = INDEPENDENT_TRANSFERRING;
    storage_retire(transfer->storage, io, &transfer->error);
    if (state->cache && transfer->writing)
        cache_retain_write(state->cache, io, state->version);
    if (sieved && !whole && !transfer->shape.ordered) {
        state->has_tried_combined_io = true; /* the first truncated extent needs single calls */
        return;
    }
    if (sieved && !whole)
        bytes = tiling_count_bytes_below(&transfer->view, get_view_position(transfer),
                                         state->io_bytes, io->offset + io->done);
    state->at_end_of_file = !whole;
    uintptr_t base = (uintptr_t)io->buffer - (sieved ? (uintptr_t)io->offset : 0);
    if (transfer->writing || state->io_kind == IO_USER_BUFFER || !bytes ||
        transfer_copy(transfer, transfer->bytes_transferred, bytes, base, !sieved))
        transfer->bytes_transferred += bytes;
}

static void begin(struct transfer *transfer)
{
    struct independent *state = &transfer->independent;
    state->phase = INDEPENDENT_LOCKING;
    if (lock_is_required(transfer->lock, transfer->writing) &&
        transfer->storage->access != O_RDONLY) {
        state->request.low = transfer->shape.low;
        state->request.high = transfer->shape.high;
        state->request.writing = transfer->writing;
        state->request.cache = transfer->cache;
        storage_ensure_open(transfer->storage, &transfer->error);
    }
}

/* Only an independent transfer is buffered, since a collective one orders its ranks. */
static int attach_cache(struct transfer *transfer)
{
    struct cache_handle *cache = transfer->cache;
    struct independent *state = &transfer->independent;
    const struct layout_shape *shape = &transfer->shape;
    if (transfer->writing ? storage_ensure_open(transfer->storage, &transfer->error) ||
                                cache_attach(cache, &transfer->error)
                          : cache_begin_read(cache, &transfer->error))
        return transfer->error.class;
    state->cache = cache->cache ? cache : NULL;
    if (!state->cache || !transfer->writing)
        return MPI_SUCCESS;
    bool is_eligible =
        !(transfer->is_streaming && shape->size >= LONG_EXTENT_BYTES) && transfer->is_independent &&
        may_use_cache(transfer) &&
        transfer->stream.size / shape->extent_count < MAX_BUFFERED_EXTENT_BYTES &&
        !(shape->extent_count >= (transfer->storage->has_locked_rmw ? MIN_RMW_EXTENTS : RUNS) &&
          can_use_rmw(transfer)) &&
        !exceeds_size_limit(shape->high);
    state->may_stay_dirty = cache_begin_write(cache, is_eligible ? shape->extent_count : 0);
    state->is_buffered = state->may_stay_dirty || (is_eligible && transfer->flushes_collectively);
    DEBUG_LOG(DEBUG_PLAN, "buffered=%d eligible=%d mean_extent=%" PRId64 " max_mean_extent=%d",
              state->is_buffered, is_eligible, transfer->stream.size / shape->extent_count,
              MAX_BUFFERED_EXTENT_BYTES);
    if (state->is_buffered)
        state->strided_end = transfer->stream.size;
    else
        cache_write_back(cache, shape->high);
    return MPI_SUCCESS;
}

static bool lock_and_prepare(struct transfer *transfer)
{
    struct independent *state = &transfer->independent;
    if (transfer->writing && !state->is_writer &&
        !(state->is_writer = writers_enter(transfer->lock->writers)))
        return false;
    if (state->request.high && !lock_try_acquire(transfer->lock, &state->request, &transfer->error))
        return false;
    state->phase = INDEPENDENT_TRANSFERRING;
    bool needs_cache =
        transfer->flushes_collectively || (transfer->cache && cache_is_involved(transfer->cache));
    if (transfer->error.class || (needs_cache && attach_cache(transfer)) ||
        storage_prepare(transfer->storage, transfer->writing, &transfer->error))
        return true;
    if (transfer->writing && transfer->shape.extent_count == 1 && !state->is_buffered)
        storage_reserve(transfer->storage, transfer->shape.low, transfer->shape.high,
                        RESERVE_FOR_ONE);
    return true;
}

static bool is_finished(const struct transfer *transfer)
{
    return transfer->error.class || transfer->independent.at_end_of_file ||
           !get_remaining_bytes(transfer);
}

enum step independent_step(struct transfer *transfer)
{
    struct independent *state = &transfer->independent;
    bool was_waiting = state->phase == INDEPENDENT_QUEUED;
    if (state->phase == INDEPENDENT_STARTING && !is_finished(transfer))
        begin(transfer);
    if (state->phase == INDEPENDENT_LOCKING && !is_finished(transfer) &&
        !lock_and_prepare(transfer))
        return STEP_BLOCKED;
    if (state->phase == INDEPENDENT_TRANSFERRING && !is_finished(transfer))
        start_next(transfer);
    if (state->phase == INDEPENDENT_QUEUED) {
        if (!io_test(&state->io))
            return was_waiting ? STEP_BLOCKED : STEP_PROGRESSED;
        retire(transfer);
    }
    ASSERT(get_remaining_bytes(transfer) >= 0);
    if (!is_finished(transfer))
        return STEP_PROGRESSED;
    if (state->mapping.address)
        mapping_end(&state->mapping);
    if (state->buffer)
        buffer_release(state->buffer, state->buffer_size);
    state->buffer = NULL;
    if (state->cache && transfer->writing && cache_end_write(state->cache, state->may_stay_dirty))
        transfer->flush(transfer, FLUSH_EXTENT_LIMIT);
    if (transfer->cache && cache_mode(transfer->cache) == CACHE_IMMEDIATE)
        storage_flush(transfer->storage, &transfer->error);
    if (state->request.high)
        lock_release(transfer->lock, &state->request, &transfer->error);
    if (state->is_writer)
        writers_leave(transfer->lock->writers);
    state->is_writer = false;
    return STEP_DONE;
}
