/* pipeline.c - access a buffer in device memory through a ring of pinned host buffers. */
#include "adio/device/pipeline.h"
#include "adio/base/clock.h"
#include "adio/device/chunk.h"
#include <errno.h>
#include <stdlib.h>

enum {
    MIN_DIRECT_BYTES = 128 * KIB,
    MIN_PINNING_BYTES = 4 * MIB, /* of a transfer, to repay pinning the caller's memory */
    UPLOAD_GRACE_NANOSECONDS = 200000
};

/* Holds positions [start, end). */
struct slot {
    int64_t start, end;
    bool is_in_flight;
};

struct pipeline {
    struct device_buffer buffer;
    struct span_cache span;
    bool is_blocking, to_device;
    uint64_t grace_deadline; /* see wait_for_uploads; 0 once it has passed */
    int errnum;

    struct channel *channel; /* acquired at the first copy, since thousands of requests may wait */
    int saved_state;         /* of the thread, while the device is current */
    bool is_entered;

    /* Slot number n is slots[n % SLOT_COUNT]. Loads use those from `tail` to before `head`, which
     * hold consecutive ranges. Stores fill number `head`. */
    struct slot slots[SLOT_COUNT];
    uint64_t tail, head;
    int64_t sequence_start, sequence_end; /* the latest loads that were consecutive */
    int64_t stored_bytes;

    struct pinned_buffer pinnable;
    bool is_pinned;
};

struct pipeline *pipeline_create(const struct tiling *memory, uintptr_t base, int64_t size)
{
    struct pipeline *pipeline = malloc(sizeof *pipeline);
    if (pipeline)
        *pipeline = (struct pipeline){.buffer = {.memory = *memory, .base = base, .size = size}};
    return pipeline;
}

int pipeline_start(struct pipeline *pipeline, bool is_blocking)
{
    pipeline->is_blocking = is_blocking;
    pipeline->errnum = device_buffer_find_devices(&pipeline->buffer);
    if (is_blocking && !pipeline->errnum)
        pipeline->errnum = device_buffer_synchronize(&pipeline->buffer);
    else
        pipeline->grace_deadline = clock_nanoseconds() + UPLOAD_GRACE_NANOSECONDS;
    return pipeline->errnum;
}

void pipeline_allow_pinning(struct pipeline *pipeline, void *address, size_t size)
{
    if (pipeline->is_blocking && pipeline->buffer.size >= MIN_PINNING_BYTES)
        pipeline->pinnable = (struct pinned_buffer){.bytes = address, .size = size};
}

static const struct runtime *get_runtime(const struct pipeline *pipeline)
{
    return pipeline->buffer.devices[0].runtime;
}

/* These two record the first error, and return whether there has been none. */

static bool check_errnum(struct pipeline *pipeline, int errnum)
{
    if (!pipeline->errnum)
        pipeline->errnum = errnum;
    return !pipeline->errnum;
}

static bool check_code(struct pipeline *pipeline, int code)
{
    return !pipeline->errnum &&
           check_errnum(pipeline,
                        device_buffer_check(&pipeline->buffer, get_runtime(pipeline), code));
}

/*
 * A synchronous cudaMemcpy from pageable memory returns before its last bytes reach the device, and
 * only the default stream orders later work behind them. That stream may also be running a long
 * kernel, so a nonblocking transfer waits for it just long enough for such a copy to finish.
 */
static void wait_for_uploads(struct pipeline *pipeline)
{
    const struct runtime *runtime = get_runtime(pipeline);
    while (runtime->query_default_stream() == runtime->not_ready &&
           clock_nanoseconds() < pipeline->grace_deadline) {
    }
    pipeline->grace_deadline = 0;
}

/* Makes the device current and acquires a channel. end_call must follow, even after a failure. */
static bool begin_call(struct pipeline *pipeline, bool to_device)
{
    const struct device *device = &pipeline->buffer.devices[0];
    pipeline->to_device = to_device;
    pipeline->is_entered =
        !pipeline->errnum &&
        check_code(pipeline, device->runtime->enter(device, &pipeline->saved_state));
    if (!pipeline->is_entered || pipeline->channel)
        return pipeline->is_entered;
    if (!check_code(pipeline, channel_acquire(device, &pipeline->channel)))
        return false;
    if (pipeline->grace_deadline)
        wait_for_uploads(pipeline);
    return true;
}

static struct slot *get_slot(struct pipeline *pipeline, uint64_t number)
{
    return &pipeline->slots[number % SLOT_COUNT];
}

static struct chunk describe_chunk(struct pipeline *pipeline, uint64_t number)
{
    const struct slot *slot = get_slot(pipeline, number);
    return (struct chunk){.buffer = &pipeline->buffer,
                          .span = &pipeline->span,
                          .channel = pipeline->channel,
                          .slot_index = (int)(number % SLOT_COUNT),
                          .to_device = pipeline->to_device,
                          .position = slot->start,
                          .size = slot->end - slot->start};
}

