/* errhandler.c - file error handlers, through which every error is raised. */
#include "mpi-io/errhandler.h"
#include "adio/base/mutex.h"
#include "brio.h"
#include "mpi-io/checks.h"
#include "mpi-io/last_error.h"
#include "mpi-io/mpi_library/cxx.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include <stdio.h>
#include <stdlib.h>

/* An entry is overwritten when the MPI library reuses its handle for a new handler. */
struct handler_entry {
    MPI_Errhandler handle;
    void (*function)(void);
    enum errhandler_binding binding;
    void *state;
    any_function *cxx_adapter; /* calls `function`, if that is of the C++ bindings */
    struct handler_entry *next;
};

static struct mutex errhandlers_mutex = MUTEX_INITIALIZER(MUTEX_ERRHANDLERS);
static struct handler_entry *handler_entries;
static MPI_Errhandler default_handler = MPI_ERRORS_RETURN;

static bool is_predefined(MPI_Errhandler handler)
{
    return handler == MPI_ERRORS_RETURN || mpi_library_is_fatal_errhandler(handler) ||
           cxx_throws(handler);
}

static struct handler_entry *find_entry(MPI_Errhandler handle)
{
    struct handler_entry *registered = handler_entries;
    while (registered && registered->handle != handle)
        registered = registered->next;
    return registered;
}

/*
 * MPI has no call that adds a reference to a handler, but getting one from an object does. The MPI
 * library's MPI_FILE_NULL, which is otherwise unused, serves as that object.
 */
