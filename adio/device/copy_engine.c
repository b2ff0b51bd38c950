/*
 * copy_engine.c - copy a chunk with the runtime's 1-D and 2-D copies.
 *
 * Each call takes microseconds, so short extents must not be copied one by one. Evenly spaced ones
 * go in a 2-D copy. Irregular ones are fetched as a whole span, with its holes, and packed on the
 * host. The reverse would overwrite holes that a kernel or a message may be writing, so to the
 * device they cost a call each.
 */
#include "adio/base/buffer.h"
#include "adio/device/chunk.h"
#include <errno.h>
#include <string.h>

enum {
    BYTES_PER_CALL = 32 * KIB, /* copying this much takes about as long as one more call */
    MIN_CALL_BUDGET = 4,
    MAX_CALL_BUDGET = MIN_CALL_BUDGET + SLOT_SIZE / BYTES_PER_CALL,
    MAX_ORDERED_SPAN = BUFFER_LARGE_SIZE,
    MAX_UNORDERED_SPAN = 32 * MIB, /* a permutation cannot be cut into shorter spans */
    RUN_CAPACITY = 64
};

/* A runtime may reject a 2-D copy, for its pitch say, and still copy each row. */
static int enqueue_rows(const struct device_stream *stream, const struct device_copy *copy)
{
    const struct runtime *runtime = stream->device.runtime;
    struct device_copy row = *copy;
    int code = runtime->enqueue_copy(stream, copy);
    if (code == 0 || copy->row_count == 1)
        return code;
    row.row_count = 1;
    code = 0;
    for (uintptr_t i = 0; i < copy->row_count && code == 0; i++) {
        code = runtime->enqueue_copy(stream, &row);
        row.device_address += copy->device_pitch;
        row.host_address += copy->host_pitch;
    }
    return code;
}

static int copy_on_other_device(struct device_buffer *buffer, const struct device *device,
                                const struct device_copy *copy)
{
    struct channel *channel;
    int saved_state, code = device->runtime->enter(device, &saved_state);
    if (code != 0)
        return device_buffer_check(buffer, device->runtime, code);
    if ((code = channel_acquire(device, &channel)) == 0) {
        code = enqueue_rows(&channel->stream, copy);
        int wait_code = channel_synchronize(channel, 0);
        code = code ? code : wait_code;
        channel_release(channel);
    }
    device->runtime->leave(saved_state);
    return device_buffer_check(buffer, device->runtime, code);
}

static void copy_on_host(const struct device_copy *copy)
{
    for (uintptr_t i = 0; i < copy->row_count; i++) {
        void *extent = (void *)(copy->device_address + i * copy->device_pitch);
        void *host = (void *)(copy->host_address + i * copy->host_pitch);
        memcpy(copy->to_device ? extent : host, copy->to_device ? host : extent, copy->length);
    }
}

struct part_copier {
    struct copy_visitor visitor;
    const struct chunk *chunk;
};

static int copy_part(struct copy_visitor *visitor, const struct allocation *allocation,
                     const struct device_copy *copy)
{
    const struct chunk *chunk = ((struct part_copier *)visitor)->chunk;
    const struct device_stream *stream = &chunk->channel->stream;
    if (allocation->kind != MEMORY_DEVICE) {
        copy_on_host(copy);
        return 0;
    }
    if (!device_equals(&allocation->device, &stream->device))
        return copy_on_other_device(chunk->buffer, &allocation->device, copy);
    return chunk_check(chunk, enqueue_rows(stream, copy));
}

/* On the host, the run's extents are `host_pitch` bytes apart. */
static int enqueue_run(const struct chunk *chunk, struct run run, uintptr_t host,
                       int64_t host_pitch)
{
    struct part_copier copier = {{copy_part}, chunk};
    struct device_copy copy = device_buffer_describe_run(chunk->buffer, &run);
    copy.to_device = chunk->to_device;
    copy.host_address = host;
    copy.host_pitch = (uintptr_t)host_pitch;
    return device_buffer_split_copy(chunk->buffer, copy, &copier.visitor);
}

static int64_t get_call_budget(int64_t size)
{
    return min64(MIN_CALL_BUDGET + size / BYTES_PER_CALL, MAX_CALL_BUDGET);
}

