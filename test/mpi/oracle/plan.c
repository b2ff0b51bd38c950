#include "test/mpi/oracle/plan.h"
#include "test/mpi/harness.h"
#include "test/mpi/oracle/generate.h"
#include "test/mpi/oracle/image.h"
#include <stdlib.h>

enum {
    MAX_DEPTH = 5,
    TYPE_LEAVES = 4000, /* in one type; a larger transfer repeats it */
    SPAN_PER_ITEM = 32, /* bounds the holes, and so the oracle's memory and time */
    SPAN_ALLOWANCE = 1 << 18,
    RECORD_FIELDS = 4
};

static int64_t min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t round_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static int64_t get_span_limit(const struct plan *plan)
{
    return SPAN_ALLOWANCE + SPAN_PER_ITEM * plan->scale;
}

/* ---- The etype ---- */

static const struct typemap *make_record(struct random *random, const enum kind *kinds, int fields,
                                         enum representation representation)
{
    struct block blocks[RECORD_FIELDS];
    int64_t next = 0;
    for (int i = 0; i < fields; i++) {
        blocks[i] = (struct block){1, next, typemap_basic(kinds[i], representation)};
        next += blocks[i].child->extent + (one_in(random, 2) ? random_below(random, 5) : 0);
    }
    return typemap_resized(typemap_blocks(STRUCT, fields, blocks), 0, next);
}

static void choose_etype(struct plan *plan, struct random *random)
{
    enum representation representation = plan->representation;
    enum kind kinds[RECORD_FIELDS];
    for (int i = 0; i < RECORD_FIELDS; i++)
        kinds[i] = (enum kind)random_below(random, KINDS);
    if (representation == NATIVE && one_in(random, 2)) {
        plan->etype = typemap_basic(KIND_BYTE, NATIVE);
        plan->memory_etype = NULL;
    } else if (one_in(random, 4)) {
        int fields = random_between(random, 2, RECORD_FIELDS);
        plan->etype = make_record(random, kinds, fields, representation);
        plan->memory_etype = make_record(random, kinds, fields, NATIVE);
    } else if (representation != USER && one_in(random, 5)) {
        int pair = random_between(random, 0, PAIRS - 1);
        plan->etype = typemap_pair(pair, representation);
        plan->memory_etype = typemap_pair(pair, NATIVE);
    } else {
        plan->etype = typemap_basic(kinds[0], representation);
        plan->memory_etype = typemap_basic(kinds[0], NATIVE);
    }
}

static int64_t get_max_leaves(const struct plan *plan)
{
    return min(plan->scale, TYPE_LEAVES) / plan->etype->count + 1;
}

/* ---- Views ---- */

/* Whether each item starts at least `distance` (if 0, its predecessor's size) after the last. */
static bool is_ascending(const struct typemap *map, int64_t distance)
{
    if (map->count == 0 || map->extent <= 0 || map->items[0].offset < 0)
        return false;
    for (int64_t i = 0; i < map->count; i++) {
        int64_t step = distance ? distance : kind_size(map->items[i].kind, map->representation);
        if (typemap_offset(map, i + 1) < map->items[i].offset + step)
            return false;
    }
    return true;
}

static const struct typemap *generate_filetype(const struct plan *plan, struct random *random,
                                               int max_depth, int64_t leaves)
{
    /* The byte order of two overlapping items is defined only if they are equal. */
    bool overlap = plan->read_only && plan->memory_etype && plan->etype->count == 1;
    for (;;) {
        struct recipe recipe = {.random = {random_next(random)},
                                .leaf = plan->memory_etype ? plan->etype : NULL,
                                .unit = plan->etype->extent,
                                .overlap = overlap && one_in(random, 2),
                                .exact_bounds = plan->representation != NATIVE};
        const struct typemap *map =
            generate_type(&recipe, random_between(random, 0, max_depth), leaves);
        bool valid = map->count > 0 && map->high + map->extent < get_span_limit(plan);
        if (valid && !recipe.overlap)
            valid = is_ascending(map, 0);
        for (int64_t i = 0; valid && i < map->count; i++)
            valid = map->extent > 0 && map->items[i].offset >= 0 &&
                    typemap_offset(map, i + 1) >= map->items[i].offset;
        if (valid)
            return map;
    }
}

