/* datarep.c - the list of data representations, and calls to the application's callbacks. */
#include "mpi-io/datarep.h"
#include "mpi-io/mpi_library/types.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct datarep internal = {.kind = DATAREP_INTERNAL, .name = "internal"};
static const struct datarep external32 = {
    .kind = DATAREP_EXTERNAL32, .name = "external32", .next = &internal};
static const struct datarep native = {
    .kind = DATAREP_NATIVE, .name = "native", .next = &external32};

/* The list only grows, at its head, so readers need no lock. */
static _Atomic(const struct datarep *) datarep_list = &native;

const struct datarep *datarep_get_native(void)
{
    return &native;
}

static const struct datarep *find_in_list(const struct datarep *datarep, const char *name)
{
    /* ROMIO accepts "NATIVE" too, and Fortran applications use it. */
    while (datarep &&
           (datarep->kind == DATAREP_REGISTERED ? strcmp : strcasecmp)(name, datarep->name) != 0)
        datarep = datarep->next;
    return datarep;
}

const struct datarep *datarep_find(const char *name)
{
    return find_in_list(atomic_load(&datarep_list), name);
}

int datarep_register(const char *name, const struct datarep_callbacks *callbacks,
                     struct error *error)
{
    /* MPI_File_get_view's buffer must hold the name and its terminator. */
    size_t length = name ? strnlen(name, MPI_MAX_DATAREP_STRING) : 0;
    if (length == 0 || length == MPI_MAX_DATAREP_STRING)
        return error_set(error, MPI_ERR_ARG, "datarep is \"%.*s\", expected 1 to %d characters",
                         (int)length, name ? name : "", MPI_MAX_DATAREP_STRING - 1);
    if (!callbacks->extent)
        return error_set(error, MPI_ERR_ARG, "dtype_file_extent_fn of datarep \"%s\" is NULL",
                         name);

    struct datarep *datarep = calloc(1, sizeof *datarep);
    if (!datarep)
        return error_no_memory(error);
    datarep->kind = DATAREP_REGISTERED;
    memcpy(datarep->name, name, length);
    datarep->callbacks = *callbacks;
    datarep->next = atomic_load(&datarep_list);
    while (!find_in_list(datarep->next, name))
        if (atomic_compare_exchange_weak(&datarep_list, &datarep->next, datarep))
            return MPI_SUCCESS;
    free(datarep);
    return error_set(error, MPI_ERR_DUP_DATAREP, "datarep \"%s\" is already defined", name);
}

typedef int c_extent(MPI_Datatype, MPI_Aint *, void *);
typedef void fortran_extent(int *type, MPI_Aint *extent, void *state, int *code);

static int call_extent_function(const struct datarep_callbacks *callbacks, MPI_Datatype type,
                                MPI_Aint *extent)
{
    if (callbacks->binding == DATAREP_C || callbacks->binding == DATAREP_C_LARGE)
        return ((c_extent *)callbacks->extent)(type, extent, callbacks->state);

    int handle = mpi_library_type_to_fortran(type);
    int code = MPI_SUCCESS;
    ((fortran_extent *)callbacks->extent)(&handle, extent, callbacks->state, &code);
    return code;
}

int datarep_query_extent(const struct datarep *datarep, MPI_Datatype type, int64_t *extent,
                         struct error *error)
{
#if defined MPI_ERR_VALUE_TOO_LARGE || defined MPI_ABI_VERSION /* an enum in the ABI */
    const int too_large = MPI_ERR_VALUE_TOO_LARGE;
#else
    const int too_large = MPI_ERR_CONVERSION;
#endif
    MPI_Aint result = 0;
    int code = call_extent_function(&datarep->callbacks, type, &result);

    if (code != MPI_SUCCESS)
        return error_set(error, MPI_ERR_CONVERSION,
                         "dtype_file_extent_fn of datarep \"%s\" returned error %d", datarep->name,
                         code);
    if (result == MPI_UNDEFINED)
        return error_set(error, too_large,
                         "dtype_file_extent_fn of datarep \"%s\" set file_extent to MPI_UNDEFINED",
                         datarep->name);
    if (result <= 0)
        return error_set(error, MPI_ERR_CONVERSION,
                         "dtype_file_extent_fn of datarep \"%s\" set file_extent to %lld",
                         datarep->name, (long long)result);
    *extent = result;
    return MPI_SUCCESS;
}

typedef int c_conversion(void *, MPI_Datatype, int, void *, MPI_Offset, void *);
typedef int c_large_conversion(void *, MPI_Datatype, MPI_Count, void *, MPI_Offset, void *);
typedef void fortran_conversion(void *buffer, int *type, void *count, void *file,
                                MPI_Offset *position, void *state, int *code);

/* A batch is far too small for its count to overflow an int. */
static bool call_conversion(const struct conversion_hook *hook, enum conversion_direction direction,
                            void *file, int64_t count, int64_t position)
{
    const struct datarep_callbacks *callbacks = &((const struct datarep *)hook->owner)->callbacks;
    void (*function)(void) = direction == TO_FILE ? callbacks->write : callbacks->read;
    MPI_Datatype type = (MPI_Datatype)hook->type;
    MPI_Offset first = position;
    MPI_Count large = count;
    int small = (int)count;
    int code = MPI_SUCCESS;

    if (callbacks->binding == DATAREP_C) {
        code = ((c_conversion *)function)(hook->buffer, type, small, file, first, callbacks->state);
    } else if (callbacks->binding == DATAREP_C_LARGE) {
        code = ((c_large_conversion *)function)(hook->buffer, type, large, file, first,
                                                callbacks->state);
    } else {
        int handle = mpi_library_type_to_fortran(type);
        void *count_argument =
            callbacks->binding == DATAREP_FORTRAN ? (void *)&small : (void *)&large;
        ((fortran_conversion *)function)(hook->buffer, &handle, count_argument, file, &first,
                                         callbacks->state, &code);
    }
    return code == MPI_SUCCESS;
}

struct conversion_hook datarep_make_hook(const struct datarep *datarep, void *buffer,
                                         MPI_Datatype type)
{
    return (struct conversion_hook){.convert = call_conversion,
                                    .converts = {[TO_FILE] = datarep->callbacks.write != NULL,
                                                 [TO_MEMORY] = datarep->callbacks.read != NULL},
                                    .owner = datarep,
                                    .buffer = buffer,
                                    .type = (uintptr_t)type};
}
