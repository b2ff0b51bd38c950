/* summary.c - a job's I/O for a terminal. */
#include "tools/report/summary.h"
#include "tools/report/arena.h"
#include "tools/report/overview.h"
#include "tools/report/text.h"
#include <string.h>

enum {
    WIDTH = 100,
    MAX_LINES = 70,
    MAX_NAME_LINES = 8, /* enough to list every check */
    FILES_SHOWN = 8,
    RANKS_SHOWN = 3,
    NAME_WIDTH = 44
};

struct screen {
    FILE *out; /* NULL only counts the lines */
    int lines;
};

static void print_line(struct screen *screen, int indent, const char *text, size_t length)
{
    if (screen->out)
        fprintf(screen->out, "%*s%.*s\n", indent, "", (int)length, text);
    screen->lines++;
}

static void print_wrapped(struct screen *screen, int indent, const char *text)
{
    size_t width = (size_t)(WIDTH - indent);
    while (*text) {
        const char *blank = strlen(text) > width ? memrchr(text, ' ', width + 1) : NULL;
        size_t length = blank ? (size_t)(blank - text) : strlen(text);
        print_line(screen, indent, text, length);
        text += length + (blank != NULL);
    }
}

static void print_heading(struct screen *screen, const char *text)
{
    print_line(screen, 0, "", 0);
    print_wrapped(screen, 0, text);
}

static void print_row(struct screen *screen, const struct row *row, bool ends_with_name)
{
    const char *line = "";
    for (const char *const *cell = row->cells; *cell; cell++)
        line = arena_printf(ends_with_name && !cell[1] ? "%s  %s" : "%s %10s", line, *cell);
    print_line(screen, 0, line, strlen(line));
}

static void print_parts(struct screen *screen, const struct totals *totals)
{
    const char *line = "Shares:";
    double total_seconds = 0;
    for (int part = 0; part < PART_COUNT; part++)
        total_seconds += totals->rank_seconds[part];
    for (int part = 0; part < PART_COUNT; part++)
        line = arena_printf("%s %s %s%s", line, part_names[part],
                            format_percent(totals->rank_seconds[part], total_seconds),
                            part + 1 < PART_COUNT ? "," : ".");
    if (total_seconds > 0)
        print_wrapped(screen, 2, line);
}

static void print_files(struct screen *screen, const struct job *job)
{
    print_heading(screen, "Files, by descending I/O time:");
    print_row(screen, &file_heading, true);
    for (size_t i = 0; i < job->group_count && i < FILES_SHOWN; i++) {
        struct row row = make_file_row(&job->groups[i], NAME_WIDTH);
        print_row(screen, &row, true);
    }
    if (job->group_count > FILES_SHOWN)
        print_wrapped(screen, 2, format_other_files(job, FILES_SHOWN));
}

static void print_ranks(struct screen *screen, const struct job *job)
{
    if (job->rank_count < 2)
        return;
    print_heading(
        screen,
        arena_printf("The slowest ranks (the median rank worked %s):",
                     make_rank_row(&job->ranks_by_busy_time[job->rank_count / 2]).cells[1]));
    print_row(screen, &rank_heading, false);
    for (size_t i = 0; i < job->rank_count && i < RANKS_SHOWN; i++) {
        struct row row = make_rank_row(&job->ranks_by_busy_time[i]);
        print_row(screen, &row, false);
    }
}

static void print_one_advice(struct screen *screen, const struct advice *advice, int number)
{
    const char *saving =
        advice->seconds ? arena_printf(": up to %s", format_seconds(advice->seconds)) : "";
    print_wrapped(screen, 0,
                  arena_printf("%2d. %s%s [%s]", number, advice->title, saving, advice->name));
    print_wrapped(screen, 4,
                  arena_printf("%s%s%s",
                               advice->group ? format_advice_location(advice, NAME_WIDTH) : "",
                               advice->group ? ": " : "", advice->evidence));
    print_wrapped(screen, 4,
                  arena_printf("Fix%s%s: %s", advice->library ? " in " : "",
                               advice->library ? advice->library : "", advice->fix));
}

static void print_advice(struct screen *screen, const struct advice *advice)
{
    print_heading(screen, advice->name
                              ? "Advice, by descending potential saving:"
                              : "No check found a change that saves 1% of the job's time.");
    for (int number = 1; advice->name; advice++, number++) {
        struct screen dry_run = {NULL, screen->lines};
        print_one_advice(&dry_run, advice, number);
        if (dry_run.lines > MAX_LINES - (advice[1].name ? MAX_NAME_LINES : 0))
            break;
        print_one_advice(screen, advice, number);
    }
    const char *remaining_names = "Also, on the page of 'brio report --html':";
    for (const struct advice *item = advice; item->name; item++)
        remaining_names = arena_printf("%s [%s]", remaining_names, item->name);
    if (advice->name)
        print_wrapped(screen, 0, remaining_names);
}

void print_summary(FILE *out, const struct job *job, const struct advice *advice)
{
    struct screen screen = {out, 0};
    print_wrapped(&screen, 0, arena_printf("Brio's report on %s", format_job_title(job)));
    print_wrapped(&screen, 2, format_job_time(job));
    print_wrapped(&screen, 2, format_job_data(job));
    print_parts(&screen, &job->totals);
    print_files(&screen, job);
    print_ranks(&screen, job);
    print_advice(&screen, advice);
}
