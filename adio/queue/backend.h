/* backend.h - what an asynchronous kernel interface gives to queue.c. Errors are errno values. */
#ifndef ADIO_QUEUE_BACKEND_H
#define ADIO_QUEUE_BACKEND_H

#include "adio/queue/queue.h"
#include <stddef.h>

enum { QUEUE_DEPTH = 128, MAX_WAIT_MILLISECONDS = 1 };

/* As much of an entry as one system call can transfer. */
struct io_part {
    int fd;
    char *buffer;
    int64_t offset;
    size_t size;
};

/* A back end has one instance in the process. No mutex is held while it submits or reaps. */
struct queue_backend {
    bool (*create)(void); /* false if the kernel rejects the interface */

    /* Called by one thread at a time. Returns whether the kernel accepted the part. */
    bool (*submit)(struct queue_entry *entry, bool writing, const struct io_part *part);

    /* Calls queue_complete for completed parts, of any thread. `wait` sleeps briefly for one. */
    void (*reap)(bool wait);
};

/* `result` is a byte count, or a negated errno value. */
void queue_complete(struct queue_entry *entry, int64_t result);

/* All slots are NULL in a build without the library. */
extern const struct queue_backend uring_backend, aio_backend;

#endif
