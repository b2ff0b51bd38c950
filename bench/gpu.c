/*
 * gpu.c - time MPI-IO from CUDA device memory, and verify every byte. gpu.py runs it.
 *
 *   gpu DIRECTORY MIB_PER_RANK REPETITIONS WORKLOAD SOURCE...
 *
 * A source says how the buffer reaches MPI-IO:
 *   device   the device pointer itself
 *   staged   the application copies the whole buffer through pinned host memory
 *   host     the data is already in pinned host memory
 *
 * Prints "WORKLOAD SERVER" and the seconds of each source's write, then of each one's read; or
 * "WORKLOAD WRONG". A time is from open to close on the slowest rank, and the median of the
 * repetitions, in which the sources take turns.
 */
#include "bench/common/gpu_driver.h"
#include "bench/common/harness.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HOLE = -1, POISON = 0xDEAD, SMALL_CALL_WORDS = 512, MAX_REPETITIONS = 99 };
enum { KERNEL_TIMEOUT_MS = 1000, MAX_SOURCES = 3 };
enum method { COLLECTIVE, SMALL_CALLS, OVERLAP };

struct layout {
    MPI_Datatype file_type, memory_type;
    MPI_Offset displacement;
    int count;
    long word_count;  /* of the buffer */
    long *file_index; /* the file word of each buffer word, or HOLE */
};

static struct layout layout;
static enum method method;
static char path[PATH_MAX], *device_buffer, *pinned_buffer;
static const char *implementation;
static struct slow_kernel kernel;
static void *kernel_stream;

static uint64_t hash_index(long index)
{
    uint64_t product = (uint64_t)(index + 1) * 0x9E3779B97F4A7C15U;
    return product ^ product >> 29;
}

static void initialize_layout(long word_count, long data_word_count)
{
    layout =
        (struct layout){MPI_UINT64_T,         MPI_UINT64_T, rank * data_word_count * WORD,
                        (int)data_word_count, word_count,   allocate(word_count, sizeof(long))};
    for (long i = 0; i < word_count; i++)
        layout.file_index[i] = HOLE;
}

static void make_slab(long word_count)
{
    initialize_layout(word_count, word_count);
    for (long i = 0; i < word_count; i++)
        layout.file_index[i] = rank * word_count + i;
}

static void make_small_slab(long word_count)
{
    make_slab(word_count / 16);
}

/* A 3-D array split along its fastest axis, with 2 ghost cells around each rank's block. */
static void make_ghost3d(long word_count)
{
    const int nx = 256, ny = 256, nz = (int)(word_count / nx / ny);
    int global[] = {nz, ny, nx * ranks}, local[] = {nz, ny, nx}, start[] = {0, 0, nx * rank};
    int padded[] = {nz + 4, ny + 4, nx + 4}, inner[] = {2, 2, 2};
    initialize_layout((long)padded[0] * padded[1] * padded[2], word_count);
    for (long z = 0; z < nz; z++)
        for (long y = 0; y < ny; y++)
            for (long x = 0; x < nx; x++)
                layout.file_index[((z + 2) * padded[1] + y + 2) * padded[2] + x + 2] =
                    (z * ny + y) * global[2] + start[2] + x;
    MPI_Type_create_subarray(3, global, local, start, MPI_ORDER_C, MPI_UINT64_T, &layout.file_type);
    MPI_Type_create_subarray(3, padded, local, inner, MPI_ORDER_C, MPI_UINT64_T,
                             &layout.memory_type);
    MPI_Type_commit(&layout.file_type);
    MPI_Type_commit(&layout.memory_type);
    layout.count = 1;
    layout.displacement = 0;
}

/* One 8-byte member of an array of 64-byte structs. */
static void make_field(long word_count)
{
    initialize_layout(word_count, word_count / 8);
    for (long i = 0; i < word_count / 8; i++)
        layout.file_index[8 * i] = rank * (word_count / 8) + i;
    MPI_Type_create_resized(MPI_UINT64_T, 0, 8L * WORD, &layout.memory_type);
    MPI_Type_commit(&layout.memory_type);
}

