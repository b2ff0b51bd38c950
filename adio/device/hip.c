/* hip.c - AMD's GPUs, through the HIP runtime. */
#include "adio/device/runtime.h"

enum { HOST_TO_DEVICE = 1, DEVICE_TO_HOST = 2 };
enum { STREAM_NON_BLOCKING = 1, EVENT_DISABLE_TIMING = 2, REGISTER_PORTABLE = 1 };
enum { ERROR_NOT_READY = 600, HIP_6 = 60000000 };
enum { HSA_INFO_VERSION_MAJOR = 0, HSA_ERROR_NOT_INITIALIZED = 0x100B };

/* hipPointerAttribute_t */
struct pointer_attributes {
    int type, device;
    void *device_address, *host_address;
    int is_managed;
    unsigned flags;
};

static struct {
    int (*get_hsa_info)(int attribute, void *value);
    int (*get_version)(int *version);
    int (*get_attributes)(struct pointer_attributes *attributes, const void *address);
    int (*get_range)(uintptr_t *low, size_t *size, const void *address);
    int (*clear_last_error)(void);
    int (*get_device)(int *device);
    int (*set_device)(int device);
    int (*create_stream)(void **stream, unsigned flags);
    int (*synchronize_stream)(void *stream);
    int (*query_stream)(void *stream);
    int (*create_event)(void **event, unsigned flags);
    int (*record_event)(void *event, void *stream);
    int (*query_event)(void *event);
    int (*copy)(uintptr_t target, uintptr_t source, size_t size, int direction, void *stream);
    int (*copy_2d)(uintptr_t target, size_t target_pitch, uintptr_t source, size_t source_pitch,
                   size_t length, size_t row_count, int direction, void *stream);
    int (*register_host)(void *address, size_t size, unsigned flags);
    int (*unregister_host)(void *address);
} hip;

/* HIP stores a thread's last error, and the application would mistake Brio's for its own. */
static int clear_error(int code)
{
    if (code != 0)
        (void)hip.clear_last_error();
    return code;
}

/*
 * Any HIP call initializes HIP, which reads HIP_VISIBLE_DEVICES before the application may have set
 * it. The HSA runtime beneath it, which HIP's handle also resolves, answers without initializing.
 */
static bool is_initialized(void)
{
    uint16_t version;
    return !hip.get_hsa_info ||
           hip.get_hsa_info(HSA_INFO_VERSION_MAJOR, &version) != HSA_ERROR_NOT_INITIALIZED;
}

static void locate(const void *address, struct allocation *allocation)
{
    struct pointer_attributes attributes = {0};
    int version = 0;
    if (!is_initialized() || clear_error(hip.get_attributes(&attributes, address)) != 0 ||
        clear_error(hip.get_version(&version)) != 0)
        return;
    const int host_type = version >= HIP_6 ? 1 : 0; /* HIP 6 renumbered hipMemoryType */
    allocation->kind = attributes.is_managed              ? MEMORY_MANAGED
                       : attributes.type == host_type     ? MEMORY_PINNED
                       : attributes.type == host_type + 1 ? MEMORY_DEVICE
                                                          : MEMORY_PAGEABLE;
    allocation->device.ordinal = attributes.device;
    if (allocation->kind >= MEMORY_MANAGED &&
        clear_error(hip.get_range(&allocation->low, &allocation->size, address)) != 0)
        allocation->size = 0;
}

static int enter(const struct device *device, int *saved_ordinal)
{
    int code = hip.get_device(saved_ordinal);
    return clear_error(code ? code : hip.set_device(device->ordinal));
}

static void leave(int saved_ordinal)
{
    (void)clear_error(hip.set_device(saved_ordinal));
}

static int synchronize_default_stream(void)
{
    return clear_error(hip.synchronize_stream(NULL));
}

static int query_default_stream(void)
{
    return clear_error(hip.query_stream(NULL));
}

static int create_stream(struct device_stream *stream)
{
    return clear_error(hip.create_stream(&stream->handle, STREAM_NON_BLOCKING));
}

/* HIP checks a handle against its list of streams, which hipDeviceReset empties. */
static bool is_stream_valid(const struct device_stream *stream)
{
    enum { ERROR_INVALID_HANDLE = 400, ERROR_CONTEXT_IS_DESTROYED = 709 };
    int code = clear_error(hip.query_stream(stream->handle));
    return code != ERROR_INVALID_HANDLE && code != ERROR_CONTEXT_IS_DESTROYED;
}

static int create_event(const struct device_stream *stream, void **event)
{
    (void)stream;
    return clear_error(hip.create_event(event, EVENT_DISABLE_TIMING));
}

static int record_event(const struct device_stream *stream, void *event)
{
    return clear_error(hip.record_event(event, stream->handle));
}

static int query_event(void *event)
{
    return clear_error(hip.query_event(event));
}

static int enqueue_copy(const struct device_stream *stream, const struct device_copy *copy)
{
    const bool to_device = copy->to_device;
    const int direction = to_device ? HOST_TO_DEVICE : DEVICE_TO_HOST;
    const uintptr_t target = to_device ? copy->device_address : copy->host_address;
    const uintptr_t source = to_device ? copy->host_address : copy->device_address;
    if (copy->row_count == 1)
        return clear_error(hip.copy(target, source, copy->length, direction, stream->handle));
    return clear_error(hip.copy_2d(target, to_device ? copy->device_pitch : copy->host_pitch,
                                   source, to_device ? copy->host_pitch : copy->device_pitch,
                                   copy->length, copy->row_count, direction, stream->handle));
}

static int pin(struct pinned_buffer *buffer)
{
    return clear_error(hip.register_host(buffer->bytes, buffer->size, REGISTER_PORTABLE));
}

static int unpin(void *bytes)
{
    return clear_error(hip.unregister_host(bytes));
}

static const struct runtime_function functions[] = {
    {"hsa_system_get_info", &hip.get_hsa_info, true},
    {"hipRuntimeGetVersion", &hip.get_version, false},
    {"hipPointerGetAttributes", &hip.get_attributes, false},
    {"hipMemGetAddressRange", &hip.get_range, false},
    {"hipGetLastError", &hip.clear_last_error, false},
    {"hipGetDevice", &hip.get_device, false},
    {"hipSetDevice", &hip.set_device, false},
    {"hipStreamCreateWithFlags", &hip.create_stream, false},
    {"hipStreamSynchronize", &hip.synchronize_stream, false},
    {"hipStreamQuery", &hip.query_stream, false},
    {"hipEventCreateWithFlags", &hip.create_event, false},
    {"hipEventRecord", &hip.record_event, false},
    {"hipEventQuery", &hip.query_event, false},
    {"hipMemcpyAsync", &hip.copy, false},
    {"hipMemcpy2DAsync", &hip.copy_2d, false},
    {"hipHostRegister", &hip.register_host, false},
    {"hipHostUnregister", &hip.unregister_host, false},
    {0},
};

const struct runtime hip_runtime = {
    .kind = "rocm",
    .library = "libamdhip64",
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
