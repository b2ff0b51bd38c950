/*
 * gluster_shard.c - keep a file's size correct on a GlusterFS volume with features.shard.
 *
 * There the size is a counter on the server. A client adds the distance by which a write or a
 * truncate passes the size that it has cached, so two nodes that each append 1000 bytes leave a
 * size of 3000. Brio therefore changes the size only by ftruncate, under a lock, after it has
 * refreshed that cache.
 */
#include "adio/drivers/gluster_shard.h"
#include "adio/base/mutex.h"
#include "adio/base/poller.h"
#include "adio/base/signals.h"
#include "adio/drivers/fuse.h"
#include <fcntl.h>

static const int64_t size_lock_offset = INT64_C(1) << 62;

/* The byte-range lock belongs to the descriptor, which threads share. */
static struct mutex size_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);

/* A listing reaches the shard translator, which the cache of attributes hides from a stat. */
void shard_invalidate_size(const struct adio_handle *handle)
{
    fuse_expire_copy(handle, 0);
}

/* The application's lock on the whole file covers the byte too, and may never be released. */
static bool is_locked_by_application(const struct adio_handle *handle)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = size_lock_offset, .l_len = 1};
    return fcntl(handle->fd, F_OFD_GETLK, &lock) < 0 ||
           (lock.l_type != F_UNLCK && lock.l_start != size_lock_offset);
}

/* Returns an errno value. Under the application's lock, it succeeds without taking one. */
static int lock_size(struct adio_handle *handle)
{
    struct poller poller = {200 * NS_PER_MICROSECOND, 200 * NS_PER_MICROSECOND, 0};
    int error;
    while ((error = posix_lock(handle, ADIO_LOCK_EXCLUSIVE, size_lock_offset, 1)) == EAGAIN) {
        if (is_locked_by_application(handle))
            return 0;
        (void)poller_pause(&poller);
    }
    return error;
}

/* The reply to the sync replaces the cached attributes, which a listing may leave in place. */
static int fetch_size(struct adio_handle *handle, int64_t *size)
{
    shard_invalidate_size(handle);
    int error = posix_sync_data(handle);
    return error ? error : client_cache_size(handle, size);
}

static int change_size(struct adio_handle *handle, int64_t size, bool may_shrink)
{
    int64_t old_size = 0;
    BLOCK_SIGNALS_IN_SCOPE(); /* a handler may write dirty data, and would wait for size_mutex */
    mutex_lock(&size_mutex);
    int error = lock_size(handle);
    if (!error) {
        error = fetch_size(handle, &old_size);
        if (!error && (may_shrink || size > old_size))
            error = posix_resize(handle, size);
        else
            size = old_size;
        int unlock_error = posix_lock(handle, ADIO_UNLOCK, size_lock_offset, 1);
        error = error ? error : unlock_error;
    }
    if (!error)
        handle->seen.size = size;
    mutex_unlock(&size_mutex);
    return error;
}

int shard_extend_file(struct adio_handle *handle, int64_t min_size)
{
    return min_size <= handle->seen.size ? 0 : change_size(handle, min_size, false);
}

int shard_resize_file(struct adio_handle *handle, int64_t size)
{
    return change_size(handle, size, true);
}