/* Returns the host address of `position` in a slot that holds it, or that it is appended to. */
static char *get_slot_address(struct pipeline *pipeline, uint64_t number, int64_t position)
{
    const struct chunk chunk = describe_chunk(pipeline, number);
    return chunk_get_slot(&chunk) + (position - chunk.position);
}

static bool wait_for_slot(struct pipeline *pipeline, uint64_t number)
{
    struct slot *slot = get_slot(pipeline, number);
    int code =
        slot->is_in_flight ? channel_wait_event(pipeline->channel, (int)(number % SLOT_COUNT)) : 0;
    slot->is_in_flight = false;
    return check_code(pipeline, code);
}

/* Starts the copy of slot `head`. Part of it may be under way after a failure too. */
static bool enqueue_head(struct pipeline *pipeline)
{
    const struct chunk chunk = describe_chunk(pipeline, pipeline->head);
    check_errnum(pipeline, copy_engine_enqueue(&chunk));
    int code = channel_record_event(pipeline->channel, chunk.slot_index);
    get_slot(pipeline, pipeline->head++)->is_in_flight = code == 0;
    return check_code(pipeline, code);
}

/* Sends what has been stored to slot `head`, and makes the next one empty. */
static bool send_head(struct pipeline *pipeline)
{
    const struct slot *slot = get_slot(pipeline, pipeline->head);
    if (pipeline->errnum || slot->start == slot->end)
        return !pipeline->errnum;
    enqueue_head(pipeline);
    wait_for_slot(pipeline, pipeline->head);
    *get_slot(pipeline, pipeline->head) = (struct slot){0};
    return !pipeline->errnum;
}

static void release_channel(struct pipeline *pipeline)
{
    if (pipeline->to_device)
        send_head(pipeline);
    for (uint64_t number = 0; number < SLOT_COUNT; number++) {
        wait_for_slot(pipeline, number);
        *get_slot(pipeline, number) = (struct slot){0};
    }
    pipeline->tail = pipeline->head = 0;
    channel_release(pipeline->channel);
    pipeline->channel = NULL;
}

static int end_call(struct pipeline *pipeline, bool should_release)
{
    if (!pipeline->is_entered)
        return pipeline->errnum;
    if (pipeline->channel && (should_release || pipeline->errnum || pipeline->channel->is_shared))
        release_channel(pipeline);
    get_runtime(pipeline)->leave(pipeline->saved_state);
    pipeline->is_entered = false;
    return pipeline->errnum;
}

static bool pin_callers_memory(struct pipeline *pipeline)
{
    const struct runtime *runtime = get_runtime(pipeline);
    struct allocation allocation;
    if (pipeline->is_pinned)
        return true;
    device_locate((uintptr_t)pipeline->pinnable.bytes, &allocation);
    pipeline->is_pinned = allocation.kind == MEMORY_PINNED
                              ? allocation.device.runtime == runtime
                              : runtime->pin && runtime->pin(&pipeline->pinnable) == 0;
    if (!pipeline->is_pinned)
        pipeline->pinnable.size = 0;
    return pipeline->is_pinned;
}

/* Returns true if it has copied the range without the slots, or has failed to. */
static bool try_direct_copy(struct pipeline *pipeline, int64_t position, int64_t size,
                            struct copy_endpoint host)
{
    if (size < MIN_DIRECT_BYTES || !pipeline->pinnable.size)
        return false;
    const int64_t offset =
        host.tiling ? tiling_get_offset(host.tiling, host.position) : host.position;
    struct chunk chunk = describe_chunk(pipeline, pipeline->head);
    struct direct_plan plan;
    chunk.position = position;
    chunk.size = size;
    if (host.base + (uintptr_t)offset - (uintptr_t)pipeline->pinnable.bytes >=
            pipeline->pinnable.size ||
        !copy_engine_plan_direct(&chunk, host, &plan) || !pin_callers_memory(pipeline))
        return false;
    if (wait_for_slot(pipeline, pipeline->head)) /* whose event the copy uses */
        check_errnum(pipeline, copy_engine_copy_direct(&chunk, &plan));
    return true;
}

/*
 * Makes slot `tail` hold `position`, and prefetches. Collective calls may jump about, so the window
 * is no longer than the caller has asked for, or has just loaded consecutively.
 */
