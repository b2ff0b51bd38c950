/* channel.c - a bounded pool of streams and pinned buffers for each device. */
#include "adio/device/channel.h"
#include "adio/base/mutex.h"
#include "adio/base/poller.h"
#include <stdlib.h>
#include <sys/mman.h>

enum { PRIVATE_CHANNEL_COUNT = 4, SHARED_CHANNEL = PRIVATE_CHANNEL_COUNT };

struct channel_pool {
    struct device device;
    struct channel channels[PRIVATE_CHANNEL_COUNT + 1];
    struct channel_pool *next;
};

static struct channel_pool *pools;
static struct mutex pool_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
/* One for all devices, since a buffer that spans devices holds two channels, in any order. */
static struct mutex shared_mutex = MUTEX_INITIALIZER(MUTEX_GPU_SHARED_CHANNEL);
static _Thread_local int shared_channel_count; /* that this thread holds */

/* If the runtime cannot pin the pages, copies still work, but are synchronous. */
static int allocate_pinned(const struct device *device, size_t size, struct pinned_buffer *buffer)
{
    const struct runtime *runtime = device->runtime;
    *buffer = (struct pinned_buffer){.size = size};
    if (runtime->allocate_pinned)
        return runtime->allocate_pinned(device, buffer);
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return DEVICE_NO_MEMORY;
    (void)madvise(bytes, size, MADV_HUGEPAGE);
    (void)madvise(bytes, size, MADV_DONTFORK); /* copy-on-write would detach them from the GPU */
    buffer->bytes = bytes;
    (void)runtime->pin(buffer);
    return 0;
}

/* After a failure, the next call continues with what is still missing. */
static int initialize_channel(struct channel_pool *pool, struct channel *channel)
{
    const struct runtime *runtime = pool->device.runtime;
    int code = 0;
    channel->is_shared = channel == &pool->channels[SHARED_CHANNEL];
    channel->stream.device = pool->device;
    if (!channel->stream.handle && (code = runtime->create_stream(&channel->stream)) != 0)
        channel->stream.handle = NULL;
    for (int i = 0; i < SLOT_COUNT && code == 0; i++)
        if (!channel->events[i] &&
            (code = runtime->create_event(&channel->stream, &channel->events[i])) != 0)
            channel->events[i] = NULL;
    if (code == 0 &&
        (code = allocate_pinned(&pool->device, (size_t)SLOT_COUNT * SLOT_SIZE, &channel->slots)))
        channel->slots.bytes = NULL;
    return code;
}

/* A reset has destroyed the streams and events, and has unpinned the buffers. */
static void reset_pool(struct channel_pool *pool)
{
    for (struct channel *each = pool->channels; each <= &pool->channels[SHARED_CHANNEL]; each++) {
        if (each->slots.bytes)
            (void)munmap(each->slots.bytes, each->slots.size);
    }
    *pool = (struct channel_pool){.device = pool->device, .next = pool->next};
}

static struct channel_pool *get_pool(const struct device *device)
{
    struct channel_pool *pool = pools;
    while (pool && !device_equals(&pool->device, device))
        pool = pool->next;
    if (!pool && (pool = malloc(sizeof *pool))) {
        *pool = (struct channel_pool){.device = *device, .next = pools};
        pools = pool;
    }
    if (pool && pool->channels[0].stream.handle &&
        !device->runtime->is_stream_valid(&pool->channels[0].stream))
        reset_pool(pool);
    return pool;
}

int channel_acquire(const struct device *device, struct channel **result)
{
    struct channel *channel = NULL;
    int code = DEVICE_NO_MEMORY;
    mutex_lock(&pool_mutex);
    struct channel_pool *pool = get_pool(device);
    if (pool) {
        for (channel = pool->channels; channel->is_acquired;)
            channel++;
        code = channel->slots.bytes ? 0 : initialize_channel(pool, channel);
        channel->is_acquired = code == 0 && !channel->is_shared;
    }
    mutex_unlock(&pool_mutex);
    if (code == 0 && channel->is_shared && shared_channel_count++ == 0)
        mutex_lock(&shared_mutex);
    *result = code == 0 ? channel : NULL;
    return code;
}

void channel_release(struct channel *channel)
{
    if (channel->is_shared) {
        if (--shared_channel_count == 0)
            mutex_unlock(&shared_mutex);
        return;
    }
    mutex_lock(&pool_mutex);
    channel->is_acquired = false;
    mutex_unlock(&pool_mutex);
}

int channel_record_event(const struct channel *channel, int slot_index)
{
    return channel->stream.device.runtime->record_event(&channel->stream,
                                                        channel->events[slot_index]);
}

/* A copy takes tens of microseconds. A longer wait means a busy GPU, and must not occupy a core. */
int channel_wait_event(const struct channel *channel, int slot_index)
{
    enum { SPIN_NANOSECONDS = 50000, YIELD_NANOSECONDS = 5000000, SLEEP_NANOSECONDS = 100000 };
    const struct runtime *runtime = channel->stream.device.runtime;
    struct poller poller = {.start_ns = clock_nanoseconds()};
    int code;
    while ((code = runtime->query_event(channel->events[slot_index])) == runtime->not_ready) {
        uint64_t elapsed_ns = clock_nanoseconds() - poller.start_ns;
        poller.min_sleep_ns = elapsed_ns > YIELD_NANOSECONDS ? SLEEP_NANOSECONDS : 0;
        if (elapsed_ns > SPIN_NANOSECONDS)
            (void)poller_pause(&poller);
    }
    return code;
}

int channel_synchronize(const struct channel *channel, int slot_index)
{
    int code = channel_record_event(channel, slot_index);
    return code ? code : channel_wait_event(channel, slot_index);
}
