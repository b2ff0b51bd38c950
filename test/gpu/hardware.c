/*
 * hardware.c - MPI-IO from and into the memory of a real NVIDIA GPU. `make check-gpu` runs it.
 *
 * It uses the CUDA driver only, so hardware.sh can also run it on the mock. No case asserts a time.
 */
#include "bench/common/gpu_driver.h"
#include "brio.h"
#include "test/gpu/round_trip.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum allocator { MALLOC, POOL, MAPPED_BLOCKS, MANAGED, PINNED, ALLOCATOR_COUNT };
enum { BLOCK_SIZE = 2 * MIB, KERNEL_TIMEOUT_MS = 5000 };

static enum allocator allocator;
static int device_count, current_device;

static void select_allocator(int value)
{
    static const char *const names[] = {"cuMemAlloc", "cuMemAllocAsync", "cuMemMap",
                                        "cuMemAllocManaged", "cuMemHostAlloc"};
    allocator = value;
    set_context("memory from %s", names[allocator]);
}

static size_t round_to_blocks(size_t size)
{
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
}

/* One address range over several physical blocks, as PyTorch's expandable segments are. */
static char *map_blocks(size_t size)
{
    enum { TYPE_PINNED = 1, LOCATION_DEVICE = 1, ACCESS_READ_WRITE = 3 };
    const int properties[8] = {TYPE_PINNED, 0, LOCATION_DEVICE, current_device};
    const int access[3] = {LOCATION_DEVICE, current_device, ACCESS_READ_WRITE};
    char *buffer;
    CUDA(cuMemAddressReserve, &buffer, size, 0, NULL, 0);
    for (size_t offset = 0; offset < size; offset += BLOCK_SIZE) {
        uint64_t handle = 0;
        CUDA(cuMemCreate, &handle, BLOCK_SIZE, properties, 0);
        CUDA(cuMemMap, buffer + offset, BLOCK_SIZE, 0, handle, 0);
        CUDA(cuMemRelease, handle);
    }
    CUDA(cuMemSetAccess, buffer, size, access, 1);
    return buffer;
}

char *allocate_buffer(size_t size)
{
    enum { ATTACH_GLOBAL = 1 };
    char *buffer;
    if (allocator == MAPPED_BLOCKS)
        return map_blocks(round_to_blocks(size));
    if (allocator == MALLOC)
        CUDA(cuMemAlloc_v2, &buffer, size);
    else if (allocator == POOL)
        CUDA(cuMemAllocAsync, &buffer, size, NULL);
    else if (allocator == MANAGED)
        CUDA(cuMemAllocManaged, &buffer, size, ATTACH_GLOBAL);
    else
        CUDA(cuMemHostAlloc, &buffer, size, 0);
    return buffer;
}

void free_buffer(char *buffer, size_t size)
{
    if (allocator == MAPPED_BLOCKS) {
        CUDA(cuMemUnmap, buffer, round_to_blocks(size));
        CUDA(cuMemAddressFree, buffer, round_to_blocks(size));
    } else if (allocator == PINNED) {
        CUDA(cuMemFreeHost, buffer);
    } else {
        CUDA(cuMemFree_v2, buffer);
    }
}

void upload_bytes(char *buffer, const void *bytes, size_t size)
{
    CUDA(cuMemcpy, buffer, bytes, size);
    EQUAL(0, cuda.cuCtxSynchronize());
}

void download_bytes(void *bytes, const char *buffer, size_t size)
{
    CUDA(cuMemcpy, bytes, buffer, size);
}

void run_gpu_call(struct call *call)
{
    void *context_before, *context_after;
    CUDA(cuCtxGetCurrent, &context_before);
    OK(call_run(call));
    CUDA(cuCtxGetCurrent, &context_after);
    CHECK(context_before == context_after);
}

/* The first case, so that Brio creates its streams and pins its buffers while the kernel runs. */
static void nonblocking_writes_complete_during_a_kernel(void)
{
    MPI_Datatype types[] = {make_vector(1, LARGE / 4, 1), make_vector(LARGE / 16, 2, 4),
                            make_list(60000, true)};
    const struct slow_kernel kernel = load_slow_kernel();
    void *streams[2] = {NULL};
    CUDA(cuStreamCreate, &streams[1], 0);
    select_allocator(MALLOC);
    char *buffer = allocate_buffer(LARGE);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    interleaved_view(file, LONG_EXTENT, rank, ranks);
    for (int i = 0; i < 4 * LENGTH(types); i++) {
        struct call call = {&accesses[i % 2 ? IAT_ALL : IAT],
                            true,
                            false,
                            file,
                            0,
                            buffer,
                            1,
                            .type = types[i / 4]};
        void *stream = streams[i / 2 % 2];
        set_detail("%s of type %d", call_name(&call), i / 4);
        launch_slow_kernel(&kernel, stream, KERNEL_TIMEOUT_MS, buffer, 0, 0);
        run_gpu_call(&call);
        EQUAL(CUDA_NOT_READY, cuda.cuStreamQuery(stream));
        stop_slow_kernel(&kernel);
    }
    close_file(&file);
    free_buffer(buffer, LARGE);
    for (int i = 0; i < LENGTH(types); i++)
        OK(MPI_Type_free(&types[i]));
}

