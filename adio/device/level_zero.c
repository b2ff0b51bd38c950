/*
 * level_zero.c - Intel's GPUs, through Level Zero.
 *
 * Every query needs a context, and the application's is unknown. Brio creates one for each driver,
 * and relies on Intel's driver sharing allocations between contexts, which the specification does
 * not promise. Level Zero has no current device, no default stream and no reset.
 */
#include "adio/base/mutex.h"
#include "adio/device/runtime.h"
#include <stdatomic.h>

enum { CONTEXT_DESC = 0xd, COMMAND_QUEUE_DESC = 0xe, EVENT_POOL_DESC = 0x10, EVENT_DESC = 0x11 };
enum { HOST_ALLOCATION_DESC = 0x16, ALLOCATION_PROPERTIES = 0x17, DRIVER_TYPE_DESC = 0x20021 };
enum { TYPE_DEVICE = 2, TYPE_SHARED = 3, DRIVER_TYPE_GPU = 1, MODE_ASYNCHRONOUS = 2 };
enum { EVENT_POOL_HOST_VISIBLE = 1, EVENT_SCOPE_HOST = 4 };
enum { RESULT_NOT_READY = 1, ERROR_UNSUPPORTED_SIZE = 0x78000009 };
enum { MAX_DRIVERS = 8, PAGE_ALIGNMENT = 4096 };

/* ze_context_desc_t, ze_host_mem_alloc_desc_t and ze_init_driver_type_desc_t */
struct flags_desc {
    int structure_type;
    const void *next;
    uint32_t flags;
};

struct command_queue_desc {
    int structure_type;
    const void *next;
    uint32_t ordinal, index, flags;
    int mode, priority;
};

struct event_pool_desc {
    int structure_type;
    const void *next;
    uint32_t flags, count;
};

struct event_desc {
    int structure_type;
    const void *next;
    uint32_t index, signal_scope, wait_scope;
};

struct allocation_properties {
    int structure_type;
    void *next;
    int type;
    uint64_t id, page_size;
};

struct copy_region {
    uint32_t x, y, z, length, row_count, depth;
};

static struct {
    int (*init_drivers)(uint32_t *count, void **drivers, struct flags_desc *desc);
    int (*get_drivers)(uint32_t *count, void **drivers);
    int (*create_context)(void *driver, const struct flags_desc *desc, void **context);
    int (*get_properties)(void *context, const void *address,
                          struct allocation_properties *properties, void **device);
    int (*get_range)(void *context, const void *address, uintptr_t *low, size_t *size);
    int (*allocate_host)(void *context, const struct flags_desc *desc, size_t size,
                         size_t alignment, char **address);
    int (*create_list)(void *context, void *device, const struct command_queue_desc *desc,
                       void **list);
    int (*create_event_pool)(void *context, const struct event_pool_desc *desc,
                             uint32_t device_count, void **devices, void **pool);
    int (*create_event)(void *pool, const struct event_desc *desc, void **event);
    int (*reset_event)(void *event);
    int (*query_event)(void *event);
    int (*append_barrier)(void *list, void *signal, uint32_t wait_count, void **wait_events);
    int (*copy)(void *list, uintptr_t target, uintptr_t source, size_t size, void *signal,
                uint32_t wait_count, void **wait_events);
    int (*copy_2d)(void *list, uintptr_t target, const struct copy_region *target_region,
                   uint32_t target_pitch, uint32_t target_slice_pitch, uintptr_t source,
                   const struct copy_region *source_region, uint32_t source_pitch,
                   uint32_t source_slice_pitch, void *signal, uint32_t wait_count,
                   void **wait_events);
} ze;

static struct mutex context_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static void *contexts[MAX_DRIVERS];
static atomic_uint context_count;

/*
 * zeDriverGet is undefined in a process that uses zeInitDrivers, which replaces it since 1.10. But
 * zeInitDrivers initializes, and so reads ZE_AFFINITY_MASK before the application may have set it.
 * The loader loads the GPU's driver at initialization, so Brio waits until that library is there.
 */
static bool list_drivers(uint32_t *count, void **drivers)
{
    struct flags_desc desc = {.structure_type = DRIVER_TYPE_DESC, .flags = DRIVER_TYPE_GPU};
    if (!ze.init_drivers)
        return ze.get_drivers(count, drivers) == 0;
    return device_is_library_loaded("libze_intel_gpu") &&
           ze.init_drivers(count, drivers, &desc) == 0;
}

static unsigned create_contexts(void)
{
    const struct flags_desc desc = {.structure_type = CONTEXT_DESC};
    void *drivers[MAX_DRIVERS];
    uint32_t driver_count = MAX_DRIVERS, created_count = 0;
    if (context_count)
        return context_count;
    mutex_lock(&context_mutex);
    if (!context_count && list_drivers(&driver_count, drivers)) {
        for (uint32_t i = 0; i < driver_count; i++)
            created_count += ze.create_context(drivers[i], &desc, &contexts[created_count]) == 0;
        context_count = created_count;
    }
    mutex_unlock(&context_mutex);
    return context_count;
}

