/* datatypes.c - runs the unit tests that need MPI's datatypes. */
#include "test/unit/datatypes.h"
#include "mpi-io/mpi_library/mpi_library.h"

MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

struct stream open_stream(void *buffer, int64_t count, MPI_Datatype type, const char *datarep)
{
    struct error error = {0};
    struct stream stream;
    if (datatype_open_stream(buffer, count, type, datarep_find(datarep), &stream, &error))
        ck_abort_msg("%s (seed %d)", error.text, current_seed);
    return stream;
}

int64_t get_file_extent(const char *datarep, MPI_Datatype type)
{
    struct error error = {0};
    int64_t extent = 0;
    if (datatype_get_file_extent(type, datarep_find(datarep), &extent, &error))
        ck_abort_msg("%s (seed %d)", error.text, current_seed);
    return extent;
}

int get_open_error(void *buffer, int64_t count, MPI_Datatype type, const char *datarep)
{
    struct error error = {0};
    struct stream stream;
    int class = datatype_open_stream(buffer, count, type, datarep_find(datarep), &stream, &error);
    ck_assert(class == error.class && error.text[0]);
    ck_assert(!stream.layout && !stream.converter && stream.size == 0);
    return class;
}

int main(void)
{
    MPI_Comm errors_return_comm;
    int threads;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &threads);
    MPI_Comm_dup(MPI_COMM_SELF, &errors_return_comm);
    MPI_Comm_set_errhandler(errors_return_comm, MPI_ERRORS_RETURN);
    mpi_library_set_errors_return_comm(errors_return_comm);

    Suite *suite = suite_create("datatypes");
    add_group(suite, "constructors", add_constructor_tests);
    add_group(suite, "lifetime", add_lifetime_tests);
    add_group(suite, "representations", add_representation_tests);
    int status = run_suite(suite, CK_NOFORK); /* MPI does not survive a fork */

    datatype_free_cache_keyval();
    MPI_Comm_free(&errors_return_comm);
    MPI_Finalize();
    return status;
}