static int add_reference(MPI_Errhandler handler, MPI_Errhandler *reference)
{
    int result = NEXT(PMPI_File_set_errhandler)(MPI_FILE_NULL, handler);
    if (result != MPI_SUCCESS)
        return result;
    result = NEXT(PMPI_File_get_errhandler)(MPI_FILE_NULL, reference);
    NEXT(PMPI_File_set_errhandler)(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    return result;
}

MPI_Errhandler errhandler_inherit(void)
{
    mutex_lock(&errhandlers_mutex);
    MPI_Errhandler handler = default_handler;
    if (!is_predefined(handler) && add_reference(handler, &handler) != MPI_SUCCESS)
        handler = MPI_ERRORS_RETURN;
    mutex_unlock(&errhandlers_mutex);
    return handler;
}

void errhandler_release(MPI_Errhandler *handler)
{
    if (!is_predefined(*handler))
        PMPI_Errhandler_free(handler);
}

/* Only for a fatal error handler, which the application has selected. */
static void abort_job(const struct file *file, int code, const char *text)
{
    int initialized = 0;
    (void)fprintf(stderr, "brio: fatal MPI-IO error: %s\n", text);
    cache_flush_for_exit();
    PMPI_Initialized(&initialized);
    if (initialized || file)
        NEXT(PMPI_Abort)(initialized ? MPI_COMM_WORLD : file->adio.comm.context->mpi_comm, code);
    exit(EXIT_FAILURE);
}

static void call_function(const struct handler_entry *registered, MPI_File handle, int code)
{
    if (registered->binding == ERRHANDLER_C)
        ((MPI_File_errhandler_function *)registered->function)(&handle, &code);
    if (registered->binding == ERRHANDLER_EXTENDED)
        ((void (*)(MPI_File, int, void *))registered->function)(handle, code, registered->state);
#ifdef HAVE_MPI_FILE_C2F
    MPI_Fint fortran_handle = PMPI_File_c2f(handle), fortran_code = code;
    if (registered->binding == ERRHANDLER_FORTRAN)
        ((void (*)(MPI_Fint *, MPI_Fint *))registered->function)(&fortran_handle, &fortran_code);
#endif
}

static void run_handler(const struct file *file, int code, const char *text)
{
    struct handler_entry registered = {0};
    mutex_lock(&errhandlers_mutex);
    MPI_Errhandler handler = file ? file->errhandler : default_handler;
    const struct handler_entry *entry = is_predefined(handler) ? NULL : find_entry(handler);
    if (entry)
        registered = *entry;
    mutex_unlock(&errhandlers_mutex);
    if (mpi_library_is_fatal_errhandler(handler))
        abort_job(file, code, text);
    ASSERT(!mutex_is_any_held(MUTEX_FILE_TABLE)); /* the handler may call any MPI function */
    MPI_File handle = file ? file->handle : MPI_FILE_NULL;
    if (cxx_throws(handler))
        cxx_throw(handle, code, text);
    else if (registered.cxx_adapter)
        cxx_call_handler(registered.cxx_adapter, registered.function, handle, code);
    else if (registered.function)
        call_function(&registered, handle, code);
}

int errhandler_raise_on_file(const struct file *file, const char *call, const struct error *error)
{
    int class = error->class;
    if (class != MPI_SUCCESS) {
        last_error_record(call, file ? &file->adio : NULL, error);
        last_error_set_in_handler(true);
        run_handler(file, class, brio_last_error());
        last_error_set_in_handler(false);
    }
    return class;
}

int errhandler_raise(MPI_File handle, const char *call, const struct error *error)
{
    return error->class ? errhandler_raise_on_file(handle_find(handle), call, error) : MPI_SUCCESS;
}

void errhandler_report_at_finalize(const struct file *file, const struct error *error)
{
    last_error_record("MPI_File_close", &file->adio, error);
    if (mpi_library_is_fatal_errhandler(file->errhandler))
        abort_job(file, error->class, brio_last_error());
    (void)fprintf(stderr, "brio: closing a file left open: %s\n", brio_last_error());
}

int errhandler_register(const char *call, any_function *function, enum errhandler_binding binding,
                        void *state, MPI_Errhandler *handler)
{
    struct error error = {.class = MPI_SUCCESS};
    mutex_lock(&errhandlers_mutex);
    struct handler_entry *entry = find_entry(*handler);
    struct handler_entry *next = entry ? entry->next : handler_entries;
    if (!entry && (entry = malloc(sizeof *entry)))
        handler_entries = entry;
    if (entry)
        *entry = (struct handler_entry){*handler, function, binding, state, .next = next};
    mutex_unlock(&errhandlers_mutex);
    if (!entry) {
        PMPI_Errhandler_free(handler);
        error_no_memory(&error);
    }
    return errhandler_raise(MPI_FILE_NULL, call, &error);
}

int errhandler_create(any_function *function, enum errhandler_binding binding,
                      MPI_Errhandler *handler)
{
    static const char call[] = "MPI_File_create_errhandler";
    struct error error = {.class = MPI_SUCCESS};
    if (check_pointer((const void *)function, "file_errhandler_fn", &error) &&
        check_pointer(handler, "errhandler", &error)) {
        int code =
            NEXT(PMPI_File_create_errhandler)((MPI_File_errhandler_function *)function, handler);
        if (code == MPI_SUCCESS)
            return errhandler_register(call, function, binding, NULL, handler);
        error_set(&error, MPI_ERR_OTHER, "the MPI library's call returned error %d", code);
    }
    return errhandler_raise(MPI_FILE_NULL, call, &error);
}

void errhandler_mark_cxx(MPI_Errhandler handler, void (*adapter)(void))
{
    mutex_lock(&errhandlers_mutex);
    struct handler_entry *registered = find_entry(handler);
    if (registered)
        registered->cxx_adapter = adapter;
    mutex_unlock(&errhandlers_mutex);
}

int PMPI_File_create_errhandler(MPI_File_errhandler_function *function, MPI_Errhandler *handler)
{
    return errhandler_create((void (*)(void))function, ERRHANDLER_C, handler);
}
PROFILED(MPI_File_create_errhandler);

/* Returns the address of the error handler of `handle`, or NULL with *error set. */
static MPI_Errhandler *find_handler_slot(MPI_File handle, struct error *error)
{
    error->class = MPI_SUCCESS;
    if (handle == MPI_FILE_NULL)
        return &default_handler;
    struct file *file = handle_enter_query(handle, error);
    return file ? &file->errhandler : NULL;
}

int PMPI_File_set_errhandler(MPI_File handle, MPI_Errhandler handler)
{
    struct error error;
    MPI_Errhandler *slot = find_handler_slot(handle, &error), old = MPI_ERRORS_RETURN;
    mutex_lock(&errhandlers_mutex);
    if (slot && (is_predefined(handler) ||
                 (find_entry(handler) && add_reference(handler, &handler) == MPI_SUCCESS))) {
        old = *slot;
        *slot = handler;
    } else {
        error_set(&error, MPI_ERR_ARG, "errhandler is %s",
                  handler == MPI_ERRHANDLER_NULL ? "MPI_ERRHANDLER_NULL"
                                                 : "not from MPI_File_create_errhandler");
    }
    mutex_unlock(&errhandlers_mutex);
    errhandler_release(&old);
    return errhandler_raise(handle, "MPI_File_set_errhandler", &error);
}
PROFILED(MPI_File_set_errhandler);

int PMPI_File_get_errhandler(MPI_File handle, MPI_Errhandler *handler)
{
    struct error error;
    const MPI_Errhandler *slot = find_handler_slot(handle, &error);
    mutex_lock(&errhandlers_mutex);
    if (!handler)
        error_set(&error, MPI_ERR_ARG, "errhandler is NULL");
    else if (slot && add_reference(*slot, handler) != MPI_SUCCESS)
        error_set(&error, MPI_ERR_OTHER, "the MPI library's MPI_File_get_errhandler failed");
    mutex_unlock(&errhandlers_mutex);
    return errhandler_raise(handle, "MPI_File_get_errhandler", &error);
}
PROFILED(MPI_File_get_errhandler);

int PMPI_File_call_errhandler(MPI_File handle, int code)
{
    struct error error;
    if (!find_handler_slot(handle, &error))
        return errhandler_raise(handle, "MPI_File_call_errhandler", &error);
    run_handler(handle_find_including_closed(handle), code,
                "the application called MPI_File_call_errhandler");
    return MPI_SUCCESS;
}
PROFILED(MPI_File_call_errhandler);
