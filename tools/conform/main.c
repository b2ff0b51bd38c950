/* main.c - brio-conform: is MPI-IO safe on this filesystem, and with which settings? */
#include "tools/conform/builtin.h"
#include "tools/conform/checks/suites.h"
#include "tools/conform/job.h"
#include "tools/conform/options.h"
#include "tools/conform/report.h"
#include "tools/conform/scratch.h"
#include "tools/conform/target.h"
#include "tools/conform/watchdog.h"
#include "tools/conform/workdir.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct check setup_checks[] = {
    {"setup.directory", "-", workdir_create, .summary = "all ranks share it and can write to it"},
    {"setup.library", "-", target_identify, .summary = "the chosen MPI-IO and driver serve it"},
    {0},
};
static const struct suite setup = {"opening a file at all", setup_checks};

static const struct suite *const suites[] = {
    &filesystem_suite, &file_suite,    &view_suite,    &access_suite,
    &pointer_suite,    &request_suite, &datarep_suite, &consistency_suite,
    &visibility_suite, &driver_suite,  &error_suite,   &thread_suite,
};

typedef void visitor(const struct suite *suite, const struct check *check);

/* Returns how many checks the options select. `visit` may be NULL. */
static int visit_selected_checks(visitor *visit)
{
    int count = 0;
    for (int i = 0; i < LENGTH(suites); i++) {
        for (const struct check *check = suites[i]->checks; check->name; check++) {
            if (!options_select(check->name, check->section))
                continue;
            count++;
            if (visit)
                visit(suites[i], check);
        }
    }
    return count;
}

static void list_check(const struct suite *suite, const struct check *check)
{
    (void)suite;
    report_listed(check);
}

static struct check_status run_in_new_directory(const struct check *check)
{
    if (options.builtin && strcmp(check->section, BRIO_GUARANTEE) == 0)
        return (struct check_status){SKIPPED, "Brio guarantees this, but the standard does not"};
    if (check->run != workdir_create)
        workdir_renew();
    struct check_status status = check_run(check);
    scratch_release();
    return status;
}

static void run_and_report(const struct suite *suite, const struct check *check)
{
    double start_time = get_seconds();
    watch_begin(suite, check);
    struct result result = {suite, check, .status = run_in_new_directory(check)};
    watch_end();
    result.seconds = get_seconds() - start_time;
    result.has_weakness = result.status.outcome == FINDING;
    if (result.has_weakness && !target_tolerates(check->weakness))
        result.status.outcome = FAILED;
    results_add(&result);
    if (job.rank == 0)
        report_result(&result);
}

static int run_all(void)
{
    run_and_report(&setup, &setup_checks[0]);
    if (results.outcome_counts[FAILED] == 0)
        run_and_report(&setup, &setup_checks[1]);
    if (results.outcome_counts[FAILED] == 0)
        visit_selected_checks(run_and_report);
    barrier();
    watchdog_stop();
    bool is_removed = job.rank != 0 || workdir_remove();
    bool reported = job.rank != 0 || report_end();
    return job_any(!is_removed || !reported || results.outcome_counts[FAILED] > 0) ? EXIT_FAILURE
                                                                                   : EXIT_SUCCESS;
}

static bool prepare_run(int checks)
{
    target_describe();
    if (job.rank == 0 && !report_begin())
        return false;
    if (results_reserve(LENGTH(setup_checks) - 1 + checks) && watchdog_start())
        return true;
    fputs("brio-conform: out of memory or threads\n", stderr);
    return false;
}

int main(int argc, char **argv)
{
    options_parse(argc, argv);
    int checks = visit_selected_checks(options.list && is_launcher_rank_zero() ? list_check : NULL);
    if (checks == 0)
        usage_error("no check matches; --list shows their names");
    if (options.list)
        return EXIT_SUCCESS;
    if (options.builtin)
        use_builtin_io(argv);
    job_start(options.threads);
    int status = job_any(!prepare_run(checks)) ? EXIT_USAGE : run_all();
    job_end();
    return status;
}
