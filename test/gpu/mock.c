/* mock.c - device memory, pinned memory and streams without a device. Misuse aborts the test. */
#include "test/gpu/mock.h"
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

/* Holds the mock's mutex until the end of the scope. */
#define LOCK_SCOPE \
    __attribute__((cleanup(unlock_mutex), unused)) int locked = pthread_mutex_lock(&mutex)

enum { MAX_ALLOCATIONS = 64, MAX_PINNED_RANGES = 64, MAX_STREAMS = 128, MAX_KERNELS = 8 };
enum { MAX_EVENTS = 512, PAGE = 4096 };

struct operation {
    struct mock_copy copy;
    bool fails;
    struct operation *next;
};

struct mock_stream {
    int ordinal;
    unsigned generation;
    bool is_blocking;
    long enqueued_count, executed_count;
    struct operation *first, **end;
};

struct mock_event {
    struct mock_stream *stream;
    long enqueued_count;
    bool is_queried;
};

static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct mock_memory allocations[MAX_ALLOCATIONS];
static struct mock_stream streams[MAX_STREAMS];
static struct mock_event events[MAX_EVENTS];
static struct range {
    char *address;
    size_t size;
    int value; /* that an application's kernel fills it with */
} pinned_ranges[MAX_PINNED_RANGES], application_kernels[MAX_KERNELS];
static int stream_count, event_count, application_kernel_count;
static unsigned generation = 1;
static pthread_t counting_thread;

static void unlock_mutex(const int *locked)
{
    (void)locked;
    pthread_mutex_unlock(&mutex);
}

unsigned mock_get_generation(void)
{
    return generation;
}

/* ---- Memory ---- */