/* 32-byte particles in a permuted order, as after a sort by cell. */
static void make_particles(long word_count)
{
    const int count = (int)(word_count / 16 / 4);
    int *displacements = allocate(count, sizeof *displacements);
    initialize_layout(4L * count, 4L * count);
    for (int i = 0; i < count; i++)
        displacements[i] = 4 * i;
    for (int i = count - 1; i > 0; i--) {
        int other = (int)(hash_index(i) % (uint64_t)(i + 1)), swapped = displacements[i];
        displacements[i] = displacements[other];
        displacements[other] = swapped;
    }
    for (int i = 0; i < count; i++)
        for (int word = 0; word < 4; word++)
            layout.file_index[displacements[i] + word] = 4 * ((long)rank * count + i) + word;
    MPI_Type_create_indexed_block(count, 4, displacements, MPI_UINT64_T, &layout.memory_type);
    MPI_Type_commit(&layout.memory_type);
    layout.count = 1;
    free(displacements);
}

static const struct workload {
    const char *name;
    void (*make_layout)(long word_count);
    enum method method;
} workloads[] = {{"slab", make_slab, COLLECTIVE},
                 {"ghost3d", make_ghost3d, COLLECTIVE},
                 {"small-calls", make_small_slab, SMALL_CALLS},
                 {"overlap", make_small_slab, OVERLAP},
                 {"field", make_field, COLLECTIVE},
                 {"particles", make_particles, COLLECTIVE},
                 {0}};

