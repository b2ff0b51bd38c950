/*
 * access_test.h - run any form of access through a view and verify all that the standard specifies
 * about it: the bytes in the file or in memory, the gaps in both, the status and the two file
 * pointers.
 */
#ifndef CONFORM_ACCESS_TEST_H
#define CONFORM_ACCESS_TEST_H

#include "tools/conform/forms.h"

struct shape {
    const char *name;
    int count; /* ints in a call, roughly: the ranks' counts differ */
    int block; /* ints in a file extent; 0 for one extent with no gaps in memory either */
    const char *hints;
};

struct test_config {
    enum form first_form;
    int forms;
    const struct shape *shapes; /* ends with an empty one */
    bool writes;
    bool large_count, external32, atomic;
    bool past_the_end; /* of the file; for reads */
};

/* Collective: tries each form with each shape, in one new file. */
void run_access_tests(const struct test_config *test_config);

/* Collective: every form, writing and then reading, with one interleaved shape. */
void test_every_form(struct test_config settings);

#endif
