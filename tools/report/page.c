/* page.c - a job's I/O as one page of HTML. All text from records is escaped by print_element. */
#include "tools/report/page.h"
#include "tools/report/arena.h"
#include "tools/report/html.h"
#include "tools/report/overview.h"
#include "tools/report/plots.h"
#include "tools/report/text.h"
#include <math.h>

enum {
    FILES_LISTED = 40,
    FILES_PLOTTED = 20,
    RANKS_LISTED = 8,
    HINTS_LISTED = 40,
    NAME_WIDTH = 200
};

static void print_row(FILE *out, const char *tag, struct row row)
{
    fputs("<tr>", out);
    for (const char *const *cell = row.cells; *cell; cell++)
        print_element(out, tag, NULL, *cell);
    fputs("</tr>\n", out);
}

static void print_advice(FILE *out, const struct job *job, const struct advice *advice)
{
    print_element(out, "h2", NULL, "Advice, by descending potential saving");
    if (!advice->name)
        print_element(out, "p", NULL, "No check found a change that saves 1% of the job's time.");
    fputs("<ol>\n", out);
    for (; advice->name; advice++) {
        fputs("<li>", out);
        print_element(out, "b", NULL, advice->title);
        if (advice->seconds)
            print_element(out, "span", NULL,
                          arena_printf("(up to %s, %s of the I/O)", format_seconds(advice->seconds),
                                       format_percent(advice->seconds, job->io_seconds)));
        print_element(
            out, "span", "note",
            arena_printf("[%s] in %s", advice->name, format_advice_location(advice, NAME_WIDTH)));
        print_element(out, "p", NULL, advice->evidence);
        fputs("<p class=\"fix\">", out);
        print_element(out, "b", NULL,
                      advice->library ? arena_printf("Fix in %s:", advice->library) : "Fix:");
        print_element(out, "span", NULL, advice->fix);
        fputs("</p></li>\n", out);
    }
    fputs("</ol>\n", out);
}

static void print_plots(FILE *out, const struct job *job)
{
    if (job->rank_count && job->seconds > 0) {
        print_element(out, "h2", NULL, "I/O over time, by rank");
        fputs("<div class=\"timeline scroll\">", out);
        plot_timeline(out, job);
        fputs("</div>", out);
        print_element(
            out, "p", "note",
            "The darker a cell, the more of that time the rank spent in such calls; the darkest "
            "is over 80%. In a large job a row is the mean of neighbouring ranks.");
    }
    print_element(out, "h2", NULL, "Time and request sizes");
    fputs("<div class=\"plots thirds\">", out);
    plot_parts(out, job);
    plot_sizes(out, &job->totals, BRIO_WRITE);
    plot_sizes(out, &job->totals, BRIO_READ);
    fputs("</div>\n", out);
}

static const char *format_pattern(const struct group *group, enum brio_direction index)
{
    const struct direction *direction = &group->totals.direction[index];
    const struct access *kinds = direction->kind;
    double calls = count_direction_calls(direction), bytes = get_direction_bytes(direction);
    if (!calls)
        return "";
    return arena_printf("%s, %s collective, in extents of %s on average%s. ",
                        format_count(calls, activity_names[index]),
                        format_percent(kinds[BRIO_COLLECTIVE].calls, calls),
                        format_bytes(bytes / (kinds[BRIO_INDEPENDENT].extent_count +
                                              kinds[BRIO_COLLECTIVE].extent_count)),
                        group->interleaved[index] ? ", interleaved between the ranks" : "");
}

static const char *format_settings(const struct record *record)
{
    const char *text = arena_printf(
        "%s, driver %s%s%s", format_count(record->ranks, "rank"), abbreviate(record->driver, 40),
        *record->library ? ", through " : "", abbreviate(record->library, 40));
    const char *key;
    json_t *value;
    int listed = 0;
    json_object_foreach(record->hints, key, value)
    {
        if (listed++ < HINTS_LISTED)
            text = arena_printf("%s, %s=%s", text, abbreviate(key, 60),
                                abbreviate(record_get_hint(record, key), 60));
    }
    return text;
}

static void print_patterns(FILE *out, const struct job *job)
{
    print_element(out, "h2", NULL, "Access patterns");
    if (job->rank_count)
        print_element(
            out, "p", "note",
            "Which rank used which part of the file; darker is more bytes. A diagonal is a "
            "block for each rank. Full rows mean that the ranks interleave or overlap.");
    for (size_t i = 0; i < job->group_count && i < FILES_PLOTTED; i++) {
        const struct group *group = &job->groups[i];
        print_element(out, "h3", NULL, abbreviate(group->name, NAME_WIDTH));
        print_element(
            out, "p", NULL,
            arena_printf("%s%s%s.", format_pattern(group, BRIO_WRITE),
                         format_pattern(group, BRIO_READ),
                         format_count(group->totals.filesystem_calls, "filesystem call")));
        print_element(out, "p", "note", format_settings(group->slowest_record));
        fputs("<div class=\"plots halves\">", out);
        plot_pattern(out, job, group, BRIO_WRITE);
        plot_pattern(out, job, group, BRIO_READ);
        fputs("</div>\n", out);
    }
    if (job->group_count > FILES_PLOTTED)
        print_element(out, "p", NULL, format_other_files(job, FILES_PLOTTED));
}

static void print_files(FILE *out, const struct job *job)
{
    print_element(out, "h2", NULL, "Files, by descending I/O time");
    fputs("<div class=\"scroll\"><table class=\"files\">\n", out);
    print_row(out, "th", file_heading);
    for (size_t i = 0; i < job->group_count && i < FILES_LISTED; i++)
        print_row(out, "td", make_file_row(&job->groups[i], NAME_WIDTH));
    fputs("</table></div>\n", out);
    if (job->group_count > FILES_LISTED)
        print_element(out, "p", NULL, format_other_files(job, FILES_LISTED));
}

static void print_ranks(FILE *out, const struct job *job)
{
    if (job->rank_count < 2)
        return;
    print_element(out, "h2", NULL, "The slowest ranks");
    fputs("<table>\n", out);
    print_row(out, "th", rank_heading);
    for (size_t i = 0; i < job->rank_count && i < RANKS_LISTED; i++)
        print_row(out, "td", make_rank_row(&job->ranks_by_busy_time[i]));
    struct row median = make_rank_row(&job->ranks_by_busy_time[job->rank_count / 2]);
    median.cells[0] = "median";
    if (job->rank_count > RANKS_LISTED)
        print_row(out, "td", median);
    fputs("</table>\n", out);
}

void print_page(FILE *out, const struct job *job, const struct advice *advice)
{
    const char *title = arena_printf("Brio's report on %s", format_job_title(job));
    print_page_start(out, title);
    print_element(out, "p", "headline", format_job_time(job));
    print_element(out, "p", NULL, format_job_data(job));
    print_advice(out, job, advice);
    print_plots(out, job);
    print_files(out, job);
    print_ranks(out, job);
    print_patterns(out, job);
    fputs("</body></html>\n", out);
}
