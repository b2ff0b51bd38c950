/* command.c - brio compare: run a job on the MPI's own MPI-IO and on Brio, in turn. */
#include "tools/command/command.h"
#include "adio/base/clock.h"
#include "adio/base/launcher_rank.h"
#include "tools/compare/comparison.h"
#include "tools/compare/job.h"
#include "tools/report/arena.h"
#include "tools/report/text.h"
#include <err.h>
#include <getopt.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_RUNS_PER_SIDE = 3, EXIT_FILES_DIFFER = 1, EXIT_NOT_MEASURED = 3 };

struct options {
    char **command;
    const char *html_path;
    const char **extra_paths; /* NULL-terminated */
    int runs_per_side;
    bool skips_files;
};

static int parse_run_count(const char *text)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 2 || count > MAX_RUNS_PER_SIDE)
        usage_error("--runs needs a number from 2 to %d, not '%s'", MAX_RUNS_PER_SIDE, text);
    return (int)count;
}

/* Checked before the first run, so that no result is lost after the last. */
static void check_html_path(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0)
        usage_error("--html %s: that file exists, and compare overwrites nothing", path);
    if (!*path || access(arena_printf("%s/.", dirname(arena_strdup(path))), W_OK) != 0)
        usage_error("--html '%s': that file cannot be created", path);
}

static struct options parse_options(char **arguments)
{
    static const struct option table[] = {
        {"runs", required_argument, NULL, 'r'}, {"html", required_argument, NULL, 'o'},
        {"file", required_argument, NULL, 'f'}, {"no-verify", no_argument, NULL, 'n'},
        {"help", no_argument, NULL, 'h'},       {0}};
    char **argv = arguments - 1; /* getopt skips the subcommand's name */
    int argc = 1, path_count = 0;
    while (argv[argc])
        argc++;
    struct options options = {.runs_per_side = DEFAULT_RUNS_PER_SIDE,
                              .extra_paths = arena_alloc((size_t)argc, sizeof(char *))};
    for (int option, index = 1; (option = getopt_long(argc, argv, "+:h", table, NULL)) != -1;
         index = optind) {
        if (option == 'r')
            options.runs_per_side = parse_run_count(optarg);
        else if (option == 'o')
            check_html_path(options.html_path = optarg);
        else if (option == 'f')
            options.extra_paths[path_count++] = optarg;
        else if (option == 'n')
            options.skips_files = true;
        else if (option == 'h')
            handle_help_option("--help");
        else
            usage_error(option == ':' ? "%s needs a value" : "unknown option '%s'", argv[index]);
    }
    options.command = argv + optind;
    if (!*options.command)
        usage_error("compare needs a command: brio compare -- mpiexec -n 4 ./app");
    if (options.skips_files && path_count)
        usage_error("--file and --no-verify exclude each other");
    if (launcher_get_rank() > 0)
        usage_error("compare goes before the launcher: brio compare -- mpiexec -n 4 ./app");
    return options;
}

/* Returns why the run cannot be used, or NULL. */
static const char *find_run_error(const struct job_result *result, int side)
{
    const struct measurement *measurement = &result->measurement;
    size_t expected_brio_count = side == SIDE_BRIO ? measurement->process_count : 0;
    if (WIFSIGNALED(result->wait_status))
        return arena_printf("was terminated by a signal (%s)",
                            strsignal(WTERMSIG(result->wait_status)));
    if (WEXITSTATUS(result->wait_status))
        return arena_printf("failed with status %d", WEXITSTATUS(result->wait_status));
    if (!measurement->process_count)
        return "left no measurement: the application does not use MPI or is linked statically, "
               "the command only submits the job or clears LD_PRELOAD, or the nodes do not share "
               "the working directory";
    if (measurement->is_truncated)
        return "left a truncated measurement";
    if (measurement->rank_count < measurement->expected_rank_count)
        return arena_printf("was measured on %zu of its %zu ranks: the others lack LD_PRELOAD, or "
                            "do not share the working directory",
                            measurement->rank_count, measurement->expected_rank_count);
    if (measurement->brio_process_count != expected_brio_count)
        return arena_printf("had Brio in %zu of its %zu processes: %s",
                            measurement->brio_process_count, measurement->process_count,
                            side == SIDE_BRIO
                                ? "Brio has no build for this MPI, or the command sets BRIO_DISABLE"
                                : "the command changes BRIO_DISABLE");
    if (!measurement->files)
        return "opened no file with MPI_File_open, so Brio cannot change its speed";
    return NULL;
}

