/* fuse.h - slots and helpers for a FUSE mount, whose daemon has caches behind the kernel's. */
#ifndef ADIO_FUSE_H
#define ADIO_FUSE_H

#include "adio/drivers/client_cache.h"

/* A daemon may cache a copy of a file up to this size: for a second, counted in whole seconds. */
enum { MAX_COPIED_FILE_BYTES = 1024 * 1024 };

int fuse_start(struct adio_handle *handle, struct adio_request *request);
int fuse_flush(struct adio_handle *handle);
int fuse_refresh(struct adio_handle *handle);

#define FUSE_SLOTS .start = fuse_start, .flush = fuse_flush, .refresh = fuse_refresh

/* The refresh of a driver that uses the page cache, and that a prefix may force onto FUSE. */
int refresh_any_client(struct adio_handle *handle);

static inline bool fuse_is_being_written(const struct adio_handle *handle)
{
    return handle->modified || (handle->writable && handle->seen.changes);
}

/*
 * Drops the daemon's copy, and returns whether that refreshed the attributes too. It changes the
 * modification time and no data, so it is only for a file that is being written.
 */
bool fuse_touch_file(const struct adio_handle *handle);

/* Drops the daemon's copy of a file that changed so long ago, or waits until it has expired. */
void fuse_expire_copy(const struct adio_handle *handle, int64_t age_milliseconds);

/* Between the two steps of a refresh: calls one of those two, if the daemon may have a stale copy.
 */
void fuse_drop_stale_copy(struct adio_handle *handle, const struct fetched_attributes *fetched);

#endif
