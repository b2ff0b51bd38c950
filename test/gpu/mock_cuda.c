/*
 * mock_cuda.c - a mock of the CUDA driver, with two devices of one context each.
 *
 * The second half has the calls that only applications make: hardware.c and bench/gpu.c.
 */
#include "test/gpu/mock.h"
#include <string.h>

enum { INVALID_VALUE = 1, INVALID_CONTEXT = 201, NOT_READY = 600 };
enum { ILLEGAL_ADDRESS = 700, NOT_SUPPORTED = 801, MAX_DEPTH = 4 };

typedef unsigned long long CUdeviceptr;
typedef struct {
    size_t srcXInBytes, srcY;
    int srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    void *srcArray;
    size_t srcPitch, dstXInBytes, dstY;
    int dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    void *dstArray;
    size_t dstPitch, WidthInBytes, Height;
} CUDA_MEMCPY2D;

static char contexts[MOCK_DEVICE_COUNT];
static _Thread_local char *context_stack[MAX_DEPTH];
static _Thread_local int depth;

#define REQUIRE_CONTEXT        \
    if (!context_stack[depth]) \
    return INVALID_CONTEXT

static int get_ordinal(void)
{
    return (int)(context_stack[depth] - contexts);
}

static int convert_result(enum mock_result result)
{
    return (int[]){0, NOT_READY, INVALID_VALUE, ILLEGAL_ADDRESS}[result];
}

bool is_thread_restored(void)
{
    return depth == 0;
}

int cuPointerGetAttributes(unsigned count, const int *names, void **values, CUdeviceptr address)
{
    const struct mock_memory *memory = mock_find_memory((void *)address);
    const bool is_pinned = mock_is_pinned((void *)address);
    const int ordinal = memory ? memory->ordinal : is_pinned ? 0 : -2;
    for (unsigned i = 0; i < count; i++) {
        if (names[i] == 1)
            *(void **)values[i] =
                (memory ? memory->has_context : is_pinned) ? &contexts[ordinal] : NULL;
        else if (names[i] == 2)
            *(unsigned *)values[i] = is_pinned ? 1 : memory ? 2 : 0;
        else if (names[i] == 8)
            *(unsigned *)values[i] = memory && memory->kind == MOCK_MANAGED;
        else if (names[i] == 9)
            *(int *)values[i] = ordinal;
        else
            return INVALID_VALUE;
    }
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    if (device < 0 || device >= MOCK_DEVICE_COUNT)
        return INVALID_VALUE;
    *context = &contexts[device];
    return 0;
}

int cuCtxGetCurrent(void **context)
{
    *context = context_stack[depth];
    return 0;
}

int cuCtxGetDevice(int *device)
{
    REQUIRE_CONTEXT;
    *device = get_ordinal();
    return 0;
}

int cuCtxGetId(char *context, unsigned long long *id)
{
    *id = mock_get_generation() * MOCK_DEVICE_COUNT + (unsigned)(context - contexts);
    return 0;
}

int cuCtxPushCurrent_v2(void *context)
{
    if (!context || depth + 1 == MAX_DEPTH)
        return INVALID_CONTEXT;
    context_stack[++depth] = context;
    return 0;
}

int cuCtxPopCurrent_v2(void **context)
{
    *context = context_stack[depth];
    return depth-- > 0 ? 0 : INVALID_CONTEXT;
}

int cuMemGetAddressRange_v2(void **low, size_t *size, CUdeviceptr address)
{
    REQUIRE_CONTEXT;
    return mock_get_range((void *)address, low, size) ? 0 : INVALID_VALUE;
}

int cuMemHostRegister_v2(void *address, size_t size, unsigned flags)
{
    REQUIRE_CONTEXT;
    return flags == 1 && mock_pin(address, size) ? 0 : INVALID_VALUE;
}

int cuMemHostUnregister(void *address)
{
    REQUIRE_CONTEXT;
    return mock_unpin(address) ? 0 : INVALID_VALUE;
}

static int allocate_memory(void **address, size_t size, enum mock_kind kind, bool has_context)
{
    REQUIRE_CONTEXT;
    struct mock_memory *memory = mock.allocate(size, kind, get_ordinal());
    memory->has_context = has_context;
    *address = memory->address;
    return 0;
}

int cuMemAlloc_v2(void **address, size_t size)
{
    return allocate_memory(address, size, MOCK_DEVICE, true);
}

int cuStreamCreate(struct mock_stream **stream, unsigned flags)
{
    REQUIRE_CONTEXT;
    *stream = mock_create_stream(get_ordinal(), flags != 1);
    return 0;
}

int cuStreamSynchronize(struct mock_stream *stream)
{
    REQUIRE_CONTEXT;
    mock_synchronize_default_stream();
    return convert_result(mock_query_stream(stream));
}

