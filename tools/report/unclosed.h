/* unclosed.h - combine the ranks' records of a file that was open when the job ended. */
#ifndef TOOLS_REPORT_UNCLOSED_H
#define TOOLS_REPORT_UNCLOSED_H

#include "tools/report/record.h"

/* Adds one rank's record to `total`, as the reduction of a close would have. */
void unclosed_add_rank(struct record *total, const struct record *rank);

#endif
