/* mpi_library.h - the features that differ between MPI libraries. */
#ifndef MPIIO_MPI_LIBRARY_H
#define MPIIO_MPI_LIBRARY_H

#include "adio/base/symbol.h"
#include <mpi.h>
#include <stdbool.h>

/*
 * Defines MPI_name as a weak alias of PMPI_name. A profiler can then replace the first and
 * reach Brio through the second, in a static link too.
 */
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared
#define PROFILED(name) extern __typeof__(P##name) name __attribute__((weak, alias("P" #name)))

/* MPICH's ABI gained MPI_File_toint in version 5. An older build exports it too. */
#if defined HAVE_MPI_FILE_TOINT || defined BRIO_HOST_MPICH
#define MPI_LIBRARY_HAS_FILE_TOINT
#endif

/* Whether MPI_Error_string is right for an I/O class. MPICH's standard ABI describes another. */
#ifdef BRIO_HOST_ABI
enum { MPI_LIBRARY_DESCRIBES_CLASSES = false };
#else
enum { MPI_LIBRARY_DESCRIBES_CLASSES = true };
#endif

bool mpi_library_is_fatal_errhandler(MPI_Errhandler handler);

/* Returns whether `info`, which may be MPI_INFO_NULL, has `key`. */
bool mpi_library_get_info_value(MPI_Info info, const char *key, char value[MPI_MAX_INFO_VAL + 1]);

/*
 * A private communicator with MPI_ERRORS_RETURN, for validating an application's datatype. It
 * belongs to the file of this thread's current call.
 */
void mpi_library_set_errors_return_comm(MPI_Comm comm);

/* Whether the MPI library can run a callback while the application is blocked in any MPI call. */
bool mpi_library_has_progress_hook(void);

/* Advances Brio's requests, and returns whether any is still unfinished. */
typedef bool progress_callback(void);

/* Registers `poll`, if supported, until it returns false. Not for MPI_THREAD_MULTIPLE. */
void mpi_library_set_progress_hook(progress_callback *poll);

/* MPI_Grequest_start. Some MPI libraries run `poll`, which may be NULL, while they wait. */
int mpi_library_start_request(MPI_Grequest_query_function *query,
                              MPI_Grequest_free_function *release, progress_callback *poll,
                              void *state, MPI_Request *request);

#endif
