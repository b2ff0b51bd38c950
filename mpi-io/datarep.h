/* datarep.h - the definition of a data representation, for the datatype code. */
#ifndef MPIIO_DATAREP_H
#define MPIIO_DATAREP_H

#include "adio/datarep/converter.h"
#include "mpi-io/datatype.h"

enum datarep_kind { DATAREP_NATIVE, DATAREP_EXTERNAL32, DATAREP_INTERNAL, DATAREP_REGISTERED };

struct datarep {
    enum datarep_kind kind;
    char name[MPI_MAX_DATAREP_STRING + 1];
    struct datarep_callbacks callbacks;
    const struct datarep *next;
};

/* Calls a registered representation's extent function for the predefined `type`. */
int datarep_query_extent(const struct datarep *datarep, MPI_Datatype type, int64_t *extent,
                         struct error *error);

/* The conversion callbacks of a registered representation, bound to one buffer. */
struct conversion_hook datarep_make_hook(const struct datarep *datarep, void *buffer,
                                         MPI_Datatype type);

#endif
