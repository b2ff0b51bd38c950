#include "test/mpi/oracle/typemap.h"
#include "test/mpi/access.h"
#include "test/mpi/harness.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct typemap *all_maps;
static bool large_counts;

#if MPI_LIBRARY_HAS_LARGE_COUNTS
#define EITHER(small, large) (large_counts ? (large) : (small))
#else
#define EITHER(small, large) (small)
#endif

static const char *const names[CONSTRUCTORS] = {
    "contiguous",     "vector", "hvector",  "indexed", "hindexed", "indexed_block",
    "hindexed_block", "struct", "subarray", "darray",  "resized",  "dup"};

void typemap_use_large_counts(bool large)
{
    large_counts = large;
}

static struct typemap *create_typemap(enum representation representation)
{
    struct typemap *map = allocate(sizeof *map);
    map->representation = representation;
    map->next = all_maps;
    all_maps = map;
    return map;
}

static void add_item(struct typemap *map, int64_t offset, enum kind kind)
{
    if (map->count == map->capacity) {
        map->capacity = 2 * map->capacity + 4;
        map->items = reallocate(map->items, map->capacity * (int64_t)sizeof *map->items);
    }
    int size = kind_size(kind, map->representation);
    if (map->count == 0 || offset < map->low)
        map->low = offset;
    if (map->count == 0 || offset + size > map->high)
        map->high = offset + size;
    map->items[map->count++] = (struct item){offset, kind};
    map->size += size;
}

static void add_copy(struct typemap *map, const struct typemap *child, int64_t origin)
{
    for (int64_t i = 0; i < child->count; i++)
        add_item(map, origin + child->items[i].offset, child->items[i].kind);
    int64_t lb = origin + child->lb;
    int64_t ub = lb + child->extent;
    if (map->bounded && map->lb + map->extent > ub)
        ub = map->lb + map->extent;
    if (!map->bounded || lb < map->lb)
        map->lb = lb;
    map->extent = ub - map->lb;
    map->bounded = true;
}

static void add_block(struct typemap *map, const struct typemap *child, int64_t origin, int length)
{
    for (int i = 0; i < length; i++)
        add_copy(map, child, origin + i * child->extent);
}

static bool is_derived(MPI_Datatype type)
{
    int integers;
    int combiner;
#if MPI_LIBRARY_HAS_LARGE_COUNTS
    MPI_Count counts[4];
    (void)integers;
    MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
#else
    MPI_Type_get_envelope(type, &integers, &integers, &integers, &combiner);
#endif
    return combiner != MPI_COMBINER_NAMED;
}

static const struct typemap *finish_typemap(struct typemap *map)
{
    if (is_derived(map->type))
        MPI_Type_commit(&map->type);
    if (map->representation == NATIVE) {
        MPI_Aint lb;
        MPI_Aint extent;
        MPI_Type_get_extent(map->type, &lb, &extent);
        map->lb = lb;
        map->extent = extent;
    }
    return map;
}

static void set_description(struct typemap *map, enum constructor constructor, int64_t first,
                            int64_t second, int64_t third, const struct typemap *child)
{
    (void)snprintf(map->text, sizeof map->text, "%s(%" PRId64 ",%" PRId64 ",%" PRId64 ",%.120s)",
                   names[constructor], first, second, third, child->text);
}

static const struct typemap *finish_predefined(struct typemap *map, MPI_Datatype type)
{
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Type_get_name(type, name, &(int){0});
    (void)snprintf(map->text, sizeof map->text, "%s", name);
    map->type = type;
    map->extent = map->size;
    return finish_typemap(map);
}

const struct typemap *typemap_basic(enum kind kind, enum representation representation)
{
    struct typemap *map = create_typemap(representation);
    add_item(map, 0, kind);
    return finish_predefined(map, kind_type(kind));
}

const struct typemap *typemap_pair(int pair, enum representation representation)
{
    const MPI_Datatype types[PAIRS] = {MPI_SHORT_INT,  MPI_2INT,     MPI_FLOAT_INT,
                                       MPI_DOUBLE_INT, MPI_LONG_INT, MPI_LONG_DOUBLE_INT};
    const enum kind firsts[PAIRS] = {KIND_SHORT,  KIND_INT,  KIND_FLOAT,
                                     KIND_DOUBLE, KIND_LONG, KIND_LONG_DOUBLE};
    struct typemap *map = create_typemap(representation);
    add_item(map, 0, firsts[pair]);
    bool padded = representation == NATIVE && map->size < (int64_t)sizeof(int);
    add_item(map, padded ? (int64_t)sizeof(int) : map->size, KIND_INT);
    return finish_predefined(map, types[pair]);
}

