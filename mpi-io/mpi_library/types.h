/* types.h - query a datatype's constructor and arguments from the MPI library. */
#ifndef MPIIO_MPI_LIBRARY_TYPES_H
#define MPIIO_MPI_LIBRARY_TYPES_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * MPICH returns the original child types. Open MPI returns new copies without attributes, so
 * caching on them is useless. Either value is safe with any MPI library.
 */
#ifdef OPEN_MPI
enum { MPI_LIBRARY_COPIES_CHILDREN = true };
#else
enum { MPI_LIBRARY_COPIES_CHILDREN = false };
#endif

struct envelope {
    int combiner;
    int64_t integers, addresses, large_counts, types;
};

/* `type` must not be null. Returns false if the MPI library fails. */
bool mpi_library_get_type_envelope(MPI_Datatype type, struct envelope *envelope);

/* Whether the type is named or a Fortran kind, which the application cannot free. */
bool envelope_is_predefined(const struct envelope *envelope);

/* A constructor's arguments. They are read in the order of its signature, kind by kind. */
struct contents {
    MPI_Datatype *types;
    int64_t type_count;
    bool large;         /* made by a large-count constructor */
    int64_t *wide;      /* malloc'ed large counts, or else addresses; may be taken over */
    const int *integer; /* the next to be read */
    const int64_t *next_wide;
};

/* Returns 0, ENOMEM or EINVAL. The caller frees the children, then calls contents_free. */
int mpi_library_get_type_contents(MPI_Datatype type, const struct envelope *envelope,
                                  struct contents *contents);
void contents_free(struct contents *contents);

/* An array argument, of either width. */
struct int_array {
    const int *narrow;
    const int64_t *wide;
};

/* These read `count` arguments that are always int; int or MPI_Count; MPI_Aint or MPI_Count. */
const int *contents_read_integers(struct contents *contents, int64_t count);
struct int_array contents_read_counts(struct contents *contents, int64_t count);
struct int_array contents_read_addresses(struct contents *contents, int64_t count);

static inline int64_t int_array_get(struct int_array array, int64_t index)
{
    return array.wide ? array.wide[index] : array.narrow[index];
}

/* Whether the MPI library accepts `type` for communication. Runs no error handler. */
bool mpi_library_type_is_committed(MPI_Datatype type);

/* A type's Fortran handle. */
int mpi_library_type_to_fortran(MPI_Datatype type);

#endif
