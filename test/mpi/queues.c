/* queues.c - the three back ends, and direct and cached I/O with nothing aligned. */
#include "brio.h"
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BLOCK = 4096, REGION = 40 * BLOCK + 123, DESCRIPTORS = 1024 };

static const char *const queues[] = {"io_uring", "libaio", "plain"};

static bool is_available(const char *queue)
{
#ifdef HAVE_LIBURING
    if (strcmp(queue, "io_uring") == 0) {
        int ring = (int)syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
        return ring >= 0 && close(ring) == 0;
    }
#endif
#ifdef HAVE_LIBAIO
    /* Destroying the context would take longer than the rest of the test. */
    if (strcmp(queue, "libaio") == 0)
        return syscall(SYS_io_setup, 1, &(aio_context_t){0}) == 0;
#endif
    return strcmp(queue, "plain") == 0;
}

static MPI_File open_with_queue(const char *queue, const char *extra_hints)
{
    char hints[128];
    (void)snprintf(hints, sizeof hints, "brio_queue=%s %s", queue, extra_hints);
    return open_file(MPI_COMM_WORLD, "file", NEW_FILE, hints);
}

static void queue_is_chosen_and_reported(void)
{
    for (int i = 0; i < LENGTH(queues); i++) {
        set_detail("%s", queues[i]);
        MPI_File file = open_with_queue(queues[i], "");
        EQUAL(is_available(queues[i]), strcmp(get_hint_value(file, "brio_queue"), queues[i]) == 0);
        close_file(&file);
    }
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    EQUAL(is_available("io_uring"), strcmp(get_hint_value(file, "brio_queue"), "io_uring") == 0);
    close_file(&file);
}

static bool has_direct_descriptor(const char *name)
{
    struct stat expected;
    struct stat found;
    EQUAL(0, stat(name, &expected));
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        if (fstat(descriptor, &found) == 0 && found.st_dev == expected.st_dev &&
            found.st_ino == expected.st_ino && (fcntl(descriptor, F_GETFL) & O_DIRECT))
            return true;
    return false;
}

