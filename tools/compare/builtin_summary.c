/* builtin_summary.c - what brio run --report prints for a job on the MPI's own MPI-IO. */
#include "tools/compare/builtin_summary.h"
#include "adio/report/json.h"
#include "adio/report/report.h"
#include "tools/compare/measurement.h"
#include "tools/report/arena.h"
#include "tools/report/text.h"
#include <err.h>
#include <stdlib.h>

enum { MAX_FILES_SHOWN = 8, NAME_WIDTH = 44 };

static int compare_by_descending_time(const void *left, const void *right)
{
    double a = ((const struct file_totals *)left)->io.seconds;
    double b = ((const struct file_totals *)right)->io.seconds;
    return (a < b) - (a > b);
}

static void print_files(const struct file_totals *list)
{
    size_t file_count = 0, index = 0;
    for (const struct file_totals *file = list; file; file = file->next)
        file_count++;
    struct file_totals *files = arena_alloc(file_count, sizeof *files);
    for (const struct file_totals *file = list; file; file = file->next)
        files[index++] = *file;
    qsort(files, file_count, sizeof *files, compare_by_descending_time);

    static const char row[] = " %10s %10s %10s %10s  %s\n";
    fputs("\nFiles, by descending I/O time:\n", stderr);
    fprintf(stderr, row, "time", "written", "read", "calls", "file");
    for (index = 0; index < file_count && index < MAX_FILES_SHOWN; index++) {
        const struct io_totals *io = &files[index].io;
        fprintf(stderr, row, format_seconds(io->seconds), format_bytes(io->bytes[1]),
                format_bytes(io->bytes[0]), format_number(io->calls[0] + io->calls[1]),
                abbreviate(files[index].path, NAME_WIDTH));
    }
    if (file_count > index)
        fprintf(stderr, "  and %s\n", format_count((double)(file_count - index), "other file"));
}

static void add_totals(struct json *json, const struct io_totals *io)
{
    json_add_number(json, "nanoseconds", (uint64_t)(io->seconds * 1e9));
    for (int direction = 0; direction < 2; direction++) {
        json_begin(json, direction ? "write" : "read", '{');
        json_add_number(json, "calls", (uint64_t)io->calls[direction]);
        json_add_number(json, "bytes", (uint64_t)io->bytes[direction]);
        json_end(json, '}');
    }
}

static bool append_json_line(const char *path, const struct measurement *measurement)
{
    struct json json = {.out = fopen(path, "ae")};
    if (!json.out)
        return false;
    json_begin(&json, NULL, '{');
    json_begin(&json, "builtin", '{');
    json_add_number(&json, "ranks", measurement->rank_count);
    json_add_number(&json, "job_nanoseconds", (uint64_t)(measurement->elapsed_seconds * 1e9));
    add_totals(&json, &measurement->io);
    json_begin(&json, "files", '[');
    for (const struct file_totals *file = measurement->files; file; file = file->next) {
        json_begin(&json, NULL, '{');
        json_add_string(&json, "file", file->path);
        add_totals(&json, &file->io);
        json_end(&json, '}');
    }
    bool is_written = fputs("]}}\n", json.out) >= 0 && !ferror(json.out);
    return fclose(json.out) == 0 && is_written;
}

void print_builtin_summary(const char *directory)
{
    struct measurement measurement = consume_measurements(directory);
    if (!measurement.files) {
        warnx("no MPI-IO to report on: %s",
              measurement.process_count
                  ? "the application opened no file with MPI_File_open"
                  : "the application was killed, is linked statically, or did not start MPI");
        return;
    }
    fprintf(stderr,
            "Brio's report on the MPI's own MPI-IO\n  I/O took %s of the job's %s (%s).\n  %s.\n",
            format_seconds(measurement.io.seconds), format_seconds(measurement.elapsed_seconds),
            format_percent(measurement.io.seconds, measurement.elapsed_seconds),
            format_transfers(&measurement));
    print_files(measurement.files);
    fputs("\nAdvice needs a run on Brio. 'brio compare' times the job on both.\n", stderr);
    if (report_get_path() && !append_json_line(report_get_path(), &measurement))
        warn("cannot append the report to %s", report_get_path());
}
