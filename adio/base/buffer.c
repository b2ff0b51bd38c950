/* buffer.c - page-aligned scratch buffers, pooled between calls. */
#include "adio/base/buffer.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { POOL_COUNT = 2, MAX_FREE_BUFFERS = 4 };

static struct pool {
    int64_t size;
    _Atomic(char *) free_buffers[MAX_FREE_BUFFERS];
} pools[POOL_COUNT] = {{.size = BUFFER_DEFAULT_SIZE}, {.size = BUFFER_LARGE_SIZE}};

/* Returns NULL if `size` is too large to pool. */
static struct pool *find_pool(int64_t size)
{
    for (int i = 0; i < POOL_COUNT; i++)
        if (size <= pools[i].size)
            return &pools[i];
    return NULL;
}

char *buffer_acquire(int64_t size)
{
    struct pool *pool = find_pool(size);
    void *buffer = NULL;
    for (int i = 0; pool && !buffer && i < MAX_FREE_BUFFERS; i++)
        buffer = atomic_exchange(&pool->free_buffers[i], NULL);
    size_t capacity = (size_t)(pool ? pool->size : size);
    return buffer || posix_memalign(&buffer, (size_t)getpagesize(), capacity) == 0 ? buffer : NULL;
}

void buffer_release(char *buffer, int64_t size)
{
    struct pool *pool = find_pool(size);
    for (int i = 0; pool && buffer && i < MAX_FREE_BUFFERS; i++)
        buffer = atomic_exchange(&pool->free_buffers[i], buffer);
    free(buffer);
}
