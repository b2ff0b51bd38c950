/*
 * pnetcdf.c - a climate model's history file through PnetCDF. common/measure.h has the usage.
 *
 * Each time step adds a 2-D record to four variables, by one collective call for each. netCDF
 * interleaves the variables' records, so the file's data is the block3d shape, plane by plane.
 */
#include "bench/common/measure.h"
#include <pnetcdf.h>

enum { VARIABLES = 4, PLANE = CUBE_Y * CUBE_X };

static void check(int status)
{
    if (status != NC_NOERR)
        fail("PnetCDF: %s", ncmpi_strerror(status));
}

static void define(int file, int variables[VARIABLES])
{
    static const char *const names[VARIABLES] = {"wind", "pressure", "humidity", "temperature"};
    int dimensions[3];
    check(ncmpi_def_dim(file, "time", NC_UNLIMITED, &dimensions[0]));
    check(ncmpi_def_dim(file, "y", CUBE_Y, &dimensions[1]));
    check(ncmpi_def_dim(file, "x", (MPI_Offset)CUBE_X * ranks, &dimensions[2]));
    for (int i = 0; i < VARIABLES; i++)
        check(ncmpi_def_var(file, names[i], NC_UINT64, 3, dimensions, &variables[i]));
    check(ncmpi_enddef(file));
}

static void write_records(const struct run *run)
{
    int file, variables[VARIABLES];
    check(ncmpi_create(MPI_COMM_WORLD, run->contents.path, NC_CLOBBER | NC_64BIT_DATA,
                       MPI_INFO_NULL, &file));
    define(file, variables);
    for (long plane = 0; plane < run->share.words / PLANE; plane++) {
        MPI_Offset corner[] = {plane / VARIABLES, 0, (MPI_Offset)CUBE_X * rank};
        MPI_Offset block[] = {1, CUBE_Y, CUBE_X};
        check(ncmpi_put_vara_all(file, variables[plane % VARIABLES], corner, block,
                                 run->buffer + plane * PLANE, PLANE, MPI_UNSIGNED_LONG_LONG));
    }
    check(ncmpi_close(file));
}

/* PnetCDF only supplies the offset of the data. */
static bool inspect(const struct run *run, const char **implementation)
{
    int file;
    MPI_Info info;
    MPI_Offset offset;
    check(ncmpi_open(MPI_COMM_WORLD, run->contents.path, NC_NOWRITE, MPI_INFO_NULL, &file));
    check(ncmpi_inq_file_info(file, &info));
    check(ncmpi_inq_varoffset(file, 0, &offset));
    check(ncmpi_close(file));
    *implementation = get_implementation_from_info(info);
    return rank != 0 || verify_range(&run->contents, offset, 0, run->share.total);
}

int main(int argc, char **argv)
{
    static const struct workload workloads[] = {
        {"pnetcdf", block3d, 0, 1, write_records, WRITE_ONLY | BIG_ENDIAN_FILE}, {0}};
    return measure_main(argc, argv, &(struct suite){workloads, inspect});
}
