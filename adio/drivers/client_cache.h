/* client_cache.h - driver slots for a filesystem whose clients cache data and attributes. */
#ifndef ADIO_CLIENT_CACHE_H
#define ADIO_CLIENT_CACHE_H

#include "adio/drivers/posix.h"

/* A timestamp younger than this may hide a change, and a FUSE daemon's copy may still exist. */
enum { CACHE_LIFETIME_MILLISECONDS = 2000 };

/*
 * Only a read-only file that has stopped changing is read through the page cache, since a
 * read-ahead in progress survives the dropping of that cache.
 */
static inline bool client_cache_is_usable(const struct adio_handle *handle)
{
    return (handle->traits & ADIO_LOCAL) ||
           (!handle->writable && !handle->seen.changes && !handle->seen.recent);
}

/* Runs `prepare` until it has succeeded once on this handle. Uses handle->state. */
int client_cache_once(struct adio_handle *handle, int (*prepare)(struct adio_handle *handle));

/* Starts the request on direct_fd, or on the O_DSYNC descriptor spare_fd. `prepare` opens them. */
int client_cache_bypass(struct adio_handle *handle, struct adio_request *request,
                        int (*prepare)(struct adio_handle *handle));

/* Slots. After a refresh, the size includes what other nodes have flushed. */
int client_cache_start(struct adio_handle *handle, struct adio_request *request);
int client_cache_size(struct adio_handle *handle, int64_t *size);
int client_cache_flush(struct adio_handle *handle);
int client_cache_refresh(struct adio_handle *handle);

int64_t client_cache_get_age_milliseconds(int64_t change_time_ns);

/* The two steps of a refresh. Between them, a driver drops the caches of its daemon. */
struct fetched_attributes {
    int64_t size, change_time_ns;
    int64_t age_milliseconds;
    bool is_recent;  /* younger than CACHE_LIFETIME_MILLISECONDS */
    bool is_changed; /* since handle->seen */
    bool is_cache_stale;
};
int client_cache_fetch(struct adio_handle *handle, struct fetched_attributes *fetched);
int client_cache_drop(struct adio_handle *handle, const struct fetched_attributes *fetched);

/* Slots of failsafe.c that its variants share. */
int failsafe_open(struct adio_handle *handle, const struct adio_open_request *request);
int failsafe_get_size(struct adio_handle *handle, int64_t *size);

#define FAILSAFE_SLOTS \
    .open = failsafe_open, .close = posix_close, .test = posix_test, .size = failsafe_get_size

#define CLIENT_CACHE_SLOTS \
    .start = client_cache_start, .flush = client_cache_flush, .refresh = client_cache_refresh

#endif
