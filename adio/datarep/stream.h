/*
 * stream.h - an application's buffer, as the byte sequence that it has in the file.
 *
 * The stream hides the buffer's datatype, the data representation and GPU memory from the transfer
 * engine. Conversion uses a bounded buffer, and calls may split the stream anywhere, even inside an
 * item. They may be in any order, unless the stream has callbacks: the standard guarantees that
 * those receive their items in order.
 *
 * Errors are errno values: ENOMEM, ERANGE for a value that does not fit its size in the file,
 * EILSEQ for a failed callback, EFAULT for a failed copy to or from a GPU.
 */
#ifndef ADIO_STREAM_H
#define ADIO_STREAM_H

#include "adio/base/error.h"
#include "adio/layout/layout.h"

struct converter;
struct pipeline;

struct stream {
    struct layout *layout; /* a reference that keeps memory.layout alive, or NULL if not needed */
    struct tiling memory;
    uintptr_t base;
    int64_t size;                /* bytes in the file */
    char *contiguous;            /* NULL unless one unconverted extent in host memory */
    struct pipeline *device;     /* NULL if the buffer is in host memory */
    struct converter *converter; /* NULL if there is no conversion */
    bool is_managed;             /* the buffer is in managed memory, which is used in place */
    bool has_callbacks;          /* conversion runs application code, which may call MPI */
};

/*
 * Must precede the copies. For a buffer on a GPU and `is_blocking`, waits for the work on the
 * default stream. Returns an MPI error class, and does nothing for a buffer in host memory.
 */
int stream_start_device(struct stream *stream, bool is_blocking, struct error *error);

/*
 * Copies `size` bytes from stream position `from` to the target's positions from `position` on,
 * whose offset x is at address base + x. A NULL target is contiguous: position x is at base + x.
 */
int stream_export(struct stream *stream, int64_t from, int64_t size, const struct tiling *target,
                  int64_t position, uintptr_t base);

/*
 * The reverse, once for each byte. A partial item is buffered until it is complete, or else
 * dropped. Whole items are in the application's buffer after the last byte, or after stream_flush.
 */
int stream_import(struct stream *stream, int64_t from, int64_t size, const struct tiling *source,
                  int64_t position, uintptr_t base);

/* pipeline_borrow_slot for an unconverted buffer on a GPU. Returns NULL for any other stream. */
char *stream_borrow_slot(struct stream *stream, bool is_import, int64_t from, int64_t *size);

/* pipeline_allow_pinning for a buffer on a GPU. Does nothing for any other stream. */
void stream_allow_pinning(struct stream *stream, void *address, size_t size);

/* Waits for the copies to or from a GPU that are in flight, and releases their buffers. */
int stream_flush(struct stream *stream);

/* After EFAULT: the GPU runtime and its code. */
const char *stream_get_device_error(const struct stream *stream);

/* Whether exports cost less when each starts where the last one ended. */
static inline bool stream_prefers_order(const struct stream *stream)
{
    return stream->converter || stream->device;
}

/*
 * Returns the size in memory of the whole items among the first `size` bytes, for the status. A
 * stream without conversion has no items, and returns `size`.
 */
int64_t stream_get_memory_bytes(const struct stream *stream, int64_t size);

/* Frees the stream's resources. Calls no MPI. Accepts a zeroed stream. */
void stream_close(struct stream *stream);

#endif
