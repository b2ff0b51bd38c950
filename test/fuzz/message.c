/*
 * message.c - any bytes as an extent list from another rank.
 *
 * An accepted list is used as an aggregator uses it, on a buffer of exactly the declared size.
 */
#include "adio/collective/message.h"
#include "adio/layout/coverage.h"
#include "test/fuzz/fuzz.h"

enum { HEADER = 4 };

static int64_t count_marked_bytes(const struct coverage *coverage,
                                  const struct message_limits *limits)
{
    int64_t bytes = 0;
    for (int64_t from = limits->low; from < limits->high;) {
        struct run runs[16];
        size_t count = coverage_get_runs(coverage, &from, limits->high, runs, 16);
        for (size_t i = 0; i < count; i++)
            bytes += runs[i].length * runs[i].count;
    }
    return bytes;
}

static void use_run_list(const struct run_list *list, const struct message_limits *limits)
{
    size_t span = (size_t)(limits->high - limits->low);
    char *buffer = calloc(span, 1);
    char *packed = malloc((size_t)list->bytes);
    struct coverage coverage = {calloc((span >> limits->shift) / 64 + 1, 8), limits->low,
                                limits->shift};
    uintptr_t base = (uintptr_t)buffer - (uintptr_t)limits->low;
    REQUIRE(buffer && packed && coverage.words);
    if (list->data)
        REQUIRE(runs_scatter(list->runs, list->count, base, list->data) == list->bytes);
    REQUIRE(runs_gather(list->runs, list->count, base, packed) == list->bytes);
    REQUIRE(!list->data || memcmp(packed, list->data, (size_t)list->bytes) == 0);
    coverage_mark_runs(&coverage, list->runs, list->count);
    REQUIRE(count_marked_bytes(&coverage, limits) == list->bytes);
    free(buffer);
    free(packed);
    free(coverage.words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const int64_t origins[] = {0, 4096, (int64_t)1 << 40, INT64_MAX - (1 << 20) + 1};
    static struct run_list list;
    if (size < HEADER)
        return 0;
    struct message_limits limits = {
        .origin = origins[data[0] % 4], .shift = data[0] / 4 % 8, .carries_data = data[1] % 2};
    limits.low = limits.origin + ((int64_t)(data[2] % 16) << limits.shift);
    limits.high = limits.low + ((int64_t)(1 + data[3] * 16) << limits.shift);
    const char *next = (const char *)data + HEADER;
    const char *end = (const char *)data + size;
    while (message_read(&next, end, &limits, &list)) {
        REQUIRE(next <= end && list.low >= limits.low && list.high <= limits.high);
        REQUIRE(list.bytes > 0 && list.bytes <= list.high - list.low);
        use_run_list(&list, &limits);
    }
    return 0;
}
