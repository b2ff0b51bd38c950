/* last_error.h - the message for the error class that a failed call returns. */
#ifndef MPIIO_LAST_ERROR_H
#define MPIIO_LAST_ERROR_H

#include "adio/file/file.h"

/* For brio_last_error and MPI_Error_string in this thread. `file` may be NULL. */
void last_error_record(const char *call, const struct adio_file *file, const struct error *error);

/* Sets whether this thread is running a file's error handler. */
void last_error_set_in_handler(bool is_in_handler);

#endif
