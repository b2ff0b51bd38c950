/* counters.c - counting, merging ranks, and the text of the report. */
#include "adio/report/report.h"
#include "test/hints/suites.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "no '%s' in: %s", part, text)

static void print_no_hints(struct json *json, void *file)
{
    (void)json, (void)file;
}

static struct usage usage;
static struct report_input input = {.name = "name",
                                    .driver = "generic",
                                    .ranks = 4,
                                    .nodes = 1,
                                    .aggregators = 2,
                                    .usage = &usage,
                                    .print_hints = print_no_hints};

static const char *format_report(const struct stats *total, bool json)
{
    static char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    usage.stats = *total;
    (json ? report_print_json : report_print_summary)(out, &input);
    fclose(out);
    return text;
}

/* Rank r makes `calls` writes of `size` bytes, from r * `start` on and `stride` apart. */
struct pattern {
    enum brio_kind kind;
    int calls, size, start, stride;
    bool is_interleaved;
};

static struct stats simulate_writes(const struct pattern *pattern)
{
    struct stats total = {.timed = true};
    for (int64_t rank = 0; rank < input.ranks; rank++) {
        struct stats local = {.timed = true};
        for (int64_t call = 0; call < pattern->calls; call++) {
            int64_t offset = rank * pattern->start + call * pattern->stride;
            stats_count_access(&local, BRIO_WRITE, pattern->kind, pattern->size, offset,
                               offset + pattern->size, 0);
        }
        stats_merge(&total, &local);
    }
    return total;
}

static const struct pattern patterns[] = {
    {BRIO_INDEPENDENT, 50, 64, 64, 256, true},
    {BRIO_INDEPENDENT, 50, 64, 3200, 64, false},    /* a block for each rank */
    {BRIO_INDEPENDENT, 50, 64, 100000, 256, false}, /* gaps, but disjoint ranges */
    {BRIO_INDEPENDENT, 50, 64, 0, 64, false},       /* identical ranges */
    {BRIO_COLLECTIVE, 50, 64, 64, 256, false},
};

START_TEST(interleaving_is_detected)
{
    ck_assert(simulate_writes(&patterns[_i]).interleaved[BRIO_WRITE] ==
              patterns[_i].is_interleaved);
}
END_TEST

START_TEST(sizes_fall_in_their_classes)
{
    const int64_t sizes[] = {0,     511,           512,     4095,           4096,     65535,
                             65536, (1 << 20) - 1, 1 << 20, (16 << 20) - 1, 16 << 20, 1LL << 40};
    struct stats stats = {0};
    struct brio_stats copy;
    for (int i = 0; i < COUNT(sizes); i++)
        stats_count_access(&stats, BRIO_READ, BRIO_COLLECTIVE, sizes[i], 0, sizes[i], 0);
    stats_take_snapshot(&stats, &copy);
    ck_assert_mem_eq(&copy, &stats.counters, sizeof copy);
    for (int size = 0; size < BRIO_SIZE_CLASSES; size++)
        ck_assert_uint_eq(copy.access[BRIO_READ][BRIO_COLLECTIVE].sizes[size], 2);
    ck_assert_uint_eq(copy.access[BRIO_READ][BRIO_COLLECTIVE].nanoseconds, 0);
}
END_TEST

START_TEST(merge_sums_counts_and_maximizes_times)
{
    struct stats total = {.counters = {.copy_nanoseconds = 5, .messages = 1}};
    struct stats other = {.counters = {.copy_nanoseconds = 3, .messages = 2}};
    total.counters.access[BRIO_WRITE][BRIO_COLLECTIVE] =
        (struct brio_access_stats){1, 1 << 20, 250000000, {[4] = 1}};
    other.counters.access[BRIO_WRITE][BRIO_COLLECTIVE] =
        (struct brio_access_stats){1, 1 << 20, 500000000, {[4] = 1}};
    stats_merge(&total, &other);
    assert_has(format_report(&total, false),
               "collective write: 2 calls, 2.0 MiB in 500.00 ms, 4.0 MiB/s\n");
    assert_has(format_report(&total, false), "driver generic, 4 ranks, 1 node, 2 aggregators\n");
    assert_has(format_report(&total, true),
               "{\"calls\":2,\"bytes\":2097152,\"nanoseconds\":500000000,"
               "\"bytes_per_second\":4194304,\"sizes\":[0,0,0,0,2,0]}");
    assert_has(format_report(&total, true), "\"copy_nanoseconds\":5,");
    assert_has(format_report(&total, true), "\"messages\":3,");
}
END_TEST

static const char *const names[][2] = {
    {"a\"b\\c", "\"a\\\"b\\\\c\""},
    {"\n\033\177\302\233", "\"\\u000a\\u001b\\u007f\\u009b\""},
    {"\303\251\342\202\254\360\237\230\200", "\"\303\251\342\202\254\360\237\230\200\""},
    {"\351x\342\202", "\"\\ufffdx\\ufffd\\ufffd\""},
    {"\300\200", "\"\\ufffd\\ufffd\""},                       /* overlong */
    {"\355\240\200", "\"\\ufffd\\ufffd\\ufffd\""},            /* a surrogate */
    {"\364\220\200\200", "\"\\ufffd\\ufffd\\ufffd\\ufffd\""}, /* past U+10FFFF */
};

START_TEST(names_are_escaped)
{
    input.name = names[_i][0];
    assert_has(format_report(&(struct stats){0}, true), names[_i][1]);
    assert_has(format_report(&(struct stats){0}, false), names[_i][1]);
}
END_TEST

