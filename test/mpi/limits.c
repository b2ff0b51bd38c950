/* limits.c - everything up to a limit works, and anything beyond it gets a clear error. */
#include "brio.h"
#include "test/mpi/cases.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH_LIMIT = 2048, HINTS_FILE_LIMIT = 1 << 20 };

/* The ints at 0 and 8, under `depth` constructors in all. */
static MPI_Datatype create_nested_type(int depth)
{
    MPI_Datatype type;
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    for (int i = 1; i < depth; i++) {
        MPI_Datatype inner = type;
        if (i % 2)
            MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){0}, &inner, &type);
        else
            MPI_Type_contiguous(1, inner, &type);
        MPI_Type_free(&inner);
    }
    return committed(type);
}

static void limit_of_datatype_depth(void)
{
    MPI_Datatype deepest = create_nested_type(DEPTH_LIMIT);
    MPI_Datatype too_deep = create_nested_type(DEPTH_LIMIT + 1);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    CLASS(MPI_ERR_TYPE, MPI_File_set_view(file, 0, MPI_INT, too_deep, "native", MPI_INFO_NULL));
    CONTAINS(brio_last_error(), "2048");
    CLASS(MPI_ERR_TYPE, MPI_File_write_all(file, (int[3]){0}, 1, too_deep, MPI_STATUS_IGNORE));
    OK(MPI_File_set_view(file, 0, MPI_INT, deepest, "external32", MPI_INFO_NULL));
    OK(MPI_File_write_all(file, (int[]){1, 2, 3}, rank == 0, deepest, MPI_STATUS_IGNORE));
    close_file(&file);
    barrier();
    FILE_EQUALS("file", "\0\0\0\1\0\0\0\0\0\0\0\3", 12);
    MPI_Type_free(&deepest);
    MPI_Type_free(&too_deep);
}

