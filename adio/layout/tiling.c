/* tiling.c - queries on the offsets of a tiling's bytes. */
#include "adio/layout/node.h"
#include "adio/layout/runs.h"
#include "adio/layout/walk.h"

/* Returns the offset of `position` relative to the node's first byte. */
static int64_t get_distance(const struct layout *node, int64_t position)
{
    int64_t distance = 0;
    while (position > 0) {
        size_t block = node_find_block(node, position);
        const struct block_contents *contents = node_get_contents(node, block);
        distance += node_get_block_offset(node, block);
        position -= node->starts[block];
        if (!contents->child)
            return distance + position;
        node = contents->child;
        distance += position / node->shape.size * contents->stride;
        position %= node->shape.size;
    }
    return distance;
}

static bool is_contiguous(const struct tiling *tiling)
{
    return node_is_contiguous(tiling->layout) && tiling->extent == tiling->layout->shape.size;
}

int64_t tiling_get_offset(const struct tiling *tiling, int64_t position)
{
    const struct layout *node = tiling->layout;
    if (node->count == 0)
        return tiling->origin;

    int64_t first = tiling->origin + node->offsets[0];
    if (is_contiguous(tiling))
        return first + position;
    return first + position / node->shape.size * tiling->extent +
           get_distance(node, position % node->shape.size);
}

/* The offset `distance` from the first byte of a tile. Returns false if it would overflow. */
static bool get_tile_offset(const struct tiling *tiling, int64_t tile, int64_t distance,
                            int64_t *offset)
{
    int64_t shift;
    return !__builtin_mul_overflow(tile, tiling->extent, &shift) &&
           !__builtin_add_overflow(tiling->origin, tiling->layout->offsets[0], offset) &&
           !__builtin_add_overflow(*offset, shift, offset) &&
           !__builtin_add_overflow(*offset, distance, offset);
}

static struct layout_shape make_contiguous_shape(int64_t low, int64_t size)
{
    return (struct layout_shape){size, low, low + size, 1, (uint64_t)(low | size), true, true};
}

/* Sets the bounds of a range that is not known to be ordered to those of its tiles. */
static bool enclose_tiles(const struct tiling *tiling, int64_t first, int64_t last,
                          struct layout_shape *shape)
{
    const struct layout *node = tiling->layout;
    bool forwards = tiling->extent >= 0;
    int64_t span;
    return get_tile_offset(tiling, forwards ? first : last, node->shape.low - node->offsets[0],
                           &shape->low) &&
           get_tile_offset(tiling, forwards ? last : first, node->shape.high - node->offsets[0],
                           &shape->high) &&
           !__builtin_sub_overflow(shape->high, shape->low, &span);
}

static bool is_one_extent(const struct tiling *tiling, int64_t position, int64_t size)
{
    struct run run;
    int64_t described;
    return tiling_get_runs(tiling, position, size, &run, 1, &described) == 1 && described == size &&
           run.count == 1;
}

static int64_t estimate_extent_count(const struct layout *node, int64_t size)
{
    return max64(2, size / (node->shape.size / node->shape.extent_count));
}

static bool get_noncontiguous_shape(const struct tiling *tiling, int64_t position, int64_t size,
                                    struct layout_shape *shape)
{
    const struct layout *node = tiling->layout;
    int64_t unit = node->shape.size;
    int64_t end = position + size - 1;
    int64_t first = position / unit;
    int64_t last = end / unit;
    int64_t span;

    *shape = node->shape;
    shape->size = size;
    shape->bits |= (uint64_t)tiling->origin | (last > 0 ? (uint64_t)tiling->extent : 0);
    if (last > first) {
        shape->monotonic &= tiling->extent >= node->last_start - node->offsets[0];
        shape->ordered &= tiling->extent >= node->last_end - node->offsets[0];
    }
    if (!get_tile_offset(tiling, first, get_distance(node, position % unit), &shape->low) ||
        !get_tile_offset(tiling, last, get_distance(node, end % unit) + 1, &shape->high) ||
        __builtin_sub_overflow(shape->high, shape->low, &span))
        return false;
    shape->bits |= (uint64_t)(shape->low | shape->high);

    int64_t start = shape->low;
    if (!shape->ordered && !enclose_tiles(tiling, first, last, shape))
        return false;
    if (span == size && (shape->ordered || is_one_extent(tiling, position, size)))
        *shape = make_contiguous_shape(start, size);
    else
        shape->extent_count = estimate_extent_count(node, size);
    /* A range that starts inside an extent may start beyond the next one. */
    shape->monotonic &= shape->ordered || position % unit == 0 ||
                        tiling_get_offset(tiling, position - 1) != start - 1;
    return true;
}

