/* datatype.c - MPI datatypes and data representations, turned into layouts and streams. */
#include "mpi-io/datatype.h"
#include "adio/base/debug.h"
#include "adio/device/device.h"
#include "mpi-io/datarep.h"
#include "mpi-io/datatype_cache.h"
#include "mpi-io/datatype_decode.h"
#include "mpi-io/mpi_library/types.h"
#include <errno.h>

enum { NULL_PAGE = 4096 }; /* no object has a lower address */

static int check_not_null(MPI_Datatype type, const char *parameter, struct error *error)
{
    if (type == MPI_DATATYPE_NULL || !type)
        return error_set(error, MPI_ERR_TYPE, "%s is %s", parameter,
                         type == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : "0");
    return MPI_SUCCESS;
}

static int decode_committed(MPI_Datatype type, const char *parameter, const struct datarep *datarep,
                            enum cache_policy policy, struct typemap *typemap, struct error *error)
{
    if (check_not_null(type, parameter, error))
        return error->class;
    /* MPI_BYTE is exempt: a new file's view uses it before the test has a communicator. */
    if (type != MPI_BYTE && !typemap_cache_find_named(type, datarep) &&
        !mpi_library_type_is_committed(type))
        return error_set(error, MPI_ERR_TYPE,
                         "%s is invalid or not committed (call MPI_Type_commit)", parameter);
    return datatype_decode(type, parameter, datarep, policy, typemap, error);
}

int datatype_get_file_type(MPI_Datatype type, const char *parameter, const struct datarep *datarep,
                           struct file_type *result, struct error *error)
{
    struct typemap typemap = {0};
    int class = decode_committed(type, parameter, datarep, CACHE_LARGE_TYPES, &typemap, error);
    *result = (struct file_type){typemap.layout, typemap_get_extent(&typemap)};
    signature_release(typemap.series.signature);
    return class;
}

int datatype_get_file_extent(MPI_Datatype type, const struct datarep *datarep, int64_t *extent,
                             struct error *error)
{
    struct typemap typemap = {0};
    int class = check_not_null(type, "datatype", error);
    if (class == MPI_SUCCESS)
        class = datatype_decode(type, "datatype", datarep, CACHE_ALL_TYPES, &typemap, error);
    if (class == MPI_SUCCESS)
        *extent = typemap_get_extent(&typemap);
    typemap_release(&typemap);
    return class;
}

static int set_count_overflow(int64_t count, struct error *error)
{
    return error_set(error, MPI_ERR_COUNT, "count is %lld: the buffer size overflows 64 bits",
                     (long long)count);
}

/* Initializes a stream without conversion. */
static int init_stream(struct stream *stream, void *buffer, int64_t count,
                       const struct typemap *typemap, struct error *error)
{
    const struct layout_shape *shape = layout_get_shape(typemap->layout);
    struct layout_shape total;
    int64_t extent = typemap_get_extent(typemap);
    /* For one item, or contiguous items, the type's shape describes the whole buffer. */
    bool has_type_shape =
        count == 1 || (shape->extent_count == 1 && shape->size == extent && shape->low == 0);

    stream->memory = (struct tiling){typemap->layout, 0, extent};
    stream->base = (uintptr_t)buffer;
    ASSERT(count >= 0);
    if (__builtin_mul_overflow(count, shape->size, &stream->size) ||
        (!has_type_shape && !tiling_get_shape(&stream->memory, 0, stream->size, &total)))
        return set_count_overflow(count, error);
    if (!has_type_shape)
        shape = &total;
    if (!buffer && stream->size > 0 && shape->low < NULL_PAGE)
        return error_set(error, MPI_ERR_BUFFER,
                         "buf is NULL, and datatype has no absolute addresses");
    if (shape->extent_count <= 1)
        stream->contiguous = (char *)(stream->base + (uintptr_t)shape->low);
    return MPI_SUCCESS;
}

static int attach_device(struct stream *stream, struct error *error)
{
    enum buffer_kind kind = device_classify_buffer(&stream->memory, stream->base, stream->size);
    if (kind == BUFFER_HOST)
        return MPI_SUCCESS;
    stream->is_managed = kind == BUFFER_MANAGED;
    if (!stream->is_managed)
        stream->contiguous = NULL;
    stream->device = pipeline_create(&stream->memory, stream->base, stream->size);
    return stream->device ? MPI_SUCCESS : error_no_memory(error);
}

