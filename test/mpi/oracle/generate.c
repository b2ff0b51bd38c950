#include "test/mpi/oracle/generate.h"
#include "test/mpi/harness.h"
#include <stdlib.h>

enum { STRUCT_MEMBERS = 6, LIST_BLOCKS = 3000 };

static const struct typemap *generate_leaf(struct recipe *recipe)
{
    struct random *random = &recipe->random;
    if (recipe->leaf)
        return recipe->leaf;
    if (one_in(random, 6))
        return typemap_pair(random_between(random, 0, PAIRS - 1), NATIVE);
    if (one_in(random, 3))
        return typemap_basic(KIND_BYTE, NATIVE);
    return typemap_basic((enum kind)random_below(random, KINDS), NATIVE);
}

/* Mostly small and often zero, so that extents merge; negative where blocks may overlap. */
static int64_t generate_gap(struct recipe *recipe, int64_t unit)
{
    struct random *random = &recipe->random;
    if (recipe->overlap && one_in(random, 2))
        return -unit;
    if (one_in(random, 3))
        return 0;
    return unit * random_size(random, one_in(random, 12) ? 600 : 6);
}

/* Some blocks and some lists are empty. */
static int maybe_zero(struct random *random, int value, int chances)
{
    return one_in(random, chances) ? 0 : value;
}

static const struct typemap *set_exact_bounds(struct recipe *recipe, const struct typemap *map)
{
    return recipe->exact_bounds ? typemap_resized(map, map->lb, map->extent) : map;
}

static const struct typemap *generate_strided(struct recipe *recipe, enum constructor constructor,
                                              int depth, int64_t leaves)
{
    struct random *random = &recipe->random;
    int count = random_size(random, leaves);
    int length = constructor == CONTIGUOUS ? 1 : random_size(random, leaves / count);
    const struct typemap *child = generate_type(recipe, depth - 1, leaves / count / length);
    int64_t stride = constructor == HVECTOR
                         ? length * child->extent + generate_gap(recipe, recipe->unit)
                         : length + generate_gap(recipe, 1);
    if (recipe->backwards && one_in(random, 3))
        stride = -stride;
    count = maybe_zero(random, count, 40);
    length = maybe_zero(random, length, 40);
    const struct typemap *map = typemap_strided(constructor, count, length, stride, child);
    return count && length ? map : set_exact_bounds(recipe, map);
}

static void shuffle(struct random *random, struct block *blocks, int count)
{
    for (int i = count - 1; i > 0; i--) {
        int other = random_between(random, 0, i);
        struct block swapped = blocks[i];
        blocks[i] = blocks[other];
        blocks[other] = swapped;
    }
}

static void set_displacements(struct recipe *recipe, bool scaled, struct block *blocks, int count)
{
    int64_t unit = scaled ? 1 : recipe->unit;
    int64_t next = recipe->backwards && one_in(&recipe->random, 3) ? -7 * unit : 0;
    for (int i = 0; i < count; i++) {
        int64_t gap = generate_gap(recipe, unit);
        next += i == 0 && gap < 0 ? 0 : gap;
        blocks[i].displacement = scaled ? next : next - blocks[i].child->lb;
        next += blocks[i].length * (scaled ? 1 : blocks[i].child->extent);
    }
    if (recipe->backwards && one_in(&recipe->random, 2))
        shuffle(&recipe->random, blocks, count);
}

static const struct typemap *generate_blocks(struct recipe *recipe, enum constructor constructor,
                                             int depth, int64_t leaves)
{
    struct random *random = &recipe->random;
    int max = constructor == STRUCT ? STRUCT_MEMBERS : LIST_BLOCKS;
    int count = random_size(random, leaves < max ? leaves : max);
    int max_length = random_size(random, leaves / count);
    bool uniform = constructor == INDEXED_BLOCK || constructor == HINDEXED_BLOCK;
    struct block *blocks = allocate(count * (int64_t)sizeof *blocks);
    for (int i = 0; i < count; i++) {
        blocks[i].child = i == 0 || constructor == STRUCT
                              ? generate_type(recipe, depth - 1, leaves / count / max_length)
                              : blocks[0].child;
        blocks[i].length =
            uniform ? max_length : maybe_zero(random, random_between(random, 1, max_length), 8);
    }
    set_displacements(recipe, constructor == INDEXED || constructor == INDEXED_BLOCK, blocks,
                      count);
    const struct typemap *map = typemap_blocks(constructor, maybe_zero(random, count, 40), blocks);
    free(blocks);
    return constructor == STRUCT || !map->bounded ? set_exact_bounds(recipe, map) : map;
}

