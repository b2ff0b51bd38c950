/*
 * mpi_calls.h - the engine's calls of the MPI library, with their return codes checked.
 *
 * Brio's front end defines PMPI_ functions itself. These reach the MPI library's own, so the engine
 * never calls up into the front end.
 *
 * A call that the MPI library rejects is repeated, because other ranks are waiting for it, and is
 * recorded in the file_comm's `failure`. If it keeps failing, or a message is lost, the context is
 * revoked: this rank sends every other a notice, and all that needs messages there ends with an
 * error from then on. The functions below then start nothing and complete nothing.
 */
#ifndef ADIO_MPI_CALLS_H
#define ADIO_MPI_CALLS_H

#include "adio/base/symbol.h"
#include "adio/comm/file_comm.h"

enum { MPI_ATTEMPTS = 4 };

/* Returns whether `code` is MPI_SUCCESS, and else stores it in *error. */
bool mpi_succeeded(int code, const char *function, struct error *error);

/* Makes a call until it succeeds, and returns whether it did. Only the last failure sets *error. */
#define MPI_CALL(error, function, ...)                                                      \
    __extension__({                                                                         \
        int code_ = MPI_ERR_OTHER;                                                          \
        for (int attempt_count_ = 0; code_ != MPI_SUCCESS && attempt_count_ < MPI_ATTEMPTS; \
             attempt_count_++)                                                              \
            code_ = NEXT(P##function)(__VA_ARGS__);                                         \
        mpi_succeeded(code_, #function, error);                                             \
    })

/* Sets *error for a call that failed to make a communicator. */
int mpi_report_no_communicator(const struct error *cause, struct error *error);

/* Tests a request that is no message of a file_comm. Returns true once it has ended or failed. */
bool mpi_request_has_ended(MPI_Request *request, struct error *error);

struct message_buffer {
    void *bytes;
    size_t size;
};

/* A synchronous send completes only when its receive has started. */
void comm_send(struct file_comm *comm, struct message_buffer buffer, int rank, enum tag tag,
               bool synchronous, MPI_Request *request);
void comm_receive(struct file_comm *comm, struct message_buffer buffer, int rank, enum tag tag,
                  MPI_Request *request);

/* Sends bytes that never change, so that nobody need wait for the send. */
void comm_send_constant(struct file_comm *comm, struct message_buffer buffer, int rank,
                        enum tag tag);

/* Starts to receive a message that has arrived, if any. Sets its sender and buffer->size. */
bool comm_receive_any(struct file_comm *comm, struct message_buffer *buffer, enum tag tag,
                      int *rank, MPI_Request *request);

bool comm_has_message(struct file_comm *comm, int rank, enum tag tag);

/* Whether the request is complete, or null. */
bool comm_test(struct file_comm *comm, MPI_Request *request);

/* Abandons a request of a revoked context. The MPI library may go on using its buffer. */
void comm_abandon(MPI_Request *request);

/* Lets the MPI library make progress, and looks for a notice that the context is revoked. */
void comm_poll(struct comm_context *context);

/* Whether the file_comm needs messages and its context is revoked. If so it sets *error. */
bool comm_is_revoked(const struct file_comm *comm, struct error *error);

#endif