/* Host allocations are reported as pageable, since Brio never pins or unpins memory here. */
static void locate(const void *address, struct allocation *allocation)
{
    for (unsigned i = 0, count = create_contexts(); i < count; i++) {
        struct allocation_properties properties = {.structure_type = ALLOCATION_PROPERTIES};
        if (ze.get_properties(contexts[i], address, &properties, &allocation->device.handle) != 0 ||
            (properties.type != TYPE_DEVICE && properties.type != TYPE_SHARED))
            continue;
        allocation->kind = properties.type == TYPE_DEVICE ? MEMORY_DEVICE : MEMORY_MANAGED;
        allocation->device.context = contexts[i];
        if (ze.get_range(contexts[i], address, &allocation->low, &allocation->size) != 0)
            allocation->size = 0;
        return;
    }
}

static int enter(const struct device *device, int *saved_state)
{
    (void)device;
    *saved_state = 0;
    return 0;
}

static void leave(int saved_state)
{
    (void)saved_state;
}

static int skip_default_stream(void)
{
    return 0;
}

static int create_stream(struct device_stream *stream)
{
    const struct command_queue_desc desc = {.structure_type = COMMAND_QUEUE_DESC,
                                            .mode = MODE_ASYNCHRONOUS};
    return ze.create_list(stream->device.context, stream->device.handle, &desc, &stream->handle);
}

static bool is_stream_valid(const struct device_stream *stream)
{
    (void)stream;
    return true;
}

static int create_event(const struct device_stream *stream, void **event)
{
    const struct event_pool_desc pool_desc = {
        .structure_type = EVENT_POOL_DESC, .flags = EVENT_POOL_HOST_VISIBLE, .count = 1};
    const struct event_desc desc = {.structure_type = EVENT_DESC, .signal_scope = EVENT_SCOPE_HOST};
    void *pool;
    int code = ze.create_event_pool(stream->device.context, &pool_desc, 0, NULL, &pool);
    return code ? code : ze.create_event(pool, &desc, event);
}

/* A list may reorder its copies, and the barrier waits for all that precede it. */
static int record_event(const struct device_stream *stream, void *event)
{
    int code = ze.reset_event(event);
    return code ? code : ze.append_barrier(stream->handle, event, 0, NULL);
}

static int query_event(void *event)
{
    return ze.query_event(event);
}

static int enqueue_copy(const struct device_stream *stream, const struct device_copy *copy)
{
    const bool to_device = copy->to_device;
    const uintptr_t target = to_device ? copy->device_address : copy->host_address;
    const uintptr_t source = to_device ? copy->host_address : copy->device_address;
    if (copy->row_count == 1)
        return ze.copy(stream->handle, target, source, copy->length, NULL, 0, NULL);
    if ((copy->device_pitch | copy->host_pitch) > UINT32_MAX / copy->row_count)
        return ERROR_UNSUPPORTED_SIZE;
    const uint32_t device_pitch = (uint32_t)copy->device_pitch;
    const uint32_t host_pitch = (uint32_t)copy->host_pitch;
    const struct copy_region region = {.length = (uint32_t)copy->length,
                                       .row_count = (uint32_t)copy->row_count};
    return ze.copy_2d(stream->handle, target, &region, to_device ? device_pitch : host_pitch, 0,
                      source, &region, to_device ? host_pitch : device_pitch, 0, NULL, 0, NULL);
}

static int allocate_pinned(const struct device *device, struct pinned_buffer *buffer)
{
    const struct flags_desc desc = {.structure_type = HOST_ALLOCATION_DESC};
    return ze.allocate_host(device->context, &desc, buffer->size, PAGE_ALIGNMENT, &buffer->bytes);
}

static const struct runtime_function functions[] = {
    {"zeInitDrivers", &ze.init_drivers, true},
    {"zeDriverGet", &ze.get_drivers, false},
    {"zeContextCreate", &ze.create_context, false},
    {"zeMemGetAllocProperties", &ze.get_properties, false},
    {"zeMemGetAddressRange", &ze.get_range, false},
    {"zeMemAllocHost", &ze.allocate_host, false},
    {"zeCommandListCreateImmediate", &ze.create_list, false},
    {"zeEventPoolCreate", &ze.create_event_pool, false},
    {"zeEventCreate", &ze.create_event, false},
    {"zeEventHostReset", &ze.reset_event, false},
    {"zeEventQueryStatus", &ze.query_event, false},
    {"zeCommandListAppendBarrier", &ze.append_barrier, false},
    {"zeCommandListAppendMemoryCopy", &ze.copy, false},
    {"zeCommandListAppendMemoryCopyRegion", &ze.copy_2d, false},
    {0},
};

const struct runtime level_zero_runtime = {
    .kind = "level_zero",
    .library = "libze_loader.so",
    .functions = functions,
    .not_ready = RESULT_NOT_READY,
    .locate = locate,
    .enter = enter,
    .leave = leave,
    .synchronize_default_stream = skip_default_stream,
    .query_default_stream = skip_default_stream,
    .create_stream = create_stream,
    .is_stream_valid = is_stream_valid,
    .create_event = create_event,
    .record_event = record_event,
    .query_event = query_event,
    .enqueue_copy = enqueue_copy,
    .allocate_pinned = allocate_pinned,
};
