/* uncached.c - open a file, bypassing the client's lookup cache. */
#include "adio/base/poller.h"
#include "adio/drivers/listing.h"
#include "adio/drivers/posix.h"
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * A client caches negative entries, and entries of files that have since been renamed. NFS repeats
 * the lookup once it sees that the directory has changed, and FUSE on an attempt to create the
 * name. A hard link to a directory is such an attempt, and always fails.
 */
static void refresh_name(struct adio_name name, unsigned traits)
{
    ENTER_INTERNAL_SCOPE();
    char path[PATH_MAX];
    struct statx status;
    (void)snprintf(path, sizeof path, "%s", name.path);
    const char *directory = dirname(path);
    (void)statx(name.directory, directory, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status);
    if (traits & ADIO_DAEMON)
        (void)!linkat(name.directory, directory, name.directory, name.path, 0);
}

/*
 * A daemon may resolve a name to a renamed file for a second, but its listings are current. If they
 * still disagree after two seconds, its inode numbers are unreliable, and are not used again.
 */
static bool has_outdated_name(const struct adio_handle *handle, int waited_milliseconds)
{
    static atomic_bool has_unreliable_listings;
    if (!(handle->traits & ADIO_DAEMON_CACHES) || handle->modified || has_unreliable_listings)
        return false;
    enum listing listing = listing_check(handle->fd, UINT64_MAX);
    if (listing != LISTING_DIFFERS && listing != LISTING_RENAMED)
        return false;
    has_unreliable_listings = waited_milliseconds > 2000;
    return !has_unreliable_listings;
}

int uncached_open(struct adio_handle *handle, const struct adio_open_request *request,
                  int timeout_milliseconds)
{
    /* A daemon's cached entry cannot be invalidated, so the ranks compare their inodes. */
    if (handle->traits & (ADIO_LOCAL | ADIO_DAEMON) && !request->disputed) {
        int error = posix_open(handle, request);
        if (handle->traits & ADIO_LOCAL || (error != ENOENT && error != ESTALE))
            return error;
    }
    struct poller poller = {.min_sleep_ns = NS_PER_MILLISECOND, .max_sleep_ns = NS_PER_SECOND};
    for (int elapsed_milliseconds = 0;;) {
        bool is_last_attempt = elapsed_milliseconds >= timeout_milliseconds;
        refresh_name(request->name, handle->traits);
        int error = posix_open(handle, request);
        if (!error && !is_last_attempt && request->disputed &&
            has_outdated_name(handle, elapsed_milliseconds)) {
            (void)posix_close(handle);
            error = ESTALE;
        }
        if (is_last_attempt || !(error == ESTALE || (error == ENOENT && request->exists)))
            return error;
        elapsed_milliseconds = (int)(poller_pause(&poller) / NS_PER_MILLISECOND);
    }
}