static const struct typemap *generate_frame(uint64_t seed, const struct typemap *leaf, int64_t unit,
                                            int64_t leaves)
{
    struct recipe recipe = {.random = {seed}, .leaf = leaf, .unit = unit, .exact_bounds = true};
    int depth = random_between(&recipe.random, 0, 2);
    return generate_type(&recipe, depth, leaves);
}

/* Each rank has its own part of a slot, and one random frame repeats the slot for all. */
static void interleave_views(struct plan *plan, struct random *random)
{
    int64_t unit = plan->etype->extent;
    int64_t inner = random_size(random, get_max_leaves(plan));
    int64_t outer = get_max_leaves(plan) / inner;
    int64_t slot = 0;
    bool is_uniform = one_in(random, 2);
    for (int r = 0; r < ranks; r++) {
        struct share *share = &plan->shares[r];
        share->filetype =
            is_uniform && r > 0 ? share[-1].filetype : generate_filetype(plan, random, 2, inner);
        share->displacement = slot;
        slot += round_up(share->filetype->high, unit) + (one_in(random, 5) ? unit : 0);
    }
    const struct typemap *probe =
        typemap_resized(typemap_basic(KIND_BYTE, plan->representation), 0, slot);
    const struct typemap *frame;
    uint64_t seed;
    do {
        seed = random_next(random);
        frame = generate_frame(seed, probe, unit, outer);
    } while (!is_ascending(frame, slot) ||
             frame->high + frame->extent > 2 * slot + get_span_limit(plan));
    for (int r = 0; r < ranks; r++) {
        struct share *share = &plan->shares[r];
        share->filetype =
            generate_frame(seed, typemap_resized(share->filetype, 0, slot), unit, outer);
    }
}

static void distribute_views(struct plan *plan, struct random *random)
{
    struct array array;
    generate_darray(random, ranks, get_max_leaves(plan) * ranks, &array);
    for (array.process = 0; array.process < ranks; array.process++)
        plan->shares[array.process].filetype = typemap_array(DARRAY, &array, plan->etype);
}

/* ---- Buffers ---- */

static bool copies_overlap(const struct typemap *map, int count)
{
    int64_t extent = llabs(map->extent);
    int64_t copies = extent ? min(count, (map->high - map->low) / extent + 1) : min(count, 2);
    bool *is_used = allocate(map->high - map->low + copies * extent);
    bool overlap = false;
    for (int64_t copy = 0; copy < copies; copy++) {
        for (int64_t i = 0; i < map->count; i++) {
            bool *byte = &is_used[copy * extent + map->items[i].offset - map->low];
            for (int remaining = kind_size(map->items[i].kind, NATIVE); remaining > 0;
                 remaining--, byte++) {
                overlap |= *byte;
                *byte = true;
            }
        }
    }
    free(is_used);
    return overlap;
}

static int64_t get_size_in_file(const struct plan *plan, const struct typemap *memory)
{
    return plan->memory_etype ? memory->count / plan->etype->count * plan->etype->size
                              : memory->size;
}

/* Chooses a buffer that occupies at most `capacity` bytes in the file. */
static void choose_memory(const struct plan *plan, struct random *random, struct share *share,
                          int64_t capacity)
{
    int64_t items = plan->scale / 2 + random_below(random, plan->scale) + 1;
    bool may_overlap = plan->write && plan->representation == NATIVE;
    bool idle = capacity == 0 || one_in(random, 8);
    for (;;) {
        struct recipe recipe = {.random = {random_next(random)},
                                .leaf = plan->memory_etype,
                                .unit = one_in(random, 2) ? 1 : 8,
                                .backwards = one_in(random, 2),
                                .overlap = may_overlap && one_in(random, 6)};
        int depth = one_in(random, 4) ? 0 : random_between(random, 1, MAX_DEPTH);
        const struct typemap *map = generate_type(&recipe, depth, get_max_leaves(plan));
        if (one_in(random, 16))
            map = typemap_resized(map, map->lb, -map->extent);
        int64_t size = get_size_in_file(plan, map);
        if (map->high - map->low + llabs(map->extent) > get_span_limit(plan) ||
            (!idle && (size == 0 || size > capacity)))
            continue;
        int64_t count = size == 0 ? 3 : 0;
        if (!idle)
            count = min(min(items / map->count + 1, capacity / size),
                        get_span_limit(plan) / (llabs(map->extent) + 1) + 1);
        share->memory = map;
        share->count = (int)count;
        share->size = count * size;
        if (may_overlap || !copies_overlap(map, share->count))
            return;
    }
}

