/* measurement.h - one job's time in MPI-IO, from the files of adio/base/measurement.h. */
#ifndef TOOLS_COMPARE_MEASUREMENT_H
#define TOOLS_COMPARE_MEASUREMENT_H

#include <stdbool.h>
#include <stddef.h>

/* Calls and bytes are sums over ranks, of reads and then of writes. Times are the slowest rank's.
 */
struct io_totals {
    double seconds, calls[2], bytes[2];
};

struct file_totals {
    struct file_totals *next;
    const char *path; /* absolute */
    bool is_writable;
    struct io_totals io;
};

struct measurement {
    size_t process_count, brio_process_count, rank_count;
    size_t expected_rank_count; /* the largest size that a launcher gave */
    bool is_truncated;
    double elapsed_seconds;
    struct io_totals io;
    struct file_totals *files;
};

/* Reads the processes' files into the arena, and removes them and `directory`. */
struct measurement consume_measurements(const char *directory);

/* Such as "2 ranks wrote 9.2 MiB in 400,007 calls and read 0 B in 0 calls". */
const char *format_transfers(const struct measurement *measurement);

#endif
