/* cuda.c - NVIDIA's GPUs, through the CUDA driver API, on which every CUDA runtime is built. */
#include "adio/device/runtime.h"
#include <stdatomic.h>

enum { ATTRIBUTE_CONTEXT = 1, ATTRIBUTE_MEMORY_TYPE = 2 };
enum { ATTRIBUTE_IS_MANAGED = 8, ATTRIBUTE_DEVICE_ORDINAL = 9 };
enum { TYPE_HOST = 1, TYPE_DEVICE = 2 };
enum { STREAM_NON_BLOCKING = 1, EVENT_DISABLE_TIMING = 2 };
enum { REGISTER_PORTABLE = 1 };
enum { ERROR_NOT_READY = 600, ERROR_NOT_SUPPORTED = 801 };
enum { MAX_DEVICES = 64 };

/* CUDA_MEMCPY2D. The memory type says which of a side's two addresses counts. */
struct copy_2d {
    struct copy_2d_side {
        size_t x, y;
        int memory_type;
        uintptr_t host, device, array;
        size_t pitch;
    } source, target;
    size_t length, row_count;
};

static struct {
    int (*get_attributes)(unsigned count, int *names, void **values, const void *address);
    int (*get_range)(uintptr_t *low, size_t *size, const void *address);
    int (*retain_primary_context)(void **context, int device);
    int (*get_current_context)(void **context);
    int (*get_current_device)(int *device);
    int (*get_context_id)(void *context, uint64_t *id);
    int (*push_context)(void *context);
    int (*pop_context)(void **context);
    int (*create_stream)(void **stream, unsigned flags);
    int (*synchronize_stream)(void *stream);
    int (*query_stream)(void *stream);
    int (*create_event)(void **event, unsigned flags);
    int (*record_event)(void *event, void *stream);
    int (*query_event)(void *event);
    int (*copy)(uintptr_t target, uintptr_t source, size_t size, void *stream);
    int (*copy_2d)(const struct copy_2d *copy, void *stream);
    int (*register_host)(void *address, size_t size, unsigned flags);
    int (*unregister_host)(void *address);
} cuda;

static int enter(const struct device *device, int *saved_state)
{
    *saved_state = 0;
    return cuda.push_context(device->context);
}

/* Cannot fail after a push that succeeded. */
static void leave(int saved_state)
{
    (void)saved_state;
    (void)cuda.pop_context(&(void *){NULL});
}

/*
 * Memory from a stream-ordered pool or from cuMemMap belongs to no context. The application uses it
 * in the current one if that is on its device, and otherwise in the device's primary context.
 * Returns NULL on failure, and `enter` then fails.
 */
static void *find_context(int ordinal)
{
    static _Atomic(void *) primary_contexts[MAX_DEVICES];
    void *context = NULL;
    int current_ordinal;
    if (cuda.get_current_device(&current_ordinal) == 0 && current_ordinal == ordinal &&
        cuda.get_current_context(&context) == 0)
        return context;
    if (ordinal < 0 || ordinal >= MAX_DEVICES)
        return NULL;
    if (!primary_contexts[ordinal] && cuda.retain_primary_context(&context, ordinal) == 0)
        primary_contexts[ordinal] = context;
    return primary_contexts[ordinal];
}

static void locate(const void *address, struct allocation *allocation)
{
    struct device *device = &allocation->device;
    int type = 0, is_managed = 0;
    int names[] = {ATTRIBUTE_MEMORY_TYPE, ATTRIBUTE_IS_MANAGED, ATTRIBUTE_CONTEXT,
                   ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&type, &is_managed, &device->context, &device->ordinal};
    if (cuda.get_attributes(sizeof names / sizeof *names, names, values, address) != 0 ||
        (type != TYPE_DEVICE && type != TYPE_HOST))
        return;
    allocation->kind = is_managed          ? MEMORY_MANAGED
                       : type == TYPE_HOST ? MEMORY_PINNED
                                           : MEMORY_DEVICE;
    if (allocation->kind == MEMORY_PINNED)
        return;
    if (!device->context)
        device->context = find_context(device->ordinal);
    /* Of a virtual-memory mapping this returns one physical block, and not the reserved range. */
    if (cuda.push_context(device->context) == 0) {
        if (cuda.get_range(&allocation->low, &allocation->size, address) != 0)
            allocation->size = 0;
        leave(0);
    }
}

