/*
 * errhandler.h - file error handlers, through which every error is raised.
 *
 * The MPI library creates the handler objects, so that its MPI_Errhandler_free and c2f work on
 * them. Brio records each one's function and calls it directly.
 */
#ifndef MPIIO_ERRHANDLER_H
#define MPIIO_ERRHANDLER_H

#include "adio/base/error.h"
#include <mpi.h>

struct file;

enum errhandler_binding {
    ERRHANDLER_C,       /* void (MPI_File *, int *, ...) */
    ERRHANDLER_FORTRAN, /* void (MPI_Fint *, MPI_Fint *) */
    ERRHANDLER_EXTENDED /* void (MPI_File, int, void *state): MPIX_File_create_errhandler_x */
};

/* Creates a handler that calls `function`. Raises its own errors. */
int errhandler_create(void (*function)(void), enum errhandler_binding binding,
                      MPI_Errhandler *handler);

/* Records the function of a *handler that the MPI library created in `call`. Raises its errors. */
int errhandler_register(const char *call, void (*function)(void), enum errhandler_binding binding,
                        void *state, MPI_Errhandler *handler);

/* Sets the `adapter` that calls the handler's function. Ignores a non-file handler. */
void errhandler_mark_cxx(MPI_Errhandler handler, void (*adapter)(void));

/*
 * Records *error as this thread's last error, runs the handler of `handle` (of MPI_FILE_NULL if
 * that is not an open file) and returns the class. Does nothing if there is no error. A C++ handler
 * may throw, so the caller must hold no lock and have no cleanup pending.
 */
int errhandler_raise(MPI_File handle, const char *call, const struct error *error);

/* The same for the file that MPI_File_close has just closed. The handler may free `file`. */
int errhandler_raise_on_file(const struct file *file, const char *call, const struct error *error);

/*
 * For a failure in a file that MPI_Finalize closes. Prints *error, and ends the job if the file's
 * handler is fatal. A user-defined handler is not run, since it might call MPI_Finalize again.
 */
void errhandler_report_at_finalize(const struct file *file, const struct error *error);

/* Releases the handler reference of a file that is being closed. */
void errhandler_release(MPI_Errhandler *handler);

/* A reference to the handler that new files inherit. */
MPI_Errhandler errhandler_inherit(void);

#endif