static void access_file(MPI_File file, bool is_write, char *buffer)
{
    MPI_Request request;
    if (method == OVERLAP) {
        launch_slow_kernel(&kernel, kernel_stream, KERNEL_TIMEOUT_MS, NULL, 0, 0);
        MPI_File_iwrite_at(file, 0, buffer, layout.count, layout.memory_type, &request);
        // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows no MPI-IO call
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (method == COLLECTIVE && is_write) {
        MPI_File_write_all(file, buffer, layout.count, layout.memory_type, MPI_STATUS_IGNORE);
    } else if (method == COLLECTIVE) {
        MPI_File_read_all(file, buffer, layout.count, layout.memory_type, MPI_STATUS_IGNORE);
    }
    for (long i = 0; method == SMALL_CALLS && i < layout.word_count; i += SMALL_CALL_WORDS) {
        char *block = buffer + i * WORD;
        if (is_write)
            MPI_File_write_at(file, i, block, SMALL_CALL_WORDS, MPI_UINT64_T, MPI_STATUS_IGNORE);
        else
            MPI_File_read_at(file, i, block, SMALL_CALL_WORDS, MPI_UINT64_T, MPI_STATUS_IGNORE);
    }
}

static double time_transfer(const char *source, bool is_write)
{
    const size_t size = (size_t)layout.word_count * WORD;
    const bool is_staged = strcmp(source, "staged") == 0;
    const bool has_holes = layout.memory_type != MPI_UINT64_T;
    MPI_File file;
    const double start = start_clock();
    MPI_File_open(MPI_COMM_WORLD, path,
                  is_write ? MPI_MODE_CREATE | MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL,
                  &file);
    if (!implementation)
        implementation = get_implementation(file);
    MPI_File_set_view(file, layout.displacement, MPI_UINT64_T, layout.file_type, "native",
                      MPI_INFO_NULL);
    /* A staged read must preserve the holes of the buffer, so it copies both ways. */
    if (is_staged && (is_write || has_holes))
        CUDA(cuMemcpy, pinned_buffer, device_buffer, size);
    access_file(file, is_write, strcmp(source, "device") == 0 ? device_buffer : pinned_buffer);
    if (is_staged && !is_write)
        CUDA(cuMemcpy, device_buffer, pinned_buffer, size);
    MPI_File_close(&file);
    const double seconds = stop_clock(start);
    stop_slow_kernel(&kernel);
    return seconds;
}

static long count_wrong_file_words(void)
{
    enum { BLOCK_WORDS = 256 };
    uint64_t block[BLOCK_WORDS] = {0};
    long wrong_count = 0, block_start = -1;
    int fd = open(path, O_RDONLY);
    check_errno(fd >= 0, path);
    for (long i = 0; i < layout.word_count; i++) {
        const long index = layout.file_index[i];
        if (index == HOLE)
            continue;
        if (index - index % BLOCK_WORDS != block_start) {
            block_start = index - index % BLOCK_WORDS;
            memset(block, 0, sizeof block);
            check_errno(pread(fd, block, sizeof block, block_start * WORD) >= 0, path);
        }
        wrong_count += block[index % BLOCK_WORDS] != hash_index(index);
    }
    check_errno(close(fd) == 0, path);
    return wrong_count;
}

/* Gives the source's buffer the contents `initial`, and the other one zeros. */
static void reset_buffers(const char *source, const uint64_t *initial)
{
    const size_t size = (size_t)layout.word_count * WORD;
    memcpy(pinned_buffer, initial, size);
    if (strcmp(source, "host") == 0)
        return;
    CUDA(cuMemcpy, device_buffer, pinned_buffer, size);
    memset(pinned_buffer, 0, size);
}

static bool is_result_correct(const char *source, bool is_write, const uint64_t *expected)
{
    const size_t size = (size_t)layout.word_count * WORD;
    if (!is_write && strcmp(source, "host") != 0)
        CUDA(cuMemcpy, pinned_buffer, device_buffer, size);
    int is_correct =
        is_write ? count_wrong_file_words() == 0 : memcmp(pinned_buffer, expected, size) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &is_correct, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return is_correct;
}

/*
 * Sets each source's median, and returns whether the bytes were correct. The first repetition
 * warms up and is verified. It counts only if it takes over a second, and is then the only one.
 */
static bool measure_direction(bool is_write, char *const *sources, int source_count,
                              long repetition_count, double *medians)
{
    uint64_t *expected = allocate(layout.word_count, WORD);
    uint64_t *poisoned = allocate(layout.word_count, WORD);
    double seconds[MAX_SOURCES][MAX_REPETITIONS + 1];
    bool is_correct = true;
    for (long i = 0; i < layout.word_count; i++) {
        poisoned[i] = POISON;
        expected[i] = layout.file_index[i] == HOLE ? POISON : hash_index(layout.file_index[i]);
    }
    for (long repetition = 0; repetition <= repetition_count; repetition++)
        for (int i = 0; i < source_count; i++) {
            if (repetition > 0 && seconds[i][0] > 1) {
                seconds[i][repetition] = seconds[i][0];
                continue;
            }
            reset_buffers(sources[i], is_write ? expected : poisoned);
            if (is_write && rank == 0)
                (void)unlink(path); /* absent at first */
            seconds[i][repetition] = time_transfer(sources[i], is_write);
            if (repetition == 0 || repetition == repetition_count)
                is_correct &= is_result_correct(sources[i], is_write, expected);
        }
    for (int i = 0; i < source_count; i++) {
        medians[i] = compute_median(&seconds[i][1], repetition_count);
    }
    free(expected);
    free(poisoned);
    return is_correct;
}

static void initialize_gpu(void)
{
    const int device_count = load_cuda_driver();
    if (device_count == 0)
        fail("libcuda.so.1 is missing, or finds no GPU");
    select_cuda_device(0); /* a GPU-aware MPI looks for a context in MPI_Init */
    start_mpi();
    select_cuda_device(rank % device_count);
    kernel = load_slow_kernel();
    CUDA(cuStreamCreate, &kernel_stream, 0);
}

int main(int argc, char **argv)
{
    const int source_count = argc - 5;
    const struct workload *workload = workloads;
    double medians[2 * MAX_SOURCES];
    if (source_count < 1 || source_count > MAX_SOURCES)
        fail("usage: gpu DIRECTORY MIB_PER_RANK REPETITIONS WORKLOAD device|staged|host...");
    while (workload->name && strcmp(workload->name, argv[4]) != 0)
        workload++;
    if (!workload->name)
        fail("there is no workload '%s'", argv[4]);
    const long mib = parse_number(argv[2], 8192, "MIB_PER_RANK");
    const long repetition_count = parse_number(argv[3], MAX_REPETITIONS, "REPETITIONS");
    (void)snprintf(path, sizeof path, "%s/gpu.dat", argv[1]);

    initialize_gpu();
    workload->make_layout(mib * MIB / WORD);
    method = workload->method;
    CUDA(cuMemAlloc_v2, &device_buffer, (size_t)layout.word_count * WORD);
    CUDA(cuMemHostAlloc, &pinned_buffer, (size_t)layout.word_count * WORD, 0);
    const int direction_count = method == OVERLAP ? 1 : 2;
    bool is_correct = true;
    for (long i = 0; i < direction_count; i++)
        is_correct &= measure_direction(i == 0, argv + 5, source_count, repetition_count,
                                        medians + i * source_count);
    if (rank == 0) {
        printf("%s %s", workload->name, is_correct ? implementation : "WRONG");
        for (int i = 0; i < direction_count * source_count; i++)
            printf(" %.6f", medians[i]);
        printf("\n");
        check_errno(unlink(path) == 0, path);
    }
    MPI_Finalize();
    return !is_correct;
}