static bool has_few_runs(const struct tiling *memory, int64_t position, int64_t size)
{
    struct run runs[MAX_CALL_BUDGET];
    int64_t budget = get_call_budget(size), described;
    size_t run_count = tiling_get_runs(memory, position, size, runs, (size_t)budget, &described);
    for (size_t i = 0; i < run_count; i++)
        budget -= runs[i].stride >= runs[i].length ? 1 : runs[i].count;
    return described == size && budget >= 0;
}

/* In an array of structs the extents form no long runs, but each member does, across the array. */
static bool is_struct_array(const struct tiling *memory, int64_t size)
{
    const struct layout_shape *item = layout_get_shape(memory->layout);
    return item->extent_count > 1 && size / item->size > item->extent_count;
}

static bool has_few_members(const struct tiling *memory, int64_t size)
{
    const struct layout_shape *item = layout_get_shape(memory->layout);
    return is_struct_array(memory, size) && item->extent_count <= get_call_budget(size) &&
           memory->extent >= item->size;
}

/* The next three functions copy a prefix of *size bytes, and set *size to its length. */

static int enqueue_runs(const struct chunk *chunk, int64_t position, int64_t *size, char *packed)
{
    struct run runs[RUN_CAPACITY];
    size_t count =
        tiling_get_runs(&chunk->buffer->memory, position, *size, runs, RUN_CAPACITY, size);
    int errnum = 0;
    for (size_t i = 0; i < count && !errnum; i++) {
        errnum = enqueue_run(chunk, runs[i], (uintptr_t)packed, runs[i].length);
        packed += runs[i].length * runs[i].count;
    }
    return errnum;
}

static int enqueue_members(const struct chunk *chunk, int64_t position, int64_t *size, char *packed)
{
    const struct tiling *memory = &chunk->buffer->memory;
    const int64_t item_size = layout_get_shape(memory->layout)->size,
                  item_count = *size / item_size;
    int errnum = 0;
    if (position % item_size) {
        *size = item_size - position % item_size;
        return enqueue_runs(chunk, position, size, packed);
    }
    for (int64_t done = 0, described; done < item_size && !errnum;) {
        struct run run;
        tiling_get_runs(memory, position + done, item_size - done, &run, 1, &described);
        struct run member = {run.offset, run.length, memory->extent, item_count};
        errnum = enqueue_run(chunk, member, (uintptr_t)(packed + done), item_size);
        done += run.length;
    }
    *size = item_count * item_size;
    return errnum;
}

static int pack_from_span(const struct chunk *chunk, int64_t position,
                          const struct layout_shape *shape, int64_t *size, char *packed)
{
    struct span_cache *span = chunk->span;
    if (shape->low < span->low || shape->high > span->high) {
        const int64_t length = shape->high - shape->low;
        span_cache_clear(span);
        char *bytes = buffer_acquire(length);
        if (!bytes)
            return ENOMEM;
        *span = (struct span_cache){bytes, shape->low, shape->high};
        int errnum = enqueue_run(chunk, (struct run){shape->low, length, length, 1},
                                 (uintptr_t)bytes, length);
        if (errnum ||
            (errnum = chunk_check(chunk, channel_synchronize(chunk->channel, chunk->slot_index))))
            return errnum;
    }
    uintptr_t base = (uintptr_t)span->bytes - (uintptr_t)span->low;
    *size = shape->size;
    endpoint_copy((struct copy_endpoint){.base = (uintptr_t)packed},
                  (struct copy_endpoint){&chunk->buffer->memory, position, base}, *size,
                  COPY_CACHED);
    return 0;
}

/* Whether [low, high) lies in device memory without a gap, so that its holes can be read. */
static bool is_span_mapped(struct device_buffer *buffer, int64_t low, int64_t high)
{
    for (uintptr_t address = buffer->base + (uintptr_t)low;
         address < buffer->base + (uintptr_t)high;) {
        const struct allocation *allocation = device_buffer_locate(buffer, address);
        if (allocation->kind != MEMORY_DEVICE || !allocation->size)
            return false;
        address = allocation->low + allocation->size;
    }
    return true;
}

