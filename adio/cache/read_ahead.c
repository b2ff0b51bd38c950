/* read_ahead.c - complete small reads from windows of the file that were read whole. */
#include "adio/cache/read_ahead.h"
#include "adio/base/arithmetic.h"
#include "adio/base/debug.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BLOCK_SHRINK_COUNT = 6 };

static _Atomic int64_t memory_in_use;

int64_t read_ahead_get_memory(void)
{
    return memory_in_use;
}

static void free_window(struct read_window *window)
{
    memory_in_use -= window->capacity;
    free(window->data);
    *window = (struct read_window){0};
}

void read_ahead_clear(struct read_ahead *read_ahead)
{
    for (int i = 0; i < READ_AHEAD_WINDOW_COUNT; i++)
        free_window(&read_ahead->windows[i]);
    read_ahead->last_fill_time = 0;
}

/* A window pays if it saves a call for this many bytes. A hint may enable it on a local disk. */
static int64_t get_bytes_per_hit(const struct storage *storage)
{
    return cost_model_get_call_bytes(&storage->cost) / 2;
}

bool read_ahead_accepts(struct read_ahead *read_ahead, const struct storage *storage,
                        const struct io *io)
{
    bool is_adjacent = io->offset == read_ahead->sequence_end;
    read_ahead->sequence_end = io->offset + io->size;
    if (storage->read_ahead_mode == READ_AHEAD_ON)
        return io->size <= get_bytes_per_hit(storage);
    if (storage->read_ahead_mode == READ_AHEAD_OFF || io->size > LOCAL_CALL_BYTES / 2)
        return false;

    /* With an acquire after each read, a window would expire before its second hit. */
    uint64_t previous_version = read_ahead->sequence_version;
    read_ahead->sequence_version = version_get(storage);
    return is_adjacent && read_ahead->sequence_version == previous_version;
}

static bool reserve_window(struct read_window *window, int64_t size, int64_t budget)
{
    void *data;
    if (size <= window->capacity)
        return true;
    if (memory_in_use - window->capacity + size > budget ||
        posix_memalign(&data, DIRECT_ALIGNMENT, (size_t)size))
        return false;
    free_window(window);
    window->data = data;
    window->capacity = size;
    memory_in_use += size;
    return true;
}

/* Bytes between a read and a window: 0 if it crosses a boundary, and -1 if it is inside. */
static int64_t get_distance(const struct read_window *window, const struct io *io)
{
    int64_t end = io->offset + io->size;
    if (window->low <= io->offset && end <= window->high)
        return -1;
    return max64(0, max64(io->offset - window->high, window->low - end));
}

/* The window that has the bytes, or else the nearest that the read may continue. */
static struct read_window *find_nearest_window(struct read_ahead *read_ahead, const struct io *io,
                                               int64_t max_distance)
{
    struct read_window *best = NULL;
    for (struct read_window *window = read_ahead->windows;
         window < read_ahead->windows + READ_AHEAD_WINDOW_COUNT; window++)
        if (window->hit_count &&
            get_distance(window, io) < (best ? get_distance(best, io) : max_distance))
            best = window;
    return best;
}

static struct read_window *find_least_recent_window(struct read_ahead *read_ahead)
{
    struct read_window *oldest = read_ahead->windows;
    for (int i = 1; i < READ_AHEAD_WINDOW_COUNT; i++)
        if (read_ahead->windows[i].last_use < oldest->last_use)
            oldest = &read_ahead->windows[i];
    return oldest;
}

/* A window grows if it saved a call for each `bytes_per_hit`, and is not merely stale. */
static int64_t get_next_window_size(const struct read_window *window, const struct io *io,
                                    int64_t bytes_per_hit)
{
    int64_t size = window->high - window->low;
    bool was_effective = get_distance(window, io) >= 0 && window->hit_count * bytes_per_hit >= size;
    return was_effective ? min64(4 * size, MAX_WINDOW_BYTES) : size / 4;
}

/* The size of a new window, which replaces `evicted`. */
static int64_t choose_block_size(struct read_ahead *read_ahead, const struct storage *storage,
                                 const struct read_window *evicted)
{
    int shrink_count = read_ahead->block_shrink_count;
    if (evicted->hit_count)
        shrink_count += evicted->hit_count > 1 ? -1 : 1;
    read_ahead->block_shrink_count = (int)max64(0, min64(shrink_count, MAX_BLOCK_SHRINK_COUNT));
    int64_t size = storage->read_ahead_mode == READ_AHEAD_ON
                       ? get_bytes_per_hit(storage) / 4 >> read_ahead->block_shrink_count
                       : 0;
    return max64(round_down(size, DIRECT_ALIGNMENT), DIRECT_ALIGNMENT);
}

