/*
 * hdf5.c - a parallel HDF5 program. Each file gets one dataset, whose elements count up from 0.
 * The ranks own alternating strips of columns.
 */
#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 60, STRIP = 5, STRIPS = 8, LOCAL_COUNT = ROWS * STRIP * STRIPS };
enum storage { CONTIGUOUS, CHUNKED, COMPRESSED };

static int rank, ranks;

static hid_t check_result(hid_t result, int line)
{
    if (result < 0) {
        fprintf(stderr, "FAIL: rank %d, hdf5.c:%d\n", rank, line);
        exit(1);
    }
    return result;
}
#define OK(call) check_result(call, __LINE__)

static hid_t select_local_hyperslab(void)
{
    const hsize_t shape[2] = {ROWS, (hsize_t)(STRIP * STRIPS * ranks)};
    hid_t space = OK(H5Screate_simple(2, shape, NULL));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, (hsize_t)(rank * STRIP)},
                           (hsize_t[]){1, (hsize_t)(ranks * STRIP)}, (hsize_t[]){ROWS, STRIPS},
                           (hsize_t[]){1, STRIP}));
    return space;
}

static int get_expected_value(int item)
{
    return (item / STRIP * ranks + rank) * STRIP + item % STRIP;
}

static hid_t open_file(const char *name, bool should_create)
{
    hid_t access = OK(H5Pcreate(H5P_FILE_ACCESS));
    OK(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = OK(should_create ? H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access)
                                  : H5Fopen(name, H5F_ACC_RDONLY, access));
    OK(H5Pclose(access));
    return file;
}

static hid_t create_dataset(hid_t file, enum storage storage)
{
    hid_t space = select_local_hyperslab();
    hid_t creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    if (storage != CONTIGUOUS)
        OK(H5Pset_chunk(creation, 2, (hsize_t[]){25, 17}));
    if (storage == COMPRESSED)
        OK(H5Pset_deflate(creation, 1));
    hid_t dataset =
        OK(H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    OK(H5Pclose(creation));
    OK(H5Sclose(space));
    return dataset;
}

static void transfer(hid_t dataset, bool writing, H5FD_mpio_xfer_t mode)
{
    int items[LOCAL_COUNT];
    hid_t file_space = select_local_hyperslab();
    hid_t memory_space = OK(H5Screate_simple(1, (hsize_t[]){LOCAL_COUNT}, NULL));
    hid_t transfer_properties = OK(H5Pcreate(H5P_DATASET_XFER));
    OK(H5Pset_dxpl_mpio(transfer_properties, mode));
    for (int i = 0; i < LOCAL_COUNT; i++)
        items[i] = writing ? get_expected_value(i) : -1;
    OK(writing
           ? H5Dwrite(dataset, H5T_NATIVE_INT, memory_space, file_space, transfer_properties, items)
           : H5Dread(dataset, H5T_NATIVE_INT, memory_space, file_space, transfer_properties,
                     items));
    for (int i = 0; i < LOCAL_COUNT; i++)
        OK(items[i] == get_expected_value(i) ? 0 : -1);
    OK(H5Pclose(transfer_properties));
    OK(H5Sclose(memory_space));
    OK(H5Sclose(file_space));
}

static void round_trip(const char *name, enum storage storage, H5FD_mpio_xfer_t mode)
{
    hid_t file = open_file(name, true);
    hid_t dataset = create_dataset(file, storage);
    /* HDF5 can write compressed chunks only collectively. */
    transfer(dataset, true, storage == COMPRESSED ? H5FD_MPIO_COLLECTIVE : mode);
    OK(H5Dclose(dataset));
    OK(H5Fclose(file));

    file = open_file(name, false);
    dataset = OK(H5Dopen2(file, "data", H5P_DEFAULT));
    transfer(dataset, false, mode);
    OK(H5Dclose(dataset));
    OK(H5Fclose(file));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    round_trip("contiguous-collective.h5", CONTIGUOUS, H5FD_MPIO_COLLECTIVE);
    round_trip("contiguous-independent.h5", CONTIGUOUS, H5FD_MPIO_INDEPENDENT);
    round_trip("chunked-collective.h5", CHUNKED, H5FD_MPIO_COLLECTIVE);
    round_trip("chunked-independent.h5", CHUNKED, H5FD_MPIO_INDEPENDENT);
    round_trip("compressed-collective.h5", COMPRESSED, H5FD_MPIO_COLLECTIVE);
    round_trip("compressed-independent.h5", COMPRESSED, H5FD_MPIO_INDEPENDENT);

    /* HDF5 flushes and closes this one from a callback inside MPI_Finalize. */
    transfer(create_dataset(open_file("left-open.h5", true), CHUNKED), true, H5FD_MPIO_COLLECTIVE);
    MPI_Finalize();
    return 0;
}