const struct typemap *typemap_strided(enum constructor constructor, int count, int length,
                                      int64_t stride, const struct typemap *child)
{
    struct typemap *map = create_typemap(child->representation);
    MPI_Datatype old = child->type;
    set_description(map, constructor, count, length, stride, child);
    if (constructor == CONTIGUOUS) {
        length = 1;
        stride = child->extent;
        EITHER(MPI_Type_contiguous(count, old, &map->type),
               MPI_Type_contiguous_c(count, old, &map->type));
    } else if (constructor == VECTOR) {
        EITHER(MPI_Type_vector(count, length, (int)stride, old, &map->type),
               MPI_Type_vector_c(count, length, stride, old, &map->type));
        stride *= child->extent;
    } else {
        EITHER(MPI_Type_create_hvector(count, length, stride, old, &map->type),
               MPI_Type_create_hvector_c(count, length, stride, old, &map->type));
    }
    for (int i = 0; i < count; i++)
        add_block(map, child, i * stride, length);
    return finish_typemap(map);
}

/* A list of blocks in each of the forms that some constructor takes. */
struct lists {
    int *lengths, *indices;
    MPI_Aint *addresses;
    MPI_Count *large_lengths, *large_displacements;
    MPI_Datatype *types;
};

static int construct_blocks(enum constructor constructor, int n, const struct lists *l,
                            MPI_Datatype *type)
{
    MPI_Datatype old = l->types[0];
    int length = l->lengths[0];
    switch (constructor) {
    case INDEXED:
        return EITHER(MPI_Type_indexed(n, l->lengths, l->indices, old, type),
                      MPI_Type_indexed_c(n, l->large_lengths, l->large_displacements, old, type));
    case HINDEXED:
        return EITHER(
            MPI_Type_create_hindexed(n, l->lengths, l->addresses, old, type),
            MPI_Type_create_hindexed_c(n, l->large_lengths, l->large_displacements, old, type));
    case INDEXED_BLOCK:
        return EITHER(
            MPI_Type_create_indexed_block(n, length, l->indices, old, type),
            MPI_Type_create_indexed_block_c(n, length, l->large_displacements, old, type));
    case HINDEXED_BLOCK:
        return EITHER(
            MPI_Type_create_hindexed_block(n, length, l->addresses, old, type),
            MPI_Type_create_hindexed_block_c(n, length, l->large_displacements, old, type));
    default:
        return EITHER(
            MPI_Type_create_struct(n, l->lengths, l->addresses, l->types, type),
            MPI_Type_create_struct_c(n, l->large_lengths, l->large_displacements, l->types, type));
    }
}

const struct typemap *typemap_blocks(enum constructor constructor, int count,
                                     const struct block *blocks)
{
    struct typemap *map = create_typemap(blocks[0].child->representation);
    int64_t array_bytes = (count + 1) * (int64_t)sizeof(MPI_Count);
    struct lists lists = {allocate(array_bytes), allocate(array_bytes), allocate(array_bytes),
                          allocate(array_bytes), allocate(array_bytes), allocate(array_bytes)};
    bool scaled = constructor == INDEXED || constructor == INDEXED_BLOCK;
    for (int i = 0; i == 0 || i < count; i++) {
        const struct block *block = &blocks[i];
        lists.large_lengths[i] = lists.lengths[i] = block->length;
        lists.large_displacements[i] = lists.addresses[i] = block->displacement;
        lists.indices[i] = (int)block->displacement;
        lists.types[i] = block->child->type;
        if (i < count)
            add_block(map, block->child, block->displacement * (scaled ? block->child->extent : 1),
                      block->length);
    }
    OK(construct_blocks(constructor, count, &lists, &map->type));
    set_description(map, constructor, count, blocks[0].length, blocks[0].displacement,
                    blocks[0].child);
    free(lists.lengths);
    free(lists.indices);
    free(lists.addresses);
    free(lists.large_lengths);
    free(lists.large_displacements);
    free(lists.types);
    return finish_typemap(map);
}

