/*
 * nfs.c - the driver for NFS, whose clients cache and write back whole pages.
 *
 * When two clients write different bytes of one page, the later write-back undoes the other's.
 * Linux writes back only the bytes that were written while a process holds any lock on the file,
 * even a lock that `nolock` keeps local. So a rank takes a guard lock, on a byte that no file
 * reaches, before it writes part of a page. It unlocks at the next flush, since the guard conflicts
 * with an application's lock on the whole file.
 *
 * The guard costs three RPCs, and the client may read the page first. So a short write that is
 * probably alone in its flush, or that is one of many in a queue, uses O_DIRECT: one RPC.
 */
#include "adio/base/arithmetic.h"
#include "adio/base/debug.h"
#include "adio/base/descriptors.h"
#include "adio/base/poller.h"
#include "adio/base/signals.h"
#include "adio/drivers/filesystem.h"
#include "adio/drivers/fuse.h"
#include <fcntl.h>
#include <unistd.h>

/* handle->state has these flags, and counts the writes in progress that rely on the guard. */
enum { GUARD_LOCKED = 1, GUARD_CHANGING = 2, HAS_DIRECT_WRITE = 4, GUARDED_WRITE = 8 };

enum { MAX_DIRECT_BYTES = MIB }; /* the longest WRITE RPC */

static int nfs_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    enum { TIMEOUT_MILLISECONDS = 100 };
    return uncached_open(handle, request, TIMEOUT_MILLISECONDS);
}

static int set_guard(struct adio_handle *handle, enum adio_lock how)
{
    return posix_lock(handle, how, INT64_MAX - 1 - handle->rank, 1);
}

/*
 * Returns whether the guard is locked; the caller then subtracts GUARDED_WRITE after its write.
 * If not, opens spare_fd with O_DSYNC, which has the same effect at a round trip a write, or sets
 * *errnum.
 */
static bool acquire_guard(struct adio_handle *handle, int *errnum)
{
    for (struct poller poller = {0};; poller_pause(&poller)) {
        int state = handle->state;
        if (state & GUARD_LOCKED) {
            if (atomic_compare_exchange_strong(&handle->state, &state, state + GUARDED_WRITE))
                return true;
            continue;
        }
        BLOCK_SIGNALS_IN_SCOPE(); /* a handler may write dirty data, and would deadlock */
        if (state == GUARD_CHANGING ||
            !atomic_compare_exchange_strong(&handle->state, &state, GUARD_CHANGING))
            continue;
        bool is_locked = handle->spare_fd < 0 && set_guard(handle, ADIO_LOCK_SHARED) == 0;
        if (!is_locked && handle->spare_fd < 0)
            *errnum = posix_reopen(handle, O_DSYNC, &handle->spare_fd);
        handle->state = is_locked ? GUARD_LOCKED + GUARDED_WRITE : 0;
        return is_locked;
    }
}

/* Whether a write of part of a page should use direct_fd, which this opens. */
static bool choose_direct_write(struct adio_handle *handle, const struct adio_request *request)
{
    int state = handle->state;
    if (state == HAS_DIRECT_WRITE)
        return request->may_defer && request->pieces->size < getpagesize() &&
               handle->direct_fd >= 0;
    if (state || request->pieces->size > MAX_DIRECT_BYTES ||
        !(handle->traits & FILESYSTEM_UNALIGNED_DIRECT_IO))
        return false;
    BLOCK_SIGNALS_IN_SCOPE();
    if (!atomic_compare_exchange_strong(&handle->state, &state, GUARD_CHANGING))
        return false;
    bool has_direct_fd = posix_open_direct(handle);
    handle->state = HAS_DIRECT_WRITE;
    return has_direct_fd;
}

/* After a write in progress in another thread, or a failure, the next flush tries again. */
static void release_guard(struct adio_handle *handle)
{
    int state = HAS_DIRECT_WRITE;
    if (atomic_compare_exchange_strong(&handle->state, &state, 0) || state != GUARD_LOCKED)
        return;
    BLOCK_SIGNALS_IN_SCOPE();
    if (atomic_compare_exchange_strong(&handle->state, &state, GUARD_CHANGING))
        handle->state = set_guard(handle, ADIO_UNLOCK) ? GUARD_LOCKED : 0;
}

static int nfs_start(struct adio_handle *handle, struct adio_request *request)
{
    const struct adio_piece *extent = request->pieces;
    int errnum = 0;
    ASSERT(request->count == 1);
    if (!request->writing || ((extent->offset | extent->size) & (getpagesize() - 1)) == 0)
        return posix_start(handle, request);
    if (choose_direct_write(handle, request)) {
        errnum = posix_start_on(request, handle->fd, handle->direct_fd, 1);
    } else if (acquire_guard(handle, &errnum)) {
        request->may_defer = false; /* the write only copies to the page cache */
        errnum = posix_start(handle, request);
        handle->state -= GUARDED_WRITE;
    } else {
        return errnum ? errnum : posix_start_on(request, handle->spare_fd, -1, 1);
    }
    if (application_has_file_open(handle->fd))
        release_guard(handle);
    return errnum;
}

/* Also reports a deferred ENOSPC. */
static int nfs_flush(struct adio_handle *handle)
{
    int errnum = client_cache_flush(handle);
    release_guard(handle);
    return errnum;
}

static int nfs_sync(struct adio_handle *handle)
{
    int errnum = posix_sync(handle);
    release_guard(handle);
    return errnum;
}

/*
 * Dropping the cache skips a page that any process on this node has dirtied since the sync, and the
 * rest of that page stays stale. Taking a lock makes the client write back and drop them all.
 * An input file that has not changed needs neither.
 */
static int nfs_refresh(struct adio_handle *handle)
{
    struct fetched_attributes fetched;
    if (handle->seen.refreshed && !handle->writable && client_cache_is_usable(handle) &&
        !(handle->traits & (ADIO_DAEMON | FILESYSTEM_STALE_ATTRIBUTES)) &&
        client_cache_fetch(handle, &fetched) == 0 && !fetched.is_cache_stale)
        return 0;
    int64_t byte = INT64_MAX - UINT32_MAX - handle->rank;
    int error = posix_lock(handle, ADIO_LOCK_SHARED, byte, 1);
    if (!error)
        (void)posix_lock(handle, ADIO_UNLOCK, byte, 1);
    else
        error = handle->modified ? posix_sync(handle) : 0;
    return error ? error : refresh_any_client(handle);
}

/*
 * The client attributes a change of the file to its own concurrent writes, and would go on serving
 * pages that lack another node's bytes to read(2). So a writer drops its pages, which are clean
 * now. A forked child shares the open file description, and would keep the guard after the close.
 */
static int nfs_close(struct adio_handle *handle)
{
    if (handle->modified)
        posix_advise(handle, POSIX_FADV_DONTNEED);
    (void)release_guard(handle); /* without a child, the close unlocks it anyway */
    return posix_close(handle);
}

const struct adio_driver adio_nfs = {
    .name = "nfs",
    .open_plan = ADIO_OPEN_GENERIC,
    .capabilities = ADIO_CAP_LOCKS,

    .open = nfs_open,
    .start = nfs_start,
    .test = posix_test,
    .size = client_cache_size,
    .flush = nfs_flush,
    .refresh = nfs_refresh,

    .close = nfs_close,
    .version = BRIO_DRIVER_VERSION,
    .remove = posix_remove,
    .resize = posix_resize,
    .allocate = posix_allocate,
    .sync = nfs_sync,
    .lock = posix_lock,
};
