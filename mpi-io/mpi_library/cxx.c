/*
 * cxx.c - error handlers that are created and set through MPI's C++ bindings.
 *
 * Such a handler takes an MPI::File, which only the bindings' library can construct. So Brio
 * intercepts the private call by which that library registers the handler, and later runs it
 * through the library's adapter. MPICH 4.3 and later use MPIX_File_create_errhandler_x instead.
 */
#include "mpi-io/mpi_library/cxx.h"
#include "mpi-io/errhandler.h"
#include "mpi-io/mpi_library/mpi_library.h"

#if defined BRIO_HOST_MPICH

void MPII_Errhandler_set_cxx(MPI_Errhandler handler, any_function *adapter)
{
    NEXT(MPII_Errhandler_set_cxx)(handler, adapter);
    errhandler_mark_cxx(handler, adapter);
}

void cxx_call_handler(any_function *adapter, any_function *function, MPI_File file, int code)
{
    enum { FOR_A_FILE = 1 };
    ((void (*)(int, MPI_File *, int *, any_function *))adapter)(FOR_A_FILE, &file, &code, function);
}

bool cxx_throws(MPI_Errhandler handler)
{
    return handler == MPIR_ERRORS_THROW_EXCEPTIONS;
}

#elif defined BRIO_HOST_OPENMPI

/* Open MPI 5 has no C++ bindings, and none of these. */
extern char ompi_mpi_errors_throw_exceptions __attribute__((weak));
void ompi_mpi_cxx_file_errhandler_invoke(MPI_File *, int *, const char *, any_function *);
void ompi_mpi_cxx_file_throw_excptn_fctn(MPI_File *, int *, ...);

MPI_Errhandler ompi_cxx_errhandler_create_file(any_function *function)
{
    MPI_Errhandler handler = NEXT(ompi_cxx_errhandler_create_file)(function);
    if (!errhandler_register("MPI::File::Create_errhandler", function, ERRHANDLER_C, NULL,
                             &handler))
        errhandler_mark_cxx(handler, (any_function *)NEXT(ompi_mpi_cxx_file_errhandler_invoke));
    return handler;
}

void cxx_call_handler(any_function *adapter, any_function *function, MPI_File file, int code)
{
    ((__typeof__(ompi_mpi_cxx_file_errhandler_invoke) *)adapter)(&file, &code, "", function);
}

bool cxx_throws(MPI_Errhandler handler)
{
    return handler && (char *)handler == &ompi_mpi_errors_throw_exceptions;
}

void cxx_throw(MPI_File file, int code, const char *text)
{
    __typeof__(ompi_mpi_cxx_file_throw_excptn_fctn) *throw_exception =
        NEXT(ompi_mpi_cxx_file_throw_excptn_fctn);
    if (throw_exception)
        throw_exception(&file, &code, text, NULL);
}

#else /* The standard ABI has no C++ bindings. */

void cxx_call_handler(any_function *adapter, any_function *function, MPI_File file, int code)
{
    (void)adapter, (void)function, (void)file, (void)code;
}

bool cxx_throws(MPI_Errhandler handler)
{
    (void)handler;
    return false;
}

#endif

#ifndef BRIO_HOST_OPENMPI

/* MPICH's bindings throw by themselves, when the C call returns its error. */
void cxx_throw(MPI_File file, int code, const char *text)
{
    (void)file, (void)code, (void)text;
}

/* Defined whether or not <mpi.h> has it, so that the build serves newer versions of MPICH. */
int PMPIX_File_create_errhandler_x(void (*function)(MPI_File, int, void *),
                                   void (*destructor)(void *), void *state, MPI_Errhandler *handler)
{
    __typeof__(PMPIX_File_create_errhandler_x) *create = NEXT(PMPIX_File_create_errhandler_x);
    int result =
        create ? create(function, destructor, state, handler) : MPI_ERR_UNSUPPORTED_OPERATION;
    if (result != MPI_SUCCESS)
        return result;
    return errhandler_register("MPIX_File_create_errhandler_x", (any_function *)function,
                               ERRHANDLER_EXTENDED, state, handler);
}
PROFILED(MPIX_File_create_errhandler_x);

#endif
