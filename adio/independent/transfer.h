/*
 * transfer.h - one read or write, of any kind, as a state machine.
 *
 * A blocking call runs it to its end. A nonblocking or split call hands it to the background.
 */
#ifndef ADIO_TRANSFER_H
#define ADIO_TRANSFER_H

#include "adio/base/step.h"
#include "adio/cache/cache.h"
#include "adio/datarep/stream.h"
#include "adio/lock/lock.h"
#include "adio/storage/strided_write.h"

struct two_phase;
struct pending_list;

/* The state of independent.c. */
struct independent {
    enum {
        INDEPENDENT_STARTING,
        INDEPENDENT_LOCKING,
        INDEPENDENT_TRANSFERRING,
        INDEPENDENT_QUEUED
    } phase;
    bool at_end_of_file;
    bool is_writer;             /* has entered the file's `writers` */
    struct cache_handle *cache; /* NULL unless the file has a cache */
    bool is_buffered;           /* a write goes to the cache */
    bool may_stay_dirty;        /* and may stay there after the call */
    uint64_t version;           /* of the file before the write `io` */
    int64_t min_file_size;      /* the end of the buffered writes */
    bool has_tried_combined_io; /* one call for several extents has been tried, and is not tried
                                   again */
    struct lock_request request;
    char *buffer;
    int64_t buffer_size;

    struct io io;
    enum { IO_USER_BUFFER, IO_SCRATCH_BUFFER, IO_SIEVE_BUFFER } io_kind;
    int64_t io_bytes; /* of the stream that the io covers */

    struct mapping mapping;
    int64_t strided_end; /* bytes_transferred at which its window ends */
};

/* FLUSH_REQUEST: of the next chunk of a nonblocking collective write that runs independently. */
enum flush_trigger { FLUSH_FULL_CACHE, FLUSH_EXTENT_LIMIT, FLUSH_REQUEST };

struct transfer {
    /* The caller sets these, and zeroes the rest up to the error's text. */
    struct storage *storage;
    void (*flush)(struct transfer *transfer, enum flush_trigger trigger); /* may be collective */
    struct cache_handle *cache; /* NULL if the transfer empties the cache */
    struct file_comm *comm;
    struct file_locks *lock;
    struct two_phase *two_phase;
    struct pending_list *pending;
    bool writing, collective;
    bool user_datarep;         /* the same on all ranks, whatever their streams hold */
    bool has_exclusive_access; /* no other thread or request of this process uses the file meanwhile
                                */
    bool rmw_allowed;          /* the call blocks, so the process's other writes can wait for it */
    struct stream stream;
    struct tiling view;
    int64_t position;          /* in the view */
    struct layout_shape shape; /* of the stream's bytes from there */

    bool is_streaming; /* continues the last transfer, which a coherent client's page cache exploits
                        */
    bool is_inline;    /* see inline_record.h */
    int64_t inline_offset;

    int64_t bytes_transferred; /* bytes, as they are in the file */
    uint64_t started, debug_start_ns;
    struct independent independent;

    /* For the background. */
    bool in_background;
    bool is_independent; /* independent, or a collective call that is done so */
    bool needs_mpi;
    bool flushes_collectively; /* an independent fallback of a collective write */
    bool polled; /* this step is in a Test call, which must not wait for other ranks */
    uint64_t flush_deadline_ns; /* once it has been tested: when the progress task runs it */
    struct queue *queue;
    struct transfer *next;
    void (*finished)(struct transfer *transfer);

    /* A collective transfer may start with one: it takes part, and all ranks fail. */
    struct error error;
};

static inline bool transfer_uses_direct_io(const struct transfer *transfer)
{
    const struct adio_handle *handle = &transfer->storage->handle;
    return transfer->writing ? handle->direct_write : handle->direct_read;
}

/* Transfers this rank's bytes independently. */
enum step independent_step(struct transfer *transfer);

/* For FLUSH_REQUEST: buffers as much of the write as one collective flush may have. */
void independent_buffer_chunk(struct transfer *transfer);

/*
 * Copies the next `size` bytes between the application's buffer and memory where the file's offset
 * x is at address base + x. They lie at the view's offsets, or are packed if `packed` is set.
 */
bool transfer_copy(struct transfer *transfer, int64_t from, int64_t size, uintptr_t base,
                   bool packed);

/* Must end every transfer: copies to or from a GPU's memory may still be in flight. */
void transfer_flush_copies(struct transfer *transfer);

#endif
