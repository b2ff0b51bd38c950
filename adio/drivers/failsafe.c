/*
 * failsafe.c - the driver for a filesystem that Brio cannot trust.
 *
 * It uses no locks and no mappings, and keeps data out of the client's cache.
 */
#include "adio/drivers/client_cache.h"
#include "adio/drivers/filesystem.h"
#include "adio/drivers/size_probe.h"
#include <fcntl.h>

/* A user-space filesystem replaces the C library's calls, and makes up its descriptors. */
static bool is_emulated(const struct adio_handle *handle)
{
    char path[DESCRIPTOR_PATH_SIZE];
    return (handle->traits & FILESYSTEM_UNKNOWN) &&
           !posix_exists((struct adio_name){AT_FDCWD, posix_get_descriptor_path(handle->fd, path)});
}

int failsafe_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    enum { TIMEOUT_MILLISECONDS = 5000 };
    int error = uncached_open(handle, request, TIMEOUT_MILLISECONDS);
    if (!error && is_emulated(handle))
        handle->traits = ADIO_LOCAL; /* no kernel cache is involved, and statx would fail */

    /* Cached attributes cannot show that a read-only file has stopped changing. */
    if (handle->traits & FILESYSTEM_STALE_ATTRIBUTES)
        handle->seen.changes = true;
    return error;
}

int failsafe_get_size(struct adio_handle *handle, int64_t *size)
{
    if (handle->traits & ADIO_LOCAL)
        return posix_size(handle, size);
    int error = client_cache_size(handle, size);
    if (!error && (handle->traits & FILESYSTEM_STALE_ATTRIBUTES))
        *size = probe_file_size(handle, *size);
    return error;
}

const struct adio_driver adio_failsafe = {
    .name = "failsafe",
    .open_plan = ADIO_OPEN_FAILSAFE,
    FAILSAFE_SLOTS,
    CLIENT_CACHE_SLOTS,
    POSIX_BASE,
};

/* For OrangeFS, whose client caches pages for 500 ms and writes them back later. */
const struct adio_driver adio_scalable_cached = {
    .name = "scalable",
    .open_plan = ADIO_OPEN_SCALABLE,
    FAILSAFE_SLOTS,
    CLIENT_CACHE_SLOTS,
    POSIX_BASE,
};
