/* report.c - what rank 0 prints, and the files of --json and --junit. */
#include "tools/conform/report.h"
#include "tools/conform/assessment.h"
#include "tools/conform/export.h"
#include "tools/conform/job.h"
#include "tools/conform/options.h"
#include "tools/conform/target.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct output {
    const char *const *name;
    void (*write)(FILE *out, const char *assessment);
    FILE *file;
} outputs[] = {{&options.json, export_json, NULL}, {&options.junit, export_junit, NULL}};

static bool print_write_error(const struct output *output)
{
    fprintf(stderr, "brio-conform: cannot write '%s': %s\n", *output->name, strerror(errno));
    return false;
}

static void print_check(const struct check *check)
{
    printf("%-34s %-7s %s", check->name, check->section, check->summary);
}

void report_listed(const struct check *check)
{
    print_check(check);
    putchar('\n');
}

bool report_begin(void)
{
    for (struct output *output = outputs; output < outputs + LENGTH(outputs); output++) {
        output->file = *output->name ? fopen(*output->name, "we") : NULL;
        if (*output->name && !output->file)
            return print_write_error(output);
    }
    printf("Testing %s in %s (%s), %d rank%s on %d node%s\n", target.library, options.directory,
           target.filesystem, job.ranks, job.ranks == 1 ? "" : "s", job.nodes,
           job.nodes == 1 ? "" : "s");
    return true;
}

void report_result(const struct result *result)
{
    static const char *const outcome_names[OUTCOME_COUNT] = {"ok", "skip", "finding", "FAIL"};
    printf("%-8s", outcome_names[result->status.outcome]);
    print_check(result->check);
    printf("%s%s\n", *result->status.detail ? " -- " : "", result->status.detail);
    fflush(stdout);
}

static bool write_output(const struct output *output)
{
    char *assessment = NULL;
    size_t size;
    FILE *stream = open_memstream(&assessment, &size);
    if (stream) {
        print_assessment(stream);
        fclose(stream);
    }
    output->write(output->file, assessment ? assessment : "");
    free(assessment);
    bool written = !ferror(output->file);
    return (fclose(output->file) == 0 && written) || print_write_error(output);
}

/* With this, the output suffices to diagnose a run without access to the site. */
static void print_setting(void)
{
    printf("\nSetting:\n  Kernel: %s\n  Mount: %s %s\n  Hints:%s\n\n", target.kernel,
           target.filesystem, target.mount_options, target.hints);
}

bool report_end(void)
{
    bool written = true;
    for (int i = 0; i < LENGTH(outputs); i++)
        if (outputs[i].file)
            written &= write_output(&outputs[i]);
    print_setting();
    print_assessment(stdout);
    printf("\n%d finding%s, %d skipped\n", results.outcome_counts[FINDING],
           results.outcome_counts[FINDING] == 1 ? "" : "s", results.outcome_counts[SKIPPED]);
    printf("%d passed, %d failed\n", results.outcome_counts[PASSED],
           results.outcome_counts[FAILED]);
    fflush(stdout);
    return written;
}
