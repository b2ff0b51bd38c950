/* memory_limit.c - cgroups' memory limits, and the default buffer sizes that follow from them. */
#include "adio/base/memory_limit.h"
#include "adio/base/arithmetic.h"
#include "adio/hints/hints.h"
#include "test/unit/suites.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const struct {
    const char *membership, *files[2][2];
    int64_t expected_limit;
} cases[] = {
    {"0::/job/step\n", {{"job/memory.max", "5000\n"}, {"job/step/memory.max", "max\n"}}, 5000},
    {"0::/job/step\n", {{"job/memory.max", "5000\n"}, {"job/step/memory.high", "40\n"}}, 40},
    {"0::/\n", {{"memory.max", "7000\n"}, {"other/memory.max", "1\n"}}, 7000},
    {"5:cpuset:/other\n4:memory:/docker/hidden\n0::/\n",
     {{"memory/memory.limit_in_bytes", "9000\n"}, {"memory/other/memory.limit_in_bytes", "1\n"}},
     9000},
    {"0::/job\n", {{"job/memory.max", "max\n"}, {"memory.high", ""}}, INT64_MAX},
    {"malformed\n\n0:\n", {{"memory.max", "1\n"}, {"memory.high", "1\n"}}, INT64_MAX},
};

static void write_file(const char *directory, const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

START_TEST(limit_is_lowest_of_own_cgroup_and_ancestors)
{
    char directory[] = "cgroup-XXXXXX", membership_path[64];
    ck_assert_ptr_nonnull(mkdtemp(directory));
    write_file(directory, "membership", cases[_i].membership);
    for (int index = 0; index < 2; index++)
        write_file(directory, cases[_i].files[index][0], cases[_i].files[index][1]);
    snprintf(membership_path, sizeof membership_path, "%s/membership", directory);
    int64_t limit = memory_limit_read_cgroups(membership_path, directory);
    ck_assert_int_eq(nftw(directory, remove_entry, 8, FTW_DEPTH), 0);
    ck_assert_int_eq(limit, cases[_i].expected_limit);
}

START_TEST(only_default_buffers_shrink_to_the_memory_of_a_rank)
{
    struct hints hints;
    hints_init(&hints);
    hints.source[HINT_IND_RD_BUFFER_SIZE] = SOURCE_DEFAULT + 1;
    hints.value[HINT_IND_RD_BUFFER_SIZE] = 64 * MIB;
    hints_adjust_buffer_sizes(&hints, false, 48 * MIB);
    ck_assert_int_eq(hints.value[HINT_WRITE_BEHIND_SIZE], 2 * MIB);
    ck_assert_int_eq(hints.value[HINT_CB_BUFFER_SIZE], 2 * MIB);
    ck_assert_int_eq(hints.value[HINT_IND_WR_BUFFER_SIZE], 2 * MIB);
    ck_assert_int_eq(hints.value[HINT_IND_RD_BUFFER_SIZE], 64 * MIB);
    hints_adjust_buffer_sizes(&hints, false, 0);
    ck_assert_int_eq(hints.value[HINT_WRITE_BEHIND_SIZE], MIB);
}

void add_memory_limit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, limit_is_lowest_of_own_cgroup_and_ancestors, 0,
                        sizeof cases / sizeof *cases);
    tcase_add_test(tests, only_default_buffers_shrink_to_the_memory_of_a_rank);
}
