/* suites.h - the unit tests of hints, counters and the report. */
#ifndef TEST_HINTS_SUITES_H
#define TEST_HINTS_SUITES_H

#include "adio/hints/hints.h"
#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Returns the value that MPI_File_get_info would report for `key`, or "" if none. */
const char *get_reported(const struct hints *hints, const char *key);

/* Writes the scratch file, which is removed at exit, and returns its path. */
const char *write_scratch_file(const char *text, size_t length);

TCase *setting_tests(void);
TCase *site_tests(void);
TCase *report_tests(void);

#endif
