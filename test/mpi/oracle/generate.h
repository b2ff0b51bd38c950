/* generate.h - random nested datatypes, made with every constructor. */
#ifndef TEST_GENERATE_H
#define TEST_GENERATE_H

#include "test/mpi/oracle/typemap.h"

/*
 * The generator uses only bounds, never a leaf's data. So one seed gives the same structure around
 * any two leaves that have the same bounds.
 */
struct recipe {
    struct random random;
    const struct typemap *leaf; /* NULL for a native mixture of predefined types */
    int64_t unit;               /* gaps are multiples of this */
    bool backwards;             /* negative strides and extents, shuffled blocks */
    bool overlap;               /* a block may start inside the one before it */
    bool exact_bounds;          /* resize wherever the bounds depend on the MPI library */
};

/* Returns a type of at most about `leaves` leaves. The caller checks that it is suitable. */
const struct typemap *generate_type(struct recipe *recipe, int depth, int64_t leaves);

/* An array of at most about `elements` elements, distributed over `processes` processes. */
void generate_darray(struct random *random, int processes, int64_t elements, struct array *array);

#endif
