/* assessment.c - summarise the results: what is safe, what is not, and how to fix it. */
#include "tools/conform/assessment.h"
#include "tools/conform/job.h"
#include "tools/conform/options.h"
#include "tools/conform/results.h"
#include "tools/conform/target.h"
#include <string.h>

/* The run ends at the first of the two checks of the set-up that fails. */
static bool write_failed_setup(FILE *out)
{
    static const char *const fixes[] = {
        "name a directory that every node mounts at the same path and that you can write to",
        "fix the cause above. 'brio hints' lists the drivers under brio_driver, and a loadable\n"
        "    one must be NAME.so in BRIO_DRIVER_PATH on every node"};
    for (int i = 0; i < LENGTH(fixes) && i < results.count; i++) {
        const struct check_status *status = &results.items[i].status;
        if (status->outcome != FAILED)
            continue;
        fprintf(out, "Result: nothing could be tested: %s.\n", status->detail);
        if (i == 0 || options.driver)
            fprintf(out, "  Fix: %s.\n", fixes[i]);
        return true;
    }
    return false;
}

static void write_headline(FILE *out)
{
    const char *scope = job.nodes > 1 ? "" : " from one node";
    if (results.outcome_counts[FAILED] > 0)
        fprintf(out, "Result: MPI-IO is NOT safe here with these settings.\n");
    else if (results.kill_signal)
        fprintf(out, "Result: none. The checks that finished found nothing unsafe%s.\n", scope);
    else if (options.only.count > 0 || options.skip.count > 0)
        fprintf(out, "Result: the chosen checks found nothing unsafe%s.\n", scope);
    else
        fprintf(out, "Result: MPI-IO is safe here%s.\n", scope);
}

static void write_driver(FILE *out)
{
    if (options.builtin)
        fprintf(out, "  Driver: none of Brio's; this was %s.\n", target.library);
    else if (*target.driver)
        fprintf(out, "  Driver: %s, %s.\n", target.driver,
                options.driver ? "forced by --driver" : "chosen by Brio");
}

static const char *get_mount_fix(const struct weakness *weakness)
{
    if (target.nfs)
        return weakness->nfs_fix;
    return target.gluster ? weakness->gluster_fix : NULL;
}

static void write_weakness(FILE *out, const struct weakness *weakness)
{
    const char *fix = get_mount_fix(weakness);
    bool is_tolerated = target_tolerates(weakness);
    fprintf(out, "  %s: %s.", is_tolerated ? "Weakness" : "Unsafe", weakness->effect);
    if (!is_tolerated)
        fprintf(out, " The %s driver does not tolerate it.", target.driver);
    fputc('\n', out);
    if (fix)
        fprintf(out, "    Fix: %s.\n", fix);
}

static int write_failed_suite(FILE *out, int first)
{
    const struct suite *suite = results.items[first].suite;
    int failed = 0, next = first;
    for (; next < results.count && results.items[next].suite == suite; next++)
        failed += results.items[next].status.outcome == FAILED;
    fprintf(out, "  Unsafe: %s (%d failed, first %s).\n", suite->feature, failed,
            results.items[first].check->name);
    return next;
}

static void write_failures(FILE *out)
{
    for (int i = 0; i < results.count;) {
        const struct result *result = &results.items[i];
        if (result->has_weakness)
            write_weakness(out, result->check->weakness);
        i = result->status.outcome == FAILED && !result->has_weakness ? write_failed_suite(out, i)
                                                                      : i + 1;
    }
}

static void write_fix(FILE *out)
{
    const char *safest_driver = target.nfs ? "nfs" : "failsafe";
    if (options.builtin)
        fputs("  Fix: try Brio instead of this MPI-IO: run again without --builtin.\n", out);
    else if (strcmp(target.driver, safest_driver) != 0)
        fprintf(out, "  Fix: set the hint brio_driver=%s, and confirm it with --driver %s.\n",
                safest_driver, safest_driver);
    else if (target.gluster)
        fputs("  Fix: " GLUSTER_UNCACHED ".\n", out);
    else
        fputs(
            "  Fix: no driver is more conservative than this one. Turn off the filesystem's client "
            "caches,\n    or keep each file to one node.\n",
            out);
}

static void write_untested(FILE *out)
{
    if (job.ranks == 1)
        fputs("  Not tested: anything between processes; start more than one rank.\n", out);
    if (job.nodes == 1)
        fputs("  Not tested: behaviour across nodes; all ranks ran on one node.\n", out);
    for (int i = 0; i < results.count; i++) {
        const struct check_status *status = &results.items[i].status;
        bool is_duplicate = false;
        for (int j = 0; j < i; j++)
            is_duplicate |= strcmp(results.items[j].status.detail, status->detail) == 0;
        if (status->outcome == SKIPPED && !is_duplicate)
            fprintf(out, "  Not tested: the checks marked 'skip' with: %s.\n", status->detail);
    }
    if (results.kill_signal)
        fprintf(out,
                "  Not tested: %d checks from %s on. The job was killed (%s), as by a time limit,\n"
                "    a lack of memory or Ctrl-C.\n",
                results.planned - results.count + 1, results.stopped_in,
                strsignal(results.kill_signal));
    else if (results.stopped_in)
        fprintf(out, "  Not tested: %d checks after %s. To run the rest, add --skip '^%s$'\n",
                results.planned - results.count, results.stopped_in, results.stopped_in);
}

void print_assessment(FILE *out)
{
    if (write_failed_setup(out))
        return;
    write_headline(out);
    write_driver(out);
    write_failures(out);
    if (results.outcome_counts[FAILED] > 0)
        write_fix(out);
    write_untested(out);
}
