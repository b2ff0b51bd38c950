/*
 * chunk.h - one copy between a range of a GPU buffer and a slot of a channel.
 *
 * No copy stores to a hole of the buffer. All require the channel's device to be current.
 */
#ifndef ADIO_DEVICE_CHUNK_H
#define ADIO_DEVICE_CHUNK_H

#include "adio/device/buffer.h"
#include "adio/device/channel.h"

enum { MIN_EFFICIENT_ROW_BYTES = 256 }; /* a 2-D copy of shorter rows cannot fill the bus */

/* A host copy of the buffer's offsets [low, high), holes included. Starts zeroed. */
struct span_cache {
    char *bytes;
    int64_t low, high;
};

struct chunk {
    struct device_buffer *buffer;
    struct span_cache *span;
    struct channel *channel;
    int slot_index;
    bool to_device;
    int64_t position, size; /* of the buffer's packed bytes, which start at the slot's first byte */
};

static inline char *chunk_get_slot(const struct chunk *chunk)
{
    return chunk->channel->slots.bytes + (size_t)chunk->slot_index * SLOT_SIZE;
}

static inline int chunk_check(const struct chunk *chunk, int code)
{
    return device_buffer_check(chunk->buffer, chunk->channel->stream.device.runtime, code);
}

int copy_engine_enqueue(const struct chunk *chunk);

enum { MAX_DIRECT_CALLS = 8 };

/* The 2-D copies between a chunk's range and a layout in host memory, which bypass the slot. */
struct direct_plan {
    struct direct_call {
        struct run device_run;
        uintptr_t host_address;
        int64_t host_pitch;
    } calls[MAX_DIRECT_CALLS];
    int count;
};

/* Returns false if the two layouts need too many calls, or their rows are too short. */
bool copy_engine_plan_direct(const struct chunk *chunk, struct copy_endpoint host,
                             struct direct_plan *plan);
int copy_engine_copy_direct(const struct chunk *chunk, const struct direct_plan *plan); /* waits */

void span_cache_clear(struct span_cache *span);

#endif
