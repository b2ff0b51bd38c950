/* main.c - the cache's cases. See test/mpi/cases.h for usage. */
#include "test/mpi/cases.h"

extern const struct test_case model_cases[], count_cases[], failure_cases[], handle_cases[],
    early_read_cases[], libc_cases[], limit_cases[], flush_point_cases[];

int main(int argc, char **argv)
{
    const struct test_case *const groups[] = {model_cases,  count_cases,       failure_cases,
                                              handle_cases, early_read_cases,  libc_cases,
                                              limit_cases,  flush_point_cases, NULL};
    return run_cases(argc, argv, groups);
}
