/* manipulation.h - the part of MPI_File_close that MPI_Finalize needs. */
#ifndef MPIIO_MANIPULATION_H
#define MPIIO_MANIPULATION_H

#include "mpi-io/handle.h"

/* Closes and frees a file that is still open. Collective, unless file->is_closed is set. */
void close_file_at_finalize(struct file *file);

#endif
