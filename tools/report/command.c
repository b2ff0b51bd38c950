/* command.c - brio report: its options, and the choice of a job. */
#include "tools/command/command.h"
#include "tools/report/arena.h"
#include "tools/report/page.h"
#include "tools/report/reader.h"
#include "tools/report/report.h"
#include "tools/report/summary.h"
#include "tools/report/text.h"
#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct options {
    const char *page;
    bool json, includes_negligible;
    size_t job; /* counts from 1; 0 is the last */
    char **files;
};

static size_t parse_job_number(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 1)
        usage_error("--job needs a positive integer, not '%s'", text);
    return (size_t)number;
}

static struct options parse_options(char **arguments)
{
    static const struct option long_options[] = {
        {"html", required_argument, NULL, 'p'}, {"job", required_argument, NULL, 'j'},
        {"json", no_argument, NULL, 's'},       {"all", no_argument, NULL, 'a'},
        {"help", no_argument, NULL, 'h'},       {0}};
    struct options options = {0};
    char **argv = arguments - 1; /* getopt skips the first, which is "report" */
    int count = 0;
    while (argv[count])
        count++;
    for (int option; (option = getopt_long(count, argv, ":h", long_options, NULL)) != -1;)
        if (option == 'p')
            options.page = optarg;
        else if (option == 'j')
            options.job = parse_job_number(optarg);
        else if (option == 's')
            options.json = true;
        else if (option == 'a')
            options.includes_negligible = true;
        else if (option == 'h')
            handle_help_option("--help");
        else
            usage_error(option == ':' ? "%s needs a value" : "unknown option '%s'",
                        option == '?' && optopt ? arena_printf("-%c", optopt) : argv[optind - 1]);
    options.files = argv + optind;
    if (!*options.files)
        usage_error("report needs a file that 'brio run --report=FILE' or BRIO_REPORT=FILE wrote");
    return options;
}

/* This happens when the value of --html is omitted, so that it consumes the report's name. */
static void reject_report_as_output(const char *page)
{
    struct stat status;
    char *line = NULL;
    size_t capacity = 0;
    FILE *in = stat(page, &status) == 0 && S_ISREG(status.st_mode) ? fopen(page, "r") : NULL;
    if (!in)
        return;
    bool has_record = false;
    while (!has_record && getline(&line, &capacity, in) > 0)
        has_record = strstr(line, "\"brio_version\"");
    free(line);
    (void)fclose(in);
    if (has_record)
        usage_error("--html would overwrite the report %s", escape_controls(page));
}

static void list_job(const struct job *job, size_t number)
{
    const struct record *first = job->records;
    const struct process *process = &first->process;
    warnx("  job %zu, from line %ld of %s: %s, first closed %s", number, first->line, first->source,
          process->ranks ? arena_printf("%s at %s", abbreviate(process->program, 30),
                                        format_date(process->started))
                         : "records of Brio 1.0",
          abbreviate(first->file, 30));
}

static struct job *select_job(const struct jobs *jobs, size_t requested_number)
{
    enum { MAX_LISTED_JOBS = 3 };
    struct job *selected_job = NULL;
    size_t number = 0;
    if (requested_number > jobs->count)
        errx(EXIT_FAILURE, "there is no job %zu: the report has %s", requested_number,
             format_count((double)jobs->count, "job"));
    if (!requested_number && jobs->count > 1)
        warnx("the report has %zu jobs; this is the last, and --job N shows another", jobs->count);
    for (struct job *job = jobs->first; job; job = job->next) {
        if (++number == (requested_number ? requested_number : jobs->count))
            selected_job = job;
        if (!requested_number && jobs->count > 1 && number + MAX_LISTED_JOBS > jobs->count)
            list_job(job, number);
    }
    return selected_job;
}

static void write_page(const char *path, const struct job *job, const struct advice *advice)
{
    FILE *out = fopen(path, "w");
    if (out)
        print_page(out, job, advice);
    if (!out || ferror(out) || fclose(out))
        err(EXIT_FAILURE, "cannot write %s", escape_controls(path));
}

/* One line for each finding. main detects a failed write. */
static void print_advice_as_json(const struct advice *advice)
{
    for (; advice->name; advice++) {
        json_t *object = require_allocation(
            json_pack("{ss ss ss? sI ss ss}", "check", advice->name, "title", advice->title, "file",
                      advice->group ? advice->group->name : NULL, "nanoseconds",
                      (json_int_t)fmin(advice->seconds * 1e9, 0x1p62), "evidence", advice->evidence,
                      "recommendation", advice->fix));
        (void)json_dumpf(object, stdout, JSON_COMPACT | JSON_ENSURE_ASCII);
        putchar('\n');
        json_decref(object);
    }
}

int command_report(char **arguments)
{
    static struct jobs jobs;
    struct options options = parse_options(arguments);
    int status = EXIT_SUCCESS;
    if (options.page)
        reject_report_as_output(options.page);
    for (char **file = options.files; *file; file++)
        if (!read_report(*file, &jobs))
            status = EXIT_FAILURE;
    if (!jobs.count)
        return EXIT_FAILURE;
    struct job *job = select_job(&jobs, options.job);
    job_compute_totals(job);
    const struct advice *advice = run_checks(job, options.includes_negligible);
    if (options.json)
        print_advice_as_json(advice);
    else
        print_summary(stdout, job, advice);
    if (options.page)
        write_page(options.page, job, advice);
    return status;
}
