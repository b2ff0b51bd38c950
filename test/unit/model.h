/* model.h - random layouts, each with the flat list of its bytes' offsets. */
#ifndef TEST_UNIT_MODEL_H
#define TEST_UNIT_MODEL_H

#include "adio/layout/build.h"

struct model {
    struct layout *layout;
    int64_t size, low, high;
    int64_t *offsets;
};

/* Constraints on a random layout. All extent boundaries are multiples of `grain`. */
struct style {
    bool ordered;
    int64_t grain, max_length;
};

/* A random nonempty range of a tiling of a random layout. */
struct sample {
    struct model model;
    struct tiling tiling;
    int64_t position, size;
    int64_t low, high; /* the exact bounds of the range */
};

/* `size` is that of the range, or 0 for a random size. */
void sample_make(struct sample *sample, struct style style, int64_t size);
void sample_free(struct sample *sample);

/* The offset of any position of the tiling. */
int64_t sample_offset(const struct sample *sample, int64_t position);

#endif
