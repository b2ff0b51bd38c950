/*
 * fuse.c - the driver for a FUSE mount, whose daemon has caches that the kernel cannot drop.
 *
 * A daemon may delay writes, and for a second answer from its copy of the attributes and of a small
 * file's data. The server's reply to a sync or a change refreshes the attributes. This is the
 * observed behaviour of GlusterFS, which is assumed of every daemon but ceph-fuse.
 */
#include "adio/drivers/fuse.h"
#include "adio/base/arithmetic.h"
#include "adio/base/poller.h"
#include "adio/drivers/listing.h"
#include <fcntl.h>

/* Reserves the first byte. A change past the end could hit another node's data, or a limit. */
bool fuse_touch_file(const struct adio_handle *handle)
{
    return ERRNO_OF(fallocate(handle->fd, FALLOC_FL_KEEP_SIZE, 0, 1)) == 0;
}

/* Listing the directory as far as the file shows the daemon that another node has changed it. */
void fuse_expire_copy(const struct adio_handle *handle, int64_t age_milliseconds)
{
    int64_t remaining = CACHE_LIFETIME_MILLISECONDS - max64(age_milliseconds, 0);
    uint64_t expiry_ns = clock_nanoseconds() + (uint64_t)remaining * NS_PER_MILLISECOND;
    struct poller poller = {.max_sleep_ns = 10 * NS_PER_MILLISECOND};
    enum listing listing = listing_check(handle->fd, expiry_ns);
    if (listing != LISTING_AGREES && listing != LISTING_RENAMED)
        while (clock_nanoseconds() < expiry_ns)
            (void)poller_pause(&poller);
}

/* A write drops the copy, so there is no stale one if this process has made the last change. */
void fuse_drop_stale_copy(struct adio_handle *handle, const struct fetched_attributes *fetched)
{
    if (!(handle->traits & ADIO_DAEMON_CACHES) || !(fetched->is_changed || fetched->is_recent) ||
        (handle->seen.own_close_time && fetched->change_time_ns <= handle->seen.own_close_time) ||
        min64(fetched->size, handle->seen.size) > MAX_COPIED_FILE_BYTES)
        return;
    if (fuse_is_being_written(handle))
        (void)fuse_touch_file(handle);
    else
        fuse_expire_copy(handle, fetched->is_recent ? fetched->age_milliseconds : 0);
}

int refresh_any_client(struct adio_handle *handle)
{
    struct fetched_attributes fetched;
    if (!(handle->traits & ADIO_DAEMON))
        return client_cache_refresh(handle);
    int errnum = posix_sync_data(handle);
    if (errnum || (errnum = client_cache_fetch(handle, &fetched)))
        return errnum;
    fuse_drop_stale_copy(handle, &fetched);
    return client_cache_drop(handle, &fetched);
}

/* The page cache of a FUSE mount is write-through, so O_DSYNC is needed only without O_DIRECT. */
static int open_descriptors(struct adio_handle *handle)
{
    bool needs_dsync = !posix_open_direct(handle) && handle->writable;
    return needs_dsync ? posix_reopen(handle, O_DSYNC, &handle->spare_fd) : 0;
}

/*
 * The coherent daemon is ceph-fuse, whose own cache is always bypassed. In version 16 it retains
 * stale bytes after a direct write from the same node, and writes through that cache can hang.
 */
int fuse_start(struct adio_handle *handle, struct adio_request *request)
{
    if ((handle->traits & ADIO_DAEMON_CACHES) && client_cache_is_usable(handle))
        return posix_start(handle, request);
    return posix_write_would_hang(handle, request)
               ? EFBIG
               : client_cache_bypass(handle, request, open_descriptors);
}

/* With O_DIRECT, a coherent daemon has neither dirty nor stale data. */
static bool bypasses_all_caches(struct adio_handle *handle)
{
    return !(handle->traits & ADIO_DAEMON_CACHES) &&
           client_cache_once(handle, open_descriptors) == 0 && handle->direct_fd >= 0;
}

int fuse_flush(struct adio_handle *handle)
{
    return handle->writable && bypasses_all_caches(handle) ? 0 : posix_sync_data(handle);
}

/*
 * A reader that bypasses all caches needs the attributes only to see that its file is no longer
 * recent, for a read lease, which its first read can do without. A query can wait 5 s for
 * ceph-fuse's server, as after a rename.
 */
int fuse_refresh(struct adio_handle *handle)
{
    bool is_recent =
        client_cache_get_age_milliseconds(handle->seen.time) < CACHE_LIFETIME_MILLISECONDS;
    bool needs_attributes = !handle->writable && !is_recent && handle->seen.refreshed;
    if (needs_attributes || !bypasses_all_caches(handle))
        return refresh_any_client(handle);
    if (!handle->writable) {
        handle->seen.refreshed = true;
        handle->seen.recent = true;
    }
    return 0;
}

const struct adio_driver adio_fuse = {
    .name = "failsafe",
    .open_plan = ADIO_OPEN_FAILSAFE,
    FAILSAFE_SLOTS,
    FUSE_SLOTS,
    POSIX_BASE,
};