static bool darray_owns(const struct array *array, int dimension, int index)
{
    int coordinate = array->process;
    for (int d = array->dimensions - 1; d > dimension; d--)
        coordinate /= array->grid[d];
    int processes = array->grid[dimension];
    int block = array->arguments[dimension];
    if (array->distributions[dimension] == MPI_DISTRIBUTE_NONE)
        return true;
    if (block == MPI_DISTRIBUTE_DFLT_DARG &&
        array->distributions[dimension] == MPI_DISTRIBUTE_BLOCK)
        block = (array->sizes[dimension] + processes - 1) / processes;
    else if (block == MPI_DISTRIBUTE_DFLT_DARG)
        block = 1;
    return index / block % processes == coordinate % processes;
}

static bool array_includes(enum constructor constructor, const struct array *array, int element)
{
    for (int i = 0; i < array->dimensions; i++) {
        int d = array->order == MPI_ORDER_FORTRAN ? i : array->dimensions - 1 - i;
        int index = element % array->sizes[d];
        element /= array->sizes[d];
        if (constructor == DARRAY
                ? !darray_owns(array, d, index)
                : index < array->starts[d] || index >= array->starts[d] + array->subsizes[d])
            return false;
    }
    return true;
}

static int construct_array(enum constructor constructor, const struct array *a, MPI_Datatype old,
                           MPI_Datatype *type)
{
    __attribute__((unused)) MPI_Count large[3][DIMENSIONS];
    int processes = 1;
    for (int d = 0; d < a->dimensions; d++) {
        large[0][d] = a->sizes[d];
        large[1][d] = a->subsizes[d];
        large[2][d] = a->starts[d];
        processes *= a->grid[d];
    }
    if (constructor == SUBARRAY)
        return EITHER(MPI_Type_create_subarray(a->dimensions, a->sizes, a->subsizes, a->starts,
                                               a->order, old, type),
                      MPI_Type_create_subarray_c(a->dimensions, large[0], large[1], large[2],
                                                 a->order, old, type));
    return EITHER(
        MPI_Type_create_darray(processes, a->process, a->dimensions, a->sizes, a->distributions,
                               a->arguments, a->grid, a->order, old, type),
        MPI_Type_create_darray_c(processes, a->process, a->dimensions, large[0], a->distributions,
                                 a->arguments, a->grid, a->order, old, type));
}

const struct typemap *typemap_array(enum constructor constructor, const struct array *array,
                                    const struct typemap *child)
{
    struct typemap *map = create_typemap(child->representation);
    int elements = 1;
    for (int d = 0; d < array->dimensions; d++)
        elements *= array->sizes[d];
    for (int i = 0; i < elements; i++)
        if (array_includes(constructor, array, i))
            add_copy(map, child, i * child->extent);
    map->lb = 0;
    map->extent = elements * child->extent;
    OK(construct_array(constructor, array, child->type, &map->type));
    set_description(map, constructor, array->dimensions, array->sizes[0], elements, child);
    return finish_typemap(map);
}

const struct typemap *typemap_resized(const struct typemap *child, int64_t lb, int64_t extent)
{
    struct typemap *map = create_typemap(child->representation);
    add_copy(map, child, 0);
    map->lb = lb;
    map->extent = extent;
    EITHER(MPI_Type_create_resized(child->type, lb, extent, &map->type),
           MPI_Type_create_resized_c(child->type, lb, extent, &map->type));
    set_description(map, RESIZED, 1, lb, extent, child);
    return finish_typemap(map);
}

const struct typemap *typemap_dup(const struct typemap *child)
{
    struct typemap *map = create_typemap(child->representation);
    add_copy(map, child, 0);
    MPI_Type_dup(child->type, &map->type);
    set_description(map, DUP, 1, 1, 0, child);
    return finish_typemap(map);
}

int64_t typemap_offset(const struct typemap *map, int64_t index)
{
    return index / map->count * map->extent + map->items[index % map->count].offset;
}

void typemap_free_all(void)
{
    while (all_maps) {
        struct typemap *map = all_maps;
        all_maps = map->next;
        if (is_derived(map->type))
            MPI_Type_free(&map->type);
        free(map->items);
        free(map);
    }
}
