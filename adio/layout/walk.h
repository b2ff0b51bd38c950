/*
 * walk.h - the only traversal of layouts. Private to this directory.
 *
 * It yields extents in bulk, as patterns, so that copying, marking and listing spend their time in
 * their own tight loops.
 */
#ifndef ADIO_LAYOUT_WALK_H
#define ADIO_LAYOUT_WALK_H

#include "adio/layout/layout.h"

/* A list of `count` extents, repeated `repeats` times. The first extent is at `offset`. */
struct pattern {
    int64_t offset;
    const int64_t *offsets; /* only their differences are significant */
    const int64_t *starts;  /* count + 1 positions, whose differences are the lengths */
    size_t count;
    int64_t repeats, stride;
};

static inline int64_t pattern_get_offset(const struct pattern *pattern, size_t index)
{
    return pattern->offsets[index] - pattern->offsets[0];
}

static inline int64_t pattern_get_length(const struct pattern *pattern, size_t index)
{
    return pattern->starts[index + 1] - pattern->starts[index];
}

/* The bytes in one repeat. */
static inline int64_t pattern_get_size(const struct pattern *pattern)
{
    return pattern->starts[pattern->count] - pattern->starts[0];
}

/* The first member of each visitor's state. `visit` returns false to end the walk. */
struct visitor {
    bool (*visit)(struct visitor *visitor, const struct pattern *pattern);
};

bool visit_run(struct visitor *visitor, const struct run *run);

/* Visits a range in the order of its positions. */
void tiling_walk(const struct tiling *tiling, int64_t position, int64_t size,
                 struct visitor *visitor);

#endif
