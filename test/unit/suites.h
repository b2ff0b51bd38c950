/* suites.h - the unit tests of layouts and data representations. */
#ifndef TEST_UNIT_SUITES_H
#define TEST_UNIT_SUITES_H

#include "test/unit/random.h"
#include <check.h>

/* ck_assert makes a system call even when it passes, which is too slow for an inner loop. */
#define REQUIRE(condition)                                                   \
    do {                                                                     \
        if (!(condition))                                                    \
            ck_abort_msg("%s is false (seed %d)", #condition, current_seed); \
    } while (0)

extern int current_seed;

/* Runs `round` with each seed below `rounds`. */
void for_each_seed(int rounds, void (*round)(void));

TCase *add_group(Suite *suite, const char *name, void (*add_tests)(TCase *));
int run_suite(Suite *suite, enum fork_status forking); /* returns the exit status */

void add_layout_tests(TCase *tests);
void add_copy_tests(TCase *tests);
void add_coverage_tests(TCase *tests);
void add_range_set_tests(TCase *tests);
void add_lock_table_tests(TCase *tests);
void add_memory_limit_tests(TCase *tests);
void add_schedule_tests(TCase *tests);
void add_storage_tests(TCase *tests);
void add_version_tests(TCase *tests);
void add_conversion_tests(TCase *tests);

#endif
