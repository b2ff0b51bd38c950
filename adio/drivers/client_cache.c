/*
 * client_cache.c - bypass or invalidate the kernel's caches of data and attributes.
 *
 * Transfers use O_DIRECT, which network filesystems allow at any alignment.
 */
#include "adio/drivers/client_cache.h"
#include "adio/base/clock.h"
#include "adio/base/poller.h"
#include "adio/base/signals.h"
#include "adio/drivers/filesystem.h"
#include <fcntl.h>
#include <sys/stat.h>

int client_cache_once(struct adio_handle *handle, int (*prepare)(struct adio_handle *handle))
{
    enum { UNPREPARED, PREPARING, PREPARED };
    for (struct poller poller = {0}; handle->state != PREPARED; poller_pause(&poller)) {
        BLOCK_SIGNALS_IN_SCOPE(); /* a handler may write dirty data, and would deadlock */
        int expected = UNPREPARED;
        if (atomic_compare_exchange_strong(&handle->state, &expected, PREPARING)) {
            int errnum = prepare(handle);
            handle->state = errnum ? UNPREPARED : PREPARED;
            return errnum;
        }
    }
    return 0;
}

/* The O_DSYNC descriptor is for the writes that O_DIRECT rejects. */
static int open_descriptors(struct adio_handle *handle)
{
    (void)posix_open_direct(handle);
    return handle->writable ? posix_reopen(handle, O_DSYNC, &handle->spare_fd) : 0;
}

int client_cache_bypass(struct adio_handle *handle, struct adio_request *request,
                        int (*prepare)(struct adio_handle *handle))
{
    int errnum = client_cache_once(handle, prepare);
    if (errnum)
        return errnum;
    int fd = request->writing && handle->spare_fd >= 0 ? handle->spare_fd : handle->fd;
    return posix_start_on(request, fd, handle->direct_fd, 1);
}

int client_cache_start(struct adio_handle *handle, struct adio_request *request)
{
    return client_cache_is_usable(handle) ? posix_start(handle, request)
                                          : client_cache_bypass(handle, request, open_descriptors);
}

int client_cache_flush(struct adio_handle *handle)
{
    return handle->traits & ADIO_LOCAL ? 0 : posix_sync_data(handle);
}

static int query_server(const struct adio_handle *handle, struct statx *status)
{
    return ERRNO_OF(
        statx(handle->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, status));
}

int client_cache_size(struct adio_handle *handle, int64_t *size)
{
    struct statx status;
    int errnum = query_server(handle, &status);
    *size = errnum ? 0 : (int64_t)status.stx_size;
    return errnum;
}

int64_t client_cache_get_age_milliseconds(int64_t change_time_ns)
{
    return ((int64_t)clock_read(CLOCK_REALTIME) - change_time_ns) / (int64_t)NS_PER_MILLISECOND;
}

/* Equal timestamps prove nothing about a file that changed within a clock tick of the last fetch.
 */
int client_cache_fetch(struct adio_handle *handle, struct fetched_attributes *fetched)
{
    struct adio_attributes *seen = &handle->seen;
    struct statx status;
    int errnum = query_server(handle, &status);
    if (errnum)
        return errnum;
    fetched->size = (int64_t)status.stx_size;
    fetched->change_time_ns = status.stx_ctime.tv_sec * 1000000000 + status.stx_ctime.tv_nsec;
    fetched->age_milliseconds = client_cache_get_age_milliseconds(fetched->change_time_ns);
    fetched->is_changed =
        fetched->size != seen->size || fetched->change_time_ns != seen->time || handle->modified;
    fetched->is_cache_stale = !seen->refreshed || fetched->is_changed || seen->recent;
    fetched->is_recent =
        fetched->is_cache_stale && fetched->age_milliseconds < CACHE_LIFETIME_MILLISECONDS;
    if (fetched->is_changed && seen->refreshed)
        seen->changes = true;
    seen->recent = fetched->is_recent;
    return 0;
}

/* A read that O_DIRECT rejects uses the page cache, so unreliable attributes never preserve it. */
int client_cache_drop(struct adio_handle *handle, const struct fetched_attributes *fetched)
{
    if (!fetched->is_cache_stale && !(handle->traits & FILESYSTEM_STALE_ATTRIBUTES))
        return 0;
    handle->seen.size = fetched->size;
    handle->seen.time = fetched->change_time_ns;
    handle->seen.refreshed = true;
    return posix_fadvise(handle->fd, 0, 0, POSIX_FADV_DONTNEED);
}

/* The attributes show bytes that other nodes appended, and the drop bytes that they changed. */
int client_cache_refresh(struct adio_handle *handle)
{
    struct fetched_attributes fetched;
    if (handle->traits & ADIO_LOCAL)
        return 0;
    int errnum = client_cache_fetch(handle, &fetched);
    return errnum ? errnum : client_cache_drop(handle, &fetched);
}
