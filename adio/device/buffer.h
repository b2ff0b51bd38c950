/*
 * buffer.h - an application's buffer in GPU memory, and the allocations that its extents lie in.
 *
 * One datatype may span several allocations, several devices and host memory. Errors here and in
 * the rest of this directory are ENOMEM, and EFAULT with the cause in `failure`.
 */
#ifndef ADIO_DEVICE_BUFFER_H
#define ADIO_DEVICE_BUFFER_H

#include "adio/device/runtime.h"
#include "adio/layout/layout.h"

enum { CACHED_ALLOCATIONS = 8, MAX_BUFFER_DEVICES = 16, DEVICE_FAILURE_SIZE = 80 };

/* The caller sets the first three members and zeroes the rest. */
struct device_buffer {
    struct tiling memory; /* its offset x is at address base + x */
    uintptr_t base;
    int64_t size;

    /* Set by device_buffer_find_devices. If any extent is device memory, devices[0] holds one. */
    struct device devices[MAX_BUFFER_DEVICES];
    int device_count;
    bool has_host_extents; /* managed memory included */

    struct allocation allocations[CACHED_ALLOCATIONS];
    unsigned locate_count;
    char failure[DEVICE_FAILURE_SIZE];
};

int device_buffer_find_devices(struct device_buffer *buffer);

/* Waits for the work on the default stream of each device. */
int device_buffer_synchronize(struct device_buffer *buffer);

/* Converts a runtime's code to 0 or an errno value, and sets buffer->failure for EFAULT. */
int device_buffer_check(struct device_buffer *buffer, const struct runtime *runtime, int code);

/* Returns the allocation that contains `address`. It is valid until the next call. */
const struct allocation *device_buffer_locate(struct device_buffer *buffer, uintptr_t address);

/* Returns a copy whose device side is `run`. The caller sets its direction and its host side. */
static inline struct device_copy device_buffer_describe_run(const struct device_buffer *buffer,
                                                            const struct run *run)
{
    return (struct device_copy){.device_address = buffer->base + (uintptr_t)run->offset,
                                .device_pitch = (uintptr_t)run->stride,
                                .length = (uintptr_t)run->length,
                                .row_count = (uintptr_t)run->count};
}

/* The first member of each visitor's state. `visit` returns 0 or an error, which ends the walk. */
struct copy_visitor {
    int (*visit)(struct copy_visitor *visitor, const struct allocation *allocation,
                 const struct device_copy *copy);
};

/*
 * Splits a copy into parts that lie in one allocation each, as the runtimes require, and visits
 * them in order. Its device_pitch may be negative, or less than its length; that of a part is not.
 */
int device_buffer_split_copy(struct device_buffer *buffer, struct device_copy copy,
                             struct copy_visitor *visitor);

#endif
