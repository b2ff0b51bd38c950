/* report.h - the report on a file, written when it is closed. */
#ifndef ADIO_REPORT_H
#define ADIO_REPORT_H

#include "adio/report/json.h"
#include "adio/report/usage.h"

/* Set by brio run --report: the file that it summarises when the application exits. */
#define REPORT_SPOOL_VARIABLE "BRIO_REPORT_SPOOL"

/* Marks one rank's record of a file that is open when the process ends. */
struct unclosed_file {
    uint64_t id; /* the same on all ranks of the open */
    int rank, band_index;
    int signal_number; /* 0 for an exit */
};

struct report_input {
    const char *name, *driver, *ignored_hints;
    int ranks, nodes, aggregators;
    const struct usage *usage;
    const struct unclosed_file *unclosed; /* NULL for a close */

    /* Only for the JSON record. */
    const struct usage_band *bands;
    int band_count;
    const char *library; /* may be NULL */
    uint64_t opened;     /* on the monotonic clock */
    void (*print_hints)(struct json *json, void *file);
    void *file;
};

/* Whether BRIO_REPORT enables the report. */
bool report_is_enabled(void);
const char *report_get_path(void); /* NULL unless BRIO_REPORT is a file name */

/* Writes the report of all ranks' combined counters to the destination in BRIO_REPORT. */
void report_write(const struct report_input *input);

/* The report's two formats: a text summary, and one line of JSON. */
void report_print_summary(FILE *out, const struct report_input *input);
void report_print_json(FILE *out, const struct report_input *input);

#endif