/* A guard page follows, so that no two mappings are adjacent. */
static char *map_memory(size_t size, int protection)
{
    char *memory =
        mmap(NULL, size + PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

static struct mock_memory *allocate(size_t size, enum mock_kind kind, int ordinal)
{
    LOCK_SCOPE;
    struct mock_memory *memory = allocations;
    for (; memory->size; memory++)
        REQUIRE(memory + 1 < allocations + MAX_ALLOCATIONS);
    char *shadow = map_memory(size, PROT_READ | PROT_WRITE);
    char *address = kind == MOCK_DEVICE ? map_memory(size, PROT_NONE) : shadow;
    *memory = (struct mock_memory){address, shadow, size, size, kind, ordinal, true};
    mock.is_initialized = true;
    return memory;
}

static void release(struct mock_memory *memory)
{
    LOCK_SCOPE;
    if (memory->address != memory->shadow)
        munmap(memory->address, memory->size + PAGE);
    munmap(memory->shadow, memory->size + PAGE);
    memory->size = 0;
}

struct mock_memory *mock_find_memory(const void *address)
{
    LOCK_SCOPE;
    for (struct mock_memory *memory = allocations; memory < allocations + MAX_ALLOCATIONS; memory++)
        if ((uintptr_t)address - (uintptr_t)memory->address < memory->size)
            return memory;
    return NULL;
}

bool mock_get_range(const void *address, void **low, size_t *size)
{
    const struct mock_memory *memory = mock_find_memory(address);
    if (!memory)
        return false;
    size_t start = (size_t)((const char *)address - memory->address);
    start -= start % memory->block_size;
    *low = memory->address + start;
    *size = memory->size - start < memory->block_size ? memory->size - start : memory->block_size;
    return true;
}

static struct range *find_pinned_range(const void *address)
{
    for (struct range *range = pinned_ranges; range < pinned_ranges + MAX_PINNED_RANGES; range++)
        if ((uintptr_t)address - (uintptr_t)range->address < range->size)
            return range;
    return NULL;
}

bool mock_is_pinned(const void *address)
{
    LOCK_SCOPE;
    const struct mock_memory *memory = mock_find_memory(address);
    return memory ? memory->kind == MOCK_PINNED : find_pinned_range(address) != NULL;
}

bool mock_pin(void *address, size_t size)
{
    LOCK_SCOPE;
    struct range *range = pinned_ranges;
    if (mock.rejects_pinning || mock_is_pinned(address))
        return false;
    for (; range->size; range++)
        REQUIRE(range + 1 < pinned_ranges + MAX_PINNED_RANGES);
    *range = (struct range){.address = address, .size = size};
    mock.pinned_bytes += (long)size;
    return true;
}

bool mock_unpin(void *address)
{
    LOCK_SCOPE;
    struct range *range = find_pinned_range(address);
    if (!range || range->address != address)
        return false;
    mock.pinned_bytes -= (long)range->size;
    range->size = 0;
    return true;
}

/* Returns where the bytes of an address are stored. */
static char *resolve_address(const void *address)
{
    const struct mock_memory *memory = mock_find_memory(address);
    return memory ? memory->shadow + ((const char *)address - memory->address) : (char *)address;
}

static bool is_on_device(const void *address)
{
    const struct mock_memory *memory = mock_find_memory(address);
    return memory && memory->kind == MOCK_DEVICE;
}

/* ---- The application's kernels ---- */

static void start_kernel(void *address, size_t size, int value)
{
    LOCK_SCOPE;
    REQUIRE(application_kernel_count < MAX_KERNELS);
    application_kernels[application_kernel_count++] = (struct range){address, size, value};
}

static void finish_kernels(void)
{
    LOCK_SCOPE;
    for (int i = 0; i < application_kernel_count; i++)
        memset(resolve_address(application_kernels[i].address), application_kernels[i].value,
               application_kernels[i].size);
    application_kernel_count = 0;
}

void mock_synchronize_default_stream(void)
{
    LOCK_SCOPE;
    mock.counts.busy_stream_waits += application_kernel_count > 0;
    finish_kernels();
}

/* ---- Execution ---- */

static void execute_copy(const struct mock_copy *copy)
{
    char *target = resolve_address(copy->target);
    const char *source = resolve_address(copy->source);
    for (size_t row = 0; row < copy->row_count; row++)
        memcpy(target + row * copy->target_pitch, source + row * copy->source_pitch, copy->length);
}

/* Executes the stream's operations until `count` have been. Returns false if one failed. */
static bool execute_stream(struct mock_stream *stream, long count)
{
    bool has_failed = false;
    for (; stream->executed_count < count; stream->executed_count++) {
        struct operation *operation = stream->first;
        REQUIRE(operation);
        if (!(stream->first = operation->next))
            stream->end = &stream->first;
        has_failed |= operation->fails;
        if (!operation->fails)
            execute_copy(&operation->copy);
        free(operation);
    }
    return !has_failed;
}

/* ---- Streams and events ---- */

struct mock_stream *mock_create_stream(int ordinal, bool is_blocking)
{
    LOCK_SCOPE;
    REQUIRE(stream_count < MAX_STREAMS);
    struct mock_stream *stream = &streams[stream_count++];
    *stream = (struct mock_stream){ordinal, generation, is_blocking, .end = &stream->first};
    mock.counts.created_streams++;
    return stream;
}

enum mock_result mock_query_stream(struct mock_stream *stream)
{
    LOCK_SCOPE;
    if (stream && stream->generation != generation)
        return MOCK_INVALID;
    if (stream && !stream->is_blocking)
        return stream->first ? MOCK_NOT_READY : MOCK_SUCCESS;
    if (mock.uploads_in_flight > 0 && --mock.uploads_in_flight == 0)
        finish_kernels();
    return application_kernel_count ? MOCK_NOT_READY : MOCK_SUCCESS;
}

struct mock_event *mock_create_event(void)
{
    LOCK_SCOPE;
    REQUIRE(event_count < MAX_EVENTS);
    return &events[event_count++];
}

enum mock_result mock_record_event(struct mock_event *event, struct mock_stream *stream)
{
    LOCK_SCOPE;
    REQUIRE(stream && stream->generation == generation);
    *event = (struct mock_event){stream, stream->enqueued_count, false};
    return MOCK_SUCCESS;
}

enum mock_result mock_query_event(struct mock_event *event)
{
    LOCK_SCOPE;
    if (!event->is_queried) {
        event->is_queried = true;
        return MOCK_NOT_READY;
    }
    return execute_stream(event->stream, event->enqueued_count) ? MOCK_SUCCESS : MOCK_FAILED;
}

static enum mock_result enqueue_operation(struct mock_stream *stream, int ordinal,
                                          struct operation operation)
{
    if (!stream || stream->is_blocking)
        mock_synchronize_default_stream();
    REQUIRE(stream && stream->generation == generation && stream->ordinal == ordinal);
    mock.counts.calls_from_other_threads += !pthread_equal(counting_thread, pthread_self());
    operation.fails = mock.counts.copies == mock.failing_operation;
    /* A 2-D copy that fails here would count as rejected, and be repeated row by row. */
    if (operation.fails && !mock.fails_when_executed && operation.copy.row_count <= 1)
        return MOCK_FAILED;
    REQUIRE((*stream->end = malloc(sizeof operation)) != NULL);
    **stream->end = operation;
    stream->end = &(*stream->end)->next;
    if (++stream->enqueued_count - stream->executed_count > mock.counts.max_queue_length)
        mock.counts.max_queue_length = stream->enqueued_count - stream->executed_count;
    return MOCK_SUCCESS;
}

enum mock_result mock_enqueue_copy(struct mock_stream *stream, int ordinal, struct mock_copy copy)
{
    LOCK_SCOPE;
    const bool to_device = is_on_device(copy.target);
    const char *device = to_device ? copy.target : copy.source;
    const char *host = to_device ? copy.source : copy.target;
    const size_t device_pitch = to_device ? copy.target_pitch : copy.source_pitch;
    const size_t host_pitch = to_device ? copy.source_pitch : copy.target_pitch;
    const size_t last_row = copy.row_count - 1;
    void *low;
    size_t size;
    if (!is_on_device(device) || is_on_device(host) || !mock_get_range(device, &low, &size) ||
        mock_find_memory(device)->ordinal != ordinal ||
        device + last_row * device_pitch + copy.length > (char *)low + size ||
        (last_row && (mock.rejects_2d || device_pitch < copy.length || host_pitch < copy.length)))
        return MOCK_INVALID;
    const bool is_pinned = mock_is_pinned(host);
    REQUIRE(is_pinned == mock_is_pinned(host + last_row * host_pitch + copy.length - 1));
    mock.counts.copies++;
    mock.counts.pageable_copies += !is_pinned;
    mock.counts.host_strided_copies += last_row && host_pitch > copy.length;
    *(to_device ? &mock.counts.bytes_to_device : &mock.counts.bytes_to_host) +=
        (long)(copy.length * copy.row_count);
    enum mock_result result = enqueue_operation(stream, ordinal, (struct operation){.copy = copy});
    if (result == MOCK_SUCCESS && !is_pinned && !execute_stream(stream, stream->enqueued_count))
        return MOCK_FAILED;
    return result;
}

/* ---- Control ---- */

static void reset_counts(void)
{
    LOCK_SCOPE;
    mock.counts = (struct mock_counts){0};
    counting_thread = pthread_self();
}

static bool is_idle(void)
{
    LOCK_SCOPE;
    for (int i = 0; i < stream_count; i++)
        if (streams[i].first)
            return false;
    return true;
}

static void reset_devices(void)
{
    LOCK_SCOPE;
    generation++;
    mock.pinned_bytes = 0;
    memset(pinned_ranges, 0, sizeof pinned_ranges);
}

struct mock mock = {
    allocate,     release,       start_kernel, finish_kernels,
    reset_counts, reset_devices, is_idle,      .is_thread_restored = is_thread_restored};