static bool allows_direct_io(void)
{
    int descriptor = open("probe", O_CREAT | O_RDWR | O_DIRECT | O_CLOEXEC, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* The ranks' regions meet inside a block, and each transfer has its own misalignments. */
static void transfer_unaligned(MPI_File file, unsigned char *file_data, int index)
{
    static const int sizes[] = {1, 511, BLOCK, BLOCK + 1, 3 * BLOCK - 1, 8 * BLOCK, REGION};
    static const enum way ways[] = {AT, IAT, AT_ALL, IAT_ALL};
    int size = sizes[index % LENGTH(sizes)];
    int shift = (int[]){0, 1, 16, 512, 0}[index % 5];
    int aligned = (BLOCK - REGION * rank % BLOCK) % BLOCK;
    int start = size == REGION ? 0 : (int[]){aligned, aligned + 1, REGION - size}[index % 3];
    unsigned char *memory = aligned_alloc(BLOCK, 42 * BLOCK);
    CHECK(memory != NULL);
    unsigned char *region = file_data + (int64_t)REGION * rank;
    for (int i = 0; i < size; i++)
        region[start + i] = memory[shift + i] = get_pattern_byte(i, index);
    struct call call = {
        &accesses[ways[index % LENGTH(ways)]], true,           false, file,
        (MPI_Offset)REGION * rank + start,     memory + shift, size,  .type = MPI_BYTE};
    set_detail("%s of %d bytes at %d", call_name(&call), size, start);
    OK(call_run(&call));
    EQUAL(size, get_byte_count(&call.status));
    memset(memory, 0, 42 * BLOCK);
    call.write = false;
    OK(call_run(&call));
    EQUAL(size, get_byte_count(&call.status));
    SAME_BYTES(region + start, memory + shift, size);
    EQUAL(0, memory[shift + size]);
    get_file("file", (int64_t)REGION * rank, memory, REGION);
    SAME_BYTES(region, memory, REGION);
    free(memory);
}

/* A direct read gets whole blocks from the kernel, and must return only the file's bytes. */
static void read_across_the_end(MPI_File file)
{
    unsigned char *memory = aligned_alloc(BLOCK, 4 * BLOCK);
    unsigned char expected[2 * BLOCK];
    int64_t size = file_size("file");
    int64_t start = (size / BLOCK - 1) * BLOCK;
    CHECK(memory != NULL);
    get_file("file", start, expected, size - start);
    for (enum way way = AT; way <= AT_ALL_BEGIN; way++) {
        struct call call = {&accesses[way], false,  false,     file,
                            start,          memory, 4 * BLOCK, .type = MPI_BYTE};
        OK(call_run(&call));
        EQUAL(size - start, get_byte_count(&call.status));
        SAME_BYTES(expected, memory, size - start);
    }
    free(memory);
}

static void direct_io_unaligned(void)
{
    if (reduce(!allows_direct_io(), MPI_MAX)) {
        skip_case("the filesystem rejects O_DIRECT");
        return;
    }
    for (int q = 0; q < LENGTH(queues); q++) {
        unsigned char *file_data = new_pattern((int64_t)REGION * ranks, 200);
        if (rank == 0)
            put_file("file", file_data, (int64_t)REGION * ranks);
        barrier();
        MPI_File file = open_with_queue(queues[q], "direct_read=true direct_write=true");
        for (int i = 0; i < 35; i++)
            transfer_unaligned(file, file_data, 35 * q + i);
        CHECK(has_direct_descriptor("file"));
        barrier();
        EQUAL((int64_t)REGION * ranks, file_size("file"));
        read_across_the_end(file);
        close_file(&file);
        barrier();
        free(file_data);
    }
}

/* If coalesced with a short one, long requests would fail the alignment test and be cached. */
static void direct_io_does_not_coalesce_requests(void)
{
    enum { REQUESTS = 200, SIZE = 512 };
    MPI_Request requests[REQUESTS];
    struct brio_stats stats;
    if (reduce(!allows_direct_io(), MPI_MAX)) {
        skip_case("the filesystem rejects O_DIRECT");
        return;
    }
    unsigned char *file_data = new_pattern((int64_t)REQUESTS * SIZE * ranks, 7);
    MPI_File file = open_with_queue("plain", "direct_write=true");
    for (int i = 0, offset = rank * REQUESTS * SIZE; i < REQUESTS; i++, offset += SIZE)
        OK(MPI_File_iwrite_at(file, offset, file_data + offset, SIZE, MPI_BYTE, &requests[i]));
    for (int i = 0; i < REQUESTS; i++)
        OK(MPI_Wait(&requests[i], MPI_STATUS_IGNORE));
    OK(brio_file_stats(file, &stats, sizeof stats));
    EQUAL(REQUESTS, stats.filesystem_calls);
    close_file(&file);
    barrier();
    FILE_EQUALS("file", file_data, (int64_t)REQUESTS * SIZE * ranks);
    free(file_data);
}

/* A long access starts in parts, direct and buffered. The file ends in each part in turn. */
static void long_access_from_any_address(void)
{
    enum { PART = 64 * 1024, SIZE = 20 * PART, PAGE = 4096 };
    static const int distances[] = {0, 8, 16, 63, 64, PAGE - 8, PAGE - 16};
    unsigned char *file_data = new_pattern(SIZE, 3), *zeros = allocate(SIZE);
    unsigned char *memory = allocate(SIZE + 2 * PAGE);
    MPI_Status status;
    char name[32];
    (void)snprintf(name, sizeof name, "file%d", rank);
    MPI_File file =
        open_file(MPI_COMM_SELF, name, NEW_FILE, "ind_rd_buffer_size=64K ind_wr_buffer_size=64K");
    for (int i = 0; i < LENGTH(distances); i++) {
        unsigned char *data = memory + -(uintptr_t)memory % PAGE + distances[i];
        memcpy(data, file_data, SIZE);
        OK(MPI_File_write_at(file, 0, data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_File_sync(file));
        FILE_EQUALS(name, file_data, SIZE);
        for (int end = SIZE; end >= 0; end -= PART / 2) {
            set_detail("%d bytes into a page, with a file of %d", distances[i], end);
            OK(MPI_File_set_size(file, end));
            memset(data, 0, SIZE);
            OK(MPI_File_read_at(file, 0, data, SIZE, MPI_BYTE, &status));
            EQUAL(end, get_byte_count(&status));
            SAME_BYTES(file_data, data, end);
            SAME_BYTES(zeros, data + end, SIZE - end);
        }
    }
    close_file(&file);
    free(memory);
    free(zeros);
    free(file_data);
}

const struct test_case queue_cases[] = {
    CASE(queue_is_chosen_and_reported, 1),
    CASE(direct_io_unaligned, 1),
    CASE(direct_io_does_not_coalesce_requests, 1),
    CASE(long_access_from_any_address, 1),
    {0},
};