bool tiling_get_shape(const struct tiling *tiling, int64_t position, int64_t size,
                      struct layout_shape *shape)
{
    int64_t end;
    if (size == 0) {
        *shape = (struct layout_shape){.monotonic = true, .ordered = true};
        return true;
    }
    if (tiling->layout->count == 0 || __builtin_add_overflow(position, size, &end))
        return false;
    if (!is_contiguous(tiling))
        return get_noncontiguous_shape(tiling, position, size, shape);
    if (!get_tile_offset(tiling, 0, end, &end))
        return false;
    *shape = make_contiguous_shape(end - size, size);
    return true;
}

/*
 * The searches below return the first position from `from` on that is at least `distance` past the
 * first byte, or NOT_FOUND. They use 128 bits because the result may exceed any file offset.
 */
__extension__ typedef __int128 wide;
enum { NOT_FOUND = -1 };

static wide search_node(const struct layout *node, int64_t from, wide distance);

static wide search_copies(const struct layout *node, int64_t stride, int64_t from, wide distance)
{
    int64_t unit = node->shape.size;
    wide copy = from / unit;
    wide found = search_node(node, from % unit, distance - copy * stride);

    if (found == NOT_FOUND) {
        wide deficit = distance - (node->shape.high - 1 - node->offsets[0]) - ++copy * stride;
        if (deficit > 0 && stride <= 0)
            return NOT_FOUND;
        if (deficit > 0)
            copy += (deficit + stride - 1) / stride;
        found = search_node(node, 0, distance - copy * stride);
    }
    return copy * unit + found;
}

static wide search_node(const struct layout *node, int64_t from, wide distance)
{
    wide offset = distance + node->offsets[0];
    if (offset >= node->shape.high)
        return NOT_FOUND;
    if (offset <= node->shape.low)
        return from;

    size_t block = node_find_block(node, from);
    if (node->shape.ordered)
        block += find_last_at_most(node->offsets + block, node->count - block, (int64_t)offset);
    for (; block < node->count; block++) {
        const struct block_contents *contents = node_get_contents(node, block);
        int64_t skip = max64(0, from - node->starts[block]);
        wide rest = offset - node->offsets[block];
        wide found = rest > skip ? rest : skip;
        if (contents->child)
            found = search_copies(contents->child, contents->stride, skip, rest);
        if (found != NOT_FOUND && found < node->starts[block + 1] - node->starts[block])
            return node->starts[block] + found;
    }
    return NOT_FOUND;
}

int64_t tiling_count_bytes_below(const struct tiling *tiling, int64_t position, int64_t size,
                                 int64_t offset)
{
    const struct layout *node = tiling->layout;
    if (size == 0)
        return 0;

    wide distance = (wide)offset - tiling->origin - node->offsets[0];
    wide found =
        is_contiguous(tiling) ? distance : search_copies(node, tiling->extent, position, distance);
    if (found >= position + size || (found == NOT_FOUND && !is_contiguous(tiling)))
        return size;
    return found > position ? (int64_t)found - position : 0;
}

bool tiling_find_first_unit(const struct tiling *tiling, int64_t unit, int64_t offset,
                            int64_t *index)
{
    const struct layout *node = tiling->layout;
    if (node->count == 0 || unit <= 0)
        return false;

    wide distance = (wide)offset - tiling->origin - node->offsets[0];
    for (int64_t from = 0;;) {
        wide found = search_copies(node, tiling->extent, from, distance);
        if (found == NOT_FOUND || found > INT64_MAX - unit)
            return false;
        *index = ((int64_t)found + unit - 1) / unit;
        if (*index * unit == found)
            return true;
        /* With extent <= 0 no later tile is higher, so `unit` tiles cover every alignment. */
        if (tiling->extent <= 0 && found / node->shape.size >= (node->shape.size % unit ? unit : 1))
            return false;
        from = *index * unit;
    }
}

struct run_collector {
    struct visitor visitor;
    struct run_array list;
    int64_t bytes;
};

static bool collect_run(struct run_collector *collector, struct run run)
{
    if (!run_array_add(&collector->list, run))
        return false;
    collector->bytes += run.length * run.count;
    return true;
}

static bool collect_pattern(struct visitor *visitor, const struct pattern *pattern)
{
    struct run_collector *collector = (struct run_collector *)visitor;
    if (pattern->count == 1)
        return collect_run(collector, (struct run){pattern->offset, pattern_get_size(pattern),
                                                   pattern->stride, pattern->repeats});
    for (int64_t r = 0; r < pattern->repeats; r++) {
        int64_t start = pattern->offset + r * pattern->stride;
        for (size_t i = 0; i < pattern->count; i++)
            if (!collect_run(collector,
                             (struct run){.offset = start + pattern_get_offset(pattern, i),
                                          .length = pattern_get_length(pattern, i),
                                          .count = 1}))
                return false;
    }
    return true;
}

size_t tiling_get_runs(const struct tiling *tiling, int64_t position, int64_t size,
                       struct run *runs, size_t capacity, int64_t *described)
{
    struct run_collector collector = {{collect_pattern}, {runs, 0, capacity}, 0};
    tiling_walk(tiling, position, size, &collector.visitor);
    *described = collector.bytes;
    return collector.list.count;
}
