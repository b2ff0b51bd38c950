/*
 * fortran_large_count.c - the reads and writes of mpi_f08 whose count is of MPI_COUNT_KIND.
 *
 * MPICH 4.2 to 5.0 have these entry points, but they fail without calling C. The default-integer
 * variants work, and understand the compiler's array descriptor. So each call is forwarded to that
 * variant, and a count above INT_MAX becomes one item of a contiguous type.
 */
#include "adio/base/symbol.h"
#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#if defined BRIO_HOST_MPICH && defined HAVE_MPI_LARGE_COUNT

/* The assumed-rank array descriptor of GNU Fortran 8 and later. */
struct gnu_array {
    void *base;
    ptrdiff_t offset;
    size_t element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* bytes in a unit of stride */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

static bool bindings_are_gnu(void)
{
    static any_function *symbol;
    return __atomic_load_n(&symbol, __ATOMIC_RELAXED) ||
           symbol_find_next("__mpi_f08_types_MOD_mpi_file_eq", &symbol);
}

static bool is_contiguous(const struct gnu_array *array)
{
    ptrdiff_t size = (ptrdiff_t)array->element_size;
    for (int i = 0; i < array->rank; i++) {
        ptrdiff_t extent = array->dimensions[i].upper - array->dimensions[i].lower + 1;
        if (extent > 1 && array->dimensions[i].stride * array->span != size)
            return false;
        size *= extent;
    }
    return true;
}

/* The arguments of the default-integer variant. MPICH's Fortran and C handles are equal. */
struct narrowed_call {
    const void *array;
    MPI_Fint count;
    MPI_Datatype type;
    bool owns_type;
};

static bool wrap_in_contiguous(MPI_Count count, MPI_Datatype *type)
{
    MPI_Datatype contiguous;
    if (*type == MPI_DATATYPE_NULL ||
        PMPI_Type_contiguous_c(count, *type, &contiguous) != MPI_SUCCESS)
        return false;
    if (PMPI_Type_commit(&contiguous) != MPI_SUCCESS) {
        (void)PMPI_Type_free(&contiguous);
        return false;
    }
    *type = contiguous;
    return true;
}

/*
 * MPICH cannot apply one large item to an array section. Such a call is forwarded with a scalar and
 * a negative count, so that it fails with MPI_ERR_COUNT, on every rank if it is collective.
 */
static struct narrowed_call narrow_count(const void *array, MPI_Count count, MPI_Datatype type)
{
    static const struct gnu_array scalar = {.element_size = 1};
    if (count >= 0 && count <= INT_MAX)
        return (struct narrowed_call){array, (MPI_Fint)count, type, false};
    if (count > 0 && is_contiguous(array) && wrap_in_contiguous(count, &type))
        return (struct narrowed_call){array, 1, type, true};
    return (struct narrowed_call){&scalar, -1, type, false};
}

#define LIST(...) __VA_ARGS__

/* Another compiler's descriptors cannot be decoded, so its calls are forwarded unchanged. */
#define ENTRY(attributes, large, int_variant, before, before_names, after, after_names)          \
    void int_variant(LIST before, const void *, const MPI_Fint *, const MPI_Fint *, LIST after); \
    attributes void large(LIST before, const void *array, const MPI_Count *count,                \
                          const MPI_Fint *type, LIST after)                                      \
    {                                                                                            \
        if (!bindings_are_gnu()) {                                                               \
            NEXT(large)(LIST before_names, array, count, type, LIST after_names);                \
            return;                                                                              \
        }                                                                                        \
        struct narrowed_call call = narrow_count(array, *count, *type);                          \
        NEXT(int_variant)                                                                        \
        (LIST before_names, call.array, &call.count, &call.type, LIST after_names);              \
        if (call.owns_type)                                                                      \
            (void)PMPI_Type_free(&call.type);                                                    \
    }

#define DEFINE_MPI_AND_PMPI(name, ...)                                                 \
    ENTRY(__attribute__((weak)), mpi_file_##name##_c_f08ts_, mpi_file_##name##_f08ts_, \
          __VA_ARGS__)                                                                 \
    ENTRY(, pmpir_file_##name##_c_f08ts_, pmpir_file_##name##_f08ts_, __VA_ARGS__)

#define AT_POINTER (void *file), (file)
#define AT_OFFSET (void *file, void *offset), (file, offset)
#define WITH_RESULT (void *status_or_request, void *ierror), (status_or_request, ierror)
#define WITHOUT_RESULT (void *ierror), (ierror)

#define CALLS(verb)                                             \
    DEFINE_MPI_AND_PMPI(verb, AT_POINTER, WITH_RESULT)          \
    DEFINE_MPI_AND_PMPI(verb##_all, AT_POINTER, WITH_RESULT)    \
    DEFINE_MPI_AND_PMPI(verb##_shared, AT_POINTER, WITH_RESULT) \
    DEFINE_MPI_AND_PMPI(verb##_at, AT_OFFSET, WITH_RESULT)      \
    DEFINE_MPI_AND_PMPI(verb##_at_all, AT_OFFSET, WITH_RESULT)
#define BLOCKING_ONLY_CALLS(verb)                                         \
    DEFINE_MPI_AND_PMPI(verb##_ordered, AT_POINTER, WITH_RESULT)          \
    DEFINE_MPI_AND_PMPI(verb##_ordered_begin, AT_POINTER, WITHOUT_RESULT) \
    DEFINE_MPI_AND_PMPI(verb##_all_begin, AT_POINTER, WITHOUT_RESULT)     \
    DEFINE_MPI_AND_PMPI(verb##_at_all_begin, AT_OFFSET, WITHOUT_RESULT)

CALLS(read)
CALLS(write)
CALLS(iread)
CALLS(iwrite)
BLOCKING_ONLY_CALLS(read)
BLOCKING_ONLY_CALLS(write)

#endif
