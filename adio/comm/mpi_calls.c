/* mpi_calls.c - the engine's calls of the MPI library, with their return codes checked. */
#include "adio/comm/mpi_calls.h"

enum { NOTICE_TAG = FILE_COMMS * TAGS };

bool mpi_succeeded(int code, const char *function, struct error *error)
{
    if (code == MPI_SUCCESS)
        return true;
    char text[MPI_MAX_ERROR_STRING] = "unknown error";
    int length;
    (void)NEXT(PMPI_Error_string)(code, text, &length);
    error_set(error, MPI_ERR_OTHER, "the MPI library failed in %s: %.300s", function, text);
    return false;
}

int mpi_report_no_communicator(const struct error *cause, struct error *error)
{
    return error_set(error, MPI_ERR_OTHER,
                     "the MPI library has no communicator left; free some or close some files (%s)",
                     cause->text);
}

/* A test that fails and leaves the request as it was may be repeated. */
static bool test(MPI_Request *request, int *done, struct error *error)
{
    for (int attempt_count = 0; attempt_count < MPI_ATTEMPTS && *request != MPI_REQUEST_NULL;
         attempt_count++)
        if (mpi_succeeded(NEXT(PMPI_Test)(request, done, MPI_STATUS_IGNORE), "MPI_Test", error))
            return true;
    return false;
}

bool mpi_request_has_ended(MPI_Request *request, struct error *error)
{
    struct error failure;
    int done = 0;
    failure.class = MPI_SUCCESS;
    return test(request, &done, &failure) ? done
                                          : error_set(error, failure.class, "%s", failure.text);
}

/* Nobody receives a notice, so every later probe finds it. Either kind of send may be what fails.
 */
static void revoke_context(struct file_comm *comm)
{
    struct comm_context *context = comm->context;
    struct error *error = &comm->failure;
    if (atomic_exchange(&context->revoked_by, context->rank + 1))
        return;
    for (int rank = 0; rank < context->size; rank++) {
        MPI_Request request;
        if (rank != context->rank && (MPI_CALL(error, MPI_Isend, "", 0, MPI_BYTE, rank, NOTICE_TAG,
                                               context->mpi_comm, &request) ||
                                      MPI_CALL(error, MPI_Issend, "", 0, MPI_BYTE, rank, NOTICE_TAG,
                                               context->mpi_comm, &request)))
            MPI_CALL(error, MPI_Request_free, &request);
    }
}

/* After one attempt of a call: whether to make another. */
static bool must_repeat(struct file_comm *comm, int code, const char *function, int *attempt_count)
{
    if (mpi_succeeded(code, function, &comm->failure))
        return false;
    if (++*attempt_count == MPI_ATTEMPTS)
        revoke_context(comm);
    return true;
}

/* Like MPI_CALL, but records every failure, and revokes the context after the last. */
#define MESSAGE_CALL(comm, function, ...)                                                      \
    __extension__({                                                                            \
        int attempt_count_ = 0;                                                                \
        bool failed_ = true;                                                                   \
        while (failed_ && !(comm)->context->revoked_by)                                        \
            failed_ =                                                                          \
                must_repeat(comm, NEXT(P##function)(__VA_ARGS__), #function, &attempt_count_); \
        !failed_;                                                                              \
    })

void comm_send(struct file_comm *comm, struct message_buffer buffer, int rank, enum tag tag,
               bool synchronous, MPI_Request *request)
{
    MPI_Comm mpi_comm = comm->context->mpi_comm;
    int size = (int)buffer.size, mpi_tag = file_comm_get_tag(comm, tag);
    if (!(synchronous ? MESSAGE_CALL(comm, MPI_Issend, buffer.bytes, size, MPI_BYTE, rank, mpi_tag,
                                     mpi_comm, request)
                      : MESSAGE_CALL(comm, MPI_Isend, buffer.bytes, size, MPI_BYTE, rank, mpi_tag,
                                     mpi_comm, request)))
        *request = MPI_REQUEST_NULL;
    if (comm->stats) {
        stats_add(&comm->stats->counters.messages, 1);
        stats_add(&comm->stats->counters.message_bytes, buffer.size);
    }
}

void comm_send_constant(struct file_comm *comm, struct message_buffer buffer, int rank,
                        enum tag tag)
{
    MPI_Request request;
    comm_send(comm, buffer, rank, tag, false, &request);
    if (request != MPI_REQUEST_NULL)
        MPI_CALL(&comm->failure, MPI_Request_free, &request);
}

void comm_receive(struct file_comm *comm, struct message_buffer buffer, int rank, enum tag tag,
                  MPI_Request *request)
{
    if (!MESSAGE_CALL(comm, MPI_Irecv, buffer.bytes, (int)buffer.size, MPI_BYTE, rank,
                      file_comm_get_tag(comm, tag), comm->context->mpi_comm, request))
        *request = MPI_REQUEST_NULL;
}

bool comm_receive_any(struct file_comm *comm, struct message_buffer *buffer, enum tag tag,
                      int *rank, MPI_Request *request)
{
    MPI_Message matched;
    MPI_Status status;
    int found = 0, size = 0;
    if (!MESSAGE_CALL(comm, MPI_Improbe, MPI_ANY_SOURCE, file_comm_get_tag(comm, tag),
                      comm->context->mpi_comm, &found, &matched, &status) ||
        !found || !MESSAGE_CALL(comm, MPI_Get_count, &status, MPI_BYTE, &size) ||
        !MESSAGE_CALL(comm, MPI_Imrecv, buffer->bytes, (int)buffer->size, MPI_BYTE, &matched,
                      request)) {
        *request = MPI_REQUEST_NULL;
        return false;
    }
    *rank = status.MPI_SOURCE;
    buffer->size = (size_t)size;
    return true;
}

bool comm_has_message(struct file_comm *comm, int rank, enum tag tag)
{
    int found = 0;
    return MESSAGE_CALL(comm, MPI_Iprobe, rank, file_comm_get_tag(comm, tag),
                        comm->context->mpi_comm, &found, MPI_STATUS_IGNORE) &&
           found;
}

bool comm_test(struct file_comm *comm, MPI_Request *request)
{
    int done = *request == MPI_REQUEST_NULL;
    if (!done && !test(request, &done, &comm->failure))
        revoke_context(comm);
    return done && !comm->context->revoked_by;
}

/* The collective has failed already, so a failure here has nothing to add. */
void comm_abandon(MPI_Request *request)
{
    if (*request == MPI_REQUEST_NULL)
        return;
    (void)NEXT(PMPI_Cancel)(request);
    (void)NEXT(PMPI_Request_free)(request);
    *request = MPI_REQUEST_NULL;
}

/* A probe that fails has lost nothing, and the next poll repeats it. */
void comm_poll(struct comm_context *context)
{
    MPI_Status status;
    int found = 0, not_revoked = 0;
    int code = NEXT(PMPI_Iprobe)(MPI_ANY_SOURCE, NOTICE_TAG, context->mpi_comm, &found, &status);
    if (code == MPI_SUCCESS && found)
        atomic_compare_exchange_strong(&context->revoked_by, &not_revoked, status.MPI_SOURCE + 1);
}

bool comm_is_revoked(const struct file_comm *comm, struct error *error)
{
    int rank = comm->context->revoked_by - 1;
    if (rank < 0 || file_comm_is_one_node(comm))
        return false;
    error_set(error, MPI_ERR_OTHER,
              "the MPI library failed on rank %d, so this file must be closed and opened again%s%s",
              rank, comm->failure.class ? ": " : "", comm->failure.class ? comm->failure.text : "");
    return true;
}
