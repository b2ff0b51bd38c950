/* request.h - the one data path: requests through a driver's slots `start` and `test`. */
#ifndef ADIO_REQUEST_H
#define ADIO_REQUEST_H

#include "adio.h"
#include "adio/queue/queue.h"

/* A request of one extent. The caller sets the members up to `is_batched`. */
struct io {
    union {
        struct {
            char *buffer;
            int64_t offset, size;
        };
        struct adio_piece extent; /* the same three, for the driver */
    };
    bool writing;
    bool is_batched; /* the caller checks RLIMIT_FSIZE and logs, once for many ios */

    int error;
    int64_t done;
    uint64_t start_ns; /* only if the io is logged; else 0 */

    struct adio_handle *handle; /* NULL once the io has finished */
    struct adio_request request;
    struct queue_entry queue_entry;
};

/* Finishes an io without a driver. */
static inline void io_complete(struct io *io, int errnum)
{
    io->done = 0;
    io->error = errnum;
    io->start_ns = 0;
    io->handle = NULL;
}

/* With a NULL `queue`, the io finishes within the call. Else it must not move until it has. */
void io_start(struct adio_handle *handle, struct queue *queue, struct io *io);

/* Returns whether the io has finished. */
bool io_test(struct io *io);

/* Runs a request to completion, and returns an errno value. */
int request_run(struct adio_handle *handle, struct adio_request *request);

#endif