static int64_t generate_shape(struct random *random, int64_t elements, struct array *array)
{
    *array = (struct array){.dimensions = random_between(random, 1, DIMENSIONS)};
    array->order = one_in(random, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    int64_t total = 1;
    for (int d = 0; d < array->dimensions; d++) {
        array->sizes[d] = random_size(random, elements / total) + 1;
        array->subsizes[d] = random_between(random, 1, array->sizes[d]);
        array->starts[d] = random_between(random, 0, array->sizes[d] - array->subsizes[d]);
        array->grid[d] = 1;
        total *= array->sizes[d];
    }
    return total;
}

void generate_darray(struct random *random, int processes, int64_t elements, struct array *array)
{
    (void)generate_shape(random, elements, array);
    array->process = random_between(random, 0, processes - 1);
    for (int factor = 2; processes > 1; factor++)
        for (; processes % factor == 0; processes /= factor)
            array->grid[random_below(random, array->dimensions)] *= factor;
    for (int d = 0; d < array->dimensions; d++) {
        bool cyclic = one_in(random, 2);
        int min = cyclic ? 1 : (array->sizes[d] + array->grid[d] - 1) / array->grid[d];
        array->distributions[d] = cyclic ? MPI_DISTRIBUTE_CYCLIC : MPI_DISTRIBUTE_BLOCK;
        array->arguments[d] = MPI_DISTRIBUTE_DFLT_DARG;
        if (array->grid[d] == 1 && one_in(random, 3))
            array->distributions[d] = MPI_DISTRIBUTE_NONE;
        else if (one_in(random, 2))
            array->arguments[d] = min + random_between(random, 0, 3);
    }
}

static const struct typemap *generate_array(struct recipe *recipe, enum constructor constructor,
                                            int depth, int64_t leaves)
{
    struct random *random = &recipe->random;
    struct array array;
    if (constructor == DARRAY)
        generate_darray(random, random_between(random, 1, 4), leaves, &array);
    else
        (void)generate_shape(random, leaves, &array);
    for (int d = 0; d < array.dimensions; d++)
        leaves /= array.sizes[d];
    const struct typemap *child = generate_type(recipe, depth - 1, leaves);
    if (child->extent <= 0 || (constructor == DARRAY && child->count == 0))
        return child; /* Open MPI rejects these */
    return typemap_array(constructor, &array, child);
}

static const struct typemap *generate_resized(struct recipe *recipe, int depth, int64_t leaves)
{
    struct random *random = &recipe->random;
    const struct typemap *child = generate_type(recipe, depth - 1, leaves);
    int64_t before = one_in(random, 3) ? generate_gap(recipe, recipe->unit) : 0;
    int64_t extent = before + child->extent + generate_gap(recipe, recipe->unit);
    if (recipe->backwards && one_in(random, 4))
        extent = recipe->unit * random_between(random, 1, 8); /* copies interleave */
    return typemap_resized(child, child->lb - before, extent > 0 ? extent : recipe->unit);
}

const struct typemap *generate_type(struct recipe *recipe, int depth, int64_t leaves)
{
    if (depth <= 0)
        return generate_leaf(recipe);
    enum constructor constructor = (enum constructor)random_below(&recipe->random, CONSTRUCTORS);
    typemap_use_large_counts(one_in(&recipe->random, 5));
    switch (constructor) {
    case CONTIGUOUS:
    case VECTOR:
    case HVECTOR:
        return generate_strided(recipe, constructor, depth, leaves);
    case SUBARRAY:
    case DARRAY:
        return generate_array(recipe, constructor, depth, leaves);
    case RESIZED:
        return generate_resized(recipe, depth, leaves);
    case DUP:
        return typemap_dup(generate_type(recipe, depth - 1, leaves));
    default:
        return generate_blocks(recipe, constructor, depth, leaves);
    }
}
