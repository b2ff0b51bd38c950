/* options.c - the command line of brio-bench. */
#include "adio/base/launcher_rank.h"
#include "bench/common/workloads.h"
#include "tools/bench/session.h"
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const char help[] =
    "Usage: mpiexec -n RANKS brio-bench [OPTION]... DIRECTORY [WORKLOAD]...\n"
    "\n"
    "Times Brio's workloads in DIRECTORY, on the MPI's own MPI-IO and on Brio.\n"
    "\n"
    "  --time SECONDS  the time limit (default: 300)\n"
    "  --mib N         the maximum data per rank, in MiB (default: 32)\n"
    "  --runs N        the maximum runs of a workload on each (default: 5)\n"
    "  --cold          drop each file from the page cache before it is read\n"
    "  --json FILE     where the results go (default: brio-bench-DATE-TIME.json)\n"
    "  --list          list the workloads\n"
    "  -h, --help      print this help\n"
    "  -V, --version   print the version\n";

static void add_workload(struct session *session, const char *name, const char *suffix)
{
    if (session->workload_count == MAX_WORKLOADS)
        fail("more than %d workloads are named", MAX_WORKLOADS);
    char *full_name = session->results[session->workload_count++].name;
    if (snprintf(full_name, NAME_SIZE, "%s%s", name, suffix) >= NAME_SIZE)
        fail("no workload is called %s", name);
    check_workload_name(&pattern_suite, full_name);
}

static void add_all_workloads(struct session *session)
{
    for (const struct workload *workload = pattern_suite.workloads; workload->name; workload++) {
        add_workload(session, workload->name, "-write");
        if (!(workload->traits & WRITE_ONLY))
            add_workload(session, workload->name, "-read");
    }
}

static _Noreturn void print_information(int option, struct session *session)
{
    if (launcher_get_rank() > 0)
        exit(EXIT_SUCCESS);
    if (option == 'l')
        add_all_workloads(session);
    else
        fputs(option == 'h' ? help : "brio-bench " PACKAGE_VERSION "\n", stdout);
    for (int index = 0; index < session->workload_count; index++)
        puts(session->results[index].name);
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static const char *make_default_json_path(void)
{
    static char path[64];
    struct tm local;
    time_t now = time(NULL);
    return localtime_r(&now, &local) &&
                   strftime(path, sizeof path, "brio-bench-%Y%m%d-%H%M%S.json", &local)
               ? path
               : "brio-bench.json";
}

void parse_options(int argc, char **argv, struct session *session)
{
    enum { MAX_SECONDS = 1000000, MAX_MIB_PER_RANK = 2048 };
    static const struct option table[] = {{"time", required_argument, NULL, 't'},
                                          {"mib", required_argument, NULL, 'm'},
                                          {"runs", required_argument, NULL, 'r'},
                                          {"json", required_argument, NULL, 'j'},
                                          {"cold", no_argument, NULL, 'c'},
                                          {"list", no_argument, NULL, 'l'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {0}};
    session->time_limit_seconds = 300;
    session->max_mib_per_rank = 32;
    session->max_repetitions = 5;
    session->json_path = make_default_json_path();
    opterr = launcher_get_rank() <= 0;
    for (int option; (option = getopt_long(argc, argv, "hV", table, NULL)) != -1;) {
        if (option == 't')
            session->time_limit_seconds = parse_number(optarg, MAX_SECONDS, "--time");
        else if (option == 'm')
            session->max_mib_per_rank = parse_number(optarg, MAX_MIB_PER_RANK, "--mib");
        else if (option == 'r')
            session->max_repetitions = parse_number(optarg, MAX_REPETITIONS, "--runs");
        else if (option == 'j')
            session->json_path = optarg;
        else if (option == 'c')
            session->is_cold = true;
        else if (option == '?')
            fail("try 'brio-bench --help' for the usage");
        else
            print_information(option, session);
    }
    if (optind == argc)
        fail("a directory is needed: mpiexec -n 4 brio-bench DIRECTORY");
    session->directory = argv[optind++];
    if (optind == argc)
        add_all_workloads(session);
    for (; optind < argc; optind++)
        add_workload(session, argv[optind], "");
}
