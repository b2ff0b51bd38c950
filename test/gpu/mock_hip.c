/* mock_hip.c - a mock of HIP 6, or of HIP 5, and of the one HSA call that Brio makes. */
#include "test/gpu/mock.h"

enum { INVALID_VALUE = 1, NOT_READY = 600, ILLEGAL_ADDRESS = 700, CONTEXT_IS_DESTROYED = 709 };
enum { HSA_NOT_INITIALIZED = 0x100B };

typedef struct {
    int type, device;
    void *devicePointer, *hostPointer;
    int isManaged;
    unsigned allocationFlags;
} hipPointerAttribute_t;

static _Thread_local int current_device, last_error;

static int convert_result(enum mock_result result)
{
    int code = (int[]){0, NOT_READY, INVALID_VALUE, ILLEGAL_ADDRESS}[result];
    return code ? last_error = code : 0;
}

bool is_thread_restored(void)
{
    return current_device == 0 && last_error == 0;
}

int hsa_system_get_info(int attribute, uint16_t *value)
{
    *value = attribute == 0;
    return mock.is_initialized ? 0 : HSA_NOT_INITIALIZED;
}

static void initialize(void)
{
    if (!mock.is_initialized)
        mock.invalid_initializations++;
}

int hipRuntimeGetVersion(int *version)
{
    initialize();
    *version = mock.is_hip_5 ? 50731921 : 60241134;
    return 0;
}

int hipGetLastError(void)
{
    int error = last_error;
    last_error = 0;
    return error;
}

/* For pageable memory, version 5 returns an error and version 6 the type 0. */
int hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *address)
{
    const struct mock_memory *memory = mock_find_memory(address);
    const int type = mock_is_pinned(address) ? 1 : memory ? 2 : 0;
    initialize();
    if (!type && mock.is_hip_5)
        return last_error = INVALID_VALUE;
    *attributes = (hipPointerAttribute_t){.type = type - mock.is_hip_5,
                                          .device = memory ? memory->ordinal : 0,
                                          .isManaged = memory && memory->kind == MOCK_MANAGED};
    return 0;
}

int hipMemGetAddressRange(void **low, size_t *size, void *address)
{
    return convert_result(mock_get_range(address, low, size) ? MOCK_SUCCESS : MOCK_INVALID);
}

int hipGetDevice(int *device)
{
    *device = current_device;
    return 0;
}

int hipSetDevice(int device)
{
    current_device = device;
    return 0;
}

int hipHostRegister(void *address, size_t size, unsigned flags)
{
    return convert_result(flags == 1 && mock_pin(address, size) ? MOCK_SUCCESS : MOCK_INVALID);
}

int hipHostUnregister(void *address)
{
    return convert_result(mock_unpin(address) ? MOCK_SUCCESS : MOCK_INVALID);
}

int hipStreamCreateWithFlags(struct mock_stream **stream, unsigned flags)
{
    *stream = mock_create_stream(current_device, flags != 1);
    return 0;
}

int hipStreamQuery(struct mock_stream *stream)
{
    enum mock_result result = mock_query_stream(stream);
    return result == MOCK_INVALID ? last_error = CONTEXT_IS_DESTROYED : convert_result(result);
}

int hipStreamSynchronize(struct mock_stream *stream)
{
    mock_synchronize_default_stream();
    return hipStreamQuery(stream);
}

int hipEventCreateWithFlags(struct mock_event **event, unsigned flags)
{
    *event = mock_create_event();
    return convert_result(flags == 2 ? MOCK_SUCCESS : MOCK_INVALID);
}

int hipEventRecord(struct mock_event *event, struct mock_stream *stream)
{
    return convert_result(mock_record_event(event, stream));
}

int hipEventQuery(struct mock_event *event)
{
    return convert_result(mock_query_event(event));
}

int hipMemcpy2DAsync(void *target, size_t target_pitch, const void *source, size_t source_pitch,
                     size_t length, size_t row_count, int direction, struct mock_stream *stream)
{
    const struct mock_copy copy = {target, source, target_pitch, source_pitch, length, row_count};
    if (direction != (mock_find_memory(target) ? 1 : 2))
        return last_error = INVALID_VALUE;
    return convert_result(mock_enqueue_copy(stream, current_device, copy));
}

int hipMemcpyAsync(void *target, const void *source, size_t size, int direction,
                   struct mock_stream *stream)
{
    return hipMemcpy2DAsync(target, size, source, size, size, 1, direction, stream);
}
