/* inject_mpi.c - the MPI calls of Brio's engine, made to fail. */
#include "test/faults/inject.h"
#include "test/faults/redirect.h"
#include "test/mpi/harness.h"
#include <stdatomic.h>

/* Brio passes the application's MPI_Test calls on too. Only requests that the engine started may
 * fail. */
enum { MAX_TRACKED_REQUESTS = 32 };
static _Atomic(MPI_Request) messages[MAX_TRACKED_REQUESTS];
static atomic_uint started;

static int remember(int code, const MPI_Request *request)
{
    messages[started++ % MAX_TRACKED_REQUESTS] = *request;
    return code;
}

static _Atomic(MPI_Request) *find_message(MPI_Request request)
{
    for (int i = 0; i < MAX_TRACKED_REQUESTS; i++)
        if (messages[i] == request)
            return &messages[i];
    return NULL;
}

/*
 * A rank that cannot join the MPI library's own collective calls leaves the others waiting in
 * them, so those fail only once.
 */
#define CALLS(X)                                                                                  \
    X(Isend, true, remember(code, request),                                                       \
      (const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,            \
       MPI_Request *request),                                                                     \
      (data, count, type, to, tag, comm, request))                                                \
    X(Issend, true, remember(code, request),                                                      \
      (const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,            \
       MPI_Request *request),                                                                     \
      (data, count, type, to, tag, comm, request))                                                \
    X(Irecv, true, remember(code, request),                                                       \
      (void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,                \
       MPI_Request *request),                                                                     \
      (data, count, type, from, tag, comm, request))                                              \
    X(Imrecv, true, remember(code, request),                                                      \
      (void *data, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *request),     \
      (data, count, type, message, request))                                                      \
    X(Get_count, true, code, (const MPI_Status *status, MPI_Datatype type, int *count),           \
      (status, type, count))                                                                      \
    X(Iallreduce, false, code,                                                                    \
      (const void *local_data, void *all, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, \
       MPI_Request *request),                                                                     \
      (local_data, all, count, type, op, comm, request))                                          \
    X(Comm_create, false, code, (MPI_Comm comm, MPI_Group group, MPI_Comm * made),                \
      (comm, group, made))                                                                        \
    X(Comm_split_type, false, code,                                                               \
      (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made),                          \
      (comm, type, key, info, made))                                                              \
    X(Comm_group, false, code, (MPI_Comm comm, MPI_Group * group), (comm, group))                 \
    X(Get_processor_name, false, code, (char *name, int *length), (name, length))

#define DEFINE(name, may_persist, result, parameters, arguments)       \
    static int faulty_##name parameters                                \
    {                                                                  \
        if (inject_should_fail(REJECT_MPI, "MPI_" #name, may_persist)) \
            return MPI_ERR_OTHER;                                      \
        int code = MPI_LIBRARY(PMPI_##name) arguments;                 \
        return result;                                                 \
    }
CALLS(DEFINE)

/* How often a rank polls depends on timing, so the two polls count only when they would succeed. */
static int faulty_Improbe(int from, int tag, MPI_Comm comm, int *actual, MPI_Message *message,
                          MPI_Status *status)
{
    OK(MPI_LIBRARY(PMPI_Iprobe)(from, tag, comm, actual, status));
    if (!*actual)
        return MPI_SUCCESS;
    if (inject_should_fail(REJECT_MPI, "MPI_Improbe", true))
        return MPI_ERR_OTHER;
    return MPI_LIBRARY(PMPI_Improbe)(from, tag, comm, actual, message, status);
}

static int faulty_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    _Atomic(MPI_Request) *message = *request == MPI_REQUEST_NULL ? NULL : find_message(*request);
    if (!message)
        return MPI_LIBRARY(PMPI_Test)(request, done, status);
    OK(MPI_LIBRARY(PMPI_Request_get_status)(*request, done, MPI_STATUS_IGNORE));
    if (!*done)
        return MPI_SUCCESS;
    if (inject_should_fail(REJECT_MPI, "MPI_Test", true))
        return MPI_ERR_OTHER;
    *message = MPI_REQUEST_NULL;
    OK(MPI_LIBRARY(PMPI_Test)(request, done, status));
    return inject_should_fail(LOSE_MESSAGE, "MPI_Test", true) ? MPI_ERR_OTHER : MPI_SUCCESS;
}

#define REDIRECT(name, ...) {"PMPI_" #name, (void (*)(void))faulty_##name},

void inject_install_mpi(void)
{
    static const struct redirection redirections[] = {CALLS(REDIRECT) REDIRECT(Improbe, )
                                                          REDIRECT(Test, )};
    redirect_mpi_calls(redirections, LENGTH(redirections));
}
