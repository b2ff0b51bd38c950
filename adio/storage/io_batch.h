/*
 * io_batch.h - several reads or writes of one rank, in flight together.
 *
 * On a network filesystem each call waits a round trip, so calls made one at a time leave the
 * network and the servers idle. A batch numbers its ios from 1, and retires them in that order.
 */
#ifndef ADIO_IO_BATCH_H
#define ADIO_IO_BATCH_H

#include "adio/storage/storage.h"

enum { IO_BATCH_DEPTH = 32 };

struct io_batch {
    struct storage *storage;
    struct error *error;
    struct queue *queue;
    int64_t started, retired;  /* counts of ios */
    int64_t bytes_transferred; /* bytes, up to the first failure */
    int64_t end_of_file;       /* the lowest offset at which a read has stopped short */
    struct io ios[IO_BATCH_DEPTH];
};

/* Unless `queued` is set, each io is synchronous, and finishes within io_batch_add. */
void io_batch_init(struct io_batch *batch, struct storage *storage, bool queued,
                   struct error *error);

/*
 * Copies the io's inputs, and waits only if the batch is full. After an error it starts no more
 * I/O. The rest of a short read is zeroed.
 */
void io_batch_add(struct io_batch *batch, struct io io);

/* Whether the first `count` ios have ended; and the same, waiting until they have. */
bool io_batch_has_retired(struct io_batch *batch, int64_t count);
void io_batch_wait(struct io_batch *batch, int64_t count);

#endif
