/* leaves.c - runs the unit tests that need no MPI. CK_RUN_CASE selects one group. */
#include "adio/layout/kernels.h"
#include "test/unit/suites.h"

static const struct kernels *best_kernels;

static void use_portable_kernels(void)
{
    best_kernels = kernels;
    kernels = &portable_kernels;
}

static void use_best_kernels(void)
{
    kernels = best_kernels;
}

int main(void)
{
    Suite *suite = suite_create("leaves");
    add_group(suite, "layout", add_layout_tests);
    add_group(suite, "coverage", add_coverage_tests);
    add_group(suite, "range-set", add_range_set_tests);
    add_group(suite, "lock-table", add_lock_table_tests);
    add_group(suite, "memory-limit", add_memory_limit_tests);
    add_group(suite, "schedule", add_schedule_tests);
    add_group(suite, "storage", add_storage_tests);
    add_group(suite, "version", add_version_tests);
    add_group(suite, "copy", add_copy_tests);
    add_group(suite, "conversion", add_conversion_tests);
    tcase_add_checked_fixture(add_group(suite, "portable-copy", add_copy_tests),
                              use_portable_kernels, use_best_kernels);
    tcase_add_checked_fixture(add_group(suite, "portable-conversion", add_conversion_tests),
                              use_portable_kernels, use_best_kernels);
    return run_suite(suite, CK_FORK_GETENV);
}
