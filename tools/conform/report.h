/* report.h - what rank 0 prints, and the files of --json and --junit. */
#ifndef CONFORM_REPORT_H
#define CONFORM_REPORT_H

#include "tools/conform/results.h"

/* The line of --list. */
void report_listed(const struct check *check);

/* These return false, after printing the cause, if a file cannot be written. */
bool report_begin(void);
void report_result(const struct result *result);
bool report_end(void);

#endif
