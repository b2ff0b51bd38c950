/*
 * runtime.h - the interface that each GPU runtime implements.
 *
 * Each runtime's file declares the few types and constants that it uses, so that Brio builds with
 * no vendor's header. Any thread may call a runtime. Functions that return int return 0 or the
 * runtime's own error code.
 */
#ifndef ADIO_DEVICE_RUNTIME_H
#define ADIO_DEVICE_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DEVICE_NO_MEMORY = -1 }; /* no runtime has this code: Brio is out of host memory */

/* A GPU and the context in which it is used. All members but `runtime` are the runtime's own. */
struct device {
    const struct runtime *runtime;
    void *context, *handle;
    int ordinal;
};

enum memory_kind { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_MANAGED, MEMORY_DEVICE };

struct allocation {
    enum memory_kind kind;
    struct device device; /* zeroed for MEMORY_PAGEABLE */
    uintptr_t low, size;  /* size is 0 if the runtime does not report the range */
};

/* An in-order queue of copies that does not synchronize with the default stream. */
struct device_stream {
    struct device device;
    void *handle;
    uint64_t context_id;
};

/* `row_count` extents of `length` bytes. More than one make what the runtimes call a 2-D copy. */
struct device_copy {
    bool to_device;
    uintptr_t device_address, device_pitch;
    uintptr_t host_address, host_pitch;
    uintptr_t length, row_count;
};

struct pinned_buffer {
    char *bytes;
    size_t size;
};

struct runtime_function {
    const char *name;
    void *pointer; /* to the function pointer that receives its address */
    bool optional;
};

struct runtime {
    const char *kind;                         /* as in mpi_memory_alloc_kinds */
    const char *library;                      /* the prefix of its file name */
    const struct runtime_function *functions; /* ends with a zeroed entry */
    int not_ready;                            /* the code of a query about unfinished work */

    /* Fills in a zeroed *allocation, except for device.runtime. Never initializes the runtime. */
    void (*locate)(const void *address, struct allocation *allocation);

    /* Makes a device current in this thread, until `leave`. The functions below require that. */
    int (*enter)(const struct device *device, int *saved_state);
    void (*leave)(int saved_state);

    int (*synchronize_default_stream)(void);
    int (*query_default_stream)(void);

    int (*create_stream)(struct device_stream *stream); /* for stream->device */
    /* False once a reset of the device has destroyed the stream, and everything else. */
    bool (*is_stream_valid)(const struct device_stream *stream);
    int (*create_event)(const struct device_stream *stream, void **event);
    int (*record_event)(const struct device_stream *stream, void *event);
    int (*query_event)(void *event);
    /* May reject row_count > 1, and then enqueues nothing. */
    int (*enqueue_copy)(const struct device_stream *stream, const struct device_copy *copy);

    /* A runtime has either the first two or the third. */
    int (*pin)(struct pinned_buffer *buffer);
    int (*unpin)(void *bytes);
    int (*allocate_pinned)(const struct device *device, struct pinned_buffer *buffer);
};

extern const struct runtime cuda_runtime, hip_runtime, level_zero_runtime;

/* Queries each runtime that has been bound. */
void device_locate(uintptr_t address, struct allocation *allocation);

/* Whether the process has loaded a library whose file name starts with `prefix`. */
bool device_is_library_loaded(const char *prefix);

static inline bool device_equals(const struct device *a, const struct device *b)
{
    return a->runtime == b->runtime && a->context == b->context && a->handle == b->handle &&
           a->ordinal == b->ordinal;
}

#endif
