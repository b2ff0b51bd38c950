/*
 * measurement.h - a process's time in MPI-IO, measured in the same way on Brio and without it.
 *
 * If MEASURE_VARIABLE names a directory, each MPI process writes one file there: a
 * process_measurement, then for each path a file_measurement followed by the path's bytes.
 * mpi-io/mpi_library/selector/measure.c writes it, and the brio command reads it.
 */
#ifndef ADIO_MEASUREMENT_H
#define ADIO_MEASUREMENT_H

#include <stdbool.h>
#include <stdint.h>

#define MEASURE_VARIABLE "BRIO_MEASURE"
#define MEASUREMENT_MAGIC UINT64_C(0x6272696f6d656131)

struct process_measurement {
    uint64_t magic;
    uint64_t rank_count; /* of its job; 0 if the launcher does not say */
    uint64_t rank, is_on_brio, file_count;
    uint64_t elapsed_ns; /* since the first MPI call */
    uint64_t io_ns;      /* with at least one thread in I/O */
};

struct file_measurement {
    uint64_t path_length, is_writable, io_ns;
    uint64_t calls[2], bytes[2]; /* of reads, then of writes */
};

/*
 * Begins or ends an interval of I/O time. Intervals may overlap. Async-signal-safe. Weak, since
 * only libbrio.so.1 defines it.
 */
__attribute__((weak)) void brio_mark_io_interval(bool is_beginning);

/* Counts `statement`, which may flush outside any MPI-IO call, as I/O time. */
#define MEASURE_AS_IO(statement)          \
    do {                                  \
        if (brio_mark_io_interval)        \
            brio_mark_io_interval(true);  \
        statement;                        \
        if (brio_mark_io_interval)        \
            brio_mark_io_interval(false); \
    } while (0)

#endif
