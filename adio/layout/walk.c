/* walk.c - the only traversal of layouts. `offset` is always that of a node's first byte. */
#include "adio/layout/walk.h"
#include "adio/layout/node.h"

/* Many copies of a nested node with few extents are visited as one pattern, not one by one. */
enum { MAX_LIST_EXTENTS = 16, MIN_LIST_COPIES = 8 };

static bool walk_node(struct visitor *visitor, const struct layout *node, int64_t offset,
                      int64_t position, int64_t size);
static bool walk_copies(struct visitor *visitor, const struct layout *node, int64_t offset,
                        int64_t stride, int64_t position, int64_t size);

bool visit_run(struct visitor *visitor, const struct run *run)
{
    const int64_t starts[] = {0, run->length};
    return visitor->visit(
        visitor, &(struct pattern){run->offset, &run->offset, starts, 1, run->count, run->stride});
}

static bool visit_extent(struct visitor *visitor, int64_t offset, int64_t length)
{
    return visit_run(visitor, &(struct run){offset, length, length, 1});
}

struct short_list {
    struct visitor visitor;
    size_t count;
    int64_t offsets[MAX_LIST_EXTENTS], starts[MAX_LIST_EXTENTS + 1];
};

static void list_extent(struct short_list *list, int64_t offset, int64_t length)
{
    size_t n = list->count;
    if (n == 0 || list->offsets[n - 1] + (list->starts[n] - list->starts[n - 1]) != offset) {
        list->offsets[n] = offset;
        list->starts[n + 1] = list->starts[n];
        list->count++;
    }
    list->starts[list->count] += length;
}

static bool list_pattern(struct visitor *visitor, const struct pattern *pattern)
{
    for (int64_t r = 0; r < pattern->repeats; r++)
        for (size_t i = 0; i < pattern->count; i++)
            list_extent((struct short_list *)visitor,
                        pattern->offset + r * pattern->stride + pattern_get_offset(pattern, i),
                        pattern_get_length(pattern, i));
    return true;
}

/* Not inlined, to keep the list out of the frames of a deep recursion. */
__attribute__((noinline)) static bool visit_as_list(struct visitor *visitor,
                                                    const struct layout *node, int64_t offset,
                                                    int64_t stride, int64_t copies)
{
    struct short_list list = {.visitor = {list_pattern}};
    walk_node(&list.visitor, node, 0, 0, node->shape.size);
    return visitor->visit(
        visitor, &(struct pattern){offset, list.offsets, list.starts, list.count, copies, stride});
}

static bool walk_whole_copies(struct visitor *visitor, const struct layout *node, int64_t offset,
                              int64_t stride, int64_t copies)
{
    if (node_is_flat(node))
        return visitor->visit(visitor, &(struct pattern){offset, node->offsets, node->starts,
                                                         node->count, copies, stride});
    if (node_continues(node, stride))
        return walk_copies(visitor, node->common.child, offset, node->common.stride, 0,
                           copies * node->shape.size);
    if (node->shape.extent_count <= MAX_LIST_EXTENTS && copies >= MIN_LIST_COPIES)
        return visit_as_list(visitor, node, offset, stride, copies);
    for (int64_t k = 0; k < copies; k++)
        if (!walk_node(visitor, node, offset + k * stride, 0, node->shape.size))
            return false;
    return true;
}

static bool walk_copies(struct visitor *visitor, const struct layout *node, int64_t offset,
                        int64_t stride, int64_t position, int64_t size)
{
    int64_t unit = node->shape.size;
    if (node_is_contiguous(node) && stride == unit)
        return visit_extent(visitor, offset + position, size);

    int64_t copy = position < unit ? 0 : position / unit;
    position -= copy * unit;
    if (position > 0) {
        int64_t head = min64(size, unit - position);
        if (!walk_node(visitor, node, offset + copy * stride, position, head))
            return false;
        size -= head;
        copy++;
    }
    if (size >= unit) {
        int64_t whole = size / unit;
        if (!walk_whole_copies(visitor, node, offset + copy * stride, stride, whole))
            return false;
        size -= whole * unit;
        copy += whole;
    }
    return size == 0 || walk_node(visitor, node, offset + copy * stride, 0, size);
}

/* Counts the blocks from `first` that end by `end`. Exponential search limits cache misses. */
static size_t count_blocks_ending_by(const struct layout *node, size_t first, int64_t end)
{
    const int64_t *starts = node->starts + first;
    size_t remaining = node->count - first;
    size_t bound = 1;

    while (bound < remaining && starts[bound] < end)
        bound *= 2;
    return find_last_at_most(starts, (bound < remaining ? bound : remaining) + 1, end);
}

static bool walk_node(struct visitor *visitor, const struct layout *node, int64_t offset,
                      int64_t position, int64_t size)
{
    int64_t end = position + size;
    size_t block = position ? node_find_block(node, position) : 0;

    while (position < end) {
        const struct block_contents *contents = node_get_contents(node, block);
        int64_t first = offset + node_get_block_offset(node, block);
        int64_t skip = position - node->starts[block];
        size_t blocks = 1;
        bool should_continue;

        if (node_is_flat(node) && skip == 0 && node->starts[block + 1] <= end) {
            blocks = count_blocks_ending_by(node, block, end);
            should_continue =
                visitor->visit(visitor, &(struct pattern){first, node->offsets + block,
                                                          node->starts + block, blocks, 1, 0});
        } else {
            int64_t part = min64(end, node->starts[block + 1]) - position;
            should_continue = contents->child ? walk_copies(visitor, contents->child, first,
                                                            contents->stride, skip, part)
                                              : visit_extent(visitor, first + skip, part);
        }
        if (!should_continue)
            return false;
        block += blocks;
        position = node->starts[block];
    }
    return true;
}

void tiling_walk(const struct tiling *tiling, int64_t position, int64_t size,
                 struct visitor *visitor)
{
    if (size > 0)
        walk_copies(visitor, tiling->layout, tiling->origin + tiling->layout->offsets[0],
                    tiling->extent, position, size);
}
