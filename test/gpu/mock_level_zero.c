/*
 * mock_level_zero.c - a mock of Level Zero's loader. The second of its two drivers has the memory.
 *
 * With OLD_LOADER it lacks zeInitDrivers, as loaders before version 1.10 of the interface do.
 */
#include "test/gpu/mock.h"

enum { NOT_READY = 1, DEVICE_LOST = 0x70000001, UNINITIALIZED = 0x78000001 };
enum { INVALID_ARGUMENT = 0x78000004, MAX_LISTS = 32 };

typedef struct {
    int stype;
    const void *pNext;
    uint32_t flags;
} ze_context_desc_t, ze_host_mem_alloc_desc_t, ze_init_driver_type_desc_t;

typedef struct {
    int stype;
    const void *pNext;
    uint32_t ordinal, index, flags;
    int mode, priority;
} ze_command_queue_desc_t;

typedef struct {
    int stype;
    const void *pNext;
    uint32_t flags, count;
} ze_event_pool_desc_t;

typedef struct {
    int stype;
    const void *pNext;
    uint32_t index, signal, wait;
} ze_event_desc_t;

typedef struct {
    int stype;
    void *pNext;
    int type;
    uint64_t id, pageSize;
} ze_memory_allocation_properties_t;

typedef struct {
    uint32_t originX, originY, originZ, width, height, depth;
} ze_copy_region_t;

/* The handle of a context, and of an event pool, is its driver's address. */
static char drivers[2], devices[MOCK_DEVICE_COUNT];
static struct list {
    struct mock_stream *stream;
    int ordinal;
} lists[MAX_LISTS];
static _Atomic int list_count;

static int convert_result(enum mock_result result)
{
    return (int[]){0, NOT_READY, INVALID_ARGUMENT, DEVICE_LOST}[result];
}

bool is_thread_restored(void)
{
    return true;
}

static int list_drivers(uint32_t *count, void **handles)
{
    for (uint32_t i = 0; i < *count && i < 2; i++)
        handles[i] = &drivers[i];
    *count = *count && *count < 2 ? *count : 2;
    return 0;
}

int zeDriverGet(uint32_t *count, void **handles)
{
#ifndef OLD_LOADER
    mock.invalid_initializations++;
#endif
    return mock.is_initialized ? list_drivers(count, handles) : UNINITIALIZED;
}

#ifndef OLD_LOADER
int zeInitDrivers(uint32_t *count, void **handles, const ze_init_driver_type_desc_t *desc)
{
    mock.invalid_initializations += !mock.is_initialized;
    return desc->stype == 0x20021 && !desc->pNext && desc->flags == 1 ? list_drivers(count, handles)
                                                                      : INVALID_ARGUMENT;
}
#endif

int zeContextCreate(void *driver, const ze_context_desc_t *desc, void **context)
{
    *context = driver;
    return desc->stype == 0xd && !desc->pNext ? 0 : INVALID_ARGUMENT;
}

int zeMemGetAllocProperties(void *context, const void *address,
                            ze_memory_allocation_properties_t *properties, void **device)
{
    const struct mock_memory *memory = context == &drivers[1] ? mock_find_memory(address) : NULL;
    if (properties->stype != 0x17 || properties->pNext)
        return INVALID_ARGUMENT;
    properties->type = memory ? (int[]){2, 3, 1}[memory->kind] : 0;
    *device = memory && memory->kind == MOCK_DEVICE ? &devices[memory->ordinal] : NULL;
    return 0;
}

int zeMemGetAddressRange(void *context, const void *address, void **low, size_t *size)
{
    return context == &drivers[1] && mock_get_range(address, low, size) ? 0 : INVALID_ARGUMENT;
}

int zeMemAllocHost(void *context, const ze_host_mem_alloc_desc_t *desc, size_t size,
                   size_t alignment, void **address)
{
    if (context != &drivers[1] || desc->stype != 0x16 || desc->pNext || alignment > 4096)
        return INVALID_ARGUMENT;
    *address = mock.allocate(size, MOCK_PINNED, 0)->address;
    mock.pinned_bytes += (long)size;
    return 0;
}

int zeCommandListCreateImmediate(void *context, const char *device,
                                 const ze_command_queue_desc_t *desc, struct list **list)
{
    if (context != &drivers[1] || !device || desc->stype != 0xe || desc->pNext || desc->mode != 2 ||
        list_count == MAX_LISTS)
        return INVALID_ARGUMENT;
    const int ordinal = (int)(device - devices);
    *list = &lists[list_count++];
    **list = (struct list){mock_create_stream(ordinal, false), ordinal};
    return 0;
}

int zeEventPoolCreate(void *context, const ze_event_pool_desc_t *desc, uint32_t device_count,
                      void **device_handles, void **pool)
{
    *pool = context;
    return desc->stype == 0x10 && desc->flags == 1 && desc->count && !device_count &&
                   !device_handles
               ? 0
               : INVALID_ARGUMENT;
}

int zeEventCreate(void *pool, const ze_event_desc_t *desc, struct mock_event **event)
{
    *event = mock_create_event();
    return pool == &drivers[1] && desc->stype == 0x11 && desc->signal == 4 ? 0 : INVALID_ARGUMENT;
}

int zeEventHostReset(struct mock_event *event)
{
    return event ? 0 : INVALID_ARGUMENT;
}

int zeEventQueryStatus(struct mock_event *event)
{
    return convert_result(mock_query_event(event));
}

int zeCommandListAppendBarrier(struct list *list, struct mock_event *signal, uint32_t wait_count,
                               void **wait_events)
{
    if (wait_count || wait_events)
        return INVALID_ARGUMENT;
    return convert_result(mock_record_event(signal, list->stream));
}

int zeCommandListAppendMemoryCopy(struct list *list, void *target, const void *source, size_t size,
                                  void *signal, uint32_t wait_count, void **wait_events)
{
    const struct mock_copy copy = {target, source, size, size, size, 1};
    if (signal || wait_count || wait_events)
        return INVALID_ARGUMENT;
    return convert_result(mock_enqueue_copy(list->stream, list->ordinal, copy));
}

int zeCommandListAppendMemoryCopyRegion(struct list *list, void *target, const ze_copy_region_t *to,
                                        uint32_t target_pitch, uint32_t target_slice_pitch,
                                        const void *source, const ze_copy_region_t *from,
                                        uint32_t source_pitch, uint32_t source_slice_pitch,
                                        void *signal, uint32_t wait_count, void **wait_events)
{
    const struct mock_copy copy = {target,       source,    target_pitch,
                                   source_pitch, to->width, to->height};
    if (signal || wait_count || wait_events || target_slice_pitch || source_slice_pitch ||
        to->width != from->width || to->height != from->height || to->originX || to->originY ||
        to->depth)
        return INVALID_ARGUMENT;
    return convert_result(mock_enqueue_copy(list->stream, list->ordinal, copy));
}
