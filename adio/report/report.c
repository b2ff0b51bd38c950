/*
 * report.c - write a file's report, and complete the last record when the process exits.
 *
 * Readers of a report expect one line for each close, so the job's end has no line of its own. The
 * exit time is written into the process's last record instead.
 */
#include "adio/report/report.h"
#include "adio/report/append.h"
#include "adio/report/launcher.h"
#include "adio/report/process.h"
#include "adio/report/shards.h"
#include "adio/runtime/termination.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void report_printer(FILE *out, const struct report_input *input);

static struct line_tail report_tail, spool_tail;
static atomic_bool has_reported;

/* Returns NULL if out of memory. One write(2) of the result does not mix with other processes'. */
static char *print_to_memory(report_printer *print, const struct report_input *input)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    print(out, input);
    bool has_failed = ferror(out);
    if (fclose(out) == 0 && !has_failed)
        return text;
    free(text);
    return NULL;
}

/* Each rank writes a record of an unclosed file, and each file's rank 0 one of a closed file. */
static bool has_many_writers(const struct report_input *input)
{
    enum { MAX_LOCKING_WRITERS = 8 };
    return process_get_world_size() / (input->unclosed ? 1 : input->ranks) > MAX_LOCKING_WRITERS;
}

/* Rank 0 appends to the report itself, since its last record receives the exit time. */
static int store_line(const char *path, int flags, const char *line, struct line_tail *tail,
                      const struct report_input *input)
{
    if (has_many_writers(input) && launcher_get_rank() > 0 && *process_get_job_id() &&
        shards_append_line(path, flags, process_get_job_id(), line))
        return 0;
    return append_line(path, flags, line, tail);
}

static bool append_to_report(const char *path, const char *line, const struct report_input *input)
{
    char message[128];
    int errnum = line ? store_line(path, O_CREAT, line, &report_tail, input) : ENOMEM;
    if (errnum)
        (void)dprintf(STDERR_FILENO, "brio: cannot append the report to %s (BRIO_REPORT): %s\n",
                      path, strerror_r(errnum, message, sizeof message));
    return !errnum;
}

void report_write(const struct report_input *input)
{
    const char *path = report_get_path(), *spool = getenv(REPORT_SPOOL_VARIABLE);
    char *line = path || spool ? print_to_memory(report_print_json, input) : NULL;
    has_reported = true;
    bool is_stored = path && append_to_report(path, line, input);
    /* No O_CREAT: rank 0's brio run has created the spool, and would not read another file. */
    is_stored |= spool && line && store_line(spool, O_NOFOLLOW, line, &spool_tail, input) == 0;
    free(line);
    bool needs_summary = !is_stored && !(input->unclosed && input->unclosed->rank > 0);
    char *summary = needs_summary ? print_to_memory(report_print_summary, input) : NULL;
    if (summary)
        (void)write_string(STDERR_FILENO, summary);
    free(summary);
}

static void print_no_record(FILE *out, const struct report_input *unused)
{
    (void)unused;
    process_print_no_record(out);
}

/* Tells brio run --report why records are missing. */
static void append_diagnostics(const char *spool)
{
    int is_initialized = 0;
    char *line = NULL;
    if (!has_reported && launcher_get_rank() <= 0 &&
        PMPI_Initialized(&is_initialized) == MPI_SUCCESS && is_initialized)
        line = print_to_memory(print_no_record, NULL);
    if (line)
        (void)append_line(spool, O_NOFOLLOW, line, NULL);
    free(line);
}

/* After MPI_Finalize the other ranks have closed their files. brio run merges the spool's shards.
 */
static void merge_shards(void)
{
    int is_finalized = 0;
    const char *path = report_get_path();
    if (path && launcher_get_rank() == 0 && PMPI_Finalized(&is_finalized) == MPI_SUCCESS &&
        is_finalized)
        shards_merge(path, O_CREAT, process_get_job_id());
}

/* Rank 0 may open no file, and after MPI_Finalize the job id may be unavailable. */
__attribute__((constructor)) static void read_job_id(void)
{
    if (report_get_path())
        (void)process_get_job_id();
}

__attribute__((destructor)) static void finish_report(void)
{
    const char *spool = getenv(REPORT_SPOOL_VARIABLE);
    char suffix[LINE_TAIL_BYTES];
    if (process_is_forked_child())
        return;
    termination_run_callback(0);
    (void)snprintf(suffix, sizeof suffix, "%-*" PRIu64 "}}\n", PROCESS_ENDED_WIDTH,
                   process_get_unix_time_us(clock_nanoseconds()));
    if (!append_replace_suffix(&report_tail, suffix) || !append_replace_suffix(&spool_tail, suffix))
        return;
    merge_shards();
    if (spool)
        append_diagnostics(spool);
}
