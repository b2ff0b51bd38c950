/*
 * layout.h - the byte offsets of a datatype, stored as nested loops and never flattened.
 *
 * A layout maps "positions" (its data bytes, numbered from 0 in typemap order) to "offsets"
 * (distances from an origin). Layouts are immutable and reference-counted, so threads can share
 * them. The only cursor is a position: every function seeks to it in logarithmic time.
 *
 * Nothing here depends on MPI. Errors are errno values.
 */
#ifndef ADIO_LAYOUT_H
#define ADIO_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct layout;

struct layout_shape {
    int64_t size;         /* data bytes */
    int64_t low;          /* minimum offset; 0 if there is no data */
    int64_t high;         /* one past the maximum offset */
    int64_t extent_count; /* an upper bound, but 1 only if contiguous */
    uint64_t bits;        /* its lowest set bit divides the boundaries of every extent */
    bool monotonic;       /* no extent starts before the previous one starts */
    bool ordered;         /* no extent starts before the previous one ends */
};

const struct layout_shape *layout_get_shape(const struct layout *layout);
struct layout *layout_retain(struct layout *layout);
void layout_release(struct layout *layout); /* accepts NULL */

/* An infinite repetition of a layout: copy k has its origin at origin + k * extent. */
struct tiling {
    const struct layout *layout;
    int64_t origin;
    int64_t extent;
};

/* `count` extents of `length` bytes, the first at `offset` and each `stride` after the last. */
struct run {
    int64_t offset, length, stride, count;
};

/*
 * Computes the shape of positions [position, position + size). `low` and `high` are exact if it is
 * ordered and enclose it otherwise; `extent_count` is an estimate, but is 1 exactly if it is
 * contiguous. Returns false on overflow. The functions below assume a range that passed.
 */
bool tiling_get_shape(const struct tiling *tiling, int64_t position, int64_t size,
                      struct layout_shape *shape);

/* The offset of one position. */
int64_t tiling_get_offset(const struct tiling *tiling, int64_t position);

/* How many of the `size` bytes of an ordered range lie at offsets below `offset`. */
int64_t tiling_count_bytes_below(const struct tiling *tiling, int64_t position, int64_t size,
                                 int64_t offset);

/*
 * Sets *index to the first `unit`-byte group of positions whose first byte is at or after `offset`,
 * for a monotonic layout. Returns false if there is none or it would overflow.
 */
bool tiling_find_first_unit(const struct tiling *tiling, int64_t unit, int64_t offset,
                            int64_t *index);

/*
 * Describes the start of a range, in order, in at most `capacity` runs. Returns the run count, and
 * sets *described to their bytes: `size` unless `capacity` was too small.
 */
size_t tiling_get_runs(const struct tiling *tiling, int64_t position, int64_t size,
                       struct run *runs, size_t capacity, int64_t *described);

enum copy_mode {
    COPY_CACHED,   /* the target is read again soon */
    COPY_STREAMING /* it is not: long extents may bypass the cache */
};

/*
 * One side of a copy. With a tiling, offset x is at address base + x. Without one it is contiguous,
 * and position x is there. `base` is an integer because it is often no address itself (MPI_BOTTOM;
 * a buffer minus a file offset).
 */
struct copy_endpoint {
    const struct tiling *tiling;
    int64_t position;
    uintptr_t base;
};

/*
 * Copies between two ranges of equal size. No byte outside the target's extents is ever stored to,
 * nor is any page read that holds none of the source's.
 */
void endpoint_copy(struct copy_endpoint to, struct copy_endpoint from, int64_t size,
                   enum copy_mode mode);

/* Returns the address of `size` bytes if a constant-time test shows them contiguous; else NULL. */
char *endpoint_get_address(struct copy_endpoint endpoint, int64_t size);

/* Copy between runs and packed bytes. They return the bytes copied. */
int64_t runs_gather(const struct run *runs, size_t count, uintptr_t base, void *packed);
int64_t runs_scatter(const struct run *runs, size_t count, uintptr_t base, const void *packed);

#endif
