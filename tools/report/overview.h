/* overview.h - the sentences and table rows that the summary and the page have in common. */
#ifndef TOOLS_REPORT_OVERVIEW_H
#define TOOLS_REPORT_OVERVIEW_H

#include "tools/report/advice.h"

enum { MAX_COLUMNS = 8 };

/* Printable text. A row ends at its first NULL. */
struct row {
    const char *cells[MAX_COLUMNS + 1];
};

extern const char *const part_names[PART_COUNT];
extern const struct row file_heading, rank_heading;

/* "./app, 4 ranks on 2 nodes, started at ..." */
const char *format_job_title(const struct job *job);
const char *format_job_time(const struct job *job);
const char *format_job_data(const struct job *job);

/* The name is the last cell, and has at most `width` characters. */
struct row make_file_row(const struct group *group, size_t width);
struct row make_rank_row(const struct rank *rank);

/* Describes the totals of the groups from index `shown_count` on. */
const char *format_other_files(const struct job *job, size_t shown_count);

/* The file that a finding applies to, and how many others. */
const char *format_advice_location(const struct advice *advice, size_t width);

#endif
