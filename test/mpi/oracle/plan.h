/*
 * plan.h - one random step of a case: a view and a transfer for every rank.
 *
 * Every rank generates the whole plan from the same seed, so each knows the others' transfers.
 */
#ifndef TEST_PLAN_H
#define TEST_PLAN_H

#include "test/mpi/access.h"
#include "test/mpi/oracle/typemap.h"

/* One rank's part. */
struct share {
    const struct typemap *filetype;
    int64_t displacement;
    int64_t start; /* in etypes */
    const struct typemap *memory;
    int count;
    int64_t size;       /* bytes in the file */
    uint64_t data_seed; /* for the buffer's contents */
};

struct plan {
    /* Inputs */
    bool write;
    bool read_only; /* if so, a view may overlap itself */
    bool far;       /* there may be a terabyte between two extents */
    int64_t scale;  /* the approximate number of items per rank */
    enum representation representation;
    /* Outputs */
    const struct access *access;
    const struct typemap *etype;
    const struct typemap *memory_etype; /* the same items in memory; NULL if unconstrained */
    struct share *shares;
    int *turns; /* the order in which ranks use the shared pointer */
};

void plan_make(struct plan *plan, struct random *random);
void plan_free(struct plan *plan);

#endif
