/* buffer.c - an application's buffer in GPU memory, and the allocations that it lies in. */
#include "adio/device/buffer.h"
#include "adio/base/arithmetic.h"
#include <errno.h>
#include <stdio.h>

int device_buffer_check(struct device_buffer *buffer, const struct runtime *runtime, int code)
{
    if (code == 0 || code == DEVICE_NO_MEMORY)
        return code ? ENOMEM : 0;
    (void)snprintf(buffer->failure, sizeof buffer->failure, "%s error %d", runtime->kind, code);
    return EFAULT;
}

const struct allocation *device_buffer_locate(struct device_buffer *buffer, uintptr_t address)
{
    struct allocation *allocation = buffer->allocations;
    for (; allocation < buffer->allocations + CACHED_ALLOCATIONS; allocation++)
        if (address - allocation->low < allocation->size)
            return allocation;
    allocation = &buffer->allocations[buffer->locate_count % CACHED_ALLOCATIONS];
    device_locate(address, allocation);
    buffer->locate_count += allocation->size > 0;
    return allocation;
}

/* Datatypes merge adjacent extents, so one extent may continue in the next allocation. */
static int split_extent(struct device_buffer *buffer, struct device_copy copy,
                        struct copy_visitor *visitor)
{
    const uintptr_t start = copy.device_address, end = start + copy.length;
    int errnum = 0;
    for (copy.row_count = 1; copy.device_address < end && !errnum;) {
        const struct allocation *allocation = device_buffer_locate(buffer, copy.device_address);
        if (copy.device_address != start && allocation->kind == MEMORY_PAGEABLE) {
            (void)snprintf(buffer->failure, sizeof buffer->failure,
                           "the data exceeds its allocation by %zu bytes",
                           (size_t)(end - copy.device_address));
            return EFAULT;
        }
        uintptr_t limit = allocation->size ? allocation->low + allocation->size : end;
        copy.length = (limit < end ? limit : end) - copy.device_address;
        errnum = visitor->visit(visitor, allocation, &copy);
        copy.device_address += copy.length;
        copy.host_address += copy.length;
    }
    return errnum;
}

int device_buffer_split_copy(struct device_buffer *buffer, struct device_copy copy,
                             struct copy_visitor *visitor)
{
    const bool is_ascending = (intptr_t)copy.device_pitch >= (intptr_t)copy.length;
    int errnum = 0;
    for (uintptr_t remaining = copy.row_count; remaining > 0 && !errnum;) {
        const struct allocation *allocation = device_buffer_locate(buffer, copy.device_address);
        uintptr_t row_end = copy.device_address + copy.length - allocation->low;
        copy.row_count = 1;
        if (row_end > allocation->size) {
            errnum = split_extent(buffer, copy, visitor);
        } else {
            uintptr_t fitting = is_ascending ? (allocation->size - row_end) / copy.device_pitch : 0;
            copy.row_count = fitting < remaining ? fitting + 1 : remaining;
            errnum = visitor->visit(visitor, allocation, &copy);
        }
        copy.device_address += copy.row_count * copy.device_pitch;
        copy.host_address += copy.row_count * copy.host_pitch;
        remaining -= copy.row_count;
    }
    return errnum;
}

static void add_allocation(struct device_buffer *buffer, const struct allocation *allocation)
{
    int index = 0;
    buffer->has_host_extents |= allocation->kind != MEMORY_DEVICE;
    if (allocation->kind != MEMORY_DEVICE && allocation->kind != MEMORY_MANAGED)
        return;
    while (index < buffer->device_count &&
           !device_equals(&buffer->devices[index], &allocation->device))
        index++;
    if (index == MAX_BUFFER_DEVICES)
        return;
    buffer->device_count += index == buffer->device_count;
    if (allocation->kind == MEMORY_DEVICE) {
        buffer->devices[index] = buffer->devices[0];
        index = 0;
    }
    buffer->devices[index] = allocation->device;
}

/* The usual case, at one query per allocation: data and holes all lie in one device's memory. */
static bool find_device_of_span(struct device_buffer *buffer)
{
    struct layout_shape shape;
    tiling_get_shape(&buffer->memory, 0, buffer->size, &shape);
    for (uintptr_t address = buffer->base + (uintptr_t)shape.low;
         address < buffer->base + (uintptr_t)shape.high;) {
        const struct allocation *allocation = device_buffer_locate(buffer, address);
        add_allocation(buffer, allocation);
        if (!allocation->size || buffer->has_host_extents || buffer->device_count > 1)
            return false;
        address = allocation->low + allocation->size;
    }
    return true;
}

struct device_finder {
    struct copy_visitor visitor;
    struct device_buffer *buffer;
};

static int add_part(struct copy_visitor *visitor, const struct allocation *allocation,
                    const struct device_copy *copy)
{
    (void)copy;
    add_allocation(((struct device_finder *)visitor)->buffer, allocation);
    return 0;
}

int device_buffer_find_devices(struct device_buffer *buffer)
{
    enum { RUN_CAPACITY = 64 };
    struct device_finder finder = {{add_part}, buffer};
    struct run runs[RUN_CAPACITY];
    int errnum = 0;
    if (find_device_of_span(buffer))
        return 0;
    buffer->device_count = 0;
    buffer->has_host_extents = false;
    for (int64_t position = 0, bytes; position < buffer->size && !errnum; position += bytes) {
        size_t run_count = tiling_get_runs(&buffer->memory, position, buffer->size - position, runs,
                                           RUN_CAPACITY, &bytes);
        for (size_t i = 0; i < run_count && !errnum; i++)
            errnum = device_buffer_split_copy(buffer, device_buffer_describe_run(buffer, &runs[i]),
                                              &finder.visitor);
    }
    return errnum;
}

int device_buffer_synchronize(struct device_buffer *buffer)
{
    int errnum = 0, saved_state;
    for (int i = 0; i < buffer->device_count && !errnum; i++) {
        const struct runtime *runtime = buffer->devices[i].runtime;
        int code = runtime->enter(&buffer->devices[i], &saved_state);
        if (code == 0) {
            code = runtime->synchronize_default_stream();
            runtime->leave(saved_state);
        }
        errnum = device_buffer_check(buffer, runtime, code);
    }
    return errnum;
}
