/*
 * interleaved.c - the workload whose system calls and messages the testbeds count.
 *
 *   interleaved MIB [[KEY=VALUE]... FILE]...
 *
 * For each file, with the hints before it: open, one collective write of 500-byte extents that the
 * ranks own cyclically, and close. Nothing else communicates, so a run with no file is the
 * baseline. The program is not linked with Brio; it prints which library served it.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXTENT_LENGTH = 500 };

static int rank, ranks;

static void print_implementation(MPI_File file)
{
    char value[MPI_MAX_INFO_VAL];
    int brio;
    MPI_Info info;
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "brio_version", sizeof value - 1, value, &brio);
    MPI_Info_free(&info);
    if (rank == 0)
        printf("served by %s\n", brio ? "Brio" : "the host");
}

static void write_file(const char *name, MPI_Info info, const char *data, int size)
{
    MPI_Datatype filetype;
    MPI_File file;
    MPI_Type_create_subarray(1, (int[]){EXTENT_LENGTH * ranks}, (int[]){EXTENT_LENGTH},
                             (int[]){EXTENT_LENGTH * rank}, MPI_ORDER_C, MPI_BYTE, &filetype);
    MPI_Type_commit(&filetype);
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    MPI_File_set_view(file, 0, MPI_BYTE, filetype, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, data, size, MPI_BYTE, MPI_STATUS_IGNORE);
    print_implementation(file);
    MPI_File_close(&file);
    MPI_Type_free(&filetype);
}

int main(int argc, char **argv)
{
    MPI_Info info;
    if (argc < 2) {
        fputs("usage: interleaved MIB [[KEY=VALUE]... FILE]...\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    int size = (int)((strtol(argv[1], NULL, 10) << 20) / ranks / EXTENT_LENGTH * EXTENT_LENGTH);
    char *data = calloc((size_t)size + 1, 1);
    MPI_Info_create(&info);
    for (char **word = argv + 2; data && *word; word++) {
        char *value = *word, *key = strsep(&value, "=");
        if (value) {
            MPI_Info_set(info, key, value);
            continue;
        }
        write_file(*word, info, data, size);
        MPI_Info_free(&info);
        MPI_Info_create(&info);
    }
    int status = data == NULL;
    free(data);
    MPI_Info_free(&info);
    MPI_Finalize();
    return status;
}
