/* layout.c - constructing and querying layouts. */
#include "test/unit/model.h"
#include "test/unit/suites.h"
#include <errno.h>

enum { ROUNDS = 1500 };

static void make_random_sample(struct sample *sample, bool ordered)
{
    int64_t grain = (int64_t)1 << random_in(0, 3);
    sample_make(sample, (struct style){ordered, grain, 3 * grain}, 0);
}

/* Computes the shape of a range byte by byte. `bits` is the OR of all extent boundaries. */
static struct layout_shape compute_naive_shape(const struct sample *sample, int64_t position,
                                               int64_t size)
{
    int64_t start = sample_offset(sample, position);
    int64_t end = start;
    struct layout_shape shape = {size, start, start, 1, (uint64_t)start, true, true};

    for (int64_t i = 0; i < size; i++, end++) {
        int64_t offset = sample_offset(sample, position + i);
        if (offset != end) {
            shape.extent_count++;
            shape.bits |= (uint64_t)(offset | end);
            shape.monotonic &= offset >= start;
            shape.ordered &= offset > end;
            start = end = offset;
        }
        shape.low = offset < shape.low ? offset : shape.low;
        shape.high = offset >= shape.high ? offset + 1 : shape.high;
    }
    shape.bits |= (uint64_t)end;
    return shape;
}

static void require_conservative_shape(const struct layout_shape *shape,
                                       const struct layout_shape *expected_shape)
{
    REQUIRE(shape->size == expected_shape->size);
    REQUIRE(shape->low <= expected_shape->low && shape->high >= expected_shape->high);
    REQUIRE(!shape->ordered ||
            (shape->low == expected_shape->low && shape->high == expected_shape->high));
    REQUIRE((shape->extent_count == 1) == (expected_shape->extent_count == 1));
    REQUIRE(__builtin_ctzll(shape->bits) <= __builtin_ctzll(expected_shape->bits));
    REQUIRE(!shape->monotonic || expected_shape->monotonic);
    REQUIRE(!shape->ordered || expected_shape->ordered);
}

static void check_shapes(void)
{
    struct sample sample;
    struct layout_shape shape;
    bool ordered = current_seed % 2;
    make_random_sample(&sample, ordered);

    struct layout_shape expected_shape = compute_naive_shape(&sample, sample.position, sample.size);
    REQUIRE(tiling_get_shape(&sample.tiling, sample.position, sample.size, &shape));
    require_conservative_shape(&shape, &expected_shape);
    REQUIRE(!ordered || (shape.ordered && shape.monotonic));

    sample.tiling.origin = 0;
    expected_shape = compute_naive_shape(&sample, 0, sample.model.size);
    shape = *layout_get_shape(sample.model.layout);
    require_conservative_shape(&shape, &expected_shape);
    REQUIRE(shape.low == expected_shape.low && shape.high == expected_shape.high);
    REQUIRE(shape.extent_count == expected_shape.extent_count &&
            shape.ordered == expected_shape.ordered);
    sample_free(&sample);
}

START_TEST(shapes_match_the_model)
{
    for_each_seed(ROUNDS, check_shapes);
}

static void check_runs(void)
{
    struct sample sample;
    struct run runs[8];
    make_random_sample(&sample, current_seed % 2);

    int64_t end = sample.position + sample.size;
    for (int64_t position = sample.position; position < end;) {
        size_t capacity = (size_t)random_in(1, 8);
        int64_t described;
        size_t count =
            tiling_get_runs(&sample.tiling, position, end - position, runs, capacity, &described);
        int64_t stop = position + described;

        REQUIRE(count > 0 && count <= capacity && (stop == end || count == capacity));
        REQUIRE(tiling_get_offset(&sample.tiling, position) == sample_offset(&sample, position));
        for (const struct run *run = runs; run < runs + count; run++)
            for (int64_t i = 0; i < run->count * run->length; i++)
                REQUIRE(run->offset + i / run->length * run->stride + i % run->length ==
                        sample_offset(&sample, position++));
        REQUIRE(position == stop && stop <= end);
    }
    sample_free(&sample);
}

START_TEST(runs_list_every_byte)
{
    for_each_seed(ROUNDS, check_runs);
}

static void check_bytes_below(void)
{
    struct sample sample;
    make_random_sample(&sample, true);
    for (int i = 0; i < 4; i++) {
        int64_t offset = random_in(sample.low - 2, sample.high + 2);
        int64_t below = 0;
        while (below < sample.size && sample_offset(&sample, sample.position + below) < offset)
            below++;
        REQUIRE(tiling_count_bytes_below(&sample.tiling, sample.position, sample.size, offset) ==
                below);
    }
    sample_free(&sample);
}

