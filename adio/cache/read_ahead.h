/*
 * read_ahead.h - complete small reads from windows of the file that were read whole.
 *
 * A window starts as the aligned block around a read. That block grows while such blocks get
 * further hits, as a file's metadata does, and shrinks to a page while they do not. A window grows
 * each time that a sequence of reads, forwards or backwards, has enough hits and crosses its
 * boundary. So a stream or a stride soon costs one large read for many small ones, and random
 * access reads little more than it uses. Nothing here locks.
 */
#ifndef ADIO_READ_AHEAD_H
#define ADIO_READ_AHEAD_H

#include "adio/storage/storage.h"

enum { READ_AHEAD_WINDOW_COUNT = 8, MAX_WINDOW_BYTES = 4 * REMOTE_CALL_BYTES };

struct read_window {
    char *data;
    int64_t capacity;
    int64_t low, high;
    uint64_t version; /* see version_get */
    uint64_t fill_time;
    uint64_t last_use; /* a value of use_count */
    int64_t hit_count;
    int64_t read_end; /* of the latest hit */
};

/* Starts zeroed. */
struct read_ahead {
    struct read_window windows[READ_AHEAD_WINDOW_COUNT];
    uint64_t use_count;
    int64_t sequence_end;            /* of the latest read */
    uint64_t sequence_version;       /* at the latest short read, with READ_AHEAD_FORWARD */
    int block_shrink_count;          /* the times that the first block has been halved */
    _Atomic uint64_t last_fill_time; /* 0 without windows; is also read without the lock */
};

/* Whether the read can gain from a window. Records its end for the next call. */
bool read_ahead_accepts(struct read_ahead *read_ahead, const struct storage *storage,
                        const struct io *io);

/* The memory that all windows of the process use. */
int64_t read_ahead_get_memory(void);

/*
 * Completes a small read and returns true. Returns false if the windows would exceed `budget`, or
 * if the read of a window fails.
 */
bool read_ahead_complete_read(struct read_ahead *read_ahead, struct storage *storage, struct io *io,
                              int64_t budget);

/*
 * Copies the finished write `io` into the windows, which thus stay valid, if it is the only change
 * since version_get returned `version`. Allocates nothing.
 */
void read_ahead_apply_write(struct read_ahead *read_ahead, const struct storage *storage,
                            const struct io *io, uint64_t version);

void read_ahead_clear(struct read_ahead *read_ahead);

#endif
