/* build.c - construct, normalise and free layouts. */
#include "adio/layout/build.h"
#include "adio/base/debug.h"
#include "adio/layout/node.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A block that is being appended to a node. */
struct block {
    struct block_contents contents;
    int64_t first; /* the offset of its first byte */
    int64_t copies, size;
};

const struct layout_shape *layout_get_shape(const struct layout *layout)
{
    return &layout->shape;
}

struct layout *layout_retain(struct layout *layout)
{
    if (layout)
        atomic_fetch_add_explicit(&layout->references, 1, memory_order_relaxed);
    return layout;
}

void layout_release(struct layout *layout)
{
    if (!layout || atomic_fetch_sub_explicit(&layout->references, 1, memory_order_acq_rel) != 1)
        return;
    for (size_t i = 0; layout->per_block_contents && i < layout->count; i++)
        layout_release(layout->per_block_contents[i].child);
    layout_release(layout->common.child);
    free(layout->per_block_contents);
    if (layout->offsets != &layout->only_offset)
        free(layout->offsets);
    if (layout->starts != layout->only_starts)
        free(layout->starts);
    free(layout);
}

void layout_begin(struct layout_builder *builder, size_t capacity, int64_t *storage)
{
    struct layout *node = malloc(sizeof *node);
    *builder = (struct layout_builder){node, capacity, ENOMEM};
    if (!node) {
        free(storage);
        return;
    }
    *node = (struct layout){.shape = {.monotonic = true, .ordered = true},
                            .offsets = storage ? storage : &node->only_offset,
                            .starts = node->only_starts,
                            .references = 1};
    if (capacity > 1) {
        node->offsets = storage ? storage : reallocarray(NULL, capacity, sizeof *node->offsets);
        node->starts = reallocarray(NULL, capacity + 1, sizeof *node->starts);
        if (!node->offsets || !node->starts)
            return;
        node->starts[0] = 0;
    }
    builder->errnum = 0;
}

/* Replaces a block's child by the grandchild while that describes the same bytes. */
static void simplify_block(struct block *block)
{
    struct layout *child = block->contents.child;
    while (child->count == 1 && child->common.child) {
        int64_t inner = child->shape.size / child->common.child->shape.size;
        if (inner > 1) {
            if (block->copies > 1 && !node_continues(child, block->contents.stride))
                break;
            block->copies *= inner;
            block->contents.stride = child->common.stride;
        }
        child = child->common.child;
    }
    block->contents.child = child;
    if (node_is_contiguous(child) &&
        (block->copies == 1 || block->contents.stride == child->shape.size))
        block->contents = (struct block_contents){0};
}

/* The summary of a block, or of what precedes it, with offsets as in the node. */
struct summary {
    struct layout_shape shape;
    int64_t last_start, last_end;
};

static bool summarize_bytes(const struct block *block, struct summary *summary)
{
    int64_t end;
    if (__builtin_add_overflow(block->first, block->size, &end))
        return false;
    *summary = (struct summary){
        {block->size, block->first, end, 1, (uint64_t)block->size, true, true}, block->first, end};
    return true;
}

static bool summarize_copies(const struct block *block, struct summary *summary)
{
    const struct layout *child = block->contents.child;
    int64_t stride = block->contents.stride;
    int64_t origin = child->offsets[0];
    int64_t last_displacement;
    int64_t last;
    struct layout_shape *shape = &summary->shape;

    *shape = child->shape;
    if (__builtin_mul_overflow(block->copies - 1, stride, &last_displacement) ||
        __builtin_add_overflow(block->first, last_displacement, &last) ||
        __builtin_add_overflow(min64(block->first, last), child->shape.low - origin, &shape->low) ||
        __builtin_add_overflow(max64(block->first, last), child->shape.high - origin, &shape->high))
        return false;
    shape->size = block->size;
    shape->bits = child->spacing;
    if (block->copies > 1) {
        bool is_adjacent = stride == child->last_end - origin;
        shape->extent_count =
            (child->shape.extent_count - is_adjacent) * block->copies + is_adjacent;
        shape->bits |= (uint64_t)stride;
        shape->monotonic &= stride >= child->last_start - origin;
        shape->ordered &= stride >= child->last_end - origin;
    }
    summary->last_start = last + (child->last_start - origin);
    summary->last_end = last + (child->last_end - origin);
    return true;
}

/* Adds a block to a node's summary. Distances within a node must fit too, not only offsets. */
static bool extend_shape(struct layout *node, int64_t first, const struct summary *next)
{
    struct layout_shape *shape = &node->shape;
    int64_t span;

    if (node->count == 0) {
        *shape = next->shape;
    } else {
        if (__builtin_add_overflow(shape->size, next->shape.size, &shape->size))
            return false;
        shape->low = min64(shape->low, next->shape.low);
        shape->high = max64(shape->high, next->shape.high);
        shape->extent_count += next->shape.extent_count - (first == node->last_end);
        shape->monotonic &= next->shape.monotonic && first >= node->last_start;
        shape->ordered &= next->shape.ordered && first >= node->last_end;
        node->spacing |= (uint64_t)first - (uint64_t)node->offsets[0];
    }
    node->spacing |= next->shape.bits;
    node->last_start = next->last_start;
    node->last_end = next->last_end;
    return !__builtin_sub_overflow(shape->high, shape->low, &span);
}

/* Allocates contents for each block, once the blocks' contents differ. */
static bool separate_contents(struct layout *node, size_t capacity)
{
    node->per_block_contents = reallocarray(NULL, capacity, sizeof *node->per_block_contents);
    if (!node->per_block_contents)
        return false;
    for (size_t i = 0; i < node->count; i++)
        node->per_block_contents[i] =
            (struct block_contents){layout_retain(node->common.child), node->common.stride};
    layout_release(node->common.child);
    node->common = (struct block_contents){0};
    return true;
}

