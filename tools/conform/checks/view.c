/* view.c - file views, and datatypes in the file and in memory. */
#include "tools/conform/checks/common.h"

static int count_ints(MPI_Datatype type)
{
    int size;
    MPI_Type_size(type, &size);
    return size / (int)sizeof(int);
}

static MPI_Aint get_extent(MPI_Datatype type)
{
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    return extent;
}

/* What a datatype means is taken from the MPI library's messages, which share no code with I/O. */
static void scatter(const int *values, void *image, int count, MPI_Datatype type)
{
    OK(MPI_Sendrecv(values, count * count_ints(type), MPI_INT, 0, 0, image, count, type, 0, 0,
                    MPI_COMM_SELF, MPI_STATUS_IGNORE));
}

static void check_default_view(void)
{
    MPI_Offset displacement = -1;
    MPI_Datatype etype = MPI_DATATYPE_NULL, filetype = MPI_DATATYPE_NULL;
    char datarep[MPI_MAX_DATAREP_STRING] = "";
    MPI_File file = open_file("f", NEW_FILE);
    OK(MPI_File_get_view(file, &displacement, &etype, &filetype, datarep));
    expect_equal("displacement", 0, displacement);
    expect_true("etype and filetype are MPI_BYTE", etype == MPI_BYTE && filetype == MPI_BYTE);
    expect_text("representation", "native", datarep);
    write_ints(file, job.rank * INT_BYTES, &job.rank, 1);
    close_file(file);
    expect_file_ints("f", make_ints(job.ranks, 0, 1), job.ranks);
}

static void check_get_view(void)
{
    MPI_Datatype pair = make_contiguous(2, MPI_INT), original = make_vector(3, 1, 2, pair);
    MPI_Datatype etype = MPI_DATATYPE_NULL, filetype = MPI_DATATYPE_NULL;
    MPI_Offset displacement = -1;
    char datarep[MPI_MAX_DATAREP_STRING] = "";
    int *expected = make_ints(10, -1, 0), *actual = make_ints(10, -1, 0);
    create_file_with_ints("f", 20 + job.ranks, 0, 1);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    set_view(file, job.rank * INT_BYTES, pair, original, "native");
    OK(MPI_File_get_view(file, &displacement, &etype, &filetype, datarep));
    require_no_failure();
    expect_equal("displacement", job.rank * INT_BYTES, displacement);
    expect_text("representation", "native", datarep);
    expect_equal("extent of the etype", 8, get_extent(etype));
    expect_equal("extent of the filetype", 40, get_extent(filetype));
    require_no_failure();
    scatter(make_ints(6, 0, 1), expected, 1, original);
    scatter(make_ints(6, 0, 1), actual, 1, filetype);
    expect_ints("type map of the filetype", expected, actual, 10);
    OK(MPI_Type_free(&etype));
    OK(MPI_Type_free(&filetype));
    expect_equal("int read after the copies were freed", job.rank + 4, *read_ints(file, 1, 2));
    close_file(file);
}

static void check_change_view(void)
{
    const int count = 6 * job.ranks;
    MPI_File file = open_file("f", NEW_FILE);
    for (int part = 0; part < 3; part++) {
        int *values = get_local_indices(6, part + 1);
        for (int i = 0; i < 6; i++)
            values[i] += part * count;
        OK(MPI_File_seek_shared(file, 5, MPI_SEEK_SET));
        set_view(file, part * count * INT_BYTES, MPI_INT,
                 make_slot_type(MPI_INT, part + 1, job.rank, job.ranks), "native");
        expect_equal("individual pointer in a new view", 0, get_position(file));
        OK(MPI_File_write_all(file, values, 6, MPI_INT, MPI_STATUS_IGNORE));
        set_int_view(file, MPI_INT);
        expect_equal("shared pointer in a new view", 0, get_shared_position(file));
    }
    close_file(file);
    expect_file_ints("f", make_ints(3 * count, 0, 1), 3 * count);
}

