/* measure.h - time the MPI-IO calls of either implementation. See adio/base/measurement.h. */
#ifndef MPIIO_SELECTOR_MEASURE_H
#define MPIIO_SELECTOR_MEASURE_H

#include "adio/base/measurement.h"
#include "mpi-io/mpi_library/selector/entry.h"

/* Returns whether calls of `entry` must go through measure_call, which then calls `target`. */
bool measure_attach(struct entry_point *entry, entry_function *target);
word measure_call(const struct entry_point *entry, const word *arguments);

/* The totals of one path. They stay allocated until the process exits. */
struct measured_file {
    struct measured_file *next;
    struct file_measurement totals;
    char *path;
};

/* Writes this process's file in `directory`, replacing an earlier one. Warns if that fails. */
void measure_write(const char *directory, struct process_measurement process,
                   const struct measured_file *files);

#endif