/* Gives each run its own second, so that a timestamp in a file varies on both sides. */
static void sleep_until_next_second(void)
{
    enum { COARSE_CLOCK_LAG_NS = 20 * NS_PER_MILLISECOND };
    struct timespec deadline = {time(NULL) + 1, COARSE_CLOCK_LAG_NS};
    (void)clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL);
}

static void hash_run_outputs(const struct options *options, const struct measurement *measurement,
                             int run_index)
{
    for (const struct file_totals *file = measurement->files; file; file = file->next)
        if (file->is_writable)
            outputs_add(file->path);
    for (const char **path = options->extra_paths; *path; path++)
        outputs_add(*path);
    outputs_hash(run_index);
}

static void measure_run(const struct options *options, struct comparison *comparison, int index)
{
    int side = index % SIDE_COUNT;
    const char *title = arena_printf("run %d of %d, on %s", index + 1,
                                     SIDE_COUNT * options->runs_per_side, side_names[side]);
    if (index && !options->skips_files)
        sleep_until_next_second();
    warnx("%s", title);
    struct job_result result = run_job(options->command, side == SIDE_BRIO);
    const char *error = find_run_error(&result, side);
    if (error)
        errx(EXIT_NOT_MEASURED, "%s, %s", title, error);
    warnx("run %d took %s, with %s in I/O", index + 1, format_seconds(result.seconds),
          format_seconds(result.measurement.io.seconds));
    comparison->seconds[METRIC_IO][side][index / SIDE_COUNT] = result.measurement.io.seconds;
    comparison->seconds[METRIC_JOB][side][index / SIDE_COUNT] = result.seconds;

    const char *transfers = format_transfers(&result.measurement);
    if (!index)
        comparison->transfers = transfers;
    else if (strcmp(transfers, comparison->transfers) != 0)
        warnx("warning: the runs do different work. In run 1, %s; in run %d, %s",
              comparison->transfers, index + 1, transfers);
    if (!options->skips_files)
        hash_run_outputs(options, &result.measurement, index);
}

static void write_page(const char *path, const struct comparison *comparison)
{
    FILE *out = fopen(path, "wxe");
    if (out)
        print_comparison_page(out, comparison);
    if (!out || ferror(out) || fclose(out) != 0)
        err(EXIT_NOT_MEASURED, "cannot write %s", path);
}

int command_compare(char **arguments)
{
    struct options options = parse_options(arguments);
    struct comparison comparison = {.command = escape_controls(*options.command),
                                    .runs_per_side = options.runs_per_side,
                                    .outputs.summary = "not compared (--no-verify)"};
    for (char **argument = options.command + 1; *argument; argument++)
        comparison.command = arena_printf("%s %s", comparison.command, escape_controls(*argument));
    int run_count = SIDE_COUNT * options.runs_per_side;
    prepare_job_environment();
    warnx("the job will run %d times, in turn on the MPI's own MPI-IO and on Brio. Each run finds "
          "the files of the previous one, and may overwrite them.",
          run_count);
    for (int index = 0; index < run_count; index++)
        measure_run(&options, &comparison, index);
    if (!options.skips_files)
        comparison.outputs = outputs_compare(run_count);
    print_comparison_text(stdout, &comparison);
    if (options.html_path)
        write_page(options.html_path, &comparison);
    return comparison.outputs.has_difference ? EXIT_FILES_DIFFER : EXIT_SUCCESS;
}
