/* shapes.h - ways to divide a file of 8-byte words between the ranks. */
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include "bench/common/harness.h"

enum { UNUSED = -1 };
enum { RECORD = 8 /* words in a log's record */ };
enum { CUBE_X = 128, CUBE_Y = 256 /* a rank's part of one plane */, GHOST = 2 };

/* One rank's share of the file. */
struct share {
    MPI_Datatype filetype, memtype;
    MPI_Offset displacement;
    int count;        /* of memtype */
    long words;       /* in the buffer */
    long *file_index; /* the file's word for each of the buffer's, or UNUSED */
    long total;       /* words in the file */
    int extent_words; /* of a cyclic distribution */
};

/* Divides at most `words`. Only round_robin and holey use `extent_words`. */
typedef void shape_function(struct share *share, long words, int extent_words);

shape_function slab;        /* one contiguous part each, as IOR writes */
shape_function log_records; /* a slab of whole log records */
shape_function round_robin; /* extents that the ranks own cyclically */
shape_function holey;       /* the same, with one more extent in each cycle that no rank owns */
shape_function block3d;     /* a 3-D array, split along its fastest axis */
shape_function ghost3d;     /* the same, with ghost cells in memory */
shape_function mesh;        /* runs of 1 to 16 words, assigned at random */
shape_function field;       /* one field of an array of structures, as a slab */

struct share share_create(shape_function *shape, long words, int extent_words);
void share_destroy(struct share *share);

#endif
