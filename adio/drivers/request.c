/* request.c - the one data path: requests through a driver's slots `start` and `test`. */
#include "adio/drivers/request.h"
#include "adio/base/poller.h"
#include <errno.h>

/* A driver's invalid `done` must not count as success, nor lead the caller outside its buffer. */
static int validate_result(struct adio_request *request, int error)
{
    int64_t total = 0;
    for (size_t i = 0; i < request->count; i++)
        total += request->pieces[i].size;
    if (request->done < 0 || request->done > total) {
        request->done = 0;
        return error ? error : EIO;
    }
    return !error && request->writing && request->done < total ? EIO : error;
}

int request_run(struct adio_handle *handle, struct adio_request *request)
{
    struct poller poller = {0};
    int error = handle->driver->start(handle, request);
    while (error == EINPROGRESS && (error = handle->driver->test(handle, request)) == EINPROGRESS)
        (void)poller_pause(&poller);
    return validate_result(request, error);
}

static void finish_io(struct io *io, int errnum)
{
    io->error = errnum;
    io->done = io->request.done;
    io->handle = NULL;
}

static void update_io(struct io *io, int errnum)
{
    if (errnum != EINPROGRESS)
        finish_io(io, validate_result(&io->request, errnum));
}

void io_start(struct adio_handle *handle, struct queue *queue, struct io *io)
{
    io->handle = handle;
    io->request = (struct adio_request){.pieces = &io->extent,
                                        .count = 1,
                                        .writing = io->writing,
                                        .may_defer = queue,
                                        .queue_entry = &io->queue_entry};
    io->queue_entry.queue = queue;
    io->queue_entry.size = 0;
    if (queue && io->size)
        update_io(io, handle->driver->start(handle, &io->request));
    else
        finish_io(io, io->size ? request_run(handle, &io->request) : 0);
}

bool io_test(struct io *io)
{
    if (io->handle)
        update_io(io, io->handle->driver->test(io->handle, &io->request));
    return !io->handle;
}
