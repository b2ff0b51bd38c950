/* suites.c - running unit tests. */
#include "test/unit/suites.h"

int current_seed;

void for_each_seed(int rounds, void (*round)(void))
{
    for (current_seed = 0; current_seed < rounds; current_seed++) {
        seed_random((uint64_t)current_seed);
        round();
    }
}

TCase *add_group(Suite *suite, const char *name, void (*add_tests)(TCase *))
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    return tests;
}

int run_suite(Suite *suite, enum fork_status forking)
{
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, forking);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
