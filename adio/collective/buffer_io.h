/*
 * buffer_io.h - move a staging buffer or an aggregator's buffer to or from the file.
 *
 * A buffer holds a stretch of the schedule (see file_domains.h), so everything here is in
 * distances. Reads and writes may still be in flight when these functions return: the buffer is in
 * use until the batch has retired as many ios as it had started by then.
 */
#ifndef ADIO_BUFFER_IO_H
#define ADIO_BUFFER_IO_H

#include "adio/collective/file_domains.h"
#include "adio/layout/coverage.h"
#include "adio/storage/io_batch.h"

/* Distance x is at address base + x. The marked bytes of [low, high) are data, or are requested. */
struct filled_buffer {
    struct coverage coverage;
    uintptr_t base;
    int64_t low, high;
};

/* One rank's access to the file in one collective transfer. */
struct buffer_io {
    const struct file_domains *domains;
    int64_t low, high; /* the offsets that the transfer reaches */
    int64_t max_call_bytes;
    bool reads_holes; /* the transfer needs so much of its range that all of it may be read */
    bool rmw_allowed; /* see strided_write.h */
    int64_t written;  /* bytes */
    struct io_batch batch;
};

void buffer_io_write(struct buffer_io *io, const struct filled_buffer *buffer);

/* Reads all of [low, high) that the transfer reaches. */
void buffer_io_read(struct buffer_io *io, uintptr_t base, int64_t low, int64_t high);

/* An aggregator's buffer records what it has read in blocks of 2^READ_BLOCK_SHIFT bytes. */
enum { READ_BLOCK_SHIFT = 9 };

/*
 * Reads the extents of ordered runs, and only the short holes between them. `loaded` may be NULL,
 * or marks what the buffer has already. It starts at the buffer's file domain.
 */
void buffer_io_read_runs(struct buffer_io *io, uintptr_t base, const struct run *runs, size_t count,
                         const struct coverage *loaded);

#endif
