/* range_set.c - unions of random ranges, beside an array with a flag for each byte. */
#include "adio/storage/range_set.h"
#include "test/unit/suites.h"

enum { BYTE_COUNT = 100 };

static void fill_randomly(struct range_set *set, bool *bytes, int64_t range_count)
{
    for (int64_t i = 0; i < range_count; i++) {
        int64_t low = random_in(0, BYTE_COUNT - 8), high = low + random_in(1, 6);
        bool intersects = false;
        for (int64_t byte = low; byte < high; byte++) {
            intersects |= bytes[byte];
            bytes[byte] = true;
        }
        REQUIRE(range_set_add(set, low, high) == intersects);
    }
}

static void require_same_bytes(const struct range_set *set, const bool *bytes)
{
    int index = 0;
    for (int low = 0, high; low < BYTE_COUNT; low = high + 1) {
        for (high = low; bytes[high];)
            high++;
        if (high == low)
            continue;
        REQUIRE(index < set->count);
        REQUIRE(set->ranges[index].low == low && set->ranges[index].high == high);
        index++;
    }
    REQUIRE(index == set->count);
}

static void merge_random_sets(void)
{
    struct range_set first = {0}, second = {0};
    bool first_bytes[BYTE_COUNT] = {0}, second_bytes[BYTE_COUNT] = {0}, intersects = false;
    fill_randomly(&first, first_bytes, random_in(0, 20));
    fill_randomly(&second, second_bytes, random_in(0, 3));
    require_same_bytes(&first, first_bytes);
    for (int byte = 0; byte < BYTE_COUNT; byte++) {
        intersects |= first_bytes[byte] && second_bytes[byte];
        first_bytes[byte] |= second_bytes[byte];
    }
    range_set_merge_disjoint(&first, &second);
    REQUIRE(first.is_invalid == intersects);
    if (!intersects)
        require_same_bytes(&first, first_bytes);
}

START_TEST(only_disjoint_sets_merge)
{
    for_each_seed(500, merge_random_sets);
}

START_TEST(overflow_invalidates_every_union)
{
    struct range_set set = {0}, empty = {0};
    for (int64_t i = 0; i <= MAX_SET_RANGES; i++) {
        ck_assert(!set.is_invalid);
        ck_assert(!range_set_add(&set, 2 * i, 2 * i + 1));
    }
    range_set_merge_disjoint(&empty, &set);
    ck_assert(set.is_invalid && empty.is_invalid);
}

void add_range_set_tests(TCase *tests)
{
    tcase_add_test(tests, only_disjoint_sets_merge);
    tcase_add_test(tests, overflow_invalidates_every_union);
}
