/*
 * report_cost.c - measure what recording for the report adds to a call, on one rank.
 *
 * Two handles on one file, of which one is recorded, alternate in short batches. The median batch
 * of each then resolves differences that the noise between two runs would hide.
 */
#include "bench/common/harness.h"
#include <stdio.h>
#include <stdlib.h>

enum { BATCH_COUNT = 301, MAX_BATCH_CALLS = 256, FILE_SIZE = 4 * MIB };

static char buffer[FILE_SIZE] __attribute__((aligned(PAGE)));

static MPI_File open_data(bool is_recorded)
{
    MPI_File file;
    check_errno(setenv("BRIO_REPORT", is_recorded ? "cost.jsonl" : "0", 1) == 0, "setenv");
    MPI_File_open(MPI_COMM_SELF, "cost.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    return file;
}

/* Returns the seconds for one call. `size` 0 selects an open and a close. */
static double time_batch(MPI_File file, bool is_recorded, bool is_write, int size)
{
    int call_count = !size                                 ? 1
                     : size <= FILE_SIZE / MAX_BATCH_CALLS ? MAX_BATCH_CALLS
                                                           : FILE_SIZE / size;
    double start = MPI_Wtime();
    for (MPI_Offset offset = 0; offset < (MPI_Offset)call_count * size; offset += size)
        if (is_write)
            MPI_File_write_at(file, offset, buffer, size, MPI_BYTE, MPI_STATUS_IGNORE);
        else
            MPI_File_read_at(file, offset, buffer, size, MPI_BYTE, MPI_STATUS_IGNORE);
    if (!size) {
        file = open_data(is_recorded);
        MPI_File_close(&file);
    }
    return (MPI_Wtime() - start) / call_count;
}

static void print_overhead(const char *name, bool is_write, int size)
{
    double seconds[2][BATCH_COUNT];
    MPI_File files[2] = {open_data(false), open_data(true)};
    for (int i = 0; i < 2 * BATCH_COUNT; i++)
        seconds[i % 2][i / 2] = time_batch(files[i % 2], i % 2, is_write, size);
    double baseline = compute_median(seconds[0], BATCH_COUNT);
    double recorded = compute_median(seconds[1], BATCH_COUNT);
    printf("%-14s %8d B %10.0f ns, recorded %+8.0f ns, %+6.1f%%\n", name, size, 1e9 * baseline,
           1e9 * (recorded - baseline), 100 * (recorded / baseline - 1));
    MPI_File_close(&files[0]);
    MPI_File_close(&files[1]);
}

int main(void)
{
    const int sizes[] = {MIB, 64 << 10, 4 << 10, 512};
    start_mpi();
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        print_overhead("write", true, sizes[i]);
        print_overhead("read", false, sizes[i]);
    }
    print_overhead("open and close", false, 0);
    check_errno(remove("cost.dat") == 0 && remove("cost.jsonl") == 0, "remove");
    return MPI_Finalize();
}
