/*
 * mock.h - what the mocks of CUDA, HIP and Level Zero share, and how a test controls one.
 *
 * Device memory is mapped PROT_NONE, so the CPU and system calls fault on it as on a GPU's. Its
 * bytes live in a shadow that only the runtime's operations access. A stream executes an operation
 * as late as it may: when a later event is queried for the second time. So a missing wait, or a
 * pinned buffer that is reused too early, gives wrong bytes. The mocks declare the vendors'
 * interfaces independently of the library, and reject what the real ones reject.
 */
#ifndef TEST_MOCK_H
#define TEST_MOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum mock_kind { MOCK_DEVICE, MOCK_MANAGED, MOCK_PINNED };
enum { MOCK_DEVICE_COUNT = 2 };

struct mock_memory {
    char *address, *shadow; /* equal unless the kind is MOCK_DEVICE */
    size_t size;
    size_t block_size; /* of the adjacent allocations that it consists of; no copy may span two */
    enum mock_kind kind;
    int ordinal;
    bool has_context; /* CUDA: false for pools and virtual-memory mappings */
};

struct mock_counts {
    long copies;
    long bytes_to_device, bytes_to_host;
    long pageable_copies;          /* which are synchronous */
    long host_strided_copies;      /* 2-D copies with holes on the host side */
    long max_queue_length;         /* of one stream */
    long busy_stream_waits;        /* calls that waited for the application's kernels */
    long calls_from_other_threads; /* copies, by other threads than reset_counts' caller */
    long created_streams;
};

struct mock {
    struct mock_memory *(*allocate)(size_t size, enum mock_kind kind, int ordinal);
    void (*release)(struct mock_memory *memory);
    /* Enqueues a kernel on the default stream. It fills the range once something waits for it. */
    void (*start_kernel)(void *address, size_t size, int value);
    void (*finish_kernels)(void);
    void (*reset_counts)(void);
    void (*reset_devices)(void); /* destroys all streams and events, and unpins */
    bool (*is_idle)(void);       /* no operation of Brio's is queued */
    /* Whether this thread has its own context and device again, and no last error. */
    bool (*is_thread_restored)(void);

    bool is_hip_5;
    bool rejects_2d, rejects_pinning;
    long failing_operation; /* the copy that fails, counting from 1 */
    bool fails_when_executed;
    int uploads_in_flight; /* queries until the default stream's kernels finish on their own */

    struct mock_counts counts;
    long pinned_bytes;
    bool is_initialized;          /* by the application, as it allocates */
    long invalid_initializations; /* by Brio: too early, or through the deprecated call */
};

extern struct mock mock;

/* ---- For the three runtimes' files ---- */

#define REQUIRE(condition)                                                \
    do {                                                                  \
        if (!(condition)) {                                               \
            (void)fprintf(stderr, "GPU mock: %s is false\n", #condition); \
            abort();                                                      \
        }                                                                 \
    } while (0)

enum mock_result { MOCK_SUCCESS, MOCK_NOT_READY, MOCK_INVALID, MOCK_FAILED };

struct mock_stream;
struct mock_event;

struct mock_copy {
    char *target;
    const char *source;
    size_t target_pitch, source_pitch, length, row_count;
};

bool is_thread_restored(void);
unsigned mock_get_generation(void); /* reset_devices increments it */

struct mock_memory *mock_find_memory(const void *address); /* NULL for pageable memory */
bool mock_get_range(const void *address, void **low, size_t *size);
bool mock_is_pinned(const void *address);
bool mock_pin(void *address, size_t size);
bool mock_unpin(void *address);

/* A NULL or blocking stream synchronizes with the application's kernels. */
struct mock_stream *mock_create_stream(int ordinal, bool is_blocking);
enum mock_result mock_query_stream(struct mock_stream *stream);
void mock_synchronize_default_stream(void);
struct mock_event *mock_create_event(void);
enum mock_result mock_record_event(struct mock_event *event, struct mock_stream *stream);
enum mock_result mock_query_event(struct mock_event *event);

/* `ordinal` is the current device, which must be the stream's and the memory's. */
enum mock_result mock_enqueue_copy(struct mock_stream *stream, int ordinal, struct mock_copy copy);

#endif
