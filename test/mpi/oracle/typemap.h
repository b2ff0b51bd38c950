/*
 * typemap.h - a datatype together with the flat list of its items, as the standard defines it.
 *
 * Each constructor calls MPI's and computes the list independently. A typemap is measured in one
 * representation. Native bounds come from the MPI library, since libraries differ in padding.
 */
#ifndef TEST_TYPEMAP_H
#define TEST_TYPEMAP_H

#include "test/mpi/oracle/item.h"

struct item {
    int64_t offset;
    enum kind kind;
};

struct typemap {
    MPI_Datatype type;
    enum representation representation;
    struct item *items;
    int64_t count, capacity;
    int64_t size;       /* bytes of data */
    int64_t low, high;  /* the true bounds */
    int64_t lb, extent; /* the stride of copies */
    bool bounded;
    char text[200]; /* its constructors, truncated */
    struct typemap *next;
};

enum constructor {
    CONTIGUOUS,
    VECTOR,
    HVECTOR,
    INDEXED,
    HINDEXED,
    INDEXED_BLOCK,
    HINDEXED_BLOCK,
    STRUCT,
    SUBARRAY,
    DARRAY,
    RESIZED,
    DUP,
    CONSTRUCTORS
};

enum { PAIRS = 6, DIMENSIONS = 3 };

/* Selects the _c constructors for later calls, if the MPI library has them. */
void typemap_use_large_counts(bool large);

const struct typemap *typemap_basic(enum kind kind, enum representation representation);
const struct typemap *typemap_pair(int pair, enum representation representation);

/* CONTIGUOUS, VECTOR or HVECTOR. */
const struct typemap *typemap_strided(enum constructor constructor, int count, int length,
                                      int64_t stride, const struct typemap *child);

struct block {
    int length;
    int64_t displacement; /* in the constructor's own unit */
    const struct typemap *child;
};

/* One of the four indexed constructors, or STRUCT. Reads blocks[0] even if `count` is 0. */
const struct typemap *typemap_blocks(enum constructor constructor, int count,
                                     const struct block *blocks);

struct array {
    int dimensions, order;
    int sizes[DIMENSIONS];
    int subsizes[DIMENSIONS], starts[DIMENSIONS];                           /* SUBARRAY */
    int distributions[DIMENSIONS], arguments[DIMENSIONS], grid[DIMENSIONS]; /* DARRAY */
    int process;
};

const struct typemap *typemap_array(enum constructor constructor, const struct array *array,
                                    const struct typemap *child);
const struct typemap *typemap_resized(const struct typemap *child, int64_t lb, int64_t extent);
const struct typemap *typemap_dup(const struct typemap *child);

/* Returns the offset of item `index` in consecutive copies of the type. */
int64_t typemap_offset(const struct typemap *map, int64_t index);

void typemap_free_all(void);

#endif
