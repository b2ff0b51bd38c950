/* cxx.h - error handlers that are created and set through MPI's C++ bindings. */
#ifndef MPIIO_CXX_H
#define MPIIO_CXX_H

#include "adio/base/symbol.h"
#include <mpi.h>
#include <stdbool.h>

/* Runs a function that takes an MPI::File, through the bindings' adapter. It may throw. */
void cxx_call_handler(any_function *adapter, any_function *function, MPI_File file, int code);

/* Whether the handler is MPI::ERRORS_THROW_EXCEPTIONS. */
bool cxx_throws(MPI_Errhandler handler);

/* Runs that handler as this MPI library would. The caller must hold no lock. */
void cxx_throw(MPI_File file, int code, const char *text);

#endif
