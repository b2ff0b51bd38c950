/* mpi_library.c - the features that differ between MPI libraries. */
#include "mpi-io/mpi_library/mpi_library.h"
#include "mpi-io/mpi_library/types.h"
#include <stdatomic.h>
#include <stddef.h>

static _Thread_local MPI_Comm errors_return_comm;
static _Atomic(progress_callback *) poll_function;

void mpi_library_set_errors_return_comm(MPI_Comm comm)
{
    errors_return_comm = comm;
}

/* A zero-count MPI_Pack is the only check that every MPI library raises on a communicator. */
bool mpi_library_type_is_committed(MPI_Datatype type)
{
    char unused[2] = {0};
    int position = 0;
    return PMPI_Pack(&unused[0], 0, type, &unused[1], 1, &position, errors_return_comm) ==
           MPI_SUCCESS;
}

/*
 * A build also serves other MPIs of its ABI, which may lack an extension: Intel MPI has no
 * MPIX_Async_start, and its standard ABI no MPIX_Grequest_start.
 */
static struct {
    any_function *start_async, *start_request, *register_progress;
} extensions;

__attribute__((constructor)) static void find_extensions(void)
{
#ifdef BRIO_HOST_OPENMPI
    (void)symbol_find_next("opal_progress_register", &extensions.register_progress);
#else
    (void)symbol_find_next("MPIX_Async_start", &extensions.start_async);
    (void)symbol_find_next("MPIX_Grequest_start", &extensions.start_request);
#endif
    /* The loader allocates thread-local storage at its first use, and aborts if it cannot. */
    (void)*(volatile MPI_Comm *)&errors_return_comm;
}

#if defined(BRIO_HOST_OPENMPI)

typedef int progress_register(int (*callback)(void));

bool mpi_library_has_progress_hook(void)
{
    return extensions.register_progress != NULL;
}

static int on_progress(void)
{
    (void)poll_function();
    return 0;
}

/* Open MPI ignores a duplicate registration, and drops the callback when it is finalized. */
void mpi_library_set_progress_hook(progress_callback *poll)
{
    poll_function = poll;
    if (mpi_library_has_progress_hook())
        (void)((progress_register *)extensions.register_progress)(on_progress);
}

#elif defined(HAVE_MPIX_ASYNC_START)

static atomic_bool is_registered;

/* With only sessions the thread level is unknown, and under threads the hook may not call MPI. */
bool mpi_library_has_progress_hook(void)
{
    int initialized = 0;
    return extensions.start_async && PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized;
}

static int on_progress(MPIX_Async_thing thing)
{
    (void)thing;
    is_registered = poll_function();
    return is_registered ? MPIX_ASYNC_NOPROGRESS : MPIX_ASYNC_DONE;
}

void mpi_library_set_progress_hook(progress_callback *poll)
{
    poll_function = poll;
    __typeof__(MPIX_Async_start) *start = (__typeof__(MPIX_Async_start) *)extensions.start_async;
    if (mpi_library_has_progress_hook() && !atomic_exchange(&is_registered, true) &&
        start(on_progress, NULL, MPIX_STREAM_NULL) != MPI_SUCCESS)
        is_registered = false; /* the next request retries */
}

#else

bool mpi_library_has_progress_hook(void)
{
    return false;
}

void mpi_library_set_progress_hook(progress_callback *poll)
{
    (void)poll;
}

#endif

static int ignore_cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

static int on_test(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    (void)poll_function();
    return MPI_SUCCESS;
}

static int on_wait(int count, void **states, double timeout, MPI_Status *status)
{
    (void)count, (void)timeout;
    return on_test(states, status);
}

/* MPIX_Grequest_start, which the standard ABI's header does not declare. */
typedef int polled_start(MPI_Grequest_query_function *, MPI_Grequest_free_function *,
                         MPI_Grequest_cancel_function *, __typeof__(on_test) *,
                         __typeof__(on_wait) *, void *, MPI_Request *);

int mpi_library_start_request(MPI_Grequest_query_function *query,
                              MPI_Grequest_free_function *release, progress_callback *poll,
                              void *state, MPI_Request *request)
{
    polled_start *start = (polled_start *)extensions.start_request;
    if (poll && start) {
        poll_function = poll;
        return start(query, release, ignore_cancel, on_test, on_wait, state, request);
    }
    return PMPI_Grequest_start(query, release, ignore_cancel, state, request);
}

#if defined BRIO_HOST_OPENMPI && defined HAVE_MPI_ERRORS_ABORT
#pragma weak ompi_mpi_errors_abort /* Open MPI 4 has the same soname, and lacks it */
#endif

bool mpi_library_is_fatal_errhandler(MPI_Errhandler handler)
{
#ifdef HAVE_MPI_ERRORS_ABORT
    if (handler == MPI_ERRORS_ABORT)
        return true;
#endif
    return handler == MPI_ERRORS_ARE_FATAL;
}

bool mpi_library_get_info_value(MPI_Info info, const char *key, char value[MPI_MAX_INFO_VAL + 1])
{
    int found = 0;
    if (info == MPI_INFO_NULL)
        return false;
#if MPI_VERSION >= 4
    int code = PMPI_Info_get_string(info, key, &(int){MPI_MAX_INFO_VAL + 1}, value, &found);
#else
    int code = PMPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
#endif
    return code == MPI_SUCCESS && found;
}
