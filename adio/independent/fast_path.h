/* fast_path.h - the fast path of a small contiguous independent call, without a transfer. */
#ifndef ADIO_FAST_PATH_H
#define ADIO_FAST_PATH_H

#include "adio/cache/cache.h"

enum { FAST_PATH_SIZE = 2048 };

/* Transfers and counts the bytes, and returns how many there were. A write bypasses the cache. */
int64_t fast_path_transfer(struct cache_handle *cache, bool writing, char *memory, int64_t offset,
                           int64_t size, struct error *error);

#endif
