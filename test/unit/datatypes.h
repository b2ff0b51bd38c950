/* datatypes.h - the unit tests of datatype decoding, which run as one MPI process. */
#ifndef TEST_UNIT_DATATYPES_H
#define TEST_UNIT_DATATYPES_H

#include "mpi-io/datatype.h"
#include "test/unit/suites.h"

void add_constructor_tests(TCase *tests);
void add_lifetime_tests(TCase *tests);
void add_representation_tests(TCase *tests);

MPI_Datatype committed(MPI_Datatype type);

/* These must succeed. */
struct stream open_stream(void *buffer, int64_t count, MPI_Datatype type, const char *datarep);
int64_t get_file_extent(const char *datarep, MPI_Datatype type);

/* Returns the error class with which opening the stream fails. */
int get_open_error(void *buffer, int64_t count, MPI_Datatype type, const char *datarep);

#endif
