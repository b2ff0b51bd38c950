/* coverage.c - the coverage bitmap, compared with an array of flags. */
#include "adio/layout/coverage.h"
#include "test/unit/model.h"
#include "test/unit/suites.h"
#include <stdlib.h>
#include <string.h>

struct checked_coverage {
    struct coverage coverage;
    int64_t grains;
    bool *flags; /* one for each grain */
};

static struct checked_coverage make_checked_coverage(int64_t low, int64_t high, unsigned shift)
{
    int64_t origin = low - (random_in(0, 130) << shift);
    int64_t grains = (high - origin) >> shift;
    return (struct checked_coverage){{zeroed_bytes((size_t)(grains + 63) / 64 * 8), origin, shift},
                                     grains,
                                     zeroed_bytes((size_t)grains)};
}

static void set_flag(struct checked_coverage *pair, int64_t offset)
{
    pair->flags[(offset - pair->coverage.origin) >> pair->coverage.shift] = true;
}

static int64_t get_grain_offset(const struct checked_coverage *pair, int64_t grain)
{
    return pair->coverage.origin + (grain << pair->coverage.shift);
}

static void require_runs(const struct checked_coverage *pair, int64_t first, int64_t end)
{
    struct checked_coverage listed = *pair;
    struct run runs[4];
    int64_t high = get_grain_offset(pair, end);
    int64_t previous = INT64_MIN;

    listed.flags = zeroed_bytes((size_t)pair->grains);
    for (int64_t from = get_grain_offset(pair, first); from < high;) {
        size_t count =
            coverage_get_runs(&pair->coverage, &from, high, runs, (size_t)random_in(1, 4));
        for (const struct run *run = runs; run < runs + count; run++) {
            REQUIRE(run->offset > previous);
            for (int64_t i = 0; i < run->count * run->length; i += 1 << pair->coverage.shift)
                set_flag(&listed, run->offset + i / run->length * run->stride + i % run->length);
            previous = run->offset + (run->count - 1) * run->stride + run->length;
        }
    }
    for (int64_t i = 0; i < pair->grains; i++)
        REQUIRE(listed.flags[i] == (pair->flags[i] && i >= first && i < end));
    free(listed.flags);
}

static void compare_and_free(struct checked_coverage *pair)
{
    const struct coverage *coverage = &pair->coverage;
    int64_t first = random_in(0, pair->grains - 1);
    int64_t full = first;

    for (int64_t i = 0; i < (pair->grains + 63) / 64 * 64; i++)
        REQUIRE((coverage->words[i / 64] >> i % 64 & 1) == (i < pair->grains && pair->flags[i]));
    while (full < pair->grains && pair->flags[full])
        full++;
    REQUIRE(
        coverage_is_full(coverage, get_grain_offset(pair, first), get_grain_offset(pair, full)));
    REQUIRE(full == pair->grains || !coverage_is_full(coverage, get_grain_offset(pair, first),
                                                      get_grain_offset(pair, full + 1)));
    require_runs(pair, first, random_in(first, pair->grains));

    uint64_t kept = first >= 64 ? coverage->words[first / 64 - 1] : 0;
    coverage_clear(coverage, get_grain_offset(pair, first), get_grain_offset(pair, pair->grains));
    for (int64_t i = first / 64; i * 64 < pair->grains; i++)
        REQUIRE(coverage->words[i] == 0);
    REQUIRE(first < 64 || coverage->words[first / 64 - 1] == kept);
    free(coverage->words);
    free(pair->flags);
}

static void check_tiling(void)
{
    struct sample sample;
    unsigned shift = (unsigned)random_in(0, 3);
    sample_make(&sample,
                (struct style){current_seed % 3 > 0, 1 << shift, random_in(1, 12) << shift}, 0);

    struct checked_coverage pair = make_checked_coverage(sample.low, sample.high, shift);
    coverage_mark_tiling(&pair.coverage, &sample.tiling, sample.position, sample.size);
    for (int64_t i = 0; i < sample.size; i++)
        set_flag(&pair, sample_offset(&sample, sample.position + i));
    compare_and_free(&pair);
    sample_free(&sample);
}

START_TEST(tilings_are_marked)
{
    for_each_seed(1000, check_tiling);
}

/* Two runs over the same words, with every period that uses a mask and some that do not. */
static void check_runs(void)
{
    struct run runs[2];
    int64_t high = 0;
    for (struct run *run = runs; run < runs + 2; run++) {
        int64_t stride = current_seed + 1;
        *run = (struct run){random_in(0, 99), random_in(1, stride), stride, random_in(1, 300)};
        int64_t end = run->offset + (run->count - 1) * stride + run->length;
        high = end > high ? end : high;
    }

    struct checked_coverage pair = make_checked_coverage(0, high, 0);
    coverage_mark_runs(&pair.coverage, runs, 2);
    for (const struct run *run = runs; run < runs + 2; run++)
        for (int64_t k = 0; k < run->count; k++)
            for (int64_t i = 0; i < run->length; i++)
                set_flag(&pair, run->offset + k * run->stride + i);
    compare_and_free(&pair);
}

START_TEST(runs_of_every_period_are_marked)
{
    for_each_seed(530, check_runs);
}

START_TEST(evenly_spaced_extents_give_one_run)
{
    uint64_t words[200] = {0};
    struct coverage coverage = {words, 4096, 3};
    struct run run = {4096 + 16, 40, 80, 1000};
    struct run found[2];
    int64_t from = 4096;

    coverage_mark_runs(&coverage, &run, 1);
    ck_assert_uint_eq(coverage_get_runs(&coverage, &from, 100000, found, 2), 1);
    ck_assert_mem_eq(found, &run, sizeof run);
    ck_assert_int_eq(from, 100000);
}

void add_coverage_tests(TCase *tests)
{
    tcase_add_test(tests, tilings_are_marked);
    tcase_add_test(tests, runs_of_every_period_are_marked);
    tcase_add_test(tests, evenly_spaced_extents_give_one_run);
}
