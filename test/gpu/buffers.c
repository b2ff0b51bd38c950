/* buffers.c - MPI-IO from and into mock GPU memory: its bytes, its runtime calls and its waits. */
#include "brio.h"
#include "test/gpu/mock.h"
#include "test/gpu/round_trip.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum runtime { CUDA, HIP, LEVEL_ZERO, RUNTIME_COUNT };

static const struct {
    const char *library, *kind;
} runtimes[] = {{"libcuda", "cuda"}, {"libamdhip64", "rocm"}, {"libze_loader", "level_zero"}};

static struct mock *gpu;
static const char *runtime_kind;
static int ordinal;
static size_t block_size;                            /* of the next allocations, or 0 */
static struct mock_counts write_counts, read_counts; /* of the latest calls */

/* Loads a library as Python would. */
static void *load_library(const char *directory, const char *name)
{
    char path[FILENAME_MAX];
    (void)snprintf(path, sizeof path, "%s/test/gpu/%s.libs/%s.so", getenv("top_builddir"),
                   directory ? directory : "", name);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    CHECK(library);
    return library;
}

static void load_runtime(enum runtime runtime)
{
    const char *directory = runtime == LEVEL_ZERO ? getenv("LEVEL_ZERO_DIRECTORY") : NULL;
    CHECK(gpu = dlsym(load_library(directory, runtimes[runtime].library), "mock"));
    runtime_kind = runtimes[runtime].kind;
}

/* An `index` from RUNTIME_COUNT on selects the second device, HIP 5 and CUDA's pools. */
static void select_runtime(int index)
{
    load_runtime(index % RUNTIME_COUNT);
    load_library(NULL, "libze_intel_gpu");
    ordinal = index / RUNTIME_COUNT % 2;
    gpu->is_hip_5 = ordinal;
    gpu->reset_counts();
    set_context("%s, device %d", runtime_kind, ordinal);
}

static struct mock_memory *allocations[8];

char *allocate_buffer(size_t size)
{
    struct mock_memory *memory = gpu->allocate(size, MOCK_DEVICE, ordinal), **entry = allocations;
    memory->has_context = ordinal == 0;
    memory->block_size = block_size ? block_size : size;
    while (*entry)
        entry++;
    return (*entry = memory)->address;
}

static struct mock_memory **find_allocation(const char *address)
{
    for (struct mock_memory **entry = allocations; entry < allocations + LENGTH(allocations);
         entry++)
        if (*entry && (uintptr_t)address - (uintptr_t)(*entry)->address < (*entry)->size)
            return entry;
    return NULL;
}

void free_buffer(char *buffer, size_t size)
{
    struct mock_memory **entry = find_allocation(buffer);
    EQUAL(size, (*entry)->size);
    gpu->release(*entry);
    *entry = NULL;
}

static char *get_shadow(const char *address)
{
    struct mock_memory **entry = find_allocation(address);
    return entry ? (*entry)->shadow + (address - (*entry)->address) : (char *)address;
}

void upload_bytes(char *buffer, const void *bytes, size_t size)
{
    memcpy(get_shadow(buffer), bytes, size);
}

void download_bytes(void *bytes, const char *buffer, size_t size)
{
    memcpy(bytes, get_shadow(buffer), size);
}

void run_gpu_call(struct call *call)
{
    gpu->reset_counts();
    OK(call_run(call));
    CHECK(gpu->is_thread_restored() && gpu->is_idle());
    *(call->write ? &write_counts : &read_counts) = gpu->counts;
}

