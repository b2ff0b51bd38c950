/* gluster_shard.h - keep a file's size correct on a GlusterFS volume with features.shard. */
#ifndef ADIO_GLUSTER_SHARD_H
#define ADIO_GLUSTER_SHARD_H

#include "adio/drivers/posix.h"

/* Makes the client fetch the size from the server before its next use of it. */
void shard_invalidate_size(const struct adio_handle *handle);

/* Grows the file to at least `min_size`, so that a write up to there does not change the size. */
int shard_extend_file(struct adio_handle *handle, int64_t min_size);

int shard_resize_file(struct adio_handle *handle, int64_t size);

#endif
