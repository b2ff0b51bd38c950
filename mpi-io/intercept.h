/* intercept.h - wrappers of the MPI calls that order ranks. See adio/storage/visibility.h. */
#ifndef MPIIO_INTERCEPT_H
#define MPIIO_INTERCEPT_H

#include "adio/cache/cache.h"

/* Call when MPI_Init, MPI_Init_thread or MPI_Session_init has gone through Brio. */
void intercept_record_init(void);

/* Flushes. Returns whether the application's MPI calls go through Brio; if not, caching is off. */
bool intercept_begin_open(void);

/* Flushes before a call that starts other processes, or connects to them. */
void intercept_begin_connect(void);

/* Whether the job may have ranks outside `comm`, spawned and connected ones included. */
bool intercept_job_has_other_ranks(MPI_Comm comm);

/* Whether ranks outside `comm` may run on other nodes, and use a file through other handles. */
bool intercept_job_has_other_nodes(MPI_Comm comm);

#endif
