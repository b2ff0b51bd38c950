/*
 * queue.h - how bytes reach the kernel: pread and pwrite, io_uring or libaio.
 *
 * Short transfers, interruptions and a full ring are resumed here, so an entry finishes only when
 * it is complete, at the end of the file, or with a real error. The process has one queue of each
 * kind, which all files and threads share. The NULL queue is synchronous.
 */
#ifndef ADIO_QUEUE_H
#define ADIO_QUEUE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order of falling back. */
enum queue_kind { QUEUE_URING, QUEUE_AIO, QUEUE_SYNCHRONOUS, QUEUE_KINDS };

/* What O_DIRECT asks of addresses, offsets and lengths on any common device. */
enum { DIRECT_ALIGNMENT = 4096 };

/* The caller sets the members up to `direct_alignment`, and zeroes the rest. */
struct queue_entry {
    struct queue *queue; /* becomes NULL if the queue rejects the entry */
    char *buffer;
    int64_t offset, size;
    bool writing;
    int fd;
    int direct_fd; /* for the parts that `direct_alignment` allows; -1 if there is none */
    int direct_alignment;

    int64_t done;
    int errnum;
    bool is_finished;
    bool is_direct; /* the latest part used direct_fd */
    bool is_queued; /* a part is in the queue */

    _Atomic int64_t result; /* of that part; any thread may store it */
    uint64_t queued_ns;
    struct queue_entry *next;
};

const char *queue_get_name(enum queue_kind kind);
bool queue_is_available(enum queue_kind kind);

/*
 * Whether another library has replaced pread and pwrite, as I/O profilers and user-space
 * filesystems do. It would miss bytes that go through a mapping, io_uring or libaio.
 */
bool posix_calls_are_interposed(void);

/* The kind to ask for: the hint's, but synchronous calls if they are interposed and no hint names
 * one. */
enum queue_kind queue_choose(int64_t hinted, bool is_named);

/* The first kind, from `requested` on, that this kernel allows. */
enum queue_kind queue_find_available(enum queue_kind requested);

/* Never fails: it falls back, at last to the NULL queue. */
struct queue *queue_acquire(enum queue_kind requested);
enum queue_kind queue_get_kind(const struct queue *queue);

/* Starts or resumes the entry. It must stay at its address until this returns true. */
bool queue_advance(struct queue_entry *entry);

/* Sleeps until a part in the queue completes, but at most a millisecond. */
void queue_wait(struct queue *queue);

#endif