static void blocking_calls_wait_for_the_default_stream(void)
{
    enum { SIZE = 8192, DELAY_MS = 20 };
    const struct slow_kernel kernel = load_slow_kernel();
    const enum way ways[] = {AT, AT_ALL, AT_ALL_BEGIN};
    char expected[SIZE], actual[SIZE];
    void *streams[2] = {NULL}; /* the default stream includes those that synchronize with it */
    CUDA(cuStreamCreate, &streams[1], 0);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    for (int i = 0; i < PINNED * LENGTH(ways); i++) {
        select_allocator(i / LENGTH(ways));
        char *buffer = allocate_buffer(SIZE);
        struct call call = {&accesses[ways[i % LENGTH(ways)]], true,   false, file,
                            (MPI_Offset)rank * SIZE,           buffer, SIZE,  .type = MPI_BYTE};
        set_detail("%s on stream %d", call_name(&call), i % 2);
        memset(expected, i + 1, SIZE);
        launch_slow_kernel(&kernel, streams[i % 2], DELAY_MS, buffer, SIZE, i + 1);
        run_gpu_call(&call);
        sync_barrier_sync(file);
        get_file("file", call.offset, actual, SIZE);
        SAME_BYTES(expected, actual, SIZE);
        launch_slow_kernel(&kernel, streams[i % 2], DELAY_MS, buffer, SIZE, 0);
        call.write = false;
        run_gpu_call(&call);
        download_bytes(actual, buffer, SIZE);
        SAME_BYTES(expected, actual, SIZE);
        free_buffer(buffer, SIZE);
    }
    close_file(&file);
}

