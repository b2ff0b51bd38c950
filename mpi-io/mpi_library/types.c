/* types.c - query a datatype's constructor and arguments from the MPI library. */
#include "mpi-io/mpi_library/types.h"
#include <errno.h>
#include <stdlib.h>

_Static_assert(sizeof(MPI_Aint) == sizeof(int64_t) && sizeof(MPI_Count) == sizeof(int64_t),
               "Brio needs a 64-bit MPI");

/* MPICH rejects the int forms for any type that a large-count constructor created. */
bool mpi_library_get_type_envelope(MPI_Datatype type, struct envelope *envelope)
{
    int combiner = MPI_COMBINER_NAMED;
#ifdef HAVE_MPI_LARGE_COUNT
    MPI_Count integers = 0, addresses = 0, large_counts = 0, types = 0;
    int code =
        PMPI_Type_get_envelope_c(type, &integers, &addresses, &large_counts, &types, &combiner);
#else
    int integers = 0, addresses = 0, large_counts = 0, types = 0;
    int code = PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
#endif
    *envelope = (struct envelope){combiner, integers, addresses, large_counts, types};
    return code == MPI_SUCCESS;
}

static int get_contents(MPI_Datatype type, const struct envelope *envelope, int *integers,
                        void *wide, MPI_Datatype *types)
{
#ifdef HAVE_MPI_LARGE_COUNT
    return PMPI_Type_get_contents_c(type, envelope->integers, envelope->addresses,
                                    envelope->large_counts, envelope->types, integers, wide, wide,
                                    types);
#else
    return PMPI_Type_get_contents(type, (int)envelope->integers, (int)envelope->addresses,
                                  (int)envelope->types, integers, wide, types);
#endif
}

bool envelope_is_predefined(const struct envelope *envelope)
{
    int combiner = envelope->combiner;
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
           combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

int mpi_library_get_type_contents(MPI_Datatype type, const struct envelope *envelope,
                                  struct contents *contents)
{
    /* No constructor has both addresses and large counts, so they share an array. */
    size_t wide_count = (size_t)(envelope->addresses + envelope->large_counts);
    size_t type_bytes = (size_t)envelope->types * sizeof(MPI_Datatype);
    MPI_Datatype *types = malloc(type_bytes + (size_t)(envelope->integers + 1) * sizeof(int));
    int64_t *wide = wide_count ? malloc(wide_count * sizeof *wide) : NULL;
    int errnum = ENOMEM;

    if (types && (wide || !wide_count)) {
        int *integers = (int *)(void *)(types + envelope->types);
        *contents = (struct contents){types, envelope->types, envelope->large_counts > 0,
                                      wide,  integers,        wide};
        if (get_contents(type, envelope, integers, wide, types) == MPI_SUCCESS)
            return 0;
        errnum = EINVAL;
    }
    free(types);
    free(wide);
    return errnum;
}

void contents_free(struct contents *contents)
{
    free(contents->types);
    free(contents->wide);
}

const int *contents_read_integers(struct contents *contents, int64_t count)
{
    contents->integer += count;
    return contents->integer - count;
}

struct int_array contents_read_addresses(struct contents *contents, int64_t count)
{
    struct int_array array = {contents->integer, contents->next_wide};
    if (count > 0)
        contents->next_wide += count;
    return array;
}

struct int_array contents_read_counts(struct contents *contents, int64_t count)
{
    if (contents->large)
        return contents_read_addresses(contents, count);
    return (struct int_array){.narrow = contents_read_integers(contents, count)};
}

int mpi_library_type_to_fortran(MPI_Datatype type)
{
#ifdef MPI_ABI_VERSION
    return PMPI_Type_toint(type);
#else
    return (int)PMPI_Type_c2f(type);
#endif
}
