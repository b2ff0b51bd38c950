/*
 * app.c [stamp]: writes out.dat and reads it back, with each kind of call that is measured.
 *
 * Each rank writes 12 KiB in 3 calls and reads 8 KiB in 2. With "stamp", rank 0 also writes the
 * time to stamp.dat, among constant bytes. Rank 0 prints the MPI-IO implementation.
 */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { COUNT = 1024, BYTES = COUNT * sizeof(int) };

static MPI_File open_file(MPI_Comm comm, const char *name, int amode)
{
    MPI_File file;
    MPI_File_open(comm, name, amode, MPI_INFO_NULL, &file);
    return file;
}

static void print_implementation(MPI_File file)
{
    char value[MPI_MAX_INFO_VAL + 1];
    MPI_Info info;
    int is_brio;
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "brio_version", MPI_MAX_INFO_VAL - 1, value, &is_brio);
    MPI_Info_free(&info);
    puts(is_brio ? "implementation=brio" : "implementation=builtin");
}

static void write_timestamp(void)
{
    long words[COUNT] = {[100] = time(NULL)};
    MPI_File file = open_file(MPI_COMM_SELF, "stamp.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    MPI_File_write(file, words, COUNT, MPI_LONG, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    int rank, values[COUNT];
    MPI_Request request;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    for (int i = 0; i < COUNT; i++)
        values[i] = rank * COUNT + i;

    MPI_Offset offset = (MPI_Offset)rank * 3 * BYTES;
    MPI_File file = open_file(MPI_COMM_WORLD, "out.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    MPI_File_seek(file, offset, MPI_SEEK_SET);
    MPI_File_write_all(file, values, COUNT, MPI_INT, &status);
    MPI_File_iwrite_at(file, offset + BYTES, values, COUNT, MPI_INT, &request);
    MPI_Waitall(1, &request, &status);
    MPI_File_write_at_all_begin(file, offset + 2L * BYTES, values, BYTES, MPI_BYTE);
    MPI_File_write_at_all_end(file, values, &status);
    if (rank == 0)
        print_implementation(file);
    MPI_File_close(&file);

    file = open_file(MPI_COMM_WORLD, "out.dat", MPI_MODE_RDONLY);
    MPI_File_read_at(file, offset, values, COUNT, MPI_INT, &status);
    MPI_File_iread(file, values, COUNT, MPI_INT, &request);
    MPI_Wait(&request, &status);
    MPI_File_close(&file);
    if (rank == 0 && argc > 1)
        write_timestamp();
    return MPI_Finalize();
}
