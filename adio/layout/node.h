/*
 * node.h - the representation of a layout. Private to this directory.
 *
 * There is one kind of node: a sequence of blocks. A block is either contiguous bytes or evenly
 * spaced copies of a child, so a loop is a node with one block. Blocks and copies are located by
 * their first byte, not by an origin: every partial sum in a descent is then the offset of a real
 * byte, and cannot overflow.
 */
#ifndef ADIO_LAYOUT_NODE_H
#define ADIO_LAYOUT_NODE_H

#include "adio/base/arithmetic.h"
#include "adio/layout/layout.h"
#include <stdatomic.h>

/* The contents of a block. The block's size determines the number of copies. */
struct block_contents {
    struct layout *child; /* NULL for contiguous bytes */
    int64_t stride;
};

struct layout {
    struct layout_shape shape;
    size_t count;     /* of blocks, none of them empty */
    int64_t *offsets; /* of each block's first byte */
    int64_t *starts;  /* each block's first position, and then the size */
    struct block_contents
        *per_block_contents; /* one for each block, or NULL if all have `common` */
    struct block_contents common;
    int64_t last_start, last_end; /* offsets of the last extent */
    uint64_t spacing;             /* like shape.bits, relative to the first byte */
    atomic_size_t references;
    int64_t only_offset, only_starts[2]; /* the arrays of a node with one block */
};

static inline bool node_is_contiguous(const struct layout *node)
{
    return node->shape.extent_count == 1;
}

/* Whether no block has a child. */
static inline bool node_is_flat(const struct layout *node)
{
    return !node->per_block_contents && !node->common.child;
}

static inline const struct block_contents *node_get_contents(const struct layout *node,
                                                             size_t block)
{
    return node->per_block_contents ? &node->per_block_contents[block] : &node->common;
}

/* Returns the offset of a block's first byte relative to the node's. */
static inline int64_t node_get_block_offset(const struct layout *node, size_t block)
{
    return node->offsets[block] - node->offsets[0];
}

/* The last of `count` ascending values that is at most `value`; 0 if there is none. */
static inline size_t find_last_at_most(const int64_t *values, size_t count, int64_t value)
{
    size_t found = 0;
    while (count > 1) {
        size_t half = count / 2;
        found += values[found + half] <= value ? half : 0;
        count -= half;
    }
    return found;
}

static inline size_t node_find_block(const struct layout *node, int64_t position)
{
    return find_last_at_most(node->starts, node->count, position);
}

/* Whether a node is one loop, which copies of the node `stride` apart simply continue. */
static inline bool node_continues(const struct layout *node, int64_t stride)
{
    int64_t span;
    return node->count == 1 && node->common.child &&
           !__builtin_mul_overflow(node->shape.size / node->common.child->shape.size,
                                   node->common.stride, &span) &&
           span == stride;
}

#endif
