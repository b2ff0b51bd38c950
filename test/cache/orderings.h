/* orderings.h - MPI calls that order what every rank did before what every rank does next. */
#ifndef TEST_ORDERINGS_H
#define TEST_ORDERINGS_H

#include "test/mpi/harness.h"

struct ordering {
    const char *name;
    void (*order)(void); /* uses no other kind of MPI call that could order the ranks */
};

extern const struct ordering orderings[];
extern int ordering_count; /* set by orderings_begin */

/* Collective, around all uses. Some orderings are collective calls on a file of their own. */
void orderings_begin(void);
void orderings_end(void);

#endif