/* 10^12 extents, which would not fit in memory if the type were flattened. */
static void limit_is_not_the_extent_count(void)
{
    enum { MILLION = 1000000 };
    MPI_Datatype row;
    MPI_Datatype plane;
    MPI_Offset offset;
    MPI_Type_vector(MILLION, 1, 2, MPI_BYTE, &row);
    MPI_Type_create_hvector(MILLION, 1, 3 * MILLION, row, &plane);
    MPI_Type_commit(&plane);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_set_view(file, 0, MPI_BYTE, plane, "native", MPI_INFO_NULL));
    OK(MPI_File_get_byte_offset(file, (MPI_Offset)MILLION * MILLION - 1, &offset));
    EQUAL((int64_t)3 * MILLION * (MILLION - 1) + 2 * (MILLION - 1), offset);
    OK(MPI_File_write_at_all(file, 0, "ab", rank == 0 ? 2 : 0, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    barrier();
    FILE_EQUALS("file", "a\0b", 3);
    MPI_Type_free(&row);
    MPI_Type_free(&plane);
}

static void limit_of_offsets(void)
{
    MPI_Datatype huge_type;
    MPI_Status status;
    char data[16] = {0};
    MPI_Type_create_resized(MPI_BYTE, 0, (MPI_Aint)1 << 62, &huge_type);
    MPI_Type_commit(&huge_type);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_set_view(file, 0, MPI_BYTE, huge_type, "native", MPI_INFO_NULL));
    CLASS(MPI_ERR_ARG, MPI_File_write_all(file, data, 5, MPI_BYTE, &status));
    CLASS(MPI_ERR_ARG, MPI_File_write_shared(file, data, 5, MPI_BYTE, &status));
    CLASS(MPI_ERR_ARG, MPI_File_write_ordered(file, data, 5, MPI_BYTE, &status));
    MPI_Offset before = get_shared_position(file);
    barrier();
    CLASS(MPI_ERR_ARG, MPI_File_write_ordered_begin(file, data, 5 * (rank == 0), MPI_BYTE));
    EQUAL(before, get_shared_position(file));
    CLASS(MPI_ERR_ARG, MPI_File_read_at(file, 4, data, 1, MPI_BYTE, &status));
    OK(MPI_File_read_at_all(file, 0, data, 2, MPI_BYTE, &status));
    EQUAL(0, get_byte_count(&status));
    OK(MPI_File_set_view(file, INT64_MAX - 8, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    CLASS(MPI_ERR_ARG, MPI_File_write(file, data, 16, MPI_BYTE, &status));
    CLASS(MPI_ERR_ARG, MPI_File_read_all(file, data, 16, MPI_BYTE, &status));
    OK(MPI_File_set_view(file, INT64_MAX - 100, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    OK(MPI_File_set_atomicity(file, 1));
    OK(MPI_File_read_at_all(file, 2 * rank, data, 16, MPI_BYTE, &status));
    EQUAL(0, get_byte_count(&status));
    close_file(&file);
    EQUAL(0, file_size("file"));
    MPI_Type_free(&huge_type);
}

static void limit_of_hints(void)
{
    char *text = allocate(HINTS_FILE_LIMIT + 1);
    const char last[] = "\ncb_buffer_size 64K";
    memset(text, '#', HINTS_FILE_LIMIT + 1);
    memcpy(text + HINTS_FILE_LIMIT - (sizeof last - 1), last, sizeof last - 1);
    if (rank == 0) {
        put_file("largest", text, HINTS_FILE_LIMIT);
        put_file("too-large", text, HINTS_FILE_LIMIT + 1);
    }
    barrier();
    free(text);
    MPI_File file;
    EQUAL(0, setenv("ROMIO_HINTS", "too-large", 1));
    CLASS(MPI_ERR_INFO, try_open(MPI_COMM_WORLD, "file", NEW_FILE, "", &file));
    CONTAINS(brio_last_error(), "1 MiB");
    EQUAL(0, setenv("ROMIO_HINTS", "largest", 1));
    file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    CONTAINS(get_hint_value(file, "cb_buffer_size"), "65536");
    close_file(&file);
    EQUAL(0, unsetenv("ROMIO_HINTS"));
}

/* No numeric hint may cause an overflow or an unnecessary allocation. */
static void limit_of_numbers_in_hints(void)
{
    const char *const keys[] = {"cb_buffer_size",     "cb_block_size",     "cb_nodes",
                                "striping_unit",      "striping_factor",   "romio_min_fdomain_size",
                                "ind_rd_buffer_size", "ind_wr_buffer_size"};
    const char *const values[] = {"1", "2147483647", "1099511627776", "9223372036854775807"};
    unsigned char *file_data = new_pattern(4096 * (int64_t)ranks, 9);
    unsigned char *local_data =
        extract_interleaved(file_data, 4096 * (int64_t)ranks, 8, rank, ranks);
    for (int i = 0; i < LENGTH(keys) * LENGTH(values); i++) {
        char hints[128];
        unsigned char found[2][4096] = {0};
        (void)snprintf(hints, sizeof hints, "striping_unit=4096 striping_factor=2 %s=%s",
                       keys[i / LENGTH(values)], values[i % LENGTH(values)]);
        set_detail("%s", hints);
        MPI_File file =
            open_file(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
        interleaved_view(file, 8, rank, ranks);
        OK(MPI_File_write_at_all(file, 0, local_data, 2048, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_File_write_at(file, 2048, local_data + 2048, 2048, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at_all(file, 0, found[0], 4096, MPI_BYTE, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at(file, 0, found[1], 4096, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(local_data, found[0], 4096);
        SAME_BYTES(local_data, found[1], 4096);
        close_file(&file);
        barrier();
    }
    free(file_data);
    free(local_data);
}

const struct test_case limit_cases[] = {
    CASE(limit_of_datatype_depth, 1),   CASE(limit_is_not_the_extent_count, 1),
    CASE(limit_of_offsets, 1),          CASE(limit_of_hints, 1),
    CASE(limit_of_numbers_in_hints, 1), {0},
};
