/* generic.c - the drivers for filesystems that are coherent between nodes. */
#include "adio/drivers/fuse.h"

/* A prefix can force this driver onto a client that caches negative lookups. */
int generic_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    int error = posix_open(handle, request);
    bool may_be_stale = error == ESTALE || (error == ENOENT && request->exists);
    return may_be_stale && !(handle->traits & ADIO_LOCAL) ? uncached_open(handle, request, 0)
                                                          : error;
}

/* FUSE gets this driver for a job on one node, which may still read what other nodes wrote. */
int generic_refresh(struct adio_handle *handle)
{
    return handle->traits & ADIO_DAEMON ? refresh_any_client(handle) : 0;
}

const struct adio_driver adio_generic = {
    .name = "generic",
    .open_plan = ADIO_OPEN_GENERIC,
    COHERENT_SLOTS,
};

/* For a metadata server that must not get an open from every rank. */
const struct adio_driver adio_scalable = {
    .name = "scalable",
    .open_plan = ADIO_OPEN_SCALABLE,
    COHERENT_SLOTS,
};
