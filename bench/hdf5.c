/*
 * hdf5.c - a simulation's checkpoint through parallel HDF5. common/measure.h has the usage.
 *
 * Four 3-D fields with ghost cells go to a dataset each, with an attribute, by collective calls.
 * The fields lie one after another in the ghost3d shape.
 */
#include "bench/common/measure.h"
#include <hdf5.h>

enum { FIELDS = 4 };

static const char *const field_names[FIELDS] = {"density", "pressure", "energy", "temperature"};

static hid_t check_id(hid_t result)
{
    if (result < 0)
        fail("an HDF5 call failed");
    return result;
}

static long get_plane_words(void)
{
    return (long)CUBE_Y * CUBE_X * ranks;
}

static hsize_t get_first_plane(const struct run *run, int index)
{
    return (hsize_t)(run->share.total / get_plane_words() * index / FIELDS);
}

static hid_t create_mpio_access(void)
{
    hid_t access = check_id(H5Pcreate(H5P_FILE_ACCESS));
    check_id(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    return access;
}

static hid_t select_block(const hsize_t *whole, const hsize_t *corner, const hsize_t *block)
{
    hid_t space = check_id(H5Screate_simple(3, whole, NULL));
    check_id(H5Sselect_hyperslab(space, H5S_SELECT_SET, corner, NULL, block, NULL));
    return space;
}

static void write_attribute(hid_t dataset, int index)
{
    hid_t scalar = check_id(H5Screate(H5S_SCALAR));
    hid_t attribute =
        check_id(H5Acreate2(dataset, "index", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT));
    check_id(H5Awrite(attribute, H5T_NATIVE_INT, &index));
    check_id(H5Aclose(attribute));
    H5Sclose(scalar);
}

static void write_field(const struct run *run, hid_t file, hid_t transfer, int index)
{
    hsize_t first = get_first_plane(run, index), planes = get_first_plane(run, index + 1) - first;
    if (planes == 0)
        fail("the file is too small for %d fields on %d ranks", FIELDS, ranks);
    hsize_t block[] = {planes, CUBE_Y, CUBE_X}, whole[] = {planes, CUBE_Y, (hsize_t)ranks * CUBE_X};
    hsize_t padded[] = {get_first_plane(run, FIELDS) + 2 * GHOST, CUBE_Y + 2 * GHOST,
                        CUBE_X + 2 * GHOST};
    hid_t in_memory = select_block(padded, (hsize_t[]){first + GHOST, GHOST, GHOST}, block);
    hid_t in_file = select_block(whole, (hsize_t[]){0, 0, (hsize_t)rank * CUBE_X}, block);
    hid_t dataset = check_id(H5Dcreate2(file, field_names[index], H5T_NATIVE_UINT64, in_file,
                                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    write_attribute(dataset, index);
    check_id(H5Dwrite(dataset, H5T_NATIVE_UINT64, in_memory, in_file, transfer, run->buffer));
    check_id(H5Dclose(dataset));
    H5Sclose(in_file);
    H5Sclose(in_memory);
}

static void checkpoint(const struct run *run)
{
    hid_t access = create_mpio_access(), transfer = check_id(H5Pcreate(H5P_DATASET_XFER));
    check_id(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    hid_t file = check_id(H5Fcreate(run->contents.path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    for (int index = 0; index < FIELDS; index++)
        write_field(run, file, transfer, index);
    check_id(H5Fclose(file));
    H5Pclose(transfer);
    H5Pclose(access);
}

/* HDF5 only supplies the offsets of the data. */
static bool inspect(const struct run *run, const char **implementation)
{
    void *handle;
    bool is_correct = true;
    hid_t access = create_mpio_access();
    hid_t file = check_id(H5Fopen(run->contents.path, H5F_ACC_RDONLY, access));
    check_id(H5Fget_vfd_handle(file, access, &handle));
    *implementation = get_implementation(*(MPI_File *)handle);
    for (int index = 0; index < FIELDS; index++) {
        hid_t dataset = check_id(H5Dopen2(file, field_names[index], H5P_DEFAULT));
        long first = (long)get_first_plane(run, index) * get_plane_words();
        long count = (long)get_first_plane(run, index + 1) * get_plane_words() - first;
        if (rank == 0)
            is_correct &= verify_range(&run->contents, (long)H5Dget_offset(dataset), first, count);
        H5Dclose(dataset);
    }
    check_id(H5Fclose(file));
    H5Pclose(access);
    return is_correct;
}

int main(int argc, char **argv)
{
    static const struct workload workloads[] = {{"hdf5", ghost3d, 0, 1, checkpoint, WRITE_ONLY},
                                                {0}};
    return measure_main(argc, argv, &(struct suite){workloads, inspect});
}