static int synchronize_default_stream(void)
{
    return cuda.synchronize_stream(NULL);
}

static int query_default_stream(void)
{
    return cuda.query_stream ? cuda.query_stream(NULL) : 0;
}

/* A context's handle survives cudaDeviceReset, and its id does not. Drivers have one since 12.0. */
static uint64_t get_context_id(const struct device *device)
{
    uint64_t id;
    return cuda.get_context_id && cuda.get_context_id(device->context, &id) == 0 ? id : 0;
}

static int create_stream(struct device_stream *stream)
{
    stream->context_id = get_context_id(&stream->device);
    return cuda.create_stream(&stream->handle, STREAM_NON_BLOCKING);
}

static bool is_stream_valid(const struct device_stream *stream)
{
    return stream->context_id == get_context_id(&stream->device);
}

static int create_event(const struct device_stream *stream, void **event)
{
    (void)stream;
    return cuda.create_event(event, EVENT_DISABLE_TIMING);
}

static int record_event(const struct device_stream *stream, void *event)
{
    return cuda.record_event(event, stream->handle);
}

static int query_event(void *event)
{
    return cuda.query_event(event);
}

static int enqueue_copy(const struct device_stream *stream, const struct device_copy *copy)
{
    const uintptr_t host_address = copy->host_address, device_address = copy->device_address;
    if (copy->row_count == 1)
        return cuda.copy(copy->to_device ? device_address : host_address,
                         copy->to_device ? host_address : device_address, copy->length,
                         stream->handle);
    const struct copy_2d_side host = {
        .memory_type = TYPE_HOST, .host = host_address, .pitch = copy->host_pitch};
    const struct copy_2d_side device = {
        .memory_type = TYPE_DEVICE, .device = device_address, .pitch = copy->device_pitch};
    const struct copy_2d rows = {copy->to_device ? host : device, copy->to_device ? device : host,
                                 copy->length, copy->row_count};
    return cuda.copy_2d ? cuda.copy_2d(&rows, stream->handle) : ERROR_NOT_SUPPORTED;
}

static int pin(struct pinned_buffer *buffer)
{
    return cuda.register_host(buffer->bytes, buffer->size, REGISTER_PORTABLE);
}

static int unpin(void *bytes)
{
    return cuda.unregister_host(bytes);
}

static const struct runtime_function functions[] = {
    {"cuPointerGetAttributes", &cuda.get_attributes, false},
    {"cuMemGetAddressRange_v2", &cuda.get_range, false},
    {"cuDevicePrimaryCtxRetain", &cuda.retain_primary_context, false},
    {"cuCtxGetCurrent", &cuda.get_current_context, false},
    {"cuCtxGetDevice", &cuda.get_current_device, false},
    {"cuCtxGetId", &cuda.get_context_id, true},
    {"cuCtxPushCurrent_v2", &cuda.push_context, false},
    {"cuCtxPopCurrent_v2", &cuda.pop_context, false},
    {"cuStreamCreate", &cuda.create_stream, false},
    {"cuStreamSynchronize", &cuda.synchronize_stream, false},
    {"cuStreamQuery", &cuda.query_stream, true},
    {"cuEventCreate", &cuda.create_event, false},
    {"cuEventRecord", &cuda.record_event, false},
    {"cuEventQuery", &cuda.query_event, false},
    {"cuMemcpyAsync", &cuda.copy, false},
    {"cuMemcpy2DAsync_v2", &cuda.copy_2d, true},
    {"cuMemHostRegister_v2", &cuda.register_host, false},
    {"cuMemHostUnregister", &cuda.unregister_host, false},
    {0},
};

const struct runtime cuda_runtime = {
    .kind = "cuda",
    .library = "libcuda.so",
    .functions = functions,
    .not_ready = ERROR_NOT_READY,
    .locate = locate,
    .enter = enter,
    .leave = leave,
    .synchronize_default_stream = synchronize_default_stream,
    .query_default_stream = query_default_stream,
    .create_stream = create_stream,
    .is_stream_valid = is_stream_valid,
    .create_event = create_event,
    .record_event = record_event,
    .query_event = query_event,
    .enqueue_copy = enqueue_copy,
    .pin = pin,
    .unpin = unpin,
};