/* An error may be in bytes that were not requested, so the caller repeats its read. */
static bool fill_window(struct read_window *window, struct storage *storage, const struct io *io,
                        int64_t requested_size, int64_t alignment, int64_t budget)
{
    struct error ignored;
    int64_t low = round_down(io->offset, alignment);
    int64_t needed = round_down(io->offset + io->size - low + alignment - 1, alignment);
    int64_t size = max64(needed, round_down(min64(requested_size, budget / 2), DIRECT_ALIGNMENT));
    if (io->offset < window->low && requested_size)
        low = max64(0, low + needed - size);
    if (low > INT64_MAX - size || !reserve_window(window, size, budget))
        return false;
    ignored.class = MPI_SUCCESS;
    window->hit_count = 0;
    window->low = window->high = low;
    if (storage_prepare(storage, false, &ignored))
        return false;

    /* A read past the end of the file costs the client a query of the size. */
    int64_t known_size = storage->handle.seen.size;
    if (io->offset + io->size <= known_size)
        size = min64(size, known_size - low);
    window->high += storage_read(storage, window->data, low, size, &ignored);
    return ignored.class == MPI_SUCCESS;
}

bool read_ahead_complete_read(struct read_ahead *read_ahead, struct storage *storage, struct io *io,
                              int64_t budget)
{
    uint64_t version = version_get(storage), now = clock_nanoseconds();
    int64_t bytes_per_hit = get_bytes_per_hit(storage);
    struct read_window *window = find_nearest_window(read_ahead, io, bytes_per_hit);
    if (window && window->version == version &&
        now - window->fill_time >= CACHED_DATA_LIFETIME_NANOSECONDS) {
        storage_invalidate(storage); /* the filesystem client's copy is at least as old */
        version = version_get(storage);
    }
    bool is_hit = window && window->version == version && get_distance(window, io) < 0 &&
                  (storage->read_ahead_mode == READ_AHEAD_ON || io->offset >= window->read_end);
    DEBUG_LOG(DEBUG_CACHE, "read-ahead: file=%s offset=%" PRId64 " size=%" PRId64 " result=%s",
              storage->user_filename, io->offset, io->size,
              is_hit                                 ? "hit"
              : window && window->version != version ? "stale"
                                                     : "miss");
    if (!is_hit) {
        int64_t requested_size = 0, alignment = DIRECT_ALIGNMENT;
        if (window) {
            requested_size = get_next_window_size(window, io, bytes_per_hit);
        } else {
            window = find_least_recent_window(read_ahead);
            alignment = choose_block_size(read_ahead, storage, window);
        }
        if (!fill_window(window, storage, io, requested_size, alignment, budget))
            return false;
        window->version = version;
        read_ahead->last_fill_time = window->fill_time = now;
    }
    window->hit_count++;
    window->read_end = io->offset + io->size;
    window->last_use = ++read_ahead->use_count;
    io_complete(io, 0);
    io->done = max64(0, min64(io->size, window->high - io->offset));
    if (io->done)
        memcpy(io->buffer, window->data + (io->offset - window->low), (size_t)io->done);
    return true;
}

/* Extends the window if the write continues it. Returns whether it then has all of the write. */
static bool update_window(struct read_window *window, const struct io *io)
{
    int64_t end = io->offset + io->size;
    if (window->low <= io->offset && io->offset <= window->high &&
        end - window->low <= window->capacity)
        window->high = max64(window->high, end);
    int64_t low = max64(io->offset, window->low), high = min64(end, window->high);
    if (low < high)
        memcpy(window->data + (low - window->low), io->buffer + (low - io->offset),
               (size_t)(high - low));
    return high - low == io->size;
}

void read_ahead_apply_write(struct read_ahead *read_ahead, const struct storage *storage,
                            const struct io *io, uint64_t version)
{
    bool is_stored = false;
    if (version_get(storage) != version + 1)
        return;
    for (struct read_window *window = read_ahead->windows;
         window < read_ahead->windows + READ_AHEAD_WINDOW_COUNT; window++)
        if (window->hit_count && window->version == version) {
            window->version++;
            is_stored |= update_window(window, io);
        }
    struct read_window *oldest = find_least_recent_window(read_ahead);
    if (is_stored || io->size > min64(oldest->capacity, get_bytes_per_hit(storage)))
        return;
    *oldest = (struct read_window){oldest->data,
                                   oldest->capacity,
                                   .low = io->offset,
                                   .high = io->offset,
                                   .version = version + 1,
                                   .fill_time = clock_nanoseconds(),
                                   .last_use = ++read_ahead->use_count,
                                   .hit_count = 1};
    (void)update_window(oldest, io);
}