/* Whether a prefix of the range is best fetched as one span. If so, sets *shape to its shape. */
static bool plan_span(const struct chunk *chunk, int64_t position, int64_t size,
                      struct layout_shape *shape)
{
    const struct tiling *memory = &chunk->buffer->memory;
    if (chunk->to_device || !tiling_get_shape(memory, position, size, shape))
        return false;
    if (shape->ordered) {
        size = tiling_count_bytes_below(
            memory, position, size, shape->low + min64(shape->high - shape->low, MAX_ORDERED_SPAN));
        tiling_get_shape(memory, position, size, shape);
    }
    int64_t span = shape->high - shape->low;
    return shape->extent_count > 1 && span <= MAX_UNORDERED_SPAN &&
           (span - size) / shape->extent_count <= BYTES_PER_CALL &&
           is_span_mapped(chunk->buffer, shape->low, shape->high);
}

int copy_engine_enqueue(const struct chunk *chunk)
{
    const struct tiling *memory = &chunk->buffer->memory;
    const bool by_runs = has_few_runs(memory, chunk->position, chunk->size);
    const bool may_fetch_span = !by_runs && !has_few_members(memory, chunk->size);
    struct layout_shape shape;
    int errnum = 0;
    for (int64_t done = 0, size; done < chunk->size && !errnum; done += size) {
        const int64_t position = chunk->position + done;
        char *packed = chunk_get_slot(chunk) + done;
        size = chunk->size - done;
        if (may_fetch_span && plan_span(chunk, position, size, &shape))
            errnum = pack_from_span(chunk, position, &shape, &size, packed);
        else if (!by_runs && is_struct_array(memory, size))
            errnum = enqueue_members(chunk, position, &size, packed);
        else
            errnum = enqueue_runs(chunk, position, &size, packed);
    }
    return errnum;
}

void span_cache_clear(struct span_cache *span)
{
    buffer_release(span->bytes, span->high - span->low);
    *span = (struct span_cache){0};
}

/* Returns the first run of a range. Without a tiling the range is contiguous. */
static struct run get_first_run(struct copy_endpoint place, int64_t size)
{
    struct run run = {place.position, size, size, 1};
    if (place.tiling)
        tiling_get_runs(place.tiling, place.position, size, &run, 1, &size);
    return run;
}

/* Cuts a run's first extent into rows of `length` bytes, unless its extents have that length. */
static struct run cut_rows(struct run run, int64_t length)
{
    if (run.length > length)
        return (struct run){run.offset, length, length, run.length / length};
    return run.stride >= length ? run : (struct run){run.offset, length, length, 1};
}

bool copy_engine_plan_direct(const struct chunk *chunk, struct copy_endpoint host,
                             struct direct_plan *plan)
{
    struct copy_endpoint device = {&chunk->buffer->memory, chunk->position, 0};
    const int64_t budget = min64(get_call_budget(chunk->size) / 2, MAX_DIRECT_CALLS);
    int64_t remaining = chunk->size, row_count = 0;
    for (plan->count = 0; remaining > 0 && plan->count < budget; plan->count++) {
        struct run device_run = get_first_run(device, remaining);
        struct run host_run = get_first_run(host, remaining);
        const int64_t length = min64(device_run.length, host_run.length);
        device_run = cut_rows(device_run, length);
        host_run = cut_rows(host_run, length);
        device_run.count = min64(device_run.count, host_run.count);
        plan->calls[plan->count] = (struct direct_call){
            device_run, host.base + (uintptr_t)host_run.offset, host_run.stride};
        row_count += device_run.count;
        device.position += device_run.count * length;
        host.position += device_run.count * length;
        remaining -= device_run.count * length;
    }
    return remaining == 0 && row_count <= chunk->size / MIN_EFFICIENT_ROW_BYTES;
}

int copy_engine_copy_direct(const struct chunk *chunk, const struct direct_plan *plan)
{
    int errnum = 0;
    for (const struct direct_call *call = plan->calls; call < plan->calls + plan->count && !errnum;
         call++)
        errnum = enqueue_run(chunk, call->device_run, call->host_address, call->host_pitch);
    int code = channel_synchronize(chunk->channel, chunk->slot_index);
    return errnum ? errnum : chunk_check(chunk, code);
}
