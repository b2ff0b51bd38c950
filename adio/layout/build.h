/*
 * build.h - construct layouts.
 *
 * The result is normalised: adjacent extents are merged, contiguous loops become extents, loops
 * that continue each other become one, wrappers are folded, and an evenly spaced list becomes a
 * loop. Children are shared, never copied. Errors are ENOMEM and EOVERFLOW.
 */
#ifndef ADIO_LAYOUT_BUILD_H
#define ADIO_LAYOUT_BUILD_H

#include "adio/layout/layout.h"

/* `size` adjacent bytes at offset 0. */
int layout_create_bytes(int64_t size, struct layout **result);

/* `count` copies of `child`, with their origins at offset, offset + stride and so on. */
int layout_repeat(struct layout *child, int64_t offset, int64_t count, int64_t stride,
                  struct layout **result);

struct layout_builder {
    struct layout *node;
    size_t capacity;
    int errnum; /* the first error; later calls do nothing */
};

/*
 * Starts a sequence of at most `capacity` blocks. `storage` is NULL, or memory from malloc for
 * that many offsets, which the builder takes over. The Nth layout_add stores to nothing past
 * the Nth of them, so a long list can be built on top of the array that it is read from.
 */
void layout_begin(struct layout_builder *builder, size_t capacity, int64_t *storage);
/* Appends what layout_repeat would make. */
void layout_add(struct layout_builder *builder, struct layout *child, int64_t offset, int64_t count,
                int64_t stride);
/* Must follow layout_begin, even after a failure. */
int layout_finish(struct layout_builder *builder, struct layout **result);

/* Equality test with possible false negatives. Costs no more than building one layout. */
bool layout_matches(const struct layout *a, const struct layout *b);

#endif
