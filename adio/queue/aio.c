/* aio.c - the libaio back end. Without O_DIRECT the kernel does the work inside io_submit. */
#include "adio/queue/backend.h"

#ifdef HAVE_LIBAIO
#include <libaio.h>

static io_context_t context;

static bool aio_create(void)
{
    return io_setup(QUEUE_DEPTH, &context) == 0;
}

static bool aio_submit(struct queue_entry *entry, bool writing, const struct io_part *part)
{
    /* The kernel copies the block, and the completion is found through `data` alone. */
    struct iocb block, *blocks = &block;
    if (writing)
        io_prep_pwrite(&block, part->fd, part->buffer, part->size, part->offset);
    else
        io_prep_pread(&block, part->fd, part->buffer, part->size, part->offset);
    block.data = entry;
    return io_submit(context, 1, &blocks) == 1;
}

static void aio_reap(bool wait)
{
    struct io_event events[QUEUE_DEPTH];
    struct timespec timeout = {0, wait ? MAX_WAIT_MILLISECONDS * 1000000L : 0};
    int count = io_getevents(context, wait, QUEUE_DEPTH, events, &timeout);
    for (int i = 0; i < count; i++)
        queue_complete(events[i].data, (int64_t)events[i].res);
}

const struct queue_backend aio_backend = {
    .create = aio_create, .submit = aio_submit, .reap = aio_reap};
#else
const struct queue_backend aio_backend = {0};
#endif
