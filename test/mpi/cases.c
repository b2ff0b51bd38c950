#include "test/mpi/cases.h"
#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CASE_SECONDS = 100, LONG_CASE_SECONDS = 3000 };

bool long_run;

static const char *only = ".", *skipped = "^$";
static bool threads;
static const char *skip_reason;

void skip_case(const char *reason)
{
    skip_reason = reason;
}

static bool matches(const char *pattern, const char *name)
{
    regex_t compiled;
    EQUAL(0, regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB));
    bool found = regexec(&compiled, name, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

static void run_case(const struct test_case *test, const char *top)
{
    char directory[256];
    double start = get_time_seconds();
    set_context("%s on %d ranks", test->name, ranks);
    set_deadline(long_run ? LONG_CASE_SECONDS : CASE_SECONDS);
    (void)snprintf(directory, sizeof directory, "%s-%d", test->name,
                   (int)reduce(rank == 0 ? getpid() : 0, MPI_MAX));
    if (rank == 0)
        EQUAL(0, mkdir(directory, 0700));
    barrier();
    EQUAL(0, chdir(directory));
    skip_reason = NULL;
    test->run();
    barrier();
    EQUAL(0, chdir(top));
    if (rank != 0)
        return;
    remove_entries(directory);
    EQUAL(0, rmdir(directory));
    if (skip_reason)
        printf("SKIP: %s: %s\n", test->name, skip_reason);
    else
        printf("PASS: %s (%.2f s)\n", test->name, get_time_seconds() - start);
    (void)fflush(stdout);
}

static bool parse_options(int argc, char **argv)
{
    static const struct option known[] = {{"only", 1, NULL, 'o'}, {"skip", 1, NULL, 's'},
                                          {"hint", 1, NULL, 'h'}, {"threads", 0, NULL, 't'},
                                          {"long", 0, NULL, 'l'}, {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'o')
            only = optarg;
        else if (option == 's')
            skipped = optarg;
        else if (option == 'h')
            add_common_hint(optarg);
        else if (option == 't')
            threads = true;
        else if (option == 'l')
            long_run = true;
        else
            return false;
    }
    return optind == argc - 1;
}

int run_cases(int argc, char **argv, const struct test_case *const *groups)
{
    char *top = parse_options(argc, argv) ? realpath(argv[optind], NULL) : NULL;
    if (!top) {
        (void)fprintf(stderr,
                      "usage: %s [--only PATTERN] [--skip PATTERN] [--hint KEY=VALUE]...\n"
                      "       [--threads] [--long] DIRECTORY\n",
                      argv[0]);
        return 2;
    }
    int level;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(!threads || level == MPI_THREAD_MULTIPLE);
    EQUAL(0, chdir(top));
    int selected = 0;
    for (; *groups; groups++) {
        for (const struct test_case *test = *groups; test->name; test++) {
            if (ranks < test->min_ranks || (test->needs_threads && !threads) ||
                !matches(only, test->name) || matches(skipped, test->name))
                continue;
            run_case(test, top);
            selected++;
        }
    }
    set_context("after the last case");
    CHECK(selected > 0);
    free(top);
    MPI_Finalize();
    return 0;
}
