/*
 * growth.c - count what Brio spends on a job, for measure-growth.
 *
 *   growth DIR DRIVER MIB
 *
 * Each rank writes MIB in 512-byte extents that the ranks own cyclically to DIR/file, by one
 * collective call between an open and a close. Rank 0 prints one line of NAME=VALUE.
 */
#include "bench/common/harness.h"
#include "brio.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXTENT_BYTES = 512 };

/* Returns the messages and bytes of the write alone. */
static struct brio_stats write_extents(MPI_File file, const char *data, int size)
{
    struct brio_stats before, after;
    MPI_Datatype filetype;
    MPI_Type_create_subarray(1, (int[]){EXTENT_BYTES * ranks}, (int[]){EXTENT_BYTES},
                             (int[]){EXTENT_BYTES * rank}, MPI_ORDER_C, MPI_BYTE, &filetype);
    MPI_Type_commit(&filetype);
    MPI_File_set_view(file, 0, MPI_BYTE, filetype, "native", MPI_INFO_NULL);
    MPI_Type_free(&filetype);
    int status = brio_file_stats(file, &before, sizeof before);
    MPI_File_write_all(file, data, size, MPI_BYTE, MPI_STATUS_IGNORE);
    if (status != MPI_SUCCESS || brio_file_stats(file, &after, sizeof after) != MPI_SUCCESS ||
        after.access[BRIO_WRITE][BRIO_COLLECTIVE].bytes != (uint64_t)size)
        fail("the write did not go through Brio");
    after.messages -= before.messages;
    after.message_bytes -= before.message_bytes;
    return after;
}

static void print(const char *name, long value, MPI_Op over_ranks)
{
    long result;
    MPI_Reduce(&value, &result, 1, MPI_LONG, over_ranks, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%s=%ld ", name, result);
}

int main(int argc, char **argv)
{
    char path[PATH_MAX];
    MPI_File file;
    MPI_Info info;
    if (argc != 4)
        fail("usage: growth DIR DRIVER MIB");
    int size = (int)parse_number(argv[3], INT_MAX / MIB, "MIB") * MIB;
    (void)snprintf(path, sizeof path, "%s/file", argv[1]);
    start_mpi();
    char *data = memset(allocate(size, 1), rank + 1, (size_t)size);
    MPI_Info_create(&info);
    MPI_Info_set(info, "brio_driver", argv[2]);

    long resident = reset_peak_memory();
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    struct brio_stats written = write_extents(file, data, size);
    MPI_File_close(&file);
    long growth = get_peak_memory() - resident;

    print("max_kib", growth, MPI_MAX);
    print("min_kib", growth, MPI_MIN);
    print("write_messages", (long)written.messages, MPI_MAX);
    print("write_total", (long)written.messages, MPI_SUM);
    print("write_bytes", (long)written.message_bytes, MPI_MAX);
    if (rank == 0)
        putchar('\n');
    MPI_Info_free(&info);
    free(data);
    return MPI_Finalize();
}
