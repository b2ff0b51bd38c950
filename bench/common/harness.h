/* harness.h - what every benchmark needs: its rank, a clock, its memory, and fatal errors. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "tools/median.h"
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

enum { WORD = 8, PAGE = 4096, MIB = 1 << 20 };

extern int rank, ranks;

/* After this, an MPI-IO error ends the job. */
void start_mpi(void);

/* Sets `has_io_error` unless `code` is MPI_SUCCESS. Rank 0 prints the first error. */
void check_io(int code);
extern bool has_io_error;

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Exits with errno's text unless `succeeded`. */
void check_errno(bool succeeded, const char *what);

void *allocate(long count, size_t size);
long parse_number(const char *text, long max_value, const char *what);

/* Both are collective: all ranks start together, and the slowest one's time counts. */
double start_clock(void);
double stop_clock(double start);

/* In KiB. The first returns the resident memory, from which the peak starts again. */
long reset_peak_memory(void);
long get_peak_memory(void);

/* "brio" or "host", from a file's info, which this frees. */
const char *get_implementation_from_info(MPI_Info info);
const char *get_implementation(MPI_File file);

#endif
