/*
 * finalize.c - close the files that the application leaves open when it finalizes MPI.
 *
 * Libraries such as HDF5 still use their files in the delete callbacks of MPI_COMM_SELF, which
 * MPI_Finalize runs in the reverse order of their setting. So Brio sets its callback in MPI_Init,
 * to run last. MPI does not expose a communicator's session, so with sessions the files are closed
 * by the last MPI_Finalize or MPI_Session_finalize.
 */
#include "adio/base/symbol.h"
#include "adio/lock/manager.h"
#include "adio/progress/background.h"
#include "mpi-io/intercept.h"
#include "mpi-io/manipulation.h"
#include "mpi-io/mpi_library/mpi_library.h"

/* The number of active sessions, plus 1 while the world model is initialized. */
static atomic_int mpi_instance_count;

/* Closing is collective, so all ranks must close their shared files in the same order. */
static struct file *find_next_to_close(void)
{
    struct file *first = NULL, *file;
    for (int index = 0; (file = handle_find_next_file(&index));) {
        if (file->adio.comm.context->size == 1)
            return file;
        if (!first || file->adio.storage.unique < first->adio.storage.unique)
            first = file;
    }
    return first;
}

static void release_mpi_instance(void)
{
    if (--mpi_instance_count > 0)
        return;
    for (struct file *file; (file = find_next_to_close());)
        close_file_at_finalize(file);
}

static int on_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    release_mpi_instance();
    return MPI_SUCCESS;
}

/* A profiler between Brio's MPI_Init and its PMPI_Init makes this run twice. */
static int finish_init(int result)
{
    static bool has_run;
    int key;
    if (result != MPI_SUCCESS || has_run)
        return result;
    has_run = true;
    intercept_record_init();
    lock_enable_servers();
    mpi_instance_count++;
    result = PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    if (result == MPI_SUCCESS)
        result = PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    return result == MPI_SUCCESS ? PMPI_Comm_free_keyval(&key) : result;
}

/* Each wrapper forwards to its own name, so that a profiler loaded after Brio sees the call. */
#define WRAP_INIT(name, parameters, arguments)       \
    int P##name parameters                           \
    {                                                \
        return finish_init(NEXT(P##name) arguments); \
    }                                                \
    __attribute__((weak)) int name parameters        \
    {                                                \
        return finish_init(NEXT(name) arguments);    \
    }

WRAP_INIT(MPI_Init, (int *argc, char ***argv), (argc, argv))
WRAP_INIT(MPI_Init_thread, (int *argc, char ***argv, int required, int *provided),
          (argc, argv, required, provided))

/*
 * MPICH stops being thread-safe before it runs the callbacks, so this cannot be one. Freed requests
 * may still be in progress, and need the lock managers until they complete. The files of a session
 * may outlive this call, and are not waited for.
 */
static void stop_threads_that_call_mpi(void)
{
    struct file *file;
    progress_thread_leave_mpi();
    for (int index = 0; (file = handle_find_next_file(&index));)
        if (file->adio.comm.context->threads_call_mpi && file->adio.comm.context->may_idle)
            progress_drain(&file->adio.pending);
    lock_shut_down();
}

int PMPI_Finalize(void)
{
    stop_threads_that_call_mpi();
    return NEXT(PMPI_Finalize)();
}

__attribute__((weak)) int MPI_Finalize(void)
{
    stop_threads_that_call_mpi();
    return NEXT(MPI_Finalize)();
}

#ifdef HAVE_MPI_SESSIONS
int PMPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session)
{
    intercept_record_init();
    context_expect_sessions();
    int result = NEXT(PMPI_Session_init)(info, handler, session);
    mpi_instance_count += result == MPI_SUCCESS;
    return result;
}
PROFILED(MPI_Session_init);

int PMPI_Session_finalize(MPI_Session *session)
{
    if (session && *session != MPI_SESSION_NULL)
        release_mpi_instance();
    return NEXT(PMPI_Session_finalize)(session);
}
PROFILED(MPI_Session_finalize);
#endif
