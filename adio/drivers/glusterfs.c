/*
 * glusterfs.c - the driver for GlusterFS's FUSE client.
 *
 * It avoids the syncs of fuse.c, which make a server wait for its disk, and also drops the client's
 * read-ahead. It relies on observed behaviour, which test/testbeds/check-gluster checks.
 */
#include "adio/base/debug.h"
#include "adio/base/descriptors.h"
#include "adio/drivers/filesystem.h"
#include "adio/drivers/fuse.h"
#include "adio/drivers/gluster_shard.h"
#include <fcntl.h>
#include <unistd.h>

/*
 * The daemon sees the flags of the open, and the kernel the current ones. O_DIRECT is set after the
 * open, since the servers would pass it to their disks, which reject unaligned writes after the
 * client has acknowledged them. A reader also keeps `fd` for reads through the page cache.
 */
static int set_direct_flag(struct adio_handle *handle)
{
    if (handle->writable)
        return ERRNO_OF(fcntl(handle->fd, F_SETFL, O_DIRECT));
    if (posix_reopen(handle, 0, &handle->spare_fd) == 0 &&
        fcntl(handle->spare_fd, F_SETFL, O_DIRECT) < 0) {
        (void)close(handle->spare_fd);
        handle->spare_fd = -1;
    }
    return 0;
}

static int get_direct_fd(const struct adio_handle *handle)
{
    return handle->spare_fd >= 0 ? handle->spare_fd : handle->fd;
}

static int glusterfs_start(struct adio_handle *handle, struct adio_request *request)
{
    ASSERT(request->count == 1);
    if (client_cache_is_usable(handle))
        return posix_start(handle, request);
    int errnum = client_cache_once(handle, set_direct_flag);
    if (!errnum && request->writing && (handle->traits & FILESYSTEM_SHARDED))
        errnum = shard_extend_file(handle, request->pieces->offset + request->pieces->size);
    return errnum ? errnum : posix_start_on(request, get_direct_fd(handle), -1, 1);
}

/*
 * Every close, and not only the last, waits until the server has this node's writes. It would also
 * release the application's record locks, so this syncs if the application has the file open.
 */
static int glusterfs_flush(struct adio_handle *handle)
{
    if (application_has_file_open(handle->fd))
        return posix_sync_data(handle);
    int duplicate = fcntl(handle->fd, F_DUPFD_CLOEXEC, 0);
    if (duplicate >= 0 && close(duplicate) == 0)
        return 0;
    return duplicate < 0 || errno == EINTR ? posix_sync_data(handle) : errno;
}

/* A flush by a close does not refresh the attributes. */
static void glusterfs_revalidate(struct adio_handle *handle)
{
    if (!fuse_touch_file(handle))
        (void)posix_sync_data(handle);
}

/*
 * Read-ahead ends at a nonsequential read, such as one of byte 0. If the daemon has no copy of the
 * file, the reply also refreshes the attributes. Returns whether the read succeeded.
 */
static bool drop_read_ahead(struct adio_handle *handle)
{
    char byte;
    ssize_t size;
    return client_cache_once(handle, set_direct_flag) == 0 &&
           (handle->writable || handle->spare_fd >= 0) &&
           ERRNO_OF(size = pread(get_direct_fd(handle), &byte, 1, 0)) == 0 && size == 1;
}

/* Refreshes the daemon's attributes by the cheapest call that applies: read, fallocate or sync. */
static int glusterfs_refresh(struct adio_handle *handle)
{
    struct fetched_attributes fetched;
    int64_t size;
    if (handle->traits & FILESYSTEM_SHARDED)
        shard_invalidate_size(handle);
    bool needs_sync = handle->seen.size <= MAX_COPIED_FILE_BYTES && !fuse_is_being_written(handle);
    int errnum = needs_sync ? 0 : glusterfs_flush(handle); /* a sync flushes too */
    if (errnum)
        return errnum;
    bool has_read = handle->seen.size > MAX_COPIED_FILE_BYTES && posix_size(handle, &size) == 0 &&
                    size > MAX_COPIED_FILE_BYTES && drop_read_ahead(handle);
    bool has_touched = !has_read && fuse_is_being_written(handle) && fuse_touch_file(handle);
    errnum = has_read || has_touched ? 0 : posix_sync_data(handle);
    if (errnum || (errnum = client_cache_fetch(handle, &fetched)))
        return errnum;
    if (!has_touched)
        fuse_drop_stale_copy(handle, &fetched);
    if (!has_read && handle->seen.refreshed && (fetched.is_changed || fetched.is_recent))
        (void)drop_read_ahead(handle);
    return client_cache_drop(handle, &fetched);
}

static int glusterfs_resize(struct adio_handle *handle, int64_t size)
{
    return (handle->traits & FILESYSTEM_SHARDED ? shard_resize_file : posix_resize)(handle, size);
}

static int glusterfs_allocate(struct adio_handle *handle, int64_t size)
{
    int errnum = handle->traits & FILESYSTEM_SHARDED ? shard_extend_file(handle, size) : 0;
    return errnum ? errnum : posix_allocate(handle, size);
}

const struct adio_driver adio_glusterfs = {
    .name = "failsafe",
    .open_plan = ADIO_OPEN_FAILSAFE,
    .capabilities = DRIVER_CAP_EXACT_WRITES,
    .start = glusterfs_start,
    .revalidate = glusterfs_revalidate,
    .resize = glusterfs_resize,
    .allocate = glusterfs_allocate,
    .lock = posix_lock,
    .flush = glusterfs_flush,
    .refresh = glusterfs_refresh,
    FAILSAFE_SLOTS,
    POSIX_COMMON,
};
