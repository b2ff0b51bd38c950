/*
 * cases.h - runs many cases in one MPI job.
 *
 * PROGRAM [--only PATTERN] [--skip PATTERN] [--hint KEY=VALUE]... [--threads] [--long] DIRECTORY
 *
 * Each case starts in its own empty working directory. Patterns are extended regular expressions.
 * --threads requests MPI_THREAD_MULTIPLE, and --long the sizes that take minutes.
 */
#ifndef TEST_CASES_H
#define TEST_CASES_H

#include "test/mpi/harness.h"

struct test_case {
    const char *name;
    void (*run)(void);
    int min_ranks;
    bool needs_threads;
};

/* A group is an array of these that ends with {0}. */
// clang-format off
#define CASE(function, min_ranks) {#function, function, min_ranks, false}
#define THREADED_CASE(function) {#function, function, 1, true}
// clang-format on

extern bool long_run;

/* For a case to call on all ranks before it returns early. */
void skip_case(const char *reason);

/* `groups` ends with NULL. Returns the application's exit status. */
int run_cases(int argc, char **argv, const struct test_case *const *groups);

#endif
