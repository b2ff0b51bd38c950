/* summary.h - a job's I/O for a terminal. */
#ifndef TOOLS_REPORT_SUMMARY_H
#define TOOLS_REPORT_SUMMARY_H

#include "tools/report/advice.h"
#include <stdio.h>

/* At most 70 lines, which leaves 10 of 80 for messages about the report's file. */
void print_summary(FILE *out, const struct job *job, const struct advice *advice);

#endif
