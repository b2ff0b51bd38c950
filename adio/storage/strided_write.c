/* strided_write.c - write many small extents, and change no byte between them. */
#include "adio/storage/strided_write.h"
#include "adio/base/arithmetic.h"
#include "adio/base/buffer.h"
#include "adio/drivers/posix.h"
#include "adio/storage/io_batch.h"
#include "adio/storage/list_write.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_MAPPED_EXTENTS = 32, /* making and ending a mapping costs about as many writes */
    MIN_UNPROFILED_EXTENTS = 8192,
    MAX_STRIDE_BYTES = 4096, /* beyond this, a mapping or an RMW would allocate the holes */
    MAX_RMW_BYTES = 8 * MIB,
    MAX_VECTORS = 1024,
    MAX_RUNS = 1024
};

/*
 * A profiler does not see a mapping's bytes, so it gets a call for each extent until the handle has
 * had many. A user-space filesystem always does: the kernel does not know its descriptors.
 */
static bool must_make_calls(const struct storage *storage)
{
    return posix_calls_are_interposed() &&
           (storage->mappable_extent_count < MIN_UNPROFILED_EXTENTS ||
            !posix_is_kernel_file(&storage->handle));
}

static bool may_map(const struct storage *storage, int64_t high)
{
    const struct adio_handle *handle = &storage->handle;
    return (storage->driver->capabilities & ADIO_CAP_MAPPING) && (handle->traits & ADIO_MAPS) &&
           handle->readable && !handle->direct_write && !must_make_calls(storage) &&
           storage->hints->value[HINT_DS_WRITE] != SWITCH_DISABLE && !exceeds_size_limit(high);
}

/* A hole is transferred twice, and a write costs about twice a read. */
static int64_t get_max_stride(const struct storage *storage)
{
    return storage_is_local(storage) ? MAX_STRIDE_BYTES : storage_get_call_bytes(storage) / 4;
}

/* Between nodes a read-modify-write is faster than the page faults. */
void strided_write_begin(struct mapping *mapping, struct storage *storage, int64_t low,
                         int64_t high, int64_t extent_count, bool rmw_allowed)
{
    mapping_end(mapping);
    if (extent_count < MIN_MAPPED_EXTENTS ||
        (high - low) / extent_count > get_max_stride(storage) ||
        (rmw_allowed && !storage_is_local(storage)))
        return;
    storage->mappable_extent_count += extent_count;
    if (!may_map(storage, high))
        return;
    mapping_begin(mapping, &storage->handle, low, high);
    if (mapping->address)
        storage_record_write(storage);
}

/* Returns the bytes copied, or -1. */
static int64_t write_mapped(const struct mapping *mapping, const struct run *runs, size_t count,
                            const char *packed, struct iovec vectors[MAX_VECTORS])
{
    size_t vector_count = 0, size = 0, done = 0;
    for (const struct run *run = runs; run < runs + count; run++)
        for (int64_t i = 0; i < run->count; i++) {
            char *target = mapping->address + (run->offset + i * run->stride - mapping->low);
            vectors[vector_count++] = (struct iovec){target, (size_t)run->length};
            size += (size_t)run->length;
            if (vector_count == MAX_VECTORS) {
                if (!mapping_copy(vectors, vector_count, packed + done, size))
                    return -1;
                done += size;
                vector_count = size = 0;
            }
        }
    return !vector_count || mapping_copy(vectors, vector_count, packed + done, size)
               ? (int64_t)(done + size)
               : -1;
}

bool strided_write_can_use_rmw(const struct storage *storage)
{
    const int64_t *hints = storage->hints->value;
    if (storage->has_locked_rmw)
        return hints[HINT_DS_WRITE] == SWITCH_ENABLE;
    return hints[HINT_UNIQUE_OPEN] && hints[HINT_DS_WRITE] != SWITCH_DISABLE;
}