START_TEST(variable_switches_the_report)
{
    const char *const settings[] = {"", "0", "off", "1", "TRUE", "report.json"};
    ck_assert(!report_is_enabled());
    for (int i = 0; i < COUNT(settings); i++) {
        setenv("BRIO_REPORT", settings[i], 1);
        ck_assert_int_eq(report_is_enabled(), i >= 3);
    }
}
END_TEST

START_TEST(unwritable_report_goes_to_stderr)
{
    char text[1024] = "";
    int ends[2];
    ck_assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    setenv("BRIO_REPORT", "no/such/directory", 1);
    report_write(&input);
    ck_assert_int_gt(read(ends[0], text, sizeof text - 1), 0);
    assert_has(text, "no/such/directory (BRIO_REPORT): No such file or directory\nbrio: \"name\"");
}
END_TEST

static uint64_t sum_bins(const uint64_t *bins, int count)
{
    uint64_t sum = 0;
    while (count--)
        sum += bins[count];
    return sum;
}

START_TEST(bins_keep_every_byte_as_they_widen)
{
    struct profile profile = {.offset_shift = 9};
    const uint64_t *bins = profile.bytes[BRIO_WRITE];
    profile_add_access(&profile, BRIO_WRITE, BRIO_INDEPENDENT, 768, 256, 1024);
    ck_assert(bins[0] == 256 && bins[1] == 512 && bins[2] == 0);
    profile_add_access(&profile, BRIO_WRITE, BRIO_INDEPENDENT, 7, (32 << 10) - 7, 32 << 10);
    ck_assert(profile.offset_shift == 10 && bins[0] == 768 && bins[1] == 0 && bins[31] == 7);
    profile_add_access(&profile, BRIO_WRITE, BRIO_INDEPENDENT, 1000, 1, INT64_MAX);
    ck_assert_uint_eq(profile.offset_shift, 58);
    ck_assert_uint_eq(sum_bins(bins, OFFSET_BINS), 1775);
    ck_assert_uint_eq(profile.pattern[BRIO_WRITE].backward, 1);
}
END_TEST

START_TEST(bins_keep_all_the_time_of_a_year)
{
    const uint64_t year = 31536000000000000;
    struct profile profile = {.opened = 1000};
    profile_add_time(&profile, ACTIVITY_READ, 990, 1010); /* the coarse clock lags */
    profile_add_time(&profile, ACTIVITY_READ, year, year + 5);
    ck_assert_uint_eq(profile.nanoseconds[ACTIVITY_READ][0], 20);
    ck_assert_uint_eq(profile.nanoseconds[ACTIVITY_READ][year >> profile.time_shift], 5);
    ck_assert_uint_eq(sum_bins(profile.nanoseconds[ACTIVITY_READ], TIME_BINS), 25);
}
END_TEST

/* A simulated call of 1 ms follows many of zero duration, and then one of 100 s. */
START_TEST(only_many_short_calls_get_the_coarse_clock)
{
    struct profile profile = {0};
    struct stats stats = {.timed = true, .always_precise = _i, .profile = &profile};
    struct brio_access_stats *reads = &stats.counters.access[BRIO_READ][BRIO_INDEPENDENT];
    stats_count_access(&stats, BRIO_READ, BRIO_INDEPENDENT, 1, 0, 1,
                       stats_get_timestamp(&stats) - 1000000);
    ck_assert(!stats.coarse);
    reads->calls = 1000000;
    stats_count_access(&stats, BRIO_READ, BRIO_INDEPENDENT, 1, 0, 1,
                       stats_get_timestamp(&stats) - 1000000);
    ck_assert(stats.coarse == !stats.always_precise);
    reads->nanoseconds = 100000000000;
    stats_count_access(&stats, BRIO_READ, BRIO_INDEPENDENT, 1, 0, 1,
                       stats_get_timestamp(&stats) - 1000000);
    ck_assert(!stats.coarse);
    ck_assert_uint_ge(reads->nanoseconds, 100001000000);
}
END_TEST

START_TEST(band_records_the_busiest_rank)
{
    const struct rank_usage ranks[] = {{7, 50, 45, 1}, {3, 20, 0, 2}, {5, 10, 0, 4}};
    struct profile profile = {.bytes[BRIO_READ][2] = 10};
    struct usage_band total = {0};
    for (int i = 0; i < COUNT(ranks); i++) {
        struct usage_band local = {0};
        usage_get_rank_band(&local, &ranks[i], &profile);
        usage_combine_bands(&total, &local);
        usage_combine_bands(&total, &(struct usage_band){0});
    }
    ck_assert(total.ranks == 3 && total.first == 3 && total.last == 7 && total.busiest.rank == 3);
    ck_assert(total.sum.nanoseconds == 80 && total.sum.bytes == 7);
    ck_assert(total.bytes[BRIO_READ][2] == 30);
}
END_TEST

TCase *report_tests(void)
{
    TCase *tests = tcase_create("report");
    tcase_add_loop_test(tests, interleaving_is_detected, 0, COUNT(patterns));
    tcase_add_test(tests, sizes_fall_in_their_classes);
    tcase_add_test(tests, merge_sums_counts_and_maximizes_times);
    tcase_add_loop_test(tests, names_are_escaped, 0, COUNT(names));
    tcase_add_test(tests, variable_switches_the_report);
    tcase_add_test(tests, unwritable_report_goes_to_stderr);
    tcase_add_test(tests, bins_keep_every_byte_as_they_widen);
    tcase_add_test(tests, bins_keep_all_the_time_of_a_year);
    tcase_add_loop_test(tests, only_many_short_calls_get_the_coarse_clock, 0, 2);
    tcase_add_test(tests, band_records_the_busiest_rank);
    return tests;
}
