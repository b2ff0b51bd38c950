/*
 * device.h - recognize memory on a GPU, which neither the CPU nor a system call can access.
 *
 * Brio queries only runtimes that the application has loaded, at any time before the call.
 */
#ifndef ADIO_DEVICE_H
#define ADIO_DEVICE_H

#include "adio/layout/layout.h"

/* Pinned memory counts as host memory. A buffer of several kinds has the last one in this list. */
enum buffer_kind { BUFFER_HOST, BUFFER_MANAGED, BUFFER_DEVICE };

enum buffer_kind device_classify_address(const void *address);

/* The same for the first `size` bytes of a tiling, whose offset x is at address base + x. */
enum buffer_kind device_classify_buffer(const struct tiling *memory, uintptr_t base, int64_t size);

/* Unpins host memory if a pipeline has pinned it. Must precede unmapping that memory. */
void device_unpin(void *address);

/* Appends the loaded runtimes to a value of mpi_memory_alloc_kinds, if absent and if they fit. */
void device_add_kinds(char *list, size_t capacity);

#endif
