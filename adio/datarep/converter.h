/* converter.h - the part of a stream that changes its data representation. */
#ifndef ADIO_CONVERTER_H
#define ADIO_CONVERTER_H

#include "adio/datarep/signature.h"
#include "adio/datarep/stream.h"
#include "adio/device/pipeline.h"

/* A user-defined conversion. All but the first two members are private to `convert`. */
struct conversion_hook {
    /* Converts `count` items from item `position` on. Returns false if it failed. */
    bool (*convert)(const struct conversion_hook *hook, enum conversion_direction direction,
                    void *file, int64_t count, int64_t position);
    bool converts[2]; /* by direction; if false, bytes are copied unchanged */
    const void *owner;
    void *buffer;
    uintptr_t type;
};

/*
 * Makes a stream of `size` bytes in memory convert them: as repeats of `signature`, or by `hook`
 * if that is not NULL. Updates the size. Errors are ENOMEM and EOVERFLOW.
 */
int converter_attach(struct stream *stream, struct signature *signature,
                     const struct conversion_hook *hook);
void converter_free(struct converter *converter);

/* stream_export or stream_import, and stream_get_memory_bytes, for a stream with a converter. */
int converter_copy(struct stream *stream, enum conversion_direction direction, int64_t from,
                   int64_t size, struct copy_endpoint other);
int64_t converter_get_memory_bytes(const struct converter *converter, int64_t size);

/* Returns the endpoint for the application's buffer at packed byte `position`. */
static inline struct copy_endpoint stream_get_endpoint(const struct stream *stream,
                                                       int64_t position)
{
    if (stream->contiguous)
        return (struct copy_endpoint){NULL, position, (uintptr_t)stream->contiguous};
    return (struct copy_endpoint){&stream->memory, position, stream->base};
}

/* A read far larger than the CPU cache would only evict its own data, so it bypasses the cache. */
static inline enum copy_mode stream_get_import_mode(const struct stream *stream)
{
    enum { STREAMED_SIZE = 4 << 20 };
    return stream->size >= STREAMED_SIZE ? COPY_STREAMING : COPY_CACHED;
}

/* These two copy packed bytes out of and into the application's buffer, without converting them. */
static inline int stream_pack(struct stream *stream, int64_t from, int64_t size,
                              struct copy_endpoint target)
{
    if (stream->device)
        return pipeline_load(stream->device, from, size, target);
    endpoint_copy(target, stream_get_endpoint(stream, from), size, COPY_CACHED);
    return 0;
}

static inline int stream_unpack(struct stream *stream, int64_t from, int64_t size,
                                struct copy_endpoint source)
{
    if (stream->device)
        return pipeline_store(stream->device, from, size, source);
    endpoint_copy(stream_get_endpoint(stream, from), source, size, stream_get_import_mode(stream));
    return 0;
}

#endif
