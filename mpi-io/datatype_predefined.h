/* datatype_predefined.h - the predefined types, in each data representation. */
#ifndef MPIIO_DATATYPE_PREDEFINED_H
#define MPIIO_DATATYPE_PREDEFINED_H

#include "mpi-io/datatype.h"
#include "mpi-io/datatype_typemap.h"
#include "mpi-io/mpi_library/types.h"

/* Returns an MPI class. The caller releases the typemap. */
int typemap_create_predefined(MPI_Datatype type, const struct envelope *envelope,
                              const struct datarep *datarep, struct typemap *typemap,
                              struct error *error);

#endif
