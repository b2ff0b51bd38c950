/* mapping.h - write many small extents through a shared mapping of the file. */
#ifndef ADIO_MAPPING_H
#define ADIO_MAPPING_H

#include "adio.h"
#include <sys/uio.h>

/* Starts zeroed. */
struct mapping {
    char *address;
    int64_t low, high;
};

/*
 * Maps [low, high) and more, and grows a local file to `high`. Leaves no address if it cannot, or
 * if stores would allocate the holes around the range.
 */
void mapping_begin(struct mapping *mapping, const struct adio_handle *handle, int64_t low,
                   int64_t high);
void mapping_end(struct mapping *mapping);

/* Copies `size` packed bytes to extents of a mapping. Returns whether all arrived. */
bool mapping_copy(const struct iovec *extents, size_t count, const char *packed, size_t size);

#endif