/* How many bytes of a view lie within the span that a case may use. */
static int64_t get_view_capacity(const struct plan *plan, const struct typemap *filetype)
{
    if (filetype->size == 0)
        return 0;
    return (get_span_limit(plan) / filetype->extent + 1) * filetype->size;
}

/* plan.c ---- Complete plans ---- */

static int64_t count_tiles(const struct plan *plan, const struct share *share)
{
    int64_t end = share->start * plan->etype->size + share->size;
    return share->size ? (end + share->filetype->size - 1) / share->filetype->size : 0;
}

/* The same view, except that its second half is displaced by a terabyte. */
static const struct typemap *displace_second_half(const struct plan *plan,
                                                  const struct typemap *filetype, int64_t tiles)
{
    int64_t distance = round_up(2 * REGION_DISTANCE, plan->etype->extent);
    return typemap_strided(HVECTOR, 2, (int)(tiles / 2 + 1), distance, filetype);
}

static void plan_shared_view(struct plan *plan, struct random *random, int64_t displacement)
{
    const struct typemap *filetype =
        generate_filetype(plan, random, MAX_DEPTH, get_max_leaves(plan));
    int64_t next = random_below(random, 2 * filetype->size / plan->etype->size);
    int64_t tiles = 0;
    for (int i = 0; i < ranks; i++) {
        struct share *share = &plan->shares[plan->access->collective ? i : plan->turns[i]];
        *share = (struct share){.filetype = filetype, .displacement = displacement, .start = next};
        choose_memory(plan, random, share, get_view_capacity(plan, filetype));
        next += share->size / plan->etype->size;
        if (share->size)
            tiles = count_tiles(plan, share);
    }
    if (plan->far && one_in(random, 2))
        filetype = displace_second_half(plan, filetype, tiles);
    for (int r = 0; r < ranks; r++)
        plan->shares[r].filetype = filetype;
}

static void plan_individual_views(struct plan *plan, struct random *random, int64_t displacement)
{
    bool is_disjoint = one_in(random, plan->read_only ? 2 : 4);
    bool far_halves = plan->far && one_in(random, 2);
    bool from_start = one_in(random, 2);
    if (!is_disjoint && one_in(random, 5))
        distribute_views(plan, random);
    else if (!is_disjoint)
        interleave_views(plan, random);
    for (int i = 0; i < ranks; i++) {
        struct share *share = &plan->shares[plan->turns[i]];
        if (is_disjoint)
            share->filetype = generate_filetype(plan, random, MAX_DEPTH, get_max_leaves(plan));
        const struct typemap *filetype = share->filetype;
        share->displacement += displacement;
        if (!from_start)
            share->start = random_below(random, 2 * filetype->size / plan->etype->size);
        choose_memory(plan, random, share, get_view_capacity(plan, filetype));
        int64_t tiles = count_tiles(plan, share);
        if (is_disjoint && plan->write)
            displacement += (tiles > 0) * ((tiles - 1) * filetype->extent + filetype->high);
        if (far_halves && share->size && !(is_disjoint && plan->write))
            share->filetype = displace_second_half(plan, filetype, tiles);
        else if (plan->far && one_in(random, 2))
            share->displacement +=
                REGION_DISTANCE * (is_disjoint ? random_between(random, 1, 3) : 1);
    }
}

void plan_make(struct plan *plan, struct random *random)
{
    plan->access = &accesses[random_below(random, ACCESSES)];
    plan->shares = allocate(ranks * (int64_t)sizeof *plan->shares);
    plan->turns = allocate(ranks * (int64_t)sizeof *plan->turns);
    bool shuffled = one_in(random, 2);
    for (int r = 0; r < ranks; r++) {
        int other = shuffled ? random_between(random, 0, r) : r;
        plan->turns[r] = plan->turns[other];
        plan->turns[other] = r;
    }
    choose_etype(plan, random);
    int64_t displacement = one_in(random, 3) ? 0 : random_size(random, 4 * plan->scale);
    if (plan->access->pointer == SHARED)
        plan_shared_view(plan, random, displacement);
    else
        plan_individual_views(plan, random, displacement);
    for (int r = 0; r < ranks; r++)
        plan->shares[r].data_seed = random_next(random);
}

void plan_free(struct plan *plan)
{
    free(plan->shares);
    free(plan->turns);
    typemap_free_all();
}
