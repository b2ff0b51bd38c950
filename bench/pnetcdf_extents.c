/*
 * pnetcdf_extents.c - times PnetCDF's collective writes and reads of 128 MiB, from open to close.
 *
 * The variable has rows of doubles, and each rank owns one extent of every row. Prints a line for
 * each length of the extents, with the median milliseconds of five writes and of five reads.
 */
#include "bench/common/harness.h"
#include <pnetcdf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS = 1 << 24, RUNS = 5 };

static void check_status(int status)
{
    if (status != NC_NOERR)
        fail("rank %d: PnetCDF: %s", rank, ncmpi_strerror(status));
}

static int create_file(const char *name, MPI_Offset rows, MPI_Offset columns)
{
    int file, dimensions[2], variable;
    check_status(ncmpi_create(MPI_COMM_WORLD, name, NC_64BIT_DATA, MPI_INFO_NULL, &file));
    check_status(ncmpi_def_dim(file, "row", rows, &dimensions[0]));
    check_status(ncmpi_def_dim(file, "column", columns, &dimensions[1]));
    check_status(ncmpi_def_var(file, "data", NC_DOUBLE, 2, dimensions, &variable));
    check_status(ncmpi_enddef(file));
    return file;
}

static double time_transfer(const char *name, bool is_write, int extent_length, double *items)
{
    const MPI_Offset start[] = {0, (MPI_Offset)rank * extent_length},
                     count[] = {ITEMS / ranks / extent_length, extent_length};
    int file;
    for (int i = 0; i < count[0] * extent_length; i++)
        items[i] = is_write ? i * ranks + rank : -1;
    MPI_Barrier(MPI_COMM_WORLD);
    double start_time = MPI_Wtime();
    if (is_write) {
        file = create_file(name, count[0], (MPI_Offset)ranks * extent_length);
        check_status(ncmpi_put_vara_double_all(file, 0, start, count, items));
    } else {
        check_status(ncmpi_open(MPI_COMM_WORLD, name, NC_NOWRITE, MPI_INFO_NULL, &file));
        check_status(ncmpi_get_vara_double_all(file, 0, start, count, items));
    }
    check_status(ncmpi_close(file));
    MPI_Barrier(MPI_COMM_WORLD);
    double milliseconds = 1000 * (MPI_Wtime() - start_time);
    for (int i = 0; i < count[0] * extent_length; i++)
        check_status(items[i] == i * ranks + rank ? NC_NOERR : NC_EINVAL);
    return milliseconds;
}

int main(int argc, char **argv)
{
    static const int extent_lengths[] = {5, 128, 1 << 17};
    static double items[ITEMS];
    const char *name = argc > 1 ? argv[1] : "speed.nc";
    start_mpi();
    for (size_t i = 0; i < sizeof extent_lengths / sizeof *extent_lengths; i++) {
        double writes[RUNS], reads[RUNS];
        for (int run = 0; run < RUNS; run++) {
            writes[run] = time_transfer(name, true, extent_lengths[i], items);
            reads[run] = time_transfer(name, false, extent_lengths[i], items);
            check_status(rank > 0 || remove(name) == 0 ? NC_NOERR : NC_EFILE);
        }
        if (rank == 0)
            printf("extents of %7zu bytes: write %5.0f ms, read %5.0f ms\n",
                   extent_lengths[i] * sizeof *items, compute_median(writes, RUNS),
                   compute_median(reads, RUNS));
    }
    MPI_Finalize();
    return 0;
}
