/* attach.c - which handles share which cache. */
#include "adio/base/poller.h"
#include "adio/cache/file_cache.h"
#include <stdlib.h>

atomic_int cache_bypass_count;
struct mutex cache_list_mutex = {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, MUTEX_CACHE_LIST};
struct cache *cache_list;
static _Atomic uint64_t budget;

int64_t cache_get_budget(void)
{
    return (int64_t)budget;
}

static struct cache **find_link(const struct identity *file)
{
    struct cache **link = &cache_list;
    while (*link && ((*link)->device != file->device || (*link)->inode != file->inode))
        link = &(*link)->next;
    return link;
}

static struct cache *create_cache(const struct storage *storage, uint64_t sequence_number)
{
    struct cache *cache = malloc(sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (struct cache){
        .device = storage->local_identity.device,
        .inode = storage->local_identity.inode,
        .is_local = storage_is_local(storage),
        .sequence_number = sequence_number,
        .io_mutex = {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, MUTEX_CACHE_IO},
        .extents_mutex = {PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, MUTEX_CACHE_EXTENTS}};
    return cache;
}

static void add_handle(struct cache_handle *handle, struct cache *cache)
{
    struct cache_handle **link = &cache->handles;
    mutex_lock(&cache->io_mutex);
    while (*link)
        link = &(*link)->next;
    *link = handle;
    handle->cache = cache;
    if (handle->can_flush_collectively) {
        cache->can_flush_collectively = true;
        cache->rank_count = handle->rank_count;
    }
    mutex_unlock(&cache->io_mutex);
    if (handle->storage->write_behind || handle->can_flush_collectively)
        counter_raise(&budget, (uint64_t)handle->storage->hints->value[HINT_WRITE_BEHIND_SIZE]);
}

/* A handle that does not cache searches again only after another cache has been created. */
int cache_attach(struct cache_handle *handle, struct error *error)
{
    static _Atomic uint64_t created_count;
    const struct identity *file = &handle->storage->local_identity;
    bool needs_cache = handle->storage->write_behind || handle->can_flush_collectively;
    if (handle->cache || (!needs_cache && handle->seen_cache_count == created_count))
        return MPI_SUCCESS;
    ENTER_INTERNAL_SCOPE();
    mutex_lock(&cache_list_mutex);
    struct cache **link = find_link(file);
    if (!*link && needs_cache && (*link = create_cache(handle->storage, created_count)))
        created_count++;
    if (*link && !handle->cache)
        add_handle(handle, *link);
    handle->seen_cache_count = created_count;
    mutex_unlock(&cache_list_mutex);
    return handle->cache || !needs_cache ? MPI_SUCCESS : error_no_memory(error);
}

/* Returns whether it was the last. Another thread may be buffering writes through another handle.
 */
static bool remove_handle(struct cache_handle *handle, struct cache *cache)
{
    struct cache_handle **link = &cache->handles;
    mutex_lock(&cache->io_mutex);
    while (*link != handle)
        link = &(*link)->next;
    *link = handle->next;
    bool is_last = !cache->handles;
    if (is_last)
        cache_mark_clean(cache, cache->write_count);
    for (struct cache_handle *other = cache->handles; other; other = other->next)
        if (other->storage->access != O_RDONLY && other->storage->is_open &&
            cache->writer == handle)
            cache->writer = other;
    if (cache->writer == handle)
        cache->writer = NULL;
    mutex_unlock(&cache->io_mutex);
    handle->cache = NULL;
    return is_last;
}

void cache_detach(struct cache_handle *handle, struct error *error)
{
    struct cache *cache = handle->cache;
    if (!cache)
        return;
    cache_enter_collective(handle); /* permanently, so that no thread claims it */
    cache_flush_file(handle, "close");
    cache_consume_error(handle, error);
    ENTER_INTERNAL_SCOPE();
    mutex_lock(&cache_list_mutex);
    bool is_last = remove_handle(handle, cache);
    if (is_last)
        *find_link(&(struct identity){.device = cache->device, .inode = cache->inode}) =
            cache->next;
    if (!cache_list)
        budget = 0;
    mutex_unlock(&cache_list_mutex);
    if (!is_last)
        return;
    for (struct poller poller = {0}; cache->reference_count;)
        poller_pause(&poller);
    dirty_free_retired_memory();
    read_ahead_clear(&cache->read_ahead);
    free(cache);
}
