/* decomposition.h - which 8-byte words of the file a rank owns. The word at index i holds i + 1. */
#ifndef SIMULATION_DECOMPOSITION_H
#define SIMULATION_DECOMPOSITION_H

#include "simulation/measure.h"

struct decomposition {
    int rank, rank_count;
    int word_count;   /* of each rank; the function may reduce it */
    int extent_words; /* for decompose_cyclic */

    /* The results. The caller allocates `words`, and commits and frees `file_type`. */
    uint64_t *words;
    MPI_Offset displacement;
    MPI_Datatype file_type;
};

typedef void decompose_function(struct decomposition *decomposition);

decompose_function decompose_block;        /* a 3-D array, with one block for each rank */
decompose_function decompose_lattice;      /* a 4-D array of sites of 144 bytes */
decompose_function decompose_cyclic;       /* extents, round-robin */
decompose_function decompose_unstructured; /* a pseudorandom word in each row of rank_count */

#endif
