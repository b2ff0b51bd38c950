/* exit_summary.h - what brio run --report prints when the application has exited. */
#ifndef TOOLS_REPORT_EXIT_SUMMARY_H
#define TOOLS_REPORT_EXIT_SUMMARY_H

#include <stdbool.h>

/* False in a build without Jansson. */
extern const bool can_read_records;

/* Summarises the records in `spool`, or says why there are none. `status` is from waitpid. */
void print_exit_summary(const char *spool, int status);

#endif