int cuStreamQuery(struct mock_stream *stream)
{
    REQUIRE_CONTEXT;
    return convert_result(mock_query_stream(stream));
}

int cuEventCreate(struct mock_event **event, unsigned flags)
{
    REQUIRE_CONTEXT;
    *event = mock_create_event();
    return flags == 2 ? 0 : INVALID_VALUE;
}

int cuEventRecord(struct mock_event *event, struct mock_stream *stream)
{
    return convert_result(mock_record_event(event, stream));
}

int cuEventQuery(struct mock_event *event)
{
    return convert_result(mock_query_event(event));
}

int cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t size, struct mock_stream *stream)
{
    REQUIRE_CONTEXT;
    const struct mock_copy copy = {(void *)target, (void *)source, size, size, size, 1};
    return convert_result(mock_enqueue_copy(stream, get_ordinal(), copy));
}

static int get_memory_type(const void *address)
{
    const struct mock_memory *memory = mock_find_memory(address);
    return memory && memory->kind == MOCK_DEVICE ? 2 : 1;
}

int cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *rows, struct mock_stream *stream)
{
    REQUIRE_CONTEXT;
    const struct mock_copy copy = {
        rows->dstMemoryType == 2 ? (void *)rows->dstDevice : rows->dstHost,
        rows->srcMemoryType == 2 ? (void *)rows->srcDevice : rows->srcHost,
        rows->dstPitch,
        rows->srcPitch,
        rows->WidthInBytes,
        rows->Height};
    if (rows->dstMemoryType != get_memory_type(copy.target) ||
        rows->srcMemoryType != get_memory_type(copy.source) || rows->srcXInBytes || rows->srcY ||
        rows->dstXInBytes || rows->dstY)
        return INVALID_VALUE;
    return convert_result(mock_enqueue_copy(stream, get_ordinal(), copy));
}

/* ---- Calls that only applications make ---- */

/* The mock has nothing to do for these, so they ignore their arguments. */
#define DEFINE_CONSTANT(name, result) \
    int name(void)                    \
    {                                 \
        return result;                \
    }

DEFINE_CONSTANT(cuInit, 0)
DEFINE_CONSTANT(cuCtxCreate_v2, NOT_SUPPORTED)
DEFINE_CONSTANT(cuModuleLoadData, 0)
DEFINE_CONSTANT(cuModuleGetFunction, 0)
DEFINE_CONSTANT(cuMemCreate, 0)
DEFINE_CONSTANT(cuMemSetAccess, 0)
DEFINE_CONSTANT(cuMemRelease, 0)
DEFINE_CONSTANT(cuMemUnmap, 0)

/* Of the slow kernel in bench/common/gpu_driver.c. */
int cuLaunchKernel(const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   struct mock_stream *stream, void **parameters, void **extra)
{
    (void)function, (void)stream;
    if (grid_x * grid_y * grid_z * block_x * block_y * block_z != 1 || shared_bytes || extra)
        return INVALID_VALUE;
    mock.start_kernel(*(void **)parameters[0], *(size_t *)parameters[1], *(int *)parameters[2]);
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = MOCK_DEVICE_COUNT;
    return 0;
}

int cuCtxSetCurrent(void *context)
{
    context_stack[depth] = context;
    return 0;
}

int cuCtxSynchronize(void)
{
    mock.finish_kernels();
    return 0;
}

int cuDevicePrimaryCtxReset_v2(int device)
{
    (void)device;
    mock.reset_devices();
    return 0;
}

int cuMemAllocAsync(void **address, size_t size, void *stream)
{
    (void)stream;
    return allocate_memory(address, size, MOCK_DEVICE, false);
}

int cuMemAllocManaged(void **address, size_t size, unsigned flags)
{
    (void)flags;
    return allocate_memory(address, size, MOCK_MANAGED, true);
}

int cuMemHostAlloc(void **address, size_t size, unsigned flags)
{
    (void)flags;
    return allocate_memory(address, size, MOCK_PINNED, true);
}

int cuMemAddressReserve(void **address, size_t size)
{
    return allocate_memory(address, size, MOCK_DEVICE, false);
}

int cuMemMap(void *address, size_t size)
{
    mock_find_memory(address)->block_size = size;
    return 0;
}

int cuMemFree_v2(void *address)
{
    mock.release(mock_find_memory(address));
    return 0;
}

int cuMemFreeHost(void *address)
{
    return cuMemFree_v2(address);
}

int cuMemAddressFree(void *address)
{
    return cuMemFree_v2(address);
}

int cuMemcpy(char *target, const char *source, size_t size)
{
    const struct mock_memory *to = mock_find_memory(target), *from = mock_find_memory(source);
    mock.finish_kernels();
    memcpy(to ? to->shadow + (target - to->address) : target,
           from ? from->shadow + (source - from->address) : source, size);
    return 0;
}
