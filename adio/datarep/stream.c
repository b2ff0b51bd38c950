/* stream.c - an application's buffer, as the byte sequence that it has in the file. */
#include "adio/datarep/converter.h"
#include <mpi.h>

int stream_start_device(struct stream *stream, bool is_blocking, struct error *error)
{
    if (!stream->device)
        return MPI_SUCCESS;
    if (pipeline_start(stream->device, is_blocking))
        return error_set(error, MPI_ERR_BUFFER, "buf is in GPU memory that cannot be used: %s",
                         pipeline_get_failure(stream->device));
    if (stream->is_managed) {
        pipeline_free(stream->device);
        stream->device = NULL;
    }
    return MPI_SUCCESS;
}

int stream_export(struct stream *stream, int64_t from, int64_t size, const struct tiling *target,
                  int64_t position, uintptr_t base)
{
    struct copy_endpoint endpoint = {target, position, base};
    if (stream->converter)
        return converter_copy(stream, TO_FILE, from, size, endpoint);
    return stream_pack(stream, from, size, endpoint);
}

int stream_import(struct stream *stream, int64_t from, int64_t size, const struct tiling *source,
                  int64_t position, uintptr_t base)
{
    struct copy_endpoint endpoint = {source, position, base};
    if (stream->converter)
        return converter_copy(stream, TO_MEMORY, from, size, endpoint);
    return stream_unpack(stream, from, size, endpoint);
}

char *stream_borrow_slot(struct stream *stream, bool is_import, int64_t from, int64_t *size)
{
    if (!stream->device || stream->converter)
        return NULL;
    return pipeline_borrow_slot(stream->device, is_import, from, size);
}

void stream_allow_pinning(struct stream *stream, void *address, size_t size)
{
    if (stream->device)
        pipeline_allow_pinning(stream->device, address, size);
}

int stream_flush(struct stream *stream)
{
    return stream->device ? pipeline_flush(stream->device) : 0;
}

const char *stream_get_device_error(const struct stream *stream)
{
    return pipeline_get_failure(stream->device);
}

int64_t stream_get_memory_bytes(const struct stream *stream, int64_t size)
{
    return stream->converter ? converter_get_memory_bytes(stream->converter, size) : size;
}

void stream_close(struct stream *stream)
{
    if (stream->converter)
        converter_free(stream->converter);
    if (stream->device)
        pipeline_free(stream->device);
    if (stream->layout)
        layout_release(stream->layout);
    *stream = (struct stream){0};
}
