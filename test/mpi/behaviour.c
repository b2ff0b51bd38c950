/* behaviour.c - Brio's guarantees beyond the standard's common cases. See cases.h for usage. */
#include "test/mpi/cases.h"

extern const struct test_case argument_cases[], name_cases[], handler_cases[], request_cases[],
    progress_cases[], queue_cases[], large_cases[], thread_cases[], window_cases[], limit_cases[],
    layer_cases[], aggregator_cases[], side_effect_cases[], lease_cases[], convention_cases[];

int main(int argc, char **argv)
{
    const struct test_case *const groups[] = {
        argument_cases,    name_cases,  handler_cases,    request_cases,
        progress_cases,    queue_cases, large_cases,      thread_cases,
        window_cases,      limit_cases, layer_cases,      aggregator_cases,
        side_effect_cases, lease_cases, convention_cases, NULL};
    return run_cases(argc, argv, groups);
}