static int add_conversion(struct stream *stream, void *buffer, int64_t count, MPI_Datatype type,
                          const struct datarep *datarep, struct error *error)
{
    bool registered = datarep->kind == DATAREP_REGISTERED;
    if (registered && !datarep->callbacks.read && !datarep->callbacks.write)
        return MPI_SUCCESS;

    struct typemap typemap;
    struct conversion_hook hook = datarep_make_hook(datarep, buffer, type);
    int class = datatype_decode(type, "datatype", datarep, CACHE_ALL_TYPES, &typemap, error);
    if (class != MPI_SUCCESS)
        return class;
    struct signature *signature = typemap.series.signature;
    int errnum = 0;
    if (!signature_get_traits(signature)->unchanged)
        errnum = converter_attach(stream, signature, registered ? &hook : NULL);
    typemap_release(&typemap);
    if (errnum)
        return errnum == ENOMEM ? error_no_memory(error) : set_count_overflow(count, error);
    return MPI_SUCCESS;
}

int datatype_open_stream(void *buffer, int64_t count, MPI_Datatype type,
                         const struct datarep *datarep, struct stream *stream, struct error *error)
{
    const struct typemap *typemap = typemap_cache_find_named(type, datarep_get_native());
    struct typemap decoded;
    int class = MPI_SUCCESS;

    *stream = (struct stream){0};
    if (!typemap) {
        decoded = (struct typemap){0};
        class = decode_committed(type, "datatype", datarep_get_native(), CACHE_ALL_TYPES, &decoded,
                                 error);
        if (!decoded.layout)
            return class;
        typemap = &decoded;
        stream->layout = decoded.layout;
    }
    class = init_stream(stream, buffer, count, typemap, error);
    if (class == MPI_SUCCESS)
        class = attach_device(stream, error);
    if (class == MPI_SUCCESS && datarep->kind != DATAREP_NATIVE && stream->size > 0)
        class = add_conversion(stream, buffer, count, type, datarep, error);
    if (class != MPI_SUCCESS)
        stream_close(stream);
    return class;
}

int64_t datatype_get_contiguous_size(MPI_Datatype type)
{
    const struct typemap *typemap = typemap_cache_find_named(type, datarep_get_native());
    if (!typemap)
        return 0;
    const struct layout_shape *shape = layout_get_shape(typemap->layout);
    return shape->extent_count == 1 && shape->size == typemap_get_extent(typemap) ? shape->size : 0;
}

static int set_copy_error(struct error *error)
{
    return error_set(error, MPI_ERR_TYPE, "the MPI library failed to duplicate a datatype");
}

/* MPI_Type_dup would copy the whole description. An empty derived type only references it. */
int datatype_retain(MPI_Datatype type, struct retained_type *retained, struct error *error)
{
    *retained = (struct retained_type){type, false};
    if (datatype_is_predefined(type))
        return MPI_SUCCESS;
    if (PMPI_Type_contiguous(0, type, &retained->handle) != MPI_SUCCESS)
        return set_copy_error(error);
    retained->derived = true;
    return MPI_SUCCESS;
}

void datatype_release(struct retained_type *retained)
{
    if (retained->derived)
        PMPI_Type_free(&retained->handle);
    *retained = (struct retained_type){MPI_DATATYPE_NULL, false};
}

int datatype_copy_retained(const struct retained_type *retained, MPI_Datatype *copy,
                           struct error *error)
{
    int count;
    MPI_Aint no_address;
    MPI_Datatype inner;
    int code = MPI_SUCCESS;

    *copy = retained->handle;
    if (!retained->derived)
        return MPI_SUCCESS;
    if (PMPI_Type_get_contents(retained->handle, 1, 0, 1, &count, &no_address, &inner) !=
        MPI_SUCCESS)
        return set_copy_error(error);
    *copy = inner;
    if (!MPI_LIBRARY_COPIES_CHILDREN) {
        code = PMPI_Type_dup(inner, copy);
        PMPI_Type_free(&inner);
    }
    if (code == MPI_SUCCESS)
        code = PMPI_Type_commit(copy);
    return code == MPI_SUCCESS ? MPI_SUCCESS : set_copy_error(error);
}