static bool store_contents(struct layout *node, size_t capacity, struct block_contents contents)
{
    if (node->count == 0) {
        node->common = contents;
    } else {
        if (!node->per_block_contents && contents.child == node->common.child &&
            contents.stride == node->common.stride)
            return true;
        if (!node->per_block_contents && !separate_contents(node, capacity))
            return false;
        node->per_block_contents[node->count] = contents;
    }
    layout_retain(contents.child);
    return true;
}

static int append_block(struct layout_builder *builder, const struct block *block)
{
    struct layout *node = builder->node;
    struct summary summary;
    bool extends_last_block = !block->contents.child && node->count > 0 &&
                              block->first == node->last_end &&
                              !node_get_contents(node, node->count - 1)->child;

    if (!(block->contents.child ? summarize_copies(block, &summary)
                                : summarize_bytes(block, &summary)))
        return EOVERFLOW;
    if (extends_last_block)
        summary.last_start = node->last_start;
    if (!extend_shape(node, block->first, &summary))
        return EOVERFLOW;
    if (!extends_last_block) {
        ASSERT(node->count < builder->capacity);
        if (!store_contents(node, builder->capacity, block->contents))
            return ENOMEM;
        node->offsets[node->count++] = block->first;
    }
    node->starts[node->count] = node->shape.size;
    return 0;
}

/* Flattened, because a list of a million entries spends its time here. */
__attribute__((flatten)) void layout_add(struct layout_builder *builder, struct layout *child,
                                         int64_t offset, int64_t count, int64_t stride)
{
    struct block block = {.contents = {child, stride}, .copies = count};

    if (builder->errnum || count <= 0 || child->count == 0)
        return;
    if (__builtin_mul_overflow(count, child->shape.size, &block.size) ||
        __builtin_add_overflow(offset, child->offsets[0], &block.first)) {
        builder->errnum = EOVERFLOW;
        return;
    }
    simplify_block(&block);
    builder->errnum = append_block(builder, &block);
}

/* Whether a node's blocks are identical and evenly spaced. */
static bool is_regular(const struct layout *node)
{
    if (node->count < 2 || node->per_block_contents)
        return false;
    for (size_t i = 1; i < node->count; i++)
        if (node->starts[i + 1] - node->starts[i] != node->starts[1] ||
            node->offsets[i] - node->offsets[i - 1] != node_get_block_offset(node, 1))
            return false;
    return true;
}

static int make_loop(const struct layout *list, struct layout **result)
{
    struct layout *child = list->common.child;
    struct layout *block;
    struct layout_builder builder;
    int errnum = child ? layout_repeat(child, 0, list->starts[1] / child->shape.size,
                                       list->common.stride, &block)
                       : layout_create_bytes(list->starts[1], &block);
    if (errnum)
        return errnum;

    struct block loop = {{block, node_get_block_offset(list, 1)},
                         list->offsets[0],
                         (int64_t)list->count,
                         list->shape.size};
    layout_begin(&builder, 1, NULL);
    simplify_block(&loop);
    if (!builder.errnum)
        builder.errnum = append_block(&builder, &loop);
    layout_release(block);
    return layout_finish(&builder, result);
}

static void *shrink_array(void *array, size_t size)
{
    void *smaller = realloc(array, size);
    return smaller ? smaller : array;
}

/* Shrinks the arrays to the merged block count, and computes the alignment bits. */
static void finalize_node(struct layout *node, size_t capacity)
{
    if (capacity > 1 && node->count > 0) {
        node->offsets = shrink_array(node->offsets, node->count * sizeof *node->offsets);
        node->starts = shrink_array(node->starts, (node->count + 1) * sizeof *node->starts);
    }
    if (node_is_contiguous(node))
        node->spacing = (uint64_t)node->shape.size;
    node->shape.bits = node->count ? node->spacing | (uint64_t)node->offsets[0] : 0;
}

int layout_finish(struct layout_builder *builder, struct layout **result)
{
    struct layout *node = builder->node;
    int errnum = builder->errnum;

    *result = NULL;
    if (!errnum && !is_regular(node)) {
        finalize_node(node, builder->capacity);
        *result = node;
        return 0;
    }
    if (!errnum)
        errnum = make_loop(node, result);
    layout_release(node);
    return errnum;
}

int layout_create_bytes(int64_t size, struct layout **result)
{
    struct layout_builder builder;
    layout_begin(&builder, 1, NULL);
    if (!builder.errnum && size > 0)
        builder.errnum = append_block(&builder, &(struct block){.copies = 1, .size = size});
    return layout_finish(&builder, result);
}

int layout_repeat(struct layout *child, int64_t offset, int64_t count, int64_t stride,
                  struct layout **result)
{
    struct layout_builder builder;
    if (count == 1 && offset == 0) {
        *result = layout_retain(child);
        return 0;
    }
    layout_begin(&builder, 1, NULL);
    layout_add(&builder, child, offset, count, stride);
    return layout_finish(&builder, result);
}

bool layout_matches(const struct layout *a, const struct layout *b)
{
    for (; a != b; a = a->common.child, b = b->common.child) {
        if (!a || !b || a->count != b->count || a->per_block_contents || b->per_block_contents ||
            a->common.stride != b->common.stride ||
            memcmp(a->offsets, b->offsets, a->count * sizeof *a->offsets) != 0 ||
            memcmp(a->starts, b->starts, (a->count + 1) * sizeof *a->starts) != 0)
            return false;
    }
    return true;
}
