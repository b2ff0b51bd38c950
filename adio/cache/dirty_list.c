/* dirty_list.c - the caches that need a flush, so that idle files cost nothing. */
#include "adio/cache/file_cache.h"

static struct mutex dirty_list_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
struct cache *_Atomic cache_dirty_list; /* sorted by sequence_number */

static struct cache *_Atomic *find_link(uint64_t min_sequence_number)
{
    struct cache *_Atomic *link = &cache_dirty_list;
    while (*link && (*link)->sequence_number < min_sequence_number)
        link = &(*link)->next_dirty;
    return link;
}

void cache_mark_dirty(struct cache *cache)
{
    cache->write_count++;
    if (cache->is_dirty)
        return;
    ENTER_INTERNAL_SCOPE();
    mutex_lock(&dirty_list_mutex);
    if (!cache->is_dirty) {
        struct cache *_Atomic *link = find_link(cache->sequence_number);
        cache->next_dirty = *link;
        *link = cache;
        cache->is_dirty = true;
    }
    mutex_unlock(&dirty_list_mutex);
    flush_task_wake();
}

/* Either this sees the write_count of a concurrent cache_mark_dirty, or that sees !is_dirty. */
void cache_mark_clean(struct cache *cache, uint64_t write_count)
{
    mutex_lock(&dirty_list_mutex);
    if (atomic_exchange(&cache->is_dirty, false)) {
        if (cache->write_count == write_count)
            *find_link(cache->sequence_number) = cache->next_dirty;
        else
            cache->is_dirty = true;
    }
    mutex_unlock(&dirty_list_mutex);
}

struct cache *cache_acquire_next_dirty(uint64_t *cursor)
{
    mutex_lock(&dirty_list_mutex);
    struct cache *cache = *find_link(*cursor);
    if (cache) {
        cache->reference_count++;
        *cursor = cache->sequence_number + 1;
    }
    mutex_unlock(&dirty_list_mutex);
    return cache;
}
