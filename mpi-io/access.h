/* access.h - every data-access call, as one descriptor. */
#ifndef MPIIO_ACCESS_H
#define MPIIO_ACCESS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum access_flag {
    ACCESS_READ = 0,
    ACCESS_WRITE = 1,
    ACCESS_COLLECTIVE = 2,

    /* The source of the offset; by default an explicit argument. */
    ACCESS_INDIVIDUAL_POINTER = 4,
    ACCESS_SHARED_POINTER = 8,

    /* The completion mode; by default blocking. */
    ACCESS_NONBLOCKING = 16,
    ACCESS_SPLIT = 32
};

static inline bool access_is_ordered(unsigned flags)
{
    return (flags & ACCESS_SHARED_POINTER) && (flags & ACCESS_COLLECTIVE);
}

struct access {
    const char *call;
    unsigned flags;
    int64_t offset;
    void *buffer;
    int64_t count;
    MPI_Datatype type;
    MPI_Status *status;   /* of a blocking call */
    MPI_Request *request; /* of a nonblocking call */
};

int access_start(MPI_File handle, const struct access *access);
int access_end_split(MPI_File handle, const char *call, unsigned flags, MPI_Status *status);

#endif
