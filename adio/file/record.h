/* record.h - record a file's use for the report, from its open to its close. */
#ifndef ADIO_FILE_RECORD_H
#define ADIO_FILE_RECORD_H

#include "adio/file/file.h"

/* Local. Call it once the file is open; `start_ns` is clock_nanoseconds() from before the open. */
void record_open(struct adio_file *file, uint64_t start_ns);

/*
 * Call it last in the close, with the timer that was started first. It is collective if
 * `should_report` is set, which must be the same on all ranks.
 */
void record_close(struct adio_file *file, struct stats_timer close_timer, bool should_report);

#endif
