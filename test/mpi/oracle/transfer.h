/* transfer.h - the expected effect of a rank's transfer on the file and the buffer. */
#ifndef TEST_TRANSFER_H
#define TEST_TRANSFER_H

#include "test/mpi/oracle/image.h"
#include "test/mpi/oracle/plan.h"

struct buffer {
    unsigned char *block; /* holds all the items, and a guard on each side */
    int64_t size;
    int64_t origin; /* where offset 0 of the memory type is; it may be outside the block */
};

/* Filled from the share's seed. The caller frees `block`. */
struct buffer buffer_make(const struct plan *plan, const struct share *share);

/* The offset in the file of a byte of the view. */
int64_t oracle_offset(const struct share *share, int64_t position);

void oracle_write(const struct plan *plan, const struct share *share, struct image *image);

/* The valid byte counts of a status. They differ if the file ends inside an item. */
struct count_range {
    int64_t min, max;
};

/*
 * Applies to `expected` the read of `count` copies of the memory type from copy `first` on.
 * Bytes whose value the standard leaves open are taken from `actual`.
 */
struct count_range oracle_read(const struct plan *plan, const struct share *share, int first,
                               int count, const struct image *image, struct buffer *expected,
                               const struct buffer *actual);

#endif
