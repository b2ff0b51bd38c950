/* datatype_cache.h - the cache of decoded typemaps. Lookups are lock-free. */
#ifndef MPIIO_DATATYPE_CACHE_H
#define MPIIO_DATATYPE_CACHE_H

#include "adio/base/debug.h"
#include "mpi-io/datatype.h"
#include "mpi-io/datatype_typemap.h"

/* Returns a named type's typemap, which is never freed, or NULL if not cached. Calls no MPI. */
const struct typemap *typemap_cache_find_named(MPI_Datatype type, const struct datarep *datarep);

/* Returns a derived type's typemap, valid until the type is freed, or NULL if not cached. */
const struct typemap *typemap_cache_find_derived(MPI_Datatype type, const struct datarep *datarep);

/* These cache a copy. They report no failure, since the type can be decoded again. */
void typemap_cache_add_named(MPI_Datatype type, const struct datarep *datarep,
                             const struct typemap *typemap);
void typemap_cache_add_derived(MPI_Datatype type, const struct datarep *datarep,
                               const struct typemap *typemap);

#endif
