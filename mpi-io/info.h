/* info.h - conversion between hints and MPI_Info objects. */
#ifndef MPIIO_INFO_H
#define MPIIO_INFO_H

#include "adio/hints/hints.h"
#include <mpi.h>

/* Sets *hints from `info`, which may be MPI_INFO_NULL. `filename` is NULL before the open. */
void info_to_hints(MPI_Info info, const char *filename, struct hints *hints, struct error *error);

/* The same for an open file, omitting hints that repeat the values in use. */
struct adio_file;
void info_to_hint_changes(MPI_Info info, struct adio_file *file, struct hints *changes,
                          struct error *error);

#endif
