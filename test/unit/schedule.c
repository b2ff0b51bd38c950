/* schedule.c - the schedule through the file, against a search of every byte. */
#include "adio/base/arithmetic.h"
#include "adio/collective/file_domains.h"
#include "adio/layout/build.h"
#include "test/unit/model.h"
#include "test/unit/suites.h"
#include <stdlib.h>

static struct file_domains rotated(struct occupancy *occupancy, int64_t chunk)
{
    struct file_domains domains = {.origin = occupancy->origin,
                                   .domain = occupancy->domain,
                                   .chunk = chunk,
                                   .block = occupancy->domain};
    schedule_rotate(&domains, occupancy);
    return domains;
}

static void add_range(struct occupancy *occupancy, int64_t low, int64_t high)
{
    struct layout *layout;
    struct layout_shape shape;
    REQUIRE(layout_create_bytes(high - low, &layout) == 0);
    struct tiling view = {layout, low, high - low};
    REQUIRE(tiling_get_shape(&view, 0, high - low, &shape));
    occupancy_add(occupancy, &view, 0, &shape);
    layout_release(layout);
}

/* The blocks that the schedule stops at must together hold every byte once. */
static void follow_schedule(const struct file_domains *domains, const struct sample *sample)
{
    struct layout_shape shape;
    char *seen = calloc((size_t)sample->size, 1);
    int64_t visited = 0;
    REQUIRE(seen && tiling_get_shape(&sample->tiling, sample->position, sample->size, &shape));
    for (int64_t schedule_offset = 0;;) {
        struct next_byte next = schedule_find_next_byte(domains, &sample->tiling, sample->position,
                                                        &shape, schedule_offset);
        if (next.schedule_offset == INT64_MAX)
            break;
        REQUIRE(next.schedule_offset >= schedule_offset && next.schedule_offset < domains->end);
        REQUIRE(next.offset == schedule_get_file_offset(domains, next.schedule_offset));
        REQUIRE(next.offset == sample_offset(sample, sample->position + next.from));
        schedule_offset = min64(get_chunk_end(domains, next.schedule_offset),
                                get_block_end(domains, next.schedule_offset));
        int64_t high = next.offset + schedule_offset - next.schedule_offset;
        for (int64_t byte = next.from;
             byte < sample->size && sample_offset(sample, sample->position + byte) < high; byte++) {
            REQUIRE(!seen[byte]++);
            visited++;
        }
    }
    REQUIRE(visited == sample->size);
    free(seen);
}

/* Other ranks have a byte at each end, perhaps so far away that a cell has many rows. */
static void check_schedule(void)
{
    struct sample sample;
    struct occupancy occupancy, others;
    struct layout_shape shape;
    sample_make(&sample, (struct style){.ordered = true, .grain = 1, .max_length = 40}, 0);
    int64_t span = sample.high - sample.low, gap = random_in(0, 3) ? 2 * span : 40000 * span;
    sample.tiling.origin += gap - sample.low;
    REQUIRE(tiling_get_shape(&sample.tiling, sample.position, sample.size, &shape));
    int64_t low = shape.low - random_in(0, 1) * random_in(0, gap);
    int64_t high = shape.high + random_in(0, 1) * random_in(0, gap);
    int aggregators = (int)random_in(1, 9);
    int64_t parts = gap > 2 * span || random_in(0, 2) ? 1 : random_in(2, 4);
    int64_t stripes = gap > 2 * span || parts > 1 ? 1 : random_in(1, 4);
    struct file_domains domains = {.origin = low,
                                   .end = high - low,
                                   .stripe = parts * random_in(1, span / random_in(1, 30) + 1)};
    schedule_assign_stripes(&domains, stripes, parts, aggregators);
    domains.chunk = random_in(domains.domain / 3 + 1, domains.domain);
    follow_schedule(&domains, &sample);
    if (parts == 1 && occupancy_start(&occupancy, low, high, domains.domain, aggregators)) {
        others = occupancy;
        add_range(&others, low, low + 1);
        add_range(&others, high - 1, high);
        occupancy_add(&occupancy, &sample.tiling, sample.position, &shape);
        occupancy_combine(&occupancy, &others);
        schedule_rotate(&domains, &occupancy);
        follow_schedule(&domains, &sample);
    }
    sample_free(&sample);
}