/* cuMemcpy from pageable memory returns before the last bytes have arrived. */
static void nonblocking_write_sees_a_preceding_upload(void)
{
    enum { SIZE = 2 * MIB, TAIL = 64 };
    unsigned char *bytes = allocate(SIZE), actual[TAIL];
    select_allocator(MALLOC);
    char *buffer = allocate_buffer(SIZE);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    for (int i = 0; i < 100; i++) {
        struct call call = {
            &accesses[IAT],       true, false,           file, (MPI_Offset)rank * TAIL,
            buffer + SIZE - TAIL, TAIL, .type = MPI_BYTE};
        memset(bytes, i, SIZE);
        CUDA(cuMemcpy, buffer, bytes, SIZE);
        OK(call_run(&call));
        OK(MPI_File_read_at(file, call.offset, actual, TAIL, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(bytes, actual, TAIL);
    }
    close_file(&file);
    free_buffer(buffer, SIZE);
    free(bytes);
}

static void every_allocator_with_every_kind_of_type(void)
{
    struct round_trip trips[] = {{AT, make_vector(1, 6, 1), .count = 1},
                                 {AT, make_vector(1, LARGE / 2, 1), .count = 1},
                                 {AT, make_vector(LARGE / 8, 2, 4), .count = 1},
                                 {AT, make_vector(6000, 1, -3), .count = 1},
                                 {AT, make_interior(10, 256, LONG_EXTENT / 4), .count = 1},
                                 {AT, make_record(), .count = LARGE / SHORT_EXTENT},
                                 {AT, make_list(255 * 600, true), .count = 1}};
    for (int i = 0; i < ALLOCATOR_COUNT * LENGTH(trips); i++) {
        struct round_trip trip = trips[i % LENGTH(trips)];
        int size;
        OK(MPI_Type_size(trip.type, &size));
        select_allocator(i / LENGTH(trips));
        trip.way = i % 2 ? AT : IAT;
        trip.is_external32 = i % 3 == 0;
        run_round_trip(trip);
        trip.way = i % 4 ? AT_ALL : IAT_ALL;
        trip.is_external32 = false;
        trip.file_extent = size * trip.count % LONG_EXTENT ? SHORT_EXTENT : LONG_EXTENT;
        run_round_trip(trip);
    }
    for (int i = 0; i < LENGTH(trips); i++)
        OK(MPI_Type_free(&trips[i].type));
}

static void every_allocator_with_direct_io(void)
{
    for (int i = 0; i < ALLOCATOR_COUNT; i++) {
        select_allocator(i);
        run_round_trip(
            (struct round_trip){AT, MPI_BYTE, MIB, .hints = "direct_read=true direct_write=true"});
    }
}

static void random_types(void)
{
    select_allocator(MALLOC);
    run_random_round_trips(long_run ? 400 : 8);
    select_allocator(MAPPED_BLOCKS);
    run_random_round_trips(long_run ? 100 : 8);
}

static void concurrent_requests(void)
{
    select_allocator(POOL);
    run_concurrent_requests();
}

/* The two allocations are usually adjacent, and then two of the extents merge into one. */
static void one_type_spans_allocations(void)
{
    char header[4], *addresses[] = {header, NULL, NULL, NULL};
    select_allocator(MALLOC);
    char *first = allocate_buffer(512), *second = allocate_buffer(512);
    select_allocator(MANAGED);
    addresses[1] = first + 508;
    addresses[2] = second;
    addresses[3] = allocate_buffer(4);
    run_scattered_round_trip(addresses, LENGTH(addresses));
    run_scattered_round_trip(addresses + 1, 2);
    free_buffer(addresses[3], 4);
    free_buffer(first, 512);
    free_buffer(second, 512);
}

static void count_beyond_the_allocation_is_an_error(void)
{
    select_allocator(MAPPED_BLOCKS);
    char *buffer = allocate_buffer(BLOCK_SIZE);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    CLASS(MPI_ERR_BUFFER, MPI_File_write_at(file, 0, buffer, 1 << 30, MPI_INT, MPI_STATUS_IGNORE));
    CONTAINS(brio_last_error(), "exceeds its allocation");
    close_file(&file);
    free_buffer(buffer, BLOCK_SIZE);
}

/* Uses memory of the current context while device 0 is current, and beside that device's. */
static void use_second_context(void)
{
    MPI_Datatype type = make_list(6000, true);
    select_allocator(POOL);
    run_round_trip((struct round_trip){AT_ALL, type, 1, .file_extent = SHORT_EXTENT});
    select_allocator(MALLOC);
    run_round_trip((struct round_trip){IAT, type, .count = 1});
    char *addresses[2] = {allocate_buffer(4)};
    select_cuda_device(current_device = 0);
    addresses[1] = allocate_buffer(4);
    run_scattered_round_trip(addresses, 1);
    run_scattered_round_trip(addresses, 2);
    free_buffer(addresses[0], 4);
    free_buffer(addresses[1], 4);
    OK(MPI_Type_free(&type));
}

static void two_contexts(void)
{
    void *context;
    if (cuda.cuCtxCreate_v2(&context, 0, 0) == CUDA_NOT_SUPPORTED)
        skip_case("the driver creates no second context");
    else
        use_second_context();
}

static void two_devices(void)
{
    if (device_count < 2) {
        skip_case("there is one GPU");
        return;
    }
    select_cuda_device(current_device = 1);
    use_second_context();
}

static void device_reset(void)
{
    MPI_Datatype type = make_list(6000, true);
    select_allocator(MALLOC);
    for (int i = 0; i < 2; i++) {
        run_round_trip((struct round_trip){AT, type, .count = 1});
        run_round_trip((struct round_trip){AT_ALL, MPI_INT, LARGE / 2, .file_extent = LONG_EXTENT});
        CUDA(cuDevicePrimaryCtxReset_v2, 0);
        select_cuda_device(0);
    }
    OK(MPI_Type_free(&type));
}

static const struct test_case cases[] = {
    CASE(nonblocking_writes_complete_during_a_kernel, 1),
    CASE(blocking_calls_wait_for_the_default_stream, 1),
    CASE(nonblocking_write_sees_a_preceding_upload, 1),
    CASE(every_allocator_with_every_kind_of_type, 1),
    CASE(every_allocator_with_direct_io, 1),
    CASE(random_types, 1),
    CASE(concurrent_requests, 1),
    CASE(one_type_spans_allocations, 1),
    CASE(count_beyond_the_allocation_is_an_error, 1),
    CASE(two_contexts, 1),
    CASE(two_devices, 1),
    CASE(device_reset, 1),
    {0},
};

int main(int argc, char **argv)
{
    if ((device_count = load_cuda_driver()) == 0) {
        (void)fprintf(stderr, "%s: libcuda.so.1 is missing, or finds no GPU\n", argv[0]);
        return 1;
    }
    select_cuda_device(0);
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
