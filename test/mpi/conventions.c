/* conventions.c - behaviour that the standard forbids or leaves undefined, but applications use. */
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXTENT_SIZE = 8, BYTES_PER_RANK = 64 * 1024, MAX_DESCRIPTORS = 1024 };

static const char *const read_settings[] = {"", "romio_cb_read=enable", "romio_no_indep_rw=true",
                                            "brio_driver=scalable",
                                            "brio_driver=failsafe romio_cb_read=enable"};

/* Each rank's file has a different size and different contents. */
static void check_per_rank_file(const char *name, const char *hints)
{
    int64_t whole_size = (int64_t)BYTES_PER_RANK * ranks;
    unsigned char *file_data = new_pattern(whole_size + rank, rank + 1);
    unsigned char *expected = extract_interleaved(file_data, whole_size, EXTENT_SIZE, rank, ranks);
    unsigned char *actual = allocate(BYTES_PER_RANK);
    MPI_Offset size;
    set_detail("%s with %s", name, hints);
    put_file(name, file_data, whole_size + rank);
    barrier();
    MPI_File file = open_file(MPI_COMM_WORLD, name,
                              MPI_MODE_RDONLY | MPI_MODE_APPEND | MPI_MODE_DELETE_ON_CLOSE, hints);
    OK(MPI_File_get_size(file, &size));
    EQUAL(whole_size + rank, size);
    EQUAL(size, get_individual_position(file));
    for (enum way way = AT; way <= ALL_BEGIN; way++) {
        struct call call = {&accesses[way], .file = file, .buffer = actual, .count = BYTES_PER_RANK,
                            .type = MPI_BYTE};
        interleaved_view(file, EXTENT_SIZE, rank, ranks);
        memset(actual, 0, BYTES_PER_RANK);
        OK(call_run(&call));
        SAME_BYTES(expected, actual, BYTES_PER_RANK);
    }
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    OK(MPI_File_read_ordered(file, actual, EXTENT_SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES(file_data + rank * EXTENT_SIZE, actual, EXTENT_SIZE);
    close_file(&file);
    CHECK(!file_exists(name));
    free(file_data);
    free(expected);
    free(actual);
}

static void ranks_read_different_files(void)
{
    char name[32];
    (void)snprintf(name, sizeof name, "rank-%d", rank);
    for (int i = 0; i < LENGTH(read_settings); i++)
        check_per_rank_file(name, read_settings[i]);
    CHECK(mkdir(name, 0700) == 0 && chdir(name) == 0);
    for (int i = 0; i < LENGTH(read_settings); i++)
        check_per_rank_file("input", read_settings[i]);
    CHECK(chdir("..") == 0 && rmdir(name) == 0);
}

static void ranks_naming_different_files_are_checked(void)
{
    MPI_File file;
    const char *name = rank == 0 ? "first" : "second";
    if (rank == 0)
        put_file("first", "1", 1);
    barrier();
    for (int i = 0; i < LENGTH(read_settings); i++)
        CLASS(MPI_ERR_NO_SUCH_FILE,
              try_open(MPI_COMM_WORLD, name, MPI_MODE_RDONLY, read_settings[i], &file));
    if (rank == 0)
        put_file("second", "2", 1);
    barrier();
    CLASS(MPI_ERR_NOT_SAME, try_open(MPI_COMM_WORLD, name, MPI_MODE_RDWR, "", &file));

    /* Two spellings of one file still allow aggregation. */
    file = open_file(MPI_COMM_WORLD, rank == 0 ? "first" : "./first", MPI_MODE_RDONLY, "");
    CONTAINS(get_hint_value(file, "romio_cb_read"), "automatic");
    close_file(&file);
}

static bool has_descriptor(const char *name)
{
    struct stat expected, actual;
    EQUAL(0, stat(name, &expected));
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
        if (fstat(fd, &actual) == 0 && actual.st_ino == expected.st_ino &&
            actual.st_dev == expected.st_dev)
            return true;
    return false;
}

static void ranks_of_a_node_share_one_open(void)
{
    enum { SIZE = 4 << 20 };
    unsigned char *expected = new_pattern(SIZE, rank), *actual = allocate(SIZE);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "romio_no_indep_rw=true");
    interleaved_view(file, 1024, rank, ranks);
    OK(MPI_File_write_at_all(file, 0, expected, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    OK(MPI_File_read_at_all(file, 0, actual, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES(expected, actual, SIZE);
    EQUAL(1, reduce(has_descriptor("file"), MPI_SUM));
    close_file(&file);
    free(expected);
    free(actual);
}

const struct test_case convention_cases[] = {
    CASE(ranks_read_different_files, 2),
    CASE(ranks_naming_different_files_are_checked, 2),
    CASE(ranks_of_a_node_share_one_open, 2),
    {0},
};
