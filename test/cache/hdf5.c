/*
 * hdf5.c - correct HDF5 programs that need a write to be visible after a barrier or a broadcast.
 *
 *   hdf5 FILE GROUPS
 *
 * Ranks write a part of the metadata each, and any may then read it again. Rank 0 writes a
 * dataset's fill value, which the others then overwrite. HDF5 calls MPI_File_sync for neither.
 */
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROW_LENGTH = 4096, METADATA_CACHE_BYTES = 64 * 1024 };
static int rank, ranks;

#define CHECK(call) check_result(call, #call)

static hid_t check_result(hid_t result, const char *call)
{
    if (result < 0) {
        (void)fprintf(stderr, "FAIL: rank %d: %s\n", rank, call);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return result;
}

static void create_and_read_groups(const char *name, hid_t access, int count, int strategy)
{
    H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    char group[32];
    CHECK(H5Pget_mdc_config(access, &cache));
    cache.set_initial_size = 1;
    cache.initial_size = cache.min_size = cache.max_size = METADATA_CACHE_BYTES;
    cache.dirty_bytes_threshold = METADATA_CACHE_BYTES / 4;
    cache.metadata_write_strategy = strategy;
    CHECK(H5Pset_mdc_config(access, &cache));
    hid_t file = CHECK(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t scalar = CHECK(H5Screate(H5S_SCALAR));
    for (int i = 0; i < count; i++) {
        (void)snprintf(group, sizeof group, "step%d", i);
        CHECK(H5Gclose(CHECK(H5Gcreate2(file, group, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT))));
        hid_t time = CHECK(H5Acreate_by_name(file, group, "time", H5T_NATIVE_INT, scalar,
                                             H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        CHECK(H5Awrite(time, H5T_NATIVE_INT, &i));
        CHECK(H5Aclose(time));
    }
    for (int i = 0, found; i < count; i++) {
        (void)snprintf(group, sizeof group, "step%d", i);
        hid_t time = CHECK(H5Aopen_by_name(file, group, "time", H5P_DEFAULT, H5P_DEFAULT));
        CHECK(H5Aread(time, H5T_NATIVE_INT, &found));
        CHECK(found == i ? H5Aclose(time) : -1);
    }
    CHECK(H5Sclose(scalar));
    CHECK(H5Fclose(file));
}

static void overwrite_fill_value(const char *name, hid_t access)
{
    static int row[ROW_LENGTH];
    hsize_t dataset_size[] = {(hsize_t)ranks, ROW_LENGTH}, start[] = {(hsize_t)rank, 0},
            local_size[] = {1, ROW_LENGTH};
    hid_t file = CHECK(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t creation = CHECK(H5Pcreate(H5P_DATASET_CREATE));
    hid_t space = CHECK(H5Screate_simple(2, dataset_size, NULL)),
          memory = CHECK(H5Screate_simple(2, local_size, NULL));
    CHECK(H5Pset_fill_value(creation, H5T_NATIVE_INT, &(int){-1}));
    hid_t dataset =
        CHECK(H5Dcreate2(file, "d", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    for (int i = 0; i < ROW_LENGTH; i++)
        row[i] = rank * ROW_LENGTH + i;
    CHECK(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, local_size, NULL));
    CHECK(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, row));
    CHECK(H5Dclose(dataset));
    CHECK(H5Fclose(file));

    file = CHECK(H5Fopen(name, H5F_ACC_RDONLY, access));
    dataset = CHECK(H5Dopen2(file, "d", H5P_DEFAULT));
    CHECK(H5Dread(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, row));
    for (int i = 0; i < ROW_LENGTH; i++)
        CHECK(row[i] == rank * ROW_LENGTH + i ? 0 : -1);
    CHECK(H5Dclose(dataset));
    CHECK(H5Fclose(file));
}

static void require_cache(const char *name)
{
    MPI_File file;
    MPI_Info info;
    char value[8] = "";
    int found;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "brio_write_behind", sizeof value - 1, value, &found);
    CHECK(value[0] == 't' ? 0 : -1);
    MPI_Info_free(&info);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(argc == 3 ? 0 : -1);
    int groups = (int)strtol(argv[2], NULL, 10);
    hid_t access = CHECK(H5Pcreate(H5P_FILE_ACCESS));
    CHECK(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    require_cache(argv[1]);
    overwrite_fill_value(argv[1], access);
    create_and_read_groups(argv[1], access, groups, H5AC_METADATA_WRITE_STRATEGY__DISTRIBUTED);
    create_and_read_groups(argv[1], access, groups, H5AC_METADATA_WRITE_STRATEGY__PROCESS_0_ONLY);
    CHECK(H5Pclose(access));
    return MPI_Finalize();
}
