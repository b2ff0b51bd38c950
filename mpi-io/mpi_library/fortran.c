/*
 * fortran.c - the Fortran entry points that Brio cannot leave to the MPI library.
 *
 * The MPI library's mpif.h, mpi and mpi_f08 layers turn nearly every MPI-IO call into a call of
 * Brio's C function. The exceptions take callbacks: they bypass the C function, or reach it with no
 * indication that the callback takes its arguments by reference. An mpi_f08 handle is a structure
 * of one integer, so one implementation serves all three bindings.
 */
#include "adio/base/symbol.h"
#include "mpi-io/datatype.h"
#include "mpi-io/errhandler.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The standard ABI has no Fortran library. */
#ifndef BRIO_HOST_ABI

/* In mpi_f08 the argument is optional, and null if absent. */
static void set_ierror(MPI_Fint *ierror, int class)
{
    if (ierror)
        *ierror = class;
}

static void create_errhandler(any_function *function, MPI_Fint *handle, MPI_Fint *ierror)
{
    MPI_Errhandler handler;
    int class = errhandler_create(function, ERRHANDLER_FORTRAN, &handler);
    if (class == MPI_SUCCESS)
        *handle = PMPI_Errhandler_c2f(handler);
    set_ierror(ierror, class);
}

/*
 * In Fortran, MPI_CONVERSION_FN_NULL is a procedure of the MPI library that must never be called.
 * Each binding has its own, with a compiler-dependent name, in a library that may have been loaded
 * after Brio. So it is identified by symbol name and not by address.
 */
static any_function *resolve_null_conversion(any_function *function)
{
    Dl_info symbol;
    bool is_null = dladdr((void *)function, &symbol) && symbol.dli_saddr == (void *)function &&
                   strcasestr(symbol.dli_sname, "mpi_conversion_fn_null");
    return is_null ? NULL : function;
}

/* A Fortran string is padded with blanks and has no terminator. Returns NULL if out of memory. */
static char *copy_fortran_string(const char *text, size_t hidden_length)
{
    int length = (int)hidden_length; /* some compilers pass only 32 bits */
    while (length > 0 && text[length - 1] == ' ')
        length--;
    for (; length > 0 && *text == ' '; length--)
        text++;
    return strndup(text, (size_t)length);
}

static int register_callbacks(const char *call, const char *padded_name, size_t length,
                              struct datarep_callbacks callbacks, MPI_Aint extra_state)
{
    struct error error = {.class = MPI_SUCCESS};
    char *name = copy_fortran_string(padded_name, length);
    MPI_Aint *state = malloc(sizeof *state); /* the caller's may be a temporary */
    if (name && state) {
        *state = extra_state;
        callbacks.state = state;
        callbacks.read = resolve_null_conversion(callbacks.read);
        callbacks.write = resolve_null_conversion(callbacks.write);
        if (datarep_register(name, &callbacks, &error) == MPI_SUCCESS)
            state = NULL; /* the representation now owns it */
    } else {
        error_no_memory(&error);
    }
    free(name);
    free(state);
    return errhandler_raise(MPI_FILE_NULL, call, &error);
}

static void register_datarep(const char *name, any_function *read, any_function *write,
                             any_function *extent, const MPI_Aint *state, MPI_Fint *ierror,
                             size_t length)
{
    struct datarep_callbacks callbacks = {DATAREP_FORTRAN, read, write, extent, NULL};
    set_ierror(ierror, register_callbacks("MPI_Register_datarep", name, length, callbacks, *state));
}

/* The MPI_ names are weak, so that a profiler linked statically can replace them. */
#define NAMES(body, name, profiling_name)                              \
    extern __typeof__(body)(name) __attribute__((weak, alias(#body))); \
    extern __typeof__(body)(profiling_name) __attribute__((alias(#body)))

/* MPICH's profiling names for mpi_f08 begin with pmpir_. */
#define F08_NAMES(body, lower)                            \
    NAMES(body, mpi_##lower##_f08_, pmpi_##lower##_f08_); \
    extern __typeof__(body)(pmpir_##lower##_f08_) __attribute__((alias(#body)))

#define ALL_NAMES(body, lower, UPPER)               \
    NAMES(body, MPI_##UPPER, PMPI_##UPPER);         \
    NAMES(body, mpi_##lower, pmpi_##lower);         \
    NAMES(body, mpi_##lower##_, pmpi_##lower##_);   \
    NAMES(body, mpi_##lower##__, pmpi_##lower##__); \
    F08_NAMES(body, lower)

ALL_NAMES(create_errhandler, file_create_errhandler, FILE_CREATE_ERRHANDLER);
ALL_NAMES(register_datarep, register_datarep, REGISTER_DATAREP);

#ifdef HAVE_MPI_LARGE_COUNT
static void register_datarep_large(const char *name, any_function *read, any_function *write,
                                   any_function *extent, const MPI_Aint *state, MPI_Fint *ierror,
                                   size_t length)
{
    struct datarep_callbacks callbacks = {DATAREP_FORTRAN_LARGE, read, write, extent, NULL};
    set_ierror(ierror,
               register_callbacks("MPI_Register_datarep_c", name, length, callbacks, *state));
}

F08_NAMES(register_datarep_large, register_datarep_c);
#endif

#endif
