/* datatype_decode.h - from a datatype's handle to its typemap. */
#ifndef MPIIO_DATATYPE_DECODE_H
#define MPIIO_DATATYPE_DECODE_H

#include "mpi-io/datatype.h"
#include "mpi-io/datatype_typemap.h"

/* The maximum nesting of constructors. It bounds the stack of recursive decoding and copying. */
enum { DATATYPE_DEPTH_LIMIT = 2048 };

/*
 * Which typemaps are cached on their types. Applications create a filetype for one view and free
 * it, and caching a short description costs more than decoding it.
 */
enum cache_policy { CACHE_ALL_TYPES, CACHE_LARGE_TYPES };

/* For a valid handle, committed or not. Returns an MPI class. The caller releases the typemap. */
int datatype_decode(MPI_Datatype type, const char *parameter, const struct datarep *datarep,
                    enum cache_policy policy, struct typemap *typemap, struct error *error);

bool datatype_is_predefined(MPI_Datatype type);

#endif