START_TEST(chunks_hold_every_byte_once)
{
    for_each_seed(2000, check_schedule);
}

START_TEST(empty_rows_are_left_out)
{
    const int64_t order[] = {700, 1000, 900, 1400, 1300, 800};
    struct occupancy occupancy;
    ck_assert(occupancy_start(&occupancy, 700, 1401, 100, 2));
    add_range(&occupancy, 750, 1100);
    add_range(&occupancy, 1300, 1401);
    struct file_domains domains = rotated(&occupancy, 100);
    ck_assert_int_eq(occupancy.visits, 3);
    ck_assert_int_eq(domains.end, 600);
    for (int i = 0; i < 6; i++)
        ck_assert_int_eq(schedule_get_file_offset(&domains, 100 * i), order[i]);
}

START_TEST(stripes_keep_their_aggregators)
{
    const int64_t shapes[][2] = {{3, 1}, {1, 3}};
    const int64_t order[][12] = {{0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11},
                                 {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11}};
    for (int s = 0; s < 2; s++) {
        struct file_domains domains = {.origin = 600, .end = 61, .stripe = 10 * shapes[s][1]};
        schedule_assign_stripes(&domains, shapes[s][0], shapes[s][1], 2);
        ck_assert_int_eq(domains.end, 120);
        for (int i = 0; i < 12; i++)
            ck_assert_int_eq(schedule_get_file_offset(&domains, 10 * i + 7),
                             607 + 10 * order[s][i]);
    }
}

/* Each of 20 layers would fill 50 of 1,000 aggregators in every round if the spread were ideal. */
START_TEST(every_round_is_spread_over_the_file)
{
    enum { COLUMNS = 1000, LAYERS = 20, FIRST = 17 };
    const int rows[] = {2, 7, 20, 100, 667, 1000, 1500};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        struct occupancy occupancy;
        int64_t count = (int64_t)rows[i] * COLUMNS;
        ck_assert(occupancy_start(&occupancy, FIRST, FIRST + count, 1, COLUMNS));
        add_range(&occupancy, FIRST, FIRST + count);
        struct file_domains domains = rotated(&occupancy, 1);
        for (int64_t round = 0; round < domains.end; round += COLUMNS) {
            int taken[LAYERS] = {0};
            for (int64_t domain_index = round; domain_index < round + COLUMNS; domain_index++) {
                int64_t domain = schedule_get_file_offset(&domains, domain_index) - FIRST;
                REQUIRE(domain % COLUMNS == domain_index % COLUMNS);
                REQUIRE(++taken[domain * LAYERS / count] <= COLUMNS / LAYERS + 2);
            }
        }
    }
}

START_TEST(the_greatest_offsets_are_not_rotated)
{
    struct occupancy occupancy;
    ck_assert(!occupancy_start(&occupancy, 0, INT64_MAX, 4096, 7));
    ck_assert(occupancy_start(&occupancy, 0, INT64_MAX / 4, 512, 7));
    add_range(&occupancy, 0, 1);
    add_range(&occupancy, INT64_MAX / 4 - 1, INT64_MAX / 4);
    struct file_domains domains = rotated(&occupancy, 512);
    ck_assert_int_lt(domains.end, INT64_MAX / 4);
    ck_assert_int_gt(schedule_get_file_offset(&domains, domains.end - 7 * 512), INT64_MAX / 8);
}

void add_schedule_tests(TCase *tests)
{
    tcase_add_test(tests, chunks_hold_every_byte_once);
    tcase_add_test(tests, empty_rows_are_left_out);
    tcase_add_test(tests, stripes_keep_their_aggregators);
    tcase_add_test(tests, every_round_is_spread_over_the_file);
    tcase_add_test(tests, the_greatest_offsets_are_not_rotated);
}
