/* reader.h - read the records of a report, even if it is damaged or reformatted. */
#ifndef TOOLS_REPORT_READER_H
#define TOOLS_REPORT_READER_H

#include "tools/report/job.h"

/*
 * Adds the records of a file, or of standard input for "-", to their jobs. What cannot be read gets
 * a message that names the line. Returns whether the file held any record.
 */
bool read_report(const char *path, struct jobs *jobs);

#endif
