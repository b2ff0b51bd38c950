/* interoperability.c - MPI_File_get_type_extent and MPI_Register_datarep. */
#include "mpi-io/checks.h"
#include "mpi-io/errhandler.h"
#include "mpi-io/mpi_library/mpi_library.h"

static int get_type_extent(MPI_File handle, MPI_Datatype type, const void *result, int64_t *extent)
{
    struct error error;
    const struct file *file = handle_enter_query(handle, &error);
    if (file && check_pointer(result, "extent", &error))
        datatype_get_file_extent(type, file->view.datarep, extent, &error);
    return errhandler_raise(handle, "MPI_File_get_type_extent", &error);
}

static int register_datarep(const char *name, struct datarep_callbacks callbacks)
{
    struct error error = {.class = MPI_SUCCESS};
    if (check_pointer(name, "datarep", &error))
        datarep_register(name, &callbacks, &error);
    return errhandler_raise(MPI_FILE_NULL, "MPI_Register_datarep", &error);
}

#define DEFINE_CALLS(suffix, EXTENT, BINDING)                                                     \
    int PMPI_File_get_type_extent##suffix(MPI_File handle, MPI_Datatype type, EXTENT(*result))    \
    {                                                                                             \
        int64_t extent = 0;                                                                       \
        int class = get_type_extent(handle, type, result, &extent);                               \
        if (class == MPI_SUCCESS && result)                                                       \
            *result = (EXTENT)extent;                                                             \
        return class;                                                                             \
    }                                                                                             \
    PROFILED(MPI_File_get_type_extent##suffix);                                                   \
                                                                                                  \
    int PMPI_Register_datarep##suffix(const char *name,                                           \
                                      MPI_Datarep_conversion_function##suffix *read,              \
                                      MPI_Datarep_conversion_function##suffix *write,             \
                                      MPI_Datarep_extent_function *extent, void *state)           \
    {                                                                                             \
        return register_datarep(name, (struct datarep_callbacks){BINDING, (any_function *)read,   \
                                                                 (any_function *)write,           \
                                                                 (any_function *)extent, state}); \
    }                                                                                             \
    PROFILED(MPI_Register_datarep##suffix)

DEFINE_CALLS(, MPI_Aint, DATAREP_C);
#ifdef HAVE_MPI_LARGE_COUNT
DEFINE_CALLS(_c, MPI_Count, DATAREP_C_LARGE);
#endif