/* Sets the size, the range and the extents of some runs, and whether they are ordered. */
static struct layout_shape get_shape(const struct run *runs, size_t count)
{
    struct layout_shape shape = {.low = runs->offset, .ordered = true};
    for (const struct run *run = runs; run < runs + count; run++) {
        shape.ordered &=
            run->offset >= shape.high && (run->count == 1 || run->stride >= run->length);
        shape.high = run->offset + (run->count - 1) * run->stride + run->length;
        shape.size += run->count * run->length;
        shape.extent_count += run->count;
    }
    return shape;
}

/*
 * A queue hides round trips, and the page cache has none. A client that queues writes itself
 * compares each with all pending ones, so submitting faster than the server drains takes quadratic
 * time.
 */
static bool should_use_queue(const struct storage *storage)
{
    return !storage_is_local(storage) && !(storage->handle.traits & FILESYSTEM_QUEUES_WRITES);
}

/* The line has every input of the choice between the paths. */
static void log_write(const struct storage *storage, const char *path,
                      const struct layout_shape *shape, bool rmw_allowed, uint64_t start_ns)
{
    DEBUG_LOG(DEBUG_IO,
              "file=%s call=strided_write path=%s offset=%" PRId64 " span=%" PRId64 " size=%" PRId64
              " extents=%" PRId64
              " ordered=%d local=%d mappable=%d ds_write_disabled=%d rmw_enabled=%d rmw_allowed=%d "
              "use_queue=%d " DURATION_FORMAT,
              storage->user_filename, path, shape->low, shape->high - shape->low, shape->size,
              shape->extent_count, shape->ordered, storage_is_local(storage),
              may_map(storage, shape->high), storage->hints->value[HINT_DS_WRITE] == SWITCH_DISABLE,
              strided_write_can_use_rmw(storage), rmw_allowed, should_use_queue(storage),
              DURATION_SINCE(start_ns));
}

static bool should_use_rmw(const struct storage *storage, const struct layout_shape *shape)
{
    int64_t span = shape->high - shape->low;
    return strided_write_can_use_rmw(storage) && storage->handle.readable && shape->ordered &&
           shape->extent_count >= MIN_RMW_EXTENTS && span <= MAX_RMW_BYTES &&
           span / shape->extent_count <= get_max_stride(storage);
}

/* Returns the bytes written, or -1 if there is no memory for a copy of the range. */
static int64_t write_by_rmw(struct storage *storage, const struct layout_shape *shape,
                            const struct run *runs, size_t count, const char *packed,
                            struct error *error)
{
    int64_t span = shape->high - shape->low, skipped = shape->low % DIRECT_ALIGNMENT,
            bytes_read = 0;
    char *buffer = buffer_acquire(skipped + span);
    if (!buffer)
        return -1;
    char *copy = buffer + skipped;
    if (storage_prepare(storage, false, error) == MPI_SUCCESS)
        bytes_read = storage_read(storage, copy, shape->low, span, error);
    if (error->class == MPI_SUCCESS) {
        memset(copy + bytes_read, 0, (size_t)(span - bytes_read));
        runs_scatter(runs, count, (uintptr_t)copy - (uintptr_t)shape->low, packed);
        storage_write(storage, copy, shape->low, span, error);
    }
    buffer_release(buffer, skipped + span);
    return error->class ? 0 : shape->size;
}

/* Takes the bytes from `packed`, or if that is NULL offset x from address base + x. */
static int64_t write_each_extent(struct storage *storage, const struct run *runs, size_t count,
                                 const char *packed, uintptr_t base, struct error *error)
{
    if (storage->driver->capabilities & DRIVER_CAP_EXTENT_LISTS)
        return list_write(storage, runs, count, packed, base, error);
    struct io_batch batch;
    struct layout_shape shape = get_shape(runs, count);
    bool is_batch = shape.extent_count > 1 && shape.ordered;
    bool is_within_limit = is_batch && !exceeds_size_limit(shape.high);
    io_batch_init(&batch, storage, is_batch && should_use_queue(storage), error);
    uintptr_t next = (uintptr_t)packed;
    for (const struct run *run = runs; run < runs + count; run++)
        for (int64_t i = 0; i < run->count && !error->class; i++, next += (uintptr_t)run->length) {
            int64_t offset = run->offset + i * run->stride;
            char *bytes = (char *)(packed ? next : base + (uintptr_t)offset);
            io_batch_add(&batch, (struct io){.extent = {bytes, offset, run->length},
                                             .writing = true,
                                             .is_batched = is_within_limit});
        }
    io_batch_wait(&batch, batch.started);
    return batch.bytes_transferred;
}

