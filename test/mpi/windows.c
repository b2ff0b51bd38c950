/* windows.c - MPI-IO calls combined with the application's RMA. */
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <stdlib.h>
#include <string.h>

enum { SEGMENT_BYTES = 128 * 1024, EXTENT_BYTES = 32 };

struct windows {
    MPI_Comm node;
    MPI_Win shared, second;
    unsigned char *local_base, *neighbour_base;
};

static struct windows create_windows(bool creates_second_window)
{
    struct windows windows = {.second = MPI_WIN_NULL};
    int node_rank;
    int node_size;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &windows.node);
    MPI_Comm_rank(windows.node, &node_rank);
    MPI_Comm_size(windows.node, &node_size);
    MPI_Win_allocate_shared(SEGMENT_BYTES, 1, MPI_INFO_NULL, windows.node, &windows.local_base,
                            &windows.shared);
    MPI_Win_shared_query(windows.shared, (node_rank + 1) % node_size, &(MPI_Aint){0}, &(int){0},
                         &windows.neighbour_base);
    if (creates_second_window)
        MPI_Win_create(windows.local_base, SEGMENT_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                       &windows.second);
    return windows;
}

static void free_windows(struct windows *windows)
{
    if (windows->second != MPI_WIN_NULL)
        MPI_Win_free(&windows->second);
    MPI_Win_free(&windows->shared);
    MPI_Comm_free(&windows->node);
}

/*
 * Each window is freed, and so unmapped, while the file stays open and in use. A reference that
 * Brio retained would fault, or show in the next window, which gets the same addresses.
 */
static void window_memory_as_buffers(void)
{
    const char *const hints[] = {"", "brio_queue=libaio direct_read=true direct_write=true"};
    for (int h = 0; h < LENGTH(hints); h++) {
        MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, hints[h]);
        for (enum way way = AT; way <= AT_ALL_BEGIN; way++) {
            int extent_bytes = (way + h) % 2 ? EXTENT_BYTES : SEGMENT_BYTES;
            unsigned char *file_data =
                new_pattern((int64_t)SEGMENT_BYTES * ranks, (int)way + 10 * h);
            unsigned char *local_data = extract_interleaved(
                file_data, (int64_t)SEGMENT_BYTES * ranks, extent_bytes, rank, ranks);
            struct windows windows = create_windows(way % 2 == 0);
            struct call call = {&accesses[way],         true,          false,           file, 0,
                                windows.neighbour_base, SEGMENT_BYTES, .type = MPI_BYTE};
            set_detail("%s with %s", call_name(&call), hints[h]);
            interleaved_view(file, extent_bytes, rank, ranks);
            memcpy(windows.neighbour_base, local_data, SEGMENT_BYTES);
            OK(call_run(&call));
            memset(windows.neighbour_base, 0, SEGMENT_BYTES);
            MPI_Win_fence(0, windows.shared);
            call.write = false;
            call.buffer = windows.local_base;
            OK(call_run(&call));
            SAME_BYTES(local_data, windows.local_base, SEGMENT_BYTES);
            MPI_Win_fence(0, windows.shared);
            free_windows(&windows);
            FILE_EQUALS("file", file_data, (int64_t)SEGMENT_BYTES * ranks);
            barrier();
            free(file_data);
            free(local_data);
        }
        OK(MPI_File_sync(file));
        close_file(&file);
    }
}

/* Rank 0 has the blocks. Each rank writes one while its MPI_Get of the next is in progress. */
static void calls_inside_fence_epochs(void)
{
    enum { STEP_COUNT = AT_ALL_BEGIN + 1 };
    int64_t size = (int64_t)SEGMENT_BYTES * ranks * STEP_COUNT;
    unsigned char *file_data = new_pattern(size, 7);
    unsigned char *blocks = allocate((int64_t)SEGMENT_BYTES * (STEP_COUNT + 1));
    MPI_Win window;
    MPI_Win_create(file_data, rank == 0 ? size : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Get(blocks, SEGMENT_BYTES, MPI_BYTE, 0, (MPI_Aint)SEGMENT_BYTES * rank, SEGMENT_BYTES,
            MPI_BYTE, window);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "romio_cb_write=enable");
    interleaved_view(file, SEGMENT_BYTES, rank, ranks);
    MPI_Win_fence(0, window);
    for (int step = 0; step < STEP_COUNT; step++) {
        struct call call = {&accesses[step],
                            true,
                            false,
                            file,
                            step * SEGMENT_BYTES,
                            blocks + step * SEGMENT_BYTES,
                            SEGMENT_BYTES,
                            .type = MPI_BYTE};
        MPI_Aint next = (MPI_Aint)SEGMENT_BYTES * ((step + 1) % STEP_COUNT * ranks + rank);
        MPI_Get(blocks + (step + 1) * SEGMENT_BYTES, SEGMENT_BYTES, MPI_BYTE, 0, next,
                SEGMENT_BYTES, MPI_BYTE, window);
        OK(call_start(&call));
        MPI_Win_fence(step == STEP_COUNT - 1 ? MPI_MODE_NOSUCCEED : 0, window);
        OK(call_finish(&call));
    }
    OK(MPI_File_sync(file));
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    close_file(&file);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_free(&window);
    FILE_EQUALS("file", file_data, size);
    free(file_data);
    free(blocks);
}

const struct test_case window_cases[] = {
    CASE(window_memory_as_buffers, 2),
    CASE(calls_inside_fence_epochs, 2),
    {0},
};
