/* checks.h - shared argument checks. Each returns true if it passes, and else sets *error. */
#ifndef MPIIO_CHECKS_H
#define MPIIO_CHECKS_H

#include "mpi-io/handle.h"

static inline bool check_pointer(const void *pointer, const char *parameter, struct error *error)
{
    if (!pointer)
        error_set(error, MPI_ERR_ARG, "%s is NULL", parameter);
    return pointer != NULL;
}

static inline bool check_not_negative(int64_t value, const char *parameter, struct error *error)
{
    return value >= 0 || !error_set(error, MPI_ERR_ARG, "%s is %lld, which is negative", parameter,
                                    (long long)value);
}

static inline bool check_not_sequential(const struct file *file, struct error *error)
{
    return !(file->adio.amode & MPI_MODE_SEQUENTIAL) ||
           !error_set(error, MPI_ERR_UNSUPPORTED_OPERATION,
                      "amode of '%s' has MPI_MODE_SEQUENTIAL, which allows only data access "
                      "with the shared file pointer",
                      file->adio.storage.user_filename);
}

static inline bool check_direction(const struct file *file, bool writing, struct error *error)
{
    return !(file->adio.amode & (writing ? MPI_MODE_RDONLY : MPI_MODE_WRONLY)) ||
           !error_set(error, writing ? MPI_ERR_READ_ONLY : MPI_ERR_ACCESS, "amode of '%s' has %s",
                      file->adio.storage.user_filename,
                      writing ? "MPI_MODE_RDONLY" : "MPI_MODE_WRONLY");
}

#endif
