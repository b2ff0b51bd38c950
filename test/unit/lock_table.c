/* lock_table.c - the lock server's table, under random lock and unlock requests. */
#include "adio/lock/table.h"
#include "test/unit/suites.h"
#include <stdlib.h>

enum { RANK_COUNT = 12, MAX_OFFSET = 40, STEP_COUNT = 200 };

static bool has_conflict(const struct lock_entry *entry, const struct lock_entry *other)
{
    for (int64_t byte = entry->interval.low; byte < entry->interval.high; byte++)
        if (byte >= other->interval.low && byte < other->interval.high)
            return entry->is_exclusive || other->is_exclusive;
    return false;
}

/* An entry waits if and only if it conflicts with an earlier one. `steps` has 0 for no entry. */
static void require_fair_and_safe(const struct lock_table *table, const int *steps)
{
    int granted_count = 0;
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        const struct lock_entry *entry = &table->entries[rank];
        bool is_blocked = !steps[rank];
        for (int other = 0; other < RANK_COUNT; other++)
            is_blocked |= steps[other] && steps[other] < steps[rank] &&
                          has_conflict(entry, &table->entries[other]);
        REQUIRE(entry->is_granted != is_blocked);
        REQUIRE(entry->interval.high <= entry->ahead_limit);
        granted_count += entry->is_granted;
    }
    REQUIRE(granted_count == table->granted_count);
}

static void lock_and_unlock_randomly(void)
{
    struct lock_entry entries[RANK_COUNT] = {0};
    struct lock_table table = {.entries = entries};
    int steps[RANK_COUNT] = {0};
    for (int step = 1; step <= STEP_COUNT; step++) {
        int rank = (int)random_in(0, RANK_COUNT - 1);
        int64_t low = random_in(0, MAX_OFFSET), high = low + random_in(1, 8);
        if (entries[rank].is_granted) {
            lock_table_remove(&table, rank);
            steps[rank] = 0;
        } else if (!steps[rank]) {
            lock_table_add(
                &table, rank,
                (struct lock_range){low, high, high + random_in(0, 12), random_in(0, 1)});
            steps[rank] = step;
        }
        if (random_in(0, 1))
            continue;
        while (lock_table_grant_next(&table) >= 0) {
        }
        require_fair_and_safe(&table, steps);
    }
}

START_TEST(conflicting_requests_are_granted_in_order)
{
    for_each_seed(200, lock_and_unlock_randomly);
}

START_TEST(lock_ahead_ends_at_another_request)
{
    struct lock_entry entries[2];
    struct lock_table table = {.entries = entries};
    lock_table_add(&table, 0, (struct lock_range){0, 10, 100, true});
    lock_table_add(&table, 1, (struct lock_range){50, 60, 70, true});
    ck_assert(lock_table_grant_next(&table) >= 0 && lock_table_grant_next(&table) >= 0);
    ck_assert_int_eq(entries[0].interval.high, 50);
    ck_assert_int_eq(entries[1].interval.high, 70);
}

enum { MANY_RANKS = 10240, MAX_VISITS_PER_REQUEST = 200 };
enum { DISJOINT, WHOLE_FILE, READERS_AND_WRITERS, INTERLEAVED, PATTERN_COUNT };

static struct lock_range get_pattern_range(int pattern, int64_t rank)
{
    if (pattern == DISJOINT)
        return (struct lock_range){10 * rank, 10 * rank + 5, 10 * rank + 50, true};
    if (pattern == INTERLEAVED)
        return (struct lock_range){rank, rank + MANY_RANKS, rank + MANY_RANKS, true};
    return WHOLE_FILE_RANGE(pattern == WHOLE_FILE || rank % 1000 == 0);
}

/* All ranks request in a scattered order, and then release in the order of their grants. */
START_TEST(request_visits_logarithmic_node_count)
{
    static int granted_ranks[MANY_RANKS + 1];
    struct lock_table table = {.entries = calloc(MANY_RANKS, sizeof *table.entries)};
    int grant_count = 0;
    ck_assert_ptr_nonnull(table.entries);
    for (int step = 0; step < 2 * MANY_RANKS; step++) {
        int rank = step * 7919 % MANY_RANKS;
        if (grant_count <= step - MANY_RANKS)
            ck_abort_msg("no rank holds the lock at step %d", step);
        if (step < MANY_RANKS)
            lock_table_add(&table, rank, get_pattern_range(_i, rank));
        else
            lock_table_remove(&table, granted_ranks[step - MANY_RANKS]);
        while ((granted_ranks[grant_count] = lock_table_grant_next(&table)) >= 0)
            grant_count++;
    }
    ck_assert_uint_le((table.trees[0].visit_count + table.trees[1].visit_count) / MANY_RANKS,
                      MAX_VISITS_PER_REQUEST);
    free(table.entries);
}

void add_lock_table_tests(TCase *tests)
{
    tcase_add_test(tests, conflicting_requests_are_granted_in_order);
    tcase_add_test(tests, lock_ahead_ends_at_another_request);
    tcase_add_loop_test(tests, request_visits_logarithmic_node_count, 0, PATTERN_COUNT);
}