#define AT_MOST(limit, value)     \
    ((value) <= (limit) ? (void)0 \
                        : FAIL("%s is %ld, above %ld", #value, (long)(value), (long)(limit)))

/* The first case, since a runtime stays loaded. The calls are small enough for the fast path. */
static void runtimes_are_found_when_loaded_late(void)
{
    MPI_File file = open_file(MPI_COMM_SELF, rank ? "file1" : "file0", NEW_FILE, "");
    for (int i = 0; i < RUNTIME_COUNT; i++) {
        CHECK(!strstr(get_hint_value(file, "mpi_memory_alloc_kinds"), runtimes[i].kind));
        load_runtime(i);
        OK(MPI_File_write_at(file, 0, "host", 4, MPI_CHAR, MPI_STATUS_IGNORE));
        EQUAL(0, gpu->counts.created_streams + gpu->pinned_bytes);
        if (i == LEVEL_ZERO) /* as the loader does when the application initializes it */
            load_library(NULL, "libze_intel_gpu");
        char *buffer = allocate_buffer(8);
        upload_bytes(buffer, runtime_kind, 4);
        OK(MPI_File_write_at(file, 0, buffer, 4, MPI_CHAR, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, buffer + 4, 4, MPI_CHAR, MPI_STATUS_IGNORE));
        SAME_BYTES(runtime_kind, get_shadow(buffer + 4), 4);
        CONTAINS(get_hint_value(file, "mpi_memory_alloc_kinds"), runtime_kind);
        EQUAL(0, gpu->invalid_initializations);
        free_buffer(buffer, 8);
    }
    close_file(&file);
}

static void every_call(void)
{
    for (int way = 0; way < ACCESSES; way++) {
        for (int i = 0; i < 2 * RUNTIME_COUNT; i++) {
            select_runtime(i);
            run_round_trip((struct round_trip){way, MPI_INT, i < RUNTIME_COUNT ? 6 : 6000,
                                               .file_extent = i % 2 * SHORT_EXTENT});
        }
        select_runtime(way);
        run_round_trip((struct round_trip){way, MPI_INT, LARGE / 4, .file_extent = SHORT_EXTENT});
        AT_MOST(32, write_counts.copies);
        AT_MOST(32, read_counts.copies);
        EQUAL(0, write_counts.pageable_copies + read_counts.pageable_copies);
        EQUAL(LARGE, read_counts.bytes_to_device);
    }
}

static void copies_overlap_the_io_without_a_thread(void)
{
    for (int i = 0; i < RUNTIME_COUNT; i++) {
        select_runtime(i);
        run_round_trip((struct round_trip){AT, MPI_BYTE, .count = 6 * MIB});
        for (int is_write = 0; is_write < 2; is_write++) {
            const struct mock_counts *counts = is_write ? &write_counts : &read_counts;
            EQUAL(6, counts->copies);
            EQUAL(6 * MIB, counts->bytes_to_device + counts->bytes_to_host);
            EQUAL(4, counts->max_queue_length);
            EQUAL(0, counts->calls_from_other_threads + counts->pageable_copies);
        }
        EQUAL(0, read_counts.created_streams);
    }
}

/* Call limits are for a contiguous view and blocking independent calls. */
static void datatypes_take_few_calls(void)
{
    struct {
        MPI_Datatype type;
        int count;
        long max_write_copies, max_read_copies;
        bool is_regular; /* so that no hole crosses the bus */
    } rows[] = {
        {make_vector(LARGE / 8, 2, 4), 1, 3, 3, true},
        {make_vector(60, 1, 50000), 1, 1, 1, true},
        {make_vector(600, 1, -3), 1, 1, 600, false},
        {make_interior(6, 48, 60), 1, 6, 6, true},
        {make_record(), LARGE / SHORT_EXTENT, 24, 24, true},
        {make_list(60000, false), 1, 2, 60000, false},
        {make_list(150000, true), 1, 1, 150000, false},
    };
    for (int i = 0; i < LENGTH(rows); i++) {
        int size;
        OK(MPI_Type_size(rows[i].type, &size));
        size *= rows[i].count;
        for (int runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
            select_runtime(runtime);
            set_context("%s, row %d", runtime_kind, i);
            run_round_trip((struct round_trip){AT, rows[i].type, .count = rows[i].count});
            AT_MOST(rows[i].max_write_copies, write_counts.copies);
            AT_MOST(rows[i].max_read_copies, read_counts.copies);
            if (rows[i].is_regular)
                EQUAL(size, write_counts.bytes_to_host);
            EQUAL(0, write_counts.bytes_to_device);
            EQUAL(size, read_counts.bytes_to_device);
            EQUAL(0, read_counts.bytes_to_host);
        }
        select_runtime(i);
        run_round_trip((struct round_trip){i % 2 ? IAT_ALL : AT_ALL, rows[i].type, rows[i].count,
                                           SHORT_EXTENT, .is_external32 = i / 2 % 2});
        OK(MPI_Type_free(&rows[i].type));
    }
}

static void random_types(void)
{
    for (int i = 0; i < 2; i++) {
        select_runtime(i ? HIP : CUDA);
        run_random_round_trips(long_run ? 1000 : i ? 10 : 30);
    }
}

static void collective_calls_copy_straight_to_the_staging_area(void)
{
    enum { PLANE_COUNT = 10, ROW_COUNT = 256, SIZE = PLANE_COUNT * ROW_COUNT * LONG_EXTENT };
    MPI_Datatype type = make_interior(PLANE_COUNT, ROW_COUNT, LONG_EXTENT / 4);
    select_runtime(CUDA);
    run_round_trip(
        (struct round_trip){AT_ALL, type, 1, LONG_EXTENT, .hints = "romio_cb_read=enable"});
    for (int is_write = 0; is_write < 2; is_write++) {
        const struct mock_counts *counts = is_write ? &write_counts : &read_counts;
        CHECK(counts->host_strided_copies >= PLANE_COUNT);
        AT_MOST(5 * PLANE_COUNT, counts->copies);
        EQUAL(SIZE, counts->bytes_to_device + counts->bytes_to_host);
        EQUAL(0, counts->pageable_copies);
    }
    OK(MPI_Type_free(&type));
}

/* A communicator's shared memory is cached after its last file, until others displace it. */
static void staging_area_is_unpinned_with_its_segment(void)
{
    enum { SIZE = 2 * LARGE };
    MPI_Comm reversed;
    select_runtime(CUDA);
    char *buffer = allocate_buffer(SIZE);
    OK(MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed));
    MPI_File file = open_file(reversed, "file", NEW_FILE, "");
    interleaved_view(file, LONG_EXTENT, rank, ranks);
    OK(MPI_File_write_at(file, 0, buffer, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    const long pinned_bytes = gpu->pinned_bytes;
    OK(MPI_File_write_at_all(file, 0, buffer, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(pinned_bytes + 4 * MIB, gpu->pinned_bytes);
    close_file(&file);
    for (int shift = 1; shift < 3; shift++) {
        MPI_Comm rotated;
        OK(MPI_Comm_split(MPI_COMM_WORLD, 0, (rank + shift) % ranks, &rotated));
        file = open_file(rotated, "file", MPI_MODE_RDONLY, "");
        close_file(&file);
        OK(MPI_Comm_free(&rotated));
    }
    EQUAL(pinned_bytes, gpu->pinned_bytes);
    OK(MPI_Comm_free(&reversed));
    free_buffer(buffer, SIZE);
}

static void nonblocking_calls_do_not_wait_for_kernels(void)
{
    MPI_Datatype types[] = {make_vector(1, LARGE / 4, 1), make_vector(LARGE / 16, 2, 4),
                            make_list(6000, true)};
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    interleaved_view(file, LONG_EXTENT, rank, ranks);
    for (int i = 0; i < 4 * LENGTH(types) * RUNTIME_COUNT; i++) {
        const int type_index = i / 4 % LENGTH(types);
        select_runtime(i / 4 / LENGTH(types));
        char *buffer = allocate_buffer(LARGE);
        struct call call = {&accesses[i % 2 ? IAT_ALL : IAT], i % 4 < 2, false, file, 0, buffer, 1,
                            .type = types[type_index]};
        gpu->start_kernel(buffer, 0, 0);
        run_gpu_call(&call);
        EQUAL(0, gpu->counts.busy_stream_waits);
        gpu->finish_kernels();
        free_buffer(buffer, LARGE);
    }
    close_file(&file);
    for (int i = 0; i < LENGTH(types); i++)
        OK(MPI_Type_free(&types[i]));
}

static void blocking_calls_wait_for_the_default_stream(void)
{
    const enum way ways[] = {AT, AT_ALL, AT_ALL_BEGIN};
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    for (int i = 0; i < 4 * LENGTH(ways); i++) {
        select_runtime(i % 2 ? HIP : CUDA);
        struct mock_memory *memory = gpu->allocate(4, i / 2 % 2 ? MOCK_MANAGED : MOCK_DEVICE, 1);
        struct call call = {&accesses[ways[i / 4]], true, false,           file, 4LL * rank,
                            memory->address,        4,    .type = MPI_CHAR};
        gpu->start_kernel(memory->address, 4, 'a');
        run_gpu_call(&call);
        gpu->start_kernel(memory->address, 4, 'b');
        call.write = false;
        run_gpu_call(&call);
        gpu->finish_kernels();
        SAME_BYTES("aaaa", memory->shadow, 4);
        gpu->release(memory);
    }
    close_file(&file);
}

static void nonblocking_write_sees_a_preceding_upload(void)
{
    select_runtime(CUDA);
    char *buffer = allocate_buffer(4);
    const char name[] = {(char)('a' + rank), '\0'};
    MPI_File file = open_file(MPI_COMM_SELF, name, NEW_FILE, "");
    struct call call = {&accesses[IAT], true, false, file, 0, buffer, 4, .type = MPI_CHAR};
    gpu->start_kernel(buffer, 4, 'a');
    gpu->uploads_in_flight = 1;
    run_gpu_call(&call);
    close_file(&file);
    FILE_EQUALS(name, "aaaa", 4);
    free_buffer(buffer, 4);
}

/* The device already has one of its five channels. */
static void pinned_memory_is_bounded(void)
{
    for (int i = 0; i < RUNTIME_COUNT; i++) {
        select_runtime(i);
        const long pinned_bytes = gpu->pinned_bytes;
        run_concurrent_requests();
        AT_MOST(4, gpu->counts.created_streams);
        EQUAL(0, gpu->counts.pageable_copies);
        AT_MOST(4 * 4 * MIB, gpu->pinned_bytes - pinned_bytes);
    }
}

enum { THREAD_COUNT = 7, THREAD_BYTES = 3 * MIB / 2 };

struct thread_transfer {
    MPI_File file;
    MPI_Offset offset;
    char *buffer;
    pthread_t thread;
};

static void *write_and_read_back(void *argument)
{
    const struct thread_transfer *transfer = argument;
    OK(MPI_File_write_at(transfer->file, transfer->offset, transfer->buffer, THREAD_BYTES, MPI_BYTE,
                         MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(transfer->file, transfer->offset, transfer->buffer + THREAD_BYTES,
                        THREAD_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(gpu->is_thread_restored());
    return NULL;
}

static void threads_share_the_channels(void)
{
    struct thread_transfer transfers[THREAD_COUNT];
    select_runtime(CUDA);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    for (int i = 0; i < THREAD_COUNT; i++) {
        unsigned char *bytes = new_pattern(THREAD_BYTES, i);
        transfers[i] =
            (struct thread_transfer){file, (MPI_Offset)(rank * THREAD_COUNT + i) * THREAD_BYTES,
                                     .buffer = allocate_buffer((size_t)2 * THREAD_BYTES)};
        upload_bytes(transfers[i].buffer, bytes, THREAD_BYTES);
        free(bytes);
    }
    for (int i = 0; i < THREAD_COUNT; i++)
        EQUAL(0, pthread_create(&transfers[i].thread, NULL, write_and_read_back, &transfers[i]));
    for (int i = 0; i < THREAD_COUNT; i++) {
        EQUAL(0, pthread_join(transfers[i].thread, NULL));
        const char *shadow = get_shadow(transfers[i].buffer);
        SAME_BYTES(shadow, shadow + THREAD_BYTES, THREAD_BYTES);
        free_buffer(transfers[i].buffer, (size_t)2 * THREAD_BYTES);
    }
    close_file(&file);
}

/* The contiguous range, some rows of the vector and some extents of the list cross blocks. */
static void buffers_span_physical_blocks(void)
{
    MPI_Datatype types[] = {make_vector(1, LARGE / 4, 1), make_vector(3000, 100, 103),
                            make_list(6000, true)};
    block_size = 64 * KIB;
    for (int i = 0; i < LENGTH(types) * RUNTIME_COUNT; i++) {
        select_runtime(RUNTIME_COUNT + i);
        run_round_trip((struct round_trip){AT, types[i / RUNTIME_COUNT], .count = 1});
        AT_MOST(80, write_counts.copies);
        if (i / RUNTIME_COUNT < 2)
            AT_MOST(80, read_counts.copies);
    }
    block_size = 0;
    for (int i = 0; i < LENGTH(types); i++)
        OK(MPI_Type_free(&types[i]));
}

static void one_type_spans_host_memory_and_two_devices(void)
{
    static char header[4];
    char trailer[4], *addresses[] = {header, NULL, NULL, trailer};
    for (int i = 0; i < RUNTIME_COUNT; i++) {
        select_runtime(i);
        addresses[1] = allocate_buffer(4);
        ordinal = 1;
        addresses[2] = allocate_buffer(4);
        run_scattered_round_trip(addresses, LENGTH(addresses));
        EQUAL(2, write_counts.copies);
        free_buffer(addresses[1], 4);
        free_buffer(addresses[2], 4);
    }
}

static void managed_and_pinned_memory_are_used_in_place(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    for (int i = 0; i < 4 * RUNTIME_COUNT; i++) {
        select_runtime(i);
        struct mock_memory *memory =
            gpu->allocate(MIB, i < 2 * RUNTIME_COUNT ? MOCK_MANAGED : MOCK_PINNED, ordinal);
        OK(MPI_File_write_at(file, rank * MIB, memory->address, MIB, MPI_BYTE, MPI_STATUS_IGNORE));
        EQUAL(0, gpu->counts.copies);
        gpu->release(memory);
    }
    close_file(&file);
}

static void end_of_file_leaves_the_rest(void)
{
    enum { FILE_SIZE = 3 * MIB / 2 + 4 };
    unsigned char *expected = new_pattern(LARGE, 1);
    memset(expected + FILE_SIZE, 0, LARGE - FILE_SIZE);
    if (rank == 0)
        put_file("file", expected, FILE_SIZE);
    barrier();
    MPI_File file = open_file(MPI_COMM_WORLD, "file", MPI_MODE_RDONLY, "romio_cb_read=enable");
    for (int way = AT; way <= AT_ALL_BEGIN; way++) {
        select_runtime(way);
        char *buffer = allocate_buffer(LARGE);
        struct call call = {&accesses[way], false, false, file, 0, buffer, LARGE, .type = MPI_BYTE};
        set_detail("%s", call_name(&call));
        run_gpu_call(&call);
        EQUAL(FILE_SIZE, get_byte_count(&call.status));
        SAME_BYTES(expected, get_shadow(buffer), LARGE);
        free_buffer(buffer, LARGE);
    }
    close_file(&file);
    free(expected);
}

static void check_failures_of_call(struct call *call)
{
    const bool is_failing_rank = rank == ranks - 1;
    set_detail("%s", call_name(call));
    run_gpu_call(call);
    for (long number = reduce(is_failing_rank ? gpu->counts.copies : 0, MPI_MAX); number > 0;
         number -= 1 + number / 4) {
        gpu->reset_counts();
        gpu->failing_operation = is_failing_rank ? number : 0;
        gpu->fails_when_executed = !gpu->fails_when_executed;
        int code = call_run(call);
        /* A nonblocking collective that MPI would not progress runs as independent I/O. */
        bool is_shared = call->access->collective &&
                         (call->access->completion == BLOCKING || code != MPI_SUCCESS);
        CLASS(is_failing_rank || is_shared ? MPI_ERR_BUFFER : MPI_SUCCESS, code);
        if (code != MPI_SUCCESS)
            CONTAINS(brio_last_error(), runtime_kind);
        CHECK(gpu->is_thread_restored() && gpu->is_idle());
    }
    gpu->failing_operation = 0;
}

/* Only the last rank's GPU fails. An independent read that is cut short fails in its last flush. */
static void failure_of_each_copy_is_reported(void)
{
    MPI_Datatype list = make_list(6000, true);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    interleaved_view(file, SHORT_EXTENT, rank, ranks);
    for (int i = 0; i < 9; i++) {
        select_runtime(i);
        const bool is_cut_short = i == 8;
        char *buffer = allocate_buffer(LARGE);
        struct call call = {&accesses[i / 2 % 4],
                            i % 2 == 0 && !is_cut_short,
                            false,
                            file,
                            is_cut_short ? LARGE - 100 : 0,
                            buffer,
                            LARGE,
                            .type = MPI_BYTE};
        check_failures_of_call(&call);
        if (i % RUNTIME_COUNT == CUDA) {
            call.count = 1;
            call.type = list;
            check_failures_of_call(&call);
        }
        free_buffer(buffer, LARGE);
    }
    close_file(&file);
    OK(MPI_Type_free(&list));
}

static void rejected_2d_copies_go_row_by_row(void)
{
    MPI_Datatype type = make_vector(60, 1, 50000);
    for (int i = 0; i < RUNTIME_COUNT; i++) {
        select_runtime(i);
        gpu->rejects_2d = true;
        run_round_trip((struct round_trip){AT, type, .count = 1});
        EQUAL(60, read_counts.copies);
        gpu->rejects_2d = false;
    }
    OK(MPI_Type_free(&type));
}

/* A reset also makes Brio pin again, which the runtime may then reject. */
static void transfers_work_after_a_device_reset(void)
{
    MPI_Datatype type = make_list(6000, true);
    for (int i = 0; i < 4; i++) {
        select_runtime(i < 2 ? CUDA : HIP);
        gpu->reset_devices();
        gpu->rejects_pinning = i % 2 == 0;
        run_round_trip((struct round_trip){AT, type, .count = 1});
        EQUAL(1, write_counts.created_streams);
        run_round_trip((struct round_trip){AT_ALL, MPI_INT, LARGE / 2, .file_extent = LONG_EXTENT});
    }
    OK(MPI_Type_free(&type));
}

static const struct test_case cases[] = {
    CASE(runtimes_are_found_when_loaded_late, 1),
    CASE(every_call, 1),
    CASE(copies_overlap_the_io_without_a_thread, 1),
    CASE(datatypes_take_few_calls, 1),
    CASE(random_types, 1),
    CASE(collective_calls_copy_straight_to_the_staging_area, 2),
    CASE(staging_area_is_unpinned_with_its_segment, 3),
    CASE(nonblocking_calls_do_not_wait_for_kernels, 1),
    CASE(blocking_calls_wait_for_the_default_stream, 1),
    CASE(nonblocking_write_sees_a_preceding_upload, 1),
    CASE(pinned_memory_is_bounded, 1),
    THREADED_CASE(threads_share_the_channels),
    CASE(buffers_span_physical_blocks, 1),
    CASE(one_type_spans_host_memory_and_two_devices, 1),
    CASE(managed_and_pinned_memory_are_used_in_place, 1),
    CASE(end_of_file_leaves_the_rest, 1),
    CASE(failure_of_each_copy_is_reported, 1),
    CASE(rejected_2d_copies_go_row_by_row, 1),
    CASE(transfers_work_after_a_device_reset, 1),
    {0},
};

int main(int argc, char **argv)
{
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