enum { CONSTRUCTORS = 12, SPAN = 64 }; /* each type lies within SPAN ints */
static const char *const constructor_names[CONSTRUCTORS] = {
    "contiguous",     "vector", "hvector",  "indexed",          "hindexed", "indexed_block",
    "hindexed_block", "struct", "subarray", "Fortran subarray", "dup",      "nested"};

static void construct_all(MPI_Datatype types[CONSTRUCTORS])
{
    const int lengths[] = {2, 0, 3, 1}, starts[] = {1, 4, 6, 11};
    const int sizes[] = {3, 4, 5}, part[] = {2, 2, 3}, corner[] = {1, 0, 2};
    const MPI_Aint bytes[] = {8, 20, 32, 100};
    MPI_Datatype gapped = make_vector(2, 1, 2, MPI_INT);
    MPI_Type_contiguous(5, MPI_INT, &types[0]);
    MPI_Type_vector(4, 2, 5, MPI_INT, &types[1]);
    MPI_Type_create_hvector(3, 3, 28, MPI_INT, &types[2]);
    MPI_Type_indexed(4, lengths, starts, MPI_INT, &types[3]);
    MPI_Type_create_hindexed(4, lengths, bytes, MPI_INT, &types[4]);
    MPI_Type_create_indexed_block(4, 2, starts, MPI_INT, &types[5]);
    MPI_Type_create_hindexed_block(4, 3, bytes, MPI_INT, &types[6]);
    MPI_Type_create_struct(4, lengths, bytes, (MPI_Datatype[]){MPI_INT, MPI_INT, gapped, gapped},
                           &types[7]);
    MPI_Type_create_subarray(3, sizes, part, corner, MPI_ORDER_C, MPI_INT, &types[8]);
    MPI_Type_create_subarray(3, sizes, part, corner, MPI_ORDER_FORTRAN, MPI_INT, &types[9]);
    MPI_Type_dup(types[3], &types[10]);
    MPI_Type_vector(2, 1, 2, make_contiguous(2, make_vector(2, 1, 2, gapped)), &types[11]);
    for (int i = 0; i < CONSTRUCTORS; i++)
        commit_type(types[i]);
}

