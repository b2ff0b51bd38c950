/* page.h - a job's I/O as one page of HTML that has no script and loads nothing. */
#ifndef TOOLS_REPORT_PAGE_H
#define TOOLS_REPORT_PAGE_H

#include "tools/report/advice.h"
#include <stdio.h>

void print_page(FILE *out, const struct job *job, const struct advice *advice);

#endif
