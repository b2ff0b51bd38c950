/*
 * shared_error.h - pass a FUSE daemon's deferred write error on to the processes that wrote.
 *
 * GlusterFS reports it once, to whichever descriptor of the file on that node next flushes, syncs
 * or closes. That may be a reader's, in another process.
 */
#ifndef ADIO_SHARED_ERROR_H
#define ADIO_SHARED_ERROR_H

#include "adio/storage/storage.h"

/* Calls a driver's `slot` that may flush, publishes its error, and returns that errno value. */
int shared_error_call(struct storage *storage, int (*slot)(struct adio_handle *handle));

/* The same for a read-only handle: returns EAGAIN in place of an error that it has published. */
int shared_error_forward(struct storage *storage, int (*slot)(struct adio_handle *handle));

/* Before a write. */
void shared_error_subscribe(struct storage *storage);

/* Returns the errno value that another handle has published since the last call, or 0. */
int shared_error_collect(struct storage *storage);

#endif