/* A type's region has three tiles for each rank. The first call ends inside a tile. */
static void check_filetype_constructors(void)
{
    enum { TILES = 3 };
    const int region = TILES * SPAN * job.ranks, length = CONSTRUCTORS * region;
    int *expected = make_ints(length, -1, 0);
    MPI_Datatype types[CONSTRUCTORS];
    construct_all(types);
    create_file_with_ints("f", length, -1, 0);
    MPI_File file = open_file("f", MPI_MODE_RDWR);
    for (int i = 0; i < CONSTRUCTORS; i++) {
        const int count = TILES * count_ints(types[i]), head = count / 2;
        MPI_Datatype tile = make_resized(types[i], 0, SPAN * job.ranks * INT_BYTES);
        int *values = make_ints(count, 1000 * job.rank, 1), *actual = make_ints(count, -1, 0);
        set_context("%s", constructor_names[i]);
        set_view(file, (i * region + job.rank * SPAN) * INT_BYTES, MPI_INT, tile, "native");
        OK(MPI_File_write_all(file, values, head, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_write(file, values + head, count - head, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_File_read_at_all(file, 0, actual, count, MPI_INT, MPI_STATUS_IGNORE));
        expect_ints("read back", values, actual, count);
        for (int rank = 0; rank < job.ranks; rank++)
            scatter(make_ints(count, 1000 * rank, 1), &expected[i * region + rank * SPAN], TILES,
                    tile);
    }
    close_file(file);
    set_context("%d bytes for each constructor", region * 4);
    expect_file_ints("f", expected, length);
}

/* `copies` of `type` at `origin` ints into a buffer make up this rank's ints of the file. */
static void test_memory_type(MPI_File file, MPI_Datatype type, int copies, int origin)
{
    enum { CAPACITY = 4 * SPAN };
    const int count = copies * count_ints(type);
    int *values = get_local_indices(count, 2), *image = make_ints(CAPACITY, -1, 0),
        *actual = make_ints(CAPACITY, -1, 0);
    MPI_Status status = {0};
    scatter(values, image + origin, copies, type);
    write_ints(file, 0, make_ints(count, -1, 0), count);
    OK(MPI_File_write_at_all(file, 0, image + origin, copies, type, &status));
    expect_equal("count", copies, get_count(&status, type));
    expect_ints("written", values, read_ints(file, 0, count), count);
    OK(MPI_File_read_at(file, 0, actual + origin, copies, type, &status));
    expect_ints("buffer read into", image, actual, CAPACITY);
}

static void check_memory_constructors(void)
{
    MPI_Datatype types[CONSTRUCTORS];
    construct_all(types);
    MPI_File file = open_file("f", NEW_FILE);
    set_interleaved_view(file, 2);
    for (int i = 0; i < CONSTRUCTORS; i++) {
        set_context("%s", constructor_names[i]);
        test_memory_type(file, types[i], 3, 0);
    }
    set_context("negative stride");
    test_memory_type(file, make_vector(20, 2, -3, MPI_INT), 2, SPAN);
    close_file(file);
    expect_file_part("f", 0, make_ints(80 * job.ranks, 0, 1), (size_t)job.ranks * 80 * sizeof(int));
}

static void check_absolute_addresses(void)
{
    int *first = make_ints(2, 5 * job.rank, 1), *second = make_ints(3, 5 * job.rank + 2, 1);
    MPI_Aint addresses[2];
    MPI_Datatype type;
    MPI_Get_address(first, &addresses[0]);
    MPI_Get_address(second, &addresses[1]);
    MPI_Type_create_hindexed(2, (int[]){2, 3}, addresses, MPI_INT, &type);
    MPI_File file = open_file("f", NEW_FILE);
    set_interleaved_view(file, 5);
    OK(MPI_File_write_at_all(file, 0, MPI_BOTTOM, 1, commit_type(type), MPI_STATUS_IGNORE));
    first[1] = second[2] = -1;
    OK(MPI_File_read_at(file, 0, MPI_BOTTOM, 1, type, MPI_STATUS_IGNORE));
    expect_ints("first array", make_ints(2, 5 * job.rank, 1), first, 2);
    expect_ints("second array", make_ints(3, 5 * job.rank + 2, 1), second, 3);
    close_file(file);
    expect_file_ints("f", make_ints(5 * job.ranks, 0, 1), 5 * job.ranks);
}

/* MPI_SHORT_INT is predefined, yet has a gap inside that must not reach a file of bytes. */
static void check_pair_type(void)
{
    enum { PACKED = sizeof(short) + sizeof(int) };
    struct {
        short value;
        int index;
    } pairs[2] = {{1, 2}, {3, 4}};
    char *expected = scratch_alloc((size_t)job.ranks * 2 * PACKED);
    for (size_t i = 0; i < (size_t)job.ranks * 2; i++) {
        memcpy(expected + i * PACKED, &pairs[i % 2].value, sizeof(short));
        memcpy(expected + i * PACKED + sizeof(short), &pairs[i % 2].index, sizeof(int));
    }
    MPI_File file = open_file("f", NEW_FILE);
    OK(MPI_File_write_at(file, job.rank * 2LL * PACKED, pairs, 2, MPI_SHORT_INT,
                         MPI_STATUS_IGNORE));
    close_file(file);
    expect_file("f", expected, (size_t)job.ranks * 2 * PACKED);
}

static void check_derived_etype(void)
{
    MPI_Datatype triple = make_contiguous(3, MPI_INT);
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, 0, triple, make_slot_type(triple, 2, job.rank, job.ranks), "native");
    int *values = get_local_indices(12, 6);
    OK(MPI_File_write_all(file, values, 1, triple, MPI_STATUS_IGNORE));
    expect_equal("pointer, in etypes", 1, get_position(file));
    write_ints(file, 1, values + 3, 9);
    expect_equal("byte offset of etype 3", values[9] * INT_BYTES, get_byte_offset(file, 3));
    close_file(file);
    expect_file_ints("f", make_ints(12 * job.ranks, 0, 1), 12 * job.ranks);
}

/* Copy k of a filetype lies k extents on, wherever the lower bound is. */
static void check_shifted_lower_bound(void)
{
    enum { PER_RANK = 19 };
    int *expected = make_ints(PER_RANK * job.ranks, -1, 0), *values = make_ints(4, 1, 1);
    for (int i = 0; i < 4 * job.ranks; i++)
        expected[i / 4 * PER_RANK + 2 + i % 4 * 5] = values[i % 4];
    create_file_with_ints("f", PER_RANK * job.ranks, -1, 0);
    MPI_File file = open_file("f", MPI_MODE_RDWR);
    set_view(file, (PER_RANK * job.rank + 2) * INT_BYTES, MPI_INT, make_resized(MPI_INT, 8, 20),
             "native");
    OK(MPI_File_write(file, values, 1, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write(file, values + 1, 2, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write(file, values + 3, 1, MPI_INT, MPI_STATUS_IGNORE));
    expect_equal("byte offset of etype 3", (PER_RANK * job.rank + 17) * INT_BYTES,
                 get_byte_offset(file, 3));
    close_file(file);
    expect_file_ints("f", expected, PER_RANK * job.ranks);
}

/* Odd ranks have nothing but blocks of length zero. */
static void check_empty_blocks(void)
{
    enum { PER_RANK = 12 };
    const int lengths[2][6] = {{0, 0, 2, 0, 1, 0}, {0}}, starts[] = {0, 1, 2, 5, 7, 11};
    const int count = job.rank % 2 ? 0 : 3;
    int *expected = make_ints(PER_RANK * job.ranks, -1, 0);
    MPI_Datatype type;
    MPI_Status status = {0};
    for (int rank = 0; rank < job.ranks; rank += 2)
        for (int i = 0; i < 3; i++)
            expected[rank * PER_RANK + (i < 2 ? 2 + i : 7)] = rank + i;
    create_file_with_ints("f", PER_RANK * job.ranks, -1, 0);
    MPI_Type_indexed(6, lengths[job.rank % 2], starts, MPI_INT, &type);
    MPI_File file = open_file("f", MPI_MODE_RDWR);
    set_view(file, job.rank * PER_RANK * INT_BYTES, MPI_INT, commit_type(type), "native");
    OK(MPI_File_write_all(file, make_ints(3, job.rank, 1), count, MPI_INT, &status));
    expect_equal("count", count, get_count(&status, MPI_INT));
    close_file(file);
    expect_file_ints("f", expected, PER_RANK * job.ranks);
}

/* The last blocks are ragged. The extent is the whole array, so a second write fills another. */
static void check_distributed_array(void)
{
    int grid[2] = {0, 0};
    MPI_Datatype type;
    MPI_Dims_create(job.ranks, 2, grid);
    const int rows = 6 * grid[0] + 5, columns = 4 * grid[1] - 1, cells = rows * columns;
    MPI_Type_create_darray(job.ranks, job.rank, 2, (int[]){rows, columns},
                           (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK}, (int[]){3, 4},
                           grid, MPI_ORDER_C, MPI_INT, &type);
    MPI_File file = open_file("f", NEW_FILE);
    set_int_view(file, commit_type(type));
    for (int array = 0; array < 2; array++) {
        int *local_values = make_ints(cells, 0, 0), count = 0;
        for (int i = 0; i < cells; i++)
            if (i / columns / 3 % grid[0] == job.rank / grid[1] &&
                i % columns / 4 == job.rank % grid[1])
                local_values[count++] = array * cells + i;
        OK(MPI_File_write_all(file, local_values, count, MPI_INT, MPI_STATUS_IGNORE));
    }
    close_file(file);
    expect_file_ints("f", make_ints(2 * cells, 0, 1), 2 * cells);
}

static MPI_Datatype make_cube_type(const int *sizes, int side, const int *corner)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(3, sizes, (int[]){side, side, side}, corner, MPI_ORDER_C, MPI_INT,
                             &type);
    return commit_type(type);
}

static void check_ghost_cells(void)
{
    enum {
        SIDE = 20,
        PADDED = SIDE + 2,
        CAPACITY = PADDED * PADDED * PADDED,
        CELLS = SIDE * SIDE * SIDE
    };
    MPI_Datatype inner = make_cube_type((int[]){PADDED, PADDED, PADDED}, SIDE, (int[]){1, 1, 1});
    int *block = make_ints(CAPACITY, -1, 0), *actual = make_ints(CAPACITY, -1, 0);
    scatter(get_local_indices(CELLS, SIDE), block, 1, inner);
    MPI_File file = open_file("f", NEW_FILE);
    set_int_view(file, make_cube_type((int[]){SIDE, SIDE, SIDE * job.ranks}, SIDE,
                                      (int[]){0, 0, SIDE * job.rank}));
    OK(MPI_File_write_all(file, block, 1, inner, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, actual, 1, inner, MPI_STATUS_IGNORE));
    expect_ints("block with its ghost cells", block, actual, CAPACITY);
    close_file(file);
    expect_file_ints("f", make_ints(CELLS * job.ranks, 0, 1), CELLS * job.ranks);
}

/* Each block starts on the last int of the one before, and the ranks overlap too. */
static void check_overlapping_read(void)
{
    enum { BLOCKS = 300, COUNT = 3 * BLOCKS };
    int *expected = make_ints(COUNT, 0, 0), *actual = make_ints(COUNT, -1, 0);
    MPI_Datatype type;
    for (int i = 0; i < COUNT; i++)
        expected[i] = job.rank + i / 3 * 2 + i % 3;
    create_file_with_ints("f", 2 * BLOCKS + job.ranks + 8, 0, 1);
    MPI_Type_create_indexed_block(BLOCKS, 3, make_ints(BLOCKS, job.rank, 2), MPI_INT, &type);
    MPI_File file = open_file("f", MPI_MODE_RDONLY);
    set_int_view(file, commit_type(type));
    expect_ints("independent read", expected, read_ints(file, 0, COUNT), COUNT);
    OK(MPI_File_read_at_all(file, 0, actual, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("collective read", expected, actual, COUNT);
    close_file(file);
}

/* A filetype of one 3 GiB block and a 1 GiB hole. */
static void check_large_block(void)
{
    const int block = (int)(3 * GIB / INT_BYTES);
    require_sparse_files();
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, 100, MPI_INT, make_resized(make_contiguous(block, MPI_INT), 0, 4 * GIB),
             "native");
    expect_equal("byte offset before the hole", 100 + 3 * GIB - 4,
                 get_byte_offset(file, block - 1));
    expect_equal("byte offset after the hole", 100 + 4 * GIB + 28,
                 get_byte_offset(file, block + 7));
    if (job.rank == 0)
        write_ints(file, block - 1, make_ints(2, 41, 1), 2);
    close_file(file);
    expect_file_size("f", 100 + 4 * GIB + 4);
    expect_file_part("f", 100 + 3 * GIB - 4, make_ints(1, 41, 0), sizeof(int));
    expect_file_part("f", 100 + 4 * GIB, make_ints(1, 42, 0), sizeof(int));
}

static void check_distant_extents(void)
{
    int *values = make_ints(2, job.rank, job.ranks), actual[2] = {-1, -1};
    require_sparse_files();
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, job.rank * INT_BYTES, MPI_INT, make_resized(MPI_INT, 0, 5 * GIB), "native");
    OK(MPI_File_write_all(file, values, 2, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, actual, 2, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("read back", values, actual, 2);
    sync_barrier_sync(file);
    expect_equal("size", 5 * GIB + job.ranks * INT_BYTES, get_size(file));
    close_file(file);
    expect_file_part("f", 0, make_ints(job.ranks, 0, 1), (size_t)job.ranks * sizeof(int));
    expect_file_part("f", 5 * GIB, make_ints(job.ranks, job.ranks, 1),
                     (size_t)job.ranks * sizeof(int));
}

/* One column of a table with 200 million rows. */
static void check_tall_column(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    set_view(file, job.rank * INT_BYTES, MPI_INT, make_vector(200000000, 1, job.ranks, MPI_INT),
             "native");
    OK(MPI_File_write_all(file, get_local_indices(3, 1), 3, MPI_INT, MPI_STATUS_IGNORE));
    close_file(file);
    expect_file_ints("f", make_ints(3 * job.ranks, 0, 1), 3 * job.ranks);
}

static void check_large_count_types(void)
{
#ifdef HAVE_MPI_LARGE_COUNT
    const MPI_Count sizes[] = {3, 2LL * job.ranks}, part[] = {3, 2}, corner[] = {0, 2LL * job.rank};
    MPI_Datatype filetype, memory_type;
    MPI_Type_create_subarray_c(2, sizes, part, corner, MPI_ORDER_C, MPI_INT, &filetype);
    MPI_Type_contiguous_c(6, MPI_INT, &memory_type);
    MPI_File file = open_file("f", NEW_FILE);
    set_int_view(file, commit_type(filetype));
    OK(MPI_File_write_all(file, get_local_indices(6, 2), 1, commit_type(memory_type),
                          MPI_STATUS_IGNORE));
    close_file(file);
    expect_file_ints("f", make_ints(6 * job.ranks, 0, 1), 6 * job.ranks);
#else
    skip_unless(false, NO_LARGE_COUNTS);
#endif
}

static const struct check checks[] = {
    CHECK("view.default", "14.3", check_default_view, "a file starts as a stream of native bytes"),
    CHECK("view.get", "14.3", check_get_view,
          "MPI_File_get_view returns copies of the view's types"),
    CHECK("view.change", "14.3", check_change_view,
          "a new view takes effect and resets both pointers"),
    CHECK("view.filetypes", "14.3", check_filetype_constructors,
          "every constructor makes a filetype"),
    CHECK("view.derived-etype", "14.3", check_derived_etype, "offsets count etypes"),
    CHECK("view.lower-bound", "14.3", check_shifted_lower_bound, "a filetype tiles by its extent"),
    CHECK("view.empty-blocks", "14.3", check_empty_blocks,
          "empty blocks and filetypes contain no data"),
    CHECK("view.darray", "14.3", check_distributed_array,
          "a ragged distributed array is written whole"),
    CHECK("view.ghost-cells", "14.3", check_ghost_cells, "3-D blocks exclude their ghost cells"),
    CHECK("view.overlapping-read", "14.3", check_overlapping_read,
          "a read-only view may overlap itself"),
    CHECK("view.large-count-types", "14.3", check_large_count_types, "large-count datatypes work"),
    CHECK("view.memory-types", "14.4.1", check_memory_constructors,
          "every constructor makes a buffer"),
    CHECK("view.bottom", "14.4.1", check_absolute_addresses,
          "MPI_BOTTOM with absolute addresses works"),
    CHECK("view.pair-type", "14.4.1", check_pair_type, "the gap in MPI_SHORT_INT is not written"),
    CHECK("view.large-block", "14.6.8", check_large_block, "a filetype may have a block of 3 GiB"),
    CHECK("view.far-apart", "14.6.8", check_distant_extents, "one collective call may span 5 GiB"),
    CHECK("view.tall-column", BRIO_GUARANTEE, check_tall_column,
          "a view may have 200 million blocks"),
    {0},
};

const struct suite view_suite = {"views or derived datatypes", checks};
