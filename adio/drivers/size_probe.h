/* size_probe.h - find a file's size by reading, where the client caches its attributes. */
#ifndef ADIO_SIZE_PROBE_H
#define ADIO_SIZE_PROBE_H

#include "adio.h"

/*
 * Returns the size that one-byte reads through the handle's driver show. It takes two reads if
 * `cached_size` is correct, and otherwise a binary search. If a read fails, returns `cached_size`.
 */
int64_t probe_file_size(struct adio_handle *handle, int64_t cached_size);

#endif
