/* request.h - transfers that outlive their call: those of requests, and split collectives. */
#ifndef MPIIO_REQUEST_H
#define MPIIO_REQUEST_H

#include "adio/progress/run.h"
#include "mpi-io/handle.h"

/* A call's advance of a file pointer, recorded so that a failed call can roll it back. */
struct pointer_update {
    int64_t from, amount;
};

/*
 * Does nothing if a later call has advanced the pointer. After an ordered call this is collective,
 * so all ranks must have failed.
 */
void pointer_roll_back(struct file *file, unsigned flags, struct pointer_update update);

struct pending {
    MPI_Request request; /* first, since it is the key of search trees */
    const char *call;
    unsigned flags;
    MPI_File handle;
    MPI_Datatype callback_type; /* kept alive for conversion callbacks, or MPI_DATATYPE_NULL */
    struct pointer_update update;

    bool can_complete_in_any_thread; /* whichever thread finishes it may call MPI */
    atomic_int unfinished, references;
    atomic_bool reported;
    int64_t status_bytes;
    struct pending *next_finished;
    struct transfer transfer; /* last, since the text of its error is never cleared */
};

/* Returns NULL if out of memory. The caller initializes `transfer`. */
struct pending *pending_create(const struct file *file, const char *call, unsigned flags);

/* Launches a failed transfer, so that the other ranks receive its error, and frees `pending`. */
void pending_abandon(struct pending *pending);

/* Creates the MPI request. Precedes the pointer update, so that its failure needs no rollback. */
int request_create(struct pending *pending, struct error *error);
void request_launch(struct pending *pending, MPI_Request *request);

void split_launch(struct file *file, struct pending *pending);
void split_finish(struct file *file, MPI_Status *status, struct error *error);

void status_set(MPI_Status *status, int64_t bytes);

/* Whether the MPI library has any request of Brio's. */
bool requests_exist(void);

/* NULL unless the request is Brio's. */
struct pending *request_find(MPI_Request request);

/* Calls MPI_Grequest_complete for the requests whose transfers have finished. */
void requests_complete_finished(void);

/*
 * The outcome of Brio's requests during one Wait or Test call. The MPI library would raise a
 * request's error on a communicator, which by default aborts. While a thread has a context, failed
 * requests are recorded in it and appear successful to the MPI library.
 */
struct completion_context {
    void *failures; /* a tsearch tree */
    int freed;      /* at most the number of requests that the call completed */
};

/* Sets this thread's context and returns the previous one. Either may be NULL. */
struct completion_context *set_completion_context(struct completion_context *context);
struct pending *find_failed_request(const struct completion_context *context, MPI_Request request);
void clear_completion_context(struct completion_context *context);

#endif
