/*
 * pnetcdf.c - a PnetCDF program with a fixed variable and two record variables, whose records
 * alternate in the file. Each counts up from 0, and the ranks own alternating elements.
 */
#include <pnetcdf.h>
#include <stdio.h>
#include <stdlib.h>

enum { RECORDS = 6, WIDTH = 200, LOCAL_COUNT = RECORDS * WIDTH };
enum variable { FIXED, NONBLOCKING, INDEPENDENT, VARIABLES };

static int rank, ranks;

static void check_result(int status, int line)
{
    if (status != NC_NOERR) {
        fprintf(stderr, "FAIL: rank %d, pnetcdf.c:%d: %s\n", rank, line, ncmpi_strerror(status));
        exit(1);
    }
}
#define OK(call) check_result(call, __LINE__)

static int create_file(const char *name)
{
    int file, time, row, column, id;
    OK(ncmpi_create(MPI_COMM_WORLD, name, NC_CLOBBER | NC_64BIT_DATA, MPI_INFO_NULL, &file));
    OK(ncmpi_def_dim(file, "time", NC_UNLIMITED, &time));
    OK(ncmpi_def_dim(file, "row", RECORDS, &row));
    OK(ncmpi_def_dim(file, "column", (MPI_Offset)WIDTH * ranks, &column));
    OK(ncmpi_def_var(file, "fixed", NC_INT, 2, (int[]){row, column}, &id));
    OK(ncmpi_def_var(file, "nonblocking", NC_DOUBLE, 2, (int[]){time, column}, &id));
    OK(ncmpi_def_var(file, "independent", NC_SHORT, 2, (int[]){time, column}, &id));
    OK(ncmpi_enddef(file));
    return file;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const MPI_Offset start[] = {0, rank}, count[] = {RECORDS, WIDTH}, stride[] = {1, ranks};
    int items[LOCAL_COUNT], request, status;
    for (int i = 0; i < LOCAL_COUNT; i++)
        items[i] = i * ranks + rank;

    int file;
    status = ncmpi_open(MPI_COMM_WORLD, "missing.nc", NC_NOWRITE, MPI_INFO_NULL, &file);
    OK(status == NC_ENOENT ? NC_NOERR : NC_EINVAL);

    file = create_file("data.nc");
    OK(ncmpi_put_vars_int_all(file, FIXED, start, count, stride, items));
    OK(ncmpi_iput_vars_int(file, NONBLOCKING, start, count, stride, items, &request));
    OK(ncmpi_wait_all(file, 1, &request, &status));
    OK(status);
    OK(ncmpi_begin_indep_data(file));
    OK(ncmpi_put_vars_int(file, INDEPENDENT, start, count, stride, items));
    OK(ncmpi_end_indep_data(file));
    OK(ncmpi_close(file));

    status = ncmpi_create(MPI_COMM_WORLD, "data.nc", NC_NOCLOBBER, MPI_INFO_NULL, &file);
    OK(status == NC_EEXIST ? NC_NOERR : NC_EINVAL);

    OK(ncmpi_open(MPI_COMM_WORLD, "data.nc", NC_NOWRITE, MPI_INFO_NULL, &file));
    for (int variable = 0; variable < VARIABLES; variable++) {
        int actual[LOCAL_COUNT] = {0};
        OK(ncmpi_get_vars_int_all(file, variable, start, count, stride, actual));
        for (int i = 0; i < LOCAL_COUNT; i++)
            OK(actual[i] == items[i] ? NC_NOERR : NC_EINVAL);
    }
    OK(ncmpi_close(file));
    MPI_Finalize();
    return 0;
}