static void check_first_unit(void)
{
    struct sample sample;
    make_random_sample(&sample, current_seed % 2);

    int64_t unit = random_in(1, 8);
    int64_t offset = random_in(sample.low - 9, sample.high + 9);
    int64_t max_index = sample.tiling.extent > 0 ? INT64_MAX : sample.model.size;
    int64_t expected = 0;
    int64_t index;
    while (expected < max_index && sample_offset(&sample, expected * unit) < offset)
        expected++;
    REQUIRE(tiling_find_first_unit(&sample.tiling, unit, offset, &index) == (expected < max_index));
    REQUIRE(expected == max_index || index == expected);
    sample_free(&sample);
}

START_TEST(seeking_by_offset)
{
    for_each_seed(ROUNDS, check_bytes_below);
    for_each_seed(ROUNDS, check_first_unit);
}

static struct layout *create_loop(struct layout *child, int64_t count, int64_t stride)
{
    struct layout *loop;
    ck_assert_int_eq(layout_repeat(child, 0, count, stride, &loop), 0);
    layout_release(child);
    return loop;
}

static struct layout *create_bytes(int64_t size)
{
    struct layout *leaf;
    ck_assert_int_eq(layout_create_bytes(size, &leaf), 0);
    return leaf;
}

START_TEST(nested_loops_of_any_size_are_one_run)
{
    const int64_t million = 1000000;
    struct layout *layout = create_loop(
        create_loop(create_loop(create_bytes(8), 5, 8), million, 80), million, 80 * million);
    struct tiling tiling = {layout, 3, 80 * million * million};
    struct run run;
    int64_t described;

    ck_assert_uint_eq(tiling_get_runs(&tiling, 0, 120 * million * million, &run, 1, &described), 1);
    ck_assert(run.offset == 3 && run.length == 40 && run.stride == 80);
    ck_assert_int_eq(run.count, 3 * million * million);
    layout_release(layout);
}

START_TEST(an_even_list_becomes_a_loop)
{
    struct layout *leaf = create_bytes(4);
    struct layout *loop = create_loop(create_bytes(8), 100, 24);
    struct layout *list;
    struct layout_builder builder;

    layout_begin(&builder, 200, NULL);
    for (int64_t i = 0; i < 200; i++)
        layout_add(&builder, leaf, i / 2 * 24 + i % 2 * 4, 1, 0);
    ck_assert_int_eq(layout_finish(&builder, &list), 0);
    ck_assert(layout_matches(list, loop));
    ck_assert(!layout_matches(list, leaf));
    layout_release(leaf);
    layout_release(loop);
    layout_release(list);
}

START_TEST(overflow_is_rejected)
{
    const int64_t huge = (int64_t)1 << 62;
    struct layout *leaf = create_bytes(8);
    struct layout *result;
    struct layout_shape shape;
    int64_t index;

    ck_assert_int_eq(layout_repeat(leaf, 0, huge, 0, &result), EOVERFLOW);
    ck_assert_int_eq(layout_repeat(leaf, 0, 3, huge, &result), EOVERFLOW);
    ck_assert_int_eq(layout_repeat(leaf, INT64_MAX - 7, 1, 0, &result), EOVERFLOW);
    ck_assert_int_eq(layout_repeat(leaf, huge, 3, -huge, &result), EOVERFLOW);
    ck_assert(tiling_get_shape(&(struct tiling){leaf, 0, huge}, 0, 16, &shape));
    ck_assert(!tiling_get_shape(&(struct tiling){leaf, 0, huge}, 0, 17, &shape));
    ck_assert(tiling_get_shape(&(struct tiling){leaf, 1, 8}, INT64_MAX - 9, 8, &shape));
    ck_assert(!tiling_get_shape(&(struct tiling){leaf, 2, 8}, INT64_MAX - 9, 8, &shape));
    ck_assert(!tiling_get_shape(&(struct tiling){leaf, 0, 0}, INT64_MAX, 1, &shape));
    ck_assert(!tiling_find_first_unit(&(struct tiling){leaf, 0, 1}, 8, huge, &index));
    layout_release(leaf);
}

void add_layout_tests(TCase *tests)
{
    tcase_add_test(tests, shapes_match_the_model);
    tcase_add_test(tests, runs_list_every_byte);
    tcase_add_test(tests, seeking_by_offset);
    tcase_add_test(tests, nested_loops_of_any_size_are_one_run);
    tcase_add_test(tests, an_even_list_becomes_a_loop);
    tcase_add_test(tests, overflow_is_rejected);
}
