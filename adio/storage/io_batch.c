/* io_batch.c - several reads or writes of one rank, in flight together. */
#include "adio/storage/io_batch.h"
#include "adio/base/arithmetic.h"
#include <string.h>

void io_batch_init(struct io_batch *batch, struct storage *storage, bool queued,
                   struct error *error)
{
    const struct hints *hints = storage->hints;
    batch->storage = storage;
    batch->error = error;
    batch->queue = queued ? queue_acquire(queue_choose(hints->value[HINT_QUEUE],
                                                       hints->source[HINT_QUEUE] != SOURCE_DEFAULT))
                          : NULL;
    batch->started = batch->retired = batch->bytes_transferred = 0;
    batch->end_of_file = INT64_MAX;
}

void io_batch_add(struct io_batch *batch, struct io io)
{
    io_batch_wait(batch, batch->started + 1 - IO_BATCH_DEPTH);
    struct io *slot = &batch->ios[batch->started++ % IO_BATCH_DEPTH];
    *slot = io;
    if (batch->error->class || storage_prepare(batch->storage, io.writing, batch->error))
        io_complete(slot, 0);
    else
        storage_submit(batch->storage, batch->queue, slot);
    if (!batch->queue)
        io_batch_wait(batch, batch->started);
}

static void retire_io(struct io_batch *batch, const struct io *io)
{
    if (!batch->error->class)
        batch->bytes_transferred += io->done;
    storage_retire(batch->storage, io, batch->error);
    if (io->writing || io->done == io->size)
        return;
    batch->end_of_file = min64(batch->end_of_file, io->offset + io->done);
    memset(io->buffer + io->done, 0, (size_t)(io->size - io->done));
}

bool io_batch_has_retired(struct io_batch *batch, int64_t count)
{
    for (; batch->retired < batch->started; batch->retired++) {
        struct io *io = &batch->ios[batch->retired % IO_BATCH_DEPTH];
        if (!io_test(io))
            break;
        retire_io(batch, io);
    }
    return batch->retired >= count;
}

void io_batch_wait(struct io_batch *batch, int64_t count)
{
    while (batch->retired < count && !io_batch_has_retired(batch, count)) {
        struct stats *stats = batch->storage->stats;
        uint64_t started = stats_get_timestamp(stats);
        queue_wait(batch->queue);
        stats_add_time(&stats->counters.filesystem_nanoseconds, started);
    }
}