static bool fetch_range(struct pipeline *pipeline, int64_t position, int64_t size)
{
    const int64_t total = pipeline->buffer.size;
    if (position != pipeline->sequence_end || pipeline->channel->is_shared)
        pipeline->sequence_start = position;
    const int64_t window = max64(size, position - pipeline->sequence_start);
    for (; pipeline->tail < pipeline->head; pipeline->tail++) {
        const struct slot *slot = get_slot(pipeline, pipeline->tail);
        if (position >= slot->start && position < slot->end)
            break;
    }
    int64_t end =
        pipeline->tail < pipeline->head ? get_slot(pipeline, pipeline->head - 1)->end : position;
    while (pipeline->head - pipeline->tail < SLOT_COUNT && end - position < window && end < total &&
           wait_for_slot(pipeline, pipeline->head)) {
        const int64_t start = end;
        end += min64(min64(window, SLOT_SIZE), total - start);
        *get_slot(pipeline, pipeline->head) = (struct slot){.start = start, .end = end};
        enqueue_head(pipeline);
    }
    return !pipeline->errnum && wait_for_slot(pipeline, pipeline->tail);
}

/* Returns the loaded bytes of a prefix of the range, and sets *size to its length. */
static char *load_prefix(struct pipeline *pipeline, int64_t position, int64_t *size)
{
    if (!fetch_range(pipeline, position, *size))
        return NULL;
    *size = min64(*size, get_slot(pipeline, pipeline->tail)->end - position);
    pipeline->sequence_end = position + *size;
    return get_slot_address(pipeline, pipeline->tail, position);
}

int pipeline_load(struct pipeline *pipeline, int64_t position, int64_t size,
                  struct copy_endpoint target)
{
    if (!begin_call(pipeline, false) || try_direct_copy(pipeline, position, size, target))
        return end_call(pipeline, false);
    for (int64_t done = 0, bytes; done < size; done += bytes) {
        bytes = size - done;
        const char *loaded = load_prefix(pipeline, position + done, &bytes);
        if (!loaded)
            break;
        endpoint_copy(target, (struct copy_endpoint){.base = (uintptr_t)loaded}, bytes,
                      COPY_CACHED);
        target.position += bytes;
    }
    return end_call(pipeline, false);
}

/* Returns where in slot `head` to put a prefix of the range, and sets *size to its length. */
static char *reserve_prefix(struct pipeline *pipeline, int64_t position, int64_t *size)
{
    if (position != get_slot(pipeline, pipeline->head)->end && !send_head(pipeline))
        return NULL;
    struct slot *slot = get_slot(pipeline, pipeline->head);
    if (slot->start == slot->end)
        slot->start = slot->end = position;
    *size = min64(*size, SLOT_SIZE - (slot->end - slot->start));
    return get_slot_address(pipeline, pipeline->head, position);
}

static void store_through_slots(struct pipeline *pipeline, int64_t position, int64_t size,
                                struct copy_endpoint source)
{
    for (int64_t done = 0, bytes; done < size && !pipeline->errnum; done += bytes) {
        bytes = size - done;
        char *reserved = reserve_prefix(pipeline, position + done, &bytes);
        if (!reserved)
            return;
        if (reserved != endpoint_get_address(source, bytes))
            endpoint_copy((struct copy_endpoint){.base = (uintptr_t)reserved}, source, bytes,
                          COPY_CACHED);
        source.position += bytes;
        struct slot *slot = get_slot(pipeline, pipeline->head);
        slot->end += bytes;
        if (slot->end - slot->start == SLOT_SIZE)
            send_head(pipeline);
    }
}

int pipeline_store(struct pipeline *pipeline, int64_t position, int64_t size,
                   struct copy_endpoint source)
{
    if (begin_call(pipeline, true) && !try_direct_copy(pipeline, position, size, source))
        store_through_slots(pipeline, position, size, source);
    pipeline->stored_bytes += size;
    /* Not left to the transfer's end, so that all ranks of a collective call learn of a failure. */
    return end_call(pipeline, pipeline->stored_bytes == pipeline->buffer.size);
}

char *pipeline_borrow_slot(struct pipeline *pipeline, bool to_device, int64_t position,
                           int64_t *size)
{
    char *bytes = NULL;
    if (begin_call(pipeline, to_device) && !pipeline->channel->is_shared)
        bytes = (to_device ? reserve_prefix : load_prefix)(pipeline, position, size);
    return end_call(pipeline, false) ? NULL : bytes;
}

int pipeline_flush(struct pipeline *pipeline)
{
    if (!pipeline->channel)
        return pipeline->errnum;
    /* If the context is gone, so are the copies that were in flight. */
    if (!begin_call(pipeline, pipeline->to_device))
        release_channel(pipeline);
    return end_call(pipeline, true);
}

const char *pipeline_get_failure(const struct pipeline *pipeline)
{
    return pipeline->buffer.failure;
}

void pipeline_free(struct pipeline *pipeline)
{
    (void)pipeline_flush(pipeline); /* a transfer that ran has flushed, and reported the result */
    span_cache_clear(&pipeline->span);
    free(pipeline);
}