/*
 * A mapping cannot grow the file, and a server may lack fallocate, so the last byte goes by a call.
 * That also takes the write lock, under which the faults then fetch the pages.
 */
static bool write_last_byte(struct storage *storage, const struct layout_shape *shape,
                            const char *packed)
{
    struct error ignored; /* the write of each extent will report it */
    ignored.class = MPI_SUCCESS;
    return shape->ordered &&
           storage_write(storage, packed + shape->size - 1, shape->high - 1, 1, &ignored) == 1;
}

int64_t strided_write_runs(struct mapping *mapping, struct storage *storage, const struct run *runs,
                           size_t count, const char *packed, bool rmw_allowed, struct error *error)
{
    uint64_t start_ns = debug_get_time(DEBUG_IO);
    struct layout_shape shape = get_shape(runs, count);
    const char *path = "mmap";
    int64_t done = -1;
    if (mapping->address &&
        (storage_is_local(storage) || write_last_byte(storage, &shape, packed))) {
        uint64_t started = stats_get_timestamp(storage->stats);
        struct iovec *vectors = malloc(MAX_VECTORS * sizeof *vectors);
        done = vectors ? write_mapped(mapping, runs, count, packed, vectors) : -1;
        free(vectors);
        storage_record_write(storage);
        stats_add(&storage->stats->counters.filesystem_calls, 1);
        stats_add_time(&storage->stats->counters.filesystem_nanoseconds, started);
    }
    if (done < 0 && rmw_allowed && should_use_rmw(storage, &shape)) {
        path = "rmw";
        mapping_end(mapping);
        done = write_by_rmw(storage, &shape, runs, count, packed, error);
    }
    if (done < 0) {
        path = "each_extent";
        mapping_end(mapping);
        done = write_each_extent(storage, runs, count, packed, 0, error);
    }
    log_write(storage, path, &shape, rmw_allowed, start_ns);
    return done;
}

int64_t strided_write_covered(struct storage *storage, const struct coverage *coverage, int64_t low,
                              int64_t high, uintptr_t base, bool rmw_allowed, struct error *error)
{
    struct mapping mapping = {0};
    struct run *runs = malloc(MAX_RUNS * sizeof *runs);
    int64_t done = 0;
    char *packed = buffer_acquire(BUFFER_LARGE_SIZE);
    if (!packed || !runs)
        error_no_memory(error);
    while (runs && low < high && error->class == MPI_SUCCESS) {
        int64_t end = min64(high, add_saturating(low, BUFFER_LARGE_SIZE));
        size_t count = coverage_get_runs(coverage, &low, end, runs, MAX_RUNS);
        if (!count)
            continue;
        struct layout_shape shape = get_shape(runs, count);
        if (shape.size / shape.extent_count >= LONG_EXTENT_BYTES &&
            !(rmw_allowed && should_use_rmw(storage, &shape))) {
            uint64_t start_ns = debug_get_time(DEBUG_IO);
            done += write_each_extent(storage, runs, count, NULL, base, error);
            log_write(storage, "long_extents", &shape, rmw_allowed, start_ns);
            continue;
        }
        strided_write_begin(&mapping, storage, shape.low, shape.high, shape.extent_count,
                            rmw_allowed);
        runs_gather(runs, count, base, packed);
        done += strided_write_runs(&mapping, storage, runs, count, packed, rmw_allowed, error);
    }
    mapping_end(&mapping);
    buffer_release(packed, BUFFER_LARGE_SIZE);
    free(runs);
    return done;
}
