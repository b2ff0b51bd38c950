/* routes.c - the routed exchange, and overlapping writes in atomic mode. */
#include "test/collective/observe.h"
#include "test/mpi/oracle/random.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With radix 2, each of the five nodes has three outboxes, where a direct exchange has four peers.
 */
static void routes_send_one_message_for_each_digit(void)
{
    enum { EXTENT_BYTES = 8, SIZE = 512, DIGITS = 3 };
    unsigned char *whole = new_pattern((int64_t)ranks * SIZE, 5), actual[SIZE];
    unsigned char *local_data =
        extract_interleaved(whole, (int64_t)ranks * SIZE, EXTENT_BYTES, rank, ranks);
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE,
                                  "brio_exchange_radix=2 brio_shared_memory=false "
                                  "cb_config_list=*:* romio_cb_write=enable romio_cb_read=enable");
    interleaved_view(file, EXTENT_BYTES, rank, ranks);
    OK(MPI_File_write_at_all(file, 0, local_data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(DIGITS, observed.routed_messages - observed.synchronous_messages);
    EQUAL(1, reduce(observed.writes, MPI_SUM));
    FILE_EQUALS("file", whole, (int64_t)ranks * SIZE);
    reset_observations();
    OK(MPI_File_read_at_all(file, 0, actual, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(2 * DIGITS, observed.routed_messages - observed.synchronous_messages);
    EQUAL(0, observed.rounds);
    SAME_BYTES(local_data, actual, SIZE);
    close_file(&file);
    free(whole);
    free(local_data);
}

/* All ranks read `size` bytes at `offset`, of which the last 100 are beyond the end of the file. */
static void read_identical_range(const char *hints, int offset, int size)
{
    int file_bytes = offset + size - 100;
    unsigned char *whole = new_pattern(file_bytes, 7), *actual = allocate(size);
    MPI_Status status;
    set_detail("%s", hints);
    if (rank == 0)
        put_file("file", whole, file_bytes);
    barrier();
    MPI_File file = open_observed(MPI_COMM_WORLD, MPI_MODE_RDWR, hints);
    OK(MPI_File_read_at_all(file, offset, actual, size, MPI_BYTE, &status));
    EQUAL(file_bytes - offset, get_byte_count(&status));
    SAME_BYTES(whole + offset, actual, file_bytes - offset);
    int64_t bytes_read = reduce(observed.bytes_read, MPI_SUM);
    CHECK(bytes_read >= file_bytes - offset && bytes_read <= size + 100);
    close_file(&file);
    free(whole);
    free(actual);
}

static void routes_read_an_identical_range_once(void)
{
    read_identical_range("", 1001, 5 * MIB);
}

/* With radix 2 the five nodes broadcast, and so have no router of requests. */
static void routes_broadcast_a_short_identical_range(void)
{
    enum { DIGITS = 3 };
    static const char *const domain_hints[] = {"", "cb_buffer_size=4096",
                                               "cb_buffer_size=5000 cb_nodes=2",
                                               "cb_buffer_size=8192 cb_block_size=1024"};
    for (int i = 0; i < LENGTH(domain_hints); i++) {
        char hints[200];
        (void)snprintf(hints, sizeof hints, "brio_exchange_radix=2 brio_shared_memory=false %s",
                       domain_hints[i]);
        read_identical_range(hints, 3001, 50000);
        if (i == 0)
            EQUAL(DIGITS, observed.routed_messages - observed.synchronous_messages);
    }
    read_identical_range("brio_exchange_radix=2", 3001, 30000);
}

enum { MAX_EXTENT_COUNT = 1500 };

struct decomposition {
    int count, size;
    int offsets[MAX_EXTENT_COUNT], lengths[MAX_EXTENT_COUNT];
};

/* Ascending extents of a file of `span` bytes, which overlap those of other ranks at random. */
static void generate_extents(struct decomposition *extents, struct random *random, int span)
{
    int unit = 1 << 3 * (int)random_below(random, 4), unit_count = span / unit;
    int64_t max_length = random_size(random, unit_count / 8), max_gap = random_size(random, 200);
    int count = one_in(random, 6) ? 0 : (int)random_size(random, MAX_EXTENT_COUNT);
    extents->count = extents->size = 0;
    for (int64_t end = one_in(random, 2) ? 0 : random_below(random, unit_count);
         extents->count < count; extents->count++) {
        int64_t start = end + random_below(random, max_gap + 1);
        if ((end = start + random_size(random, max_length)) > unit_count)
            break;
        extents->offsets[extents->count] = (int)start * unit;
        extents->size += extents->lengths[extents->count] = (int)(end - start) * unit;
    }
}

static void set_extents_view(MPI_File file, const struct decomposition *extents)
{
    MPI_Datatype type = MPI_BYTE;
    if (extents->count)
        MPI_Type_indexed(extents->count, extents->lengths, extents->offsets, MPI_BYTE, &type);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, extents->count ? committed(type) : type, "native",
                         MPI_INFO_NULL));
    if (extents->count)
        MPI_Type_free(&type);
}

static MPI_File open_with_random_route(MPI_Comm comm, struct random *random)
{
    static const char *const choices[][4] = {
        {"brio_exchange_radix=2", "brio_exchange_radix=2", "brio_exchange_radix=3", ""},
        {"cb_buffer_size=4096", "cb_buffer_size=20000", "cb_buffer_size=65536", ""},
        {"cb_nodes=1", "cb_config_list=*:2", "", ""},
        {"striping_unit=4096 striping_factor=2", "cb_block_size=8192", "", ""},
        {"brio_shared_memory=false", "", "", ""}};
    char hints[250] = "romio_cb_write=enable romio_cb_read=enable";
    for (int i = 0; i < LENGTH(choices); i++)
        (void)snprintf(hints + strlen(hints), sizeof hints - strlen(hints), " %s",
                       choices[i][random_below(random, LENGTH(choices[i]))]);
    set_detail("%s", hints);
    return open_observed(comm, NEW_FILE, hints);
}

/* Applies all ranks' writes to `image` in rank order, and returns the end of the last extent. */
static int write_random_extents(MPI_File file, int local_rank, struct random *random,
                                unsigned char *image, int span)
{
    static struct decomposition extents, local_extents;
    bool is_atomic = one_in(random, 2);
    unsigned char *local_data = allocate(span);
    int end = 0;
    for (int writer = 0; writer < ranks; writer++) {
        generate_extents(&extents, random, span);
        for (int i = 0, size = 0; i < extents.count; i++)
            for (int at = extents.offsets[i]; at < extents.offsets[i] + extents.lengths[i]; at++) {
                image[at] = get_pattern_byte(at, is_atomic ? 1 + writer : 1);
                end = at < end ? end : at + 1;
                if (writer == local_rank)
                    local_data[size++] = image[at];
            }
        if (writer == local_rank)
            local_extents = extents;
    }
    OK(MPI_File_set_atomicity(file, is_atomic));
    set_extents_view(file, &local_extents);
    OK(MPI_File_write_all(file, local_data, local_extents.size, MPI_BYTE, MPI_STATUS_IGNORE));
    free(local_data);
    return end;
}

static void read_random_extents(MPI_File file, struct random *random, const unsigned char *image,
                                int file_bytes, int span)
{
    static struct decomposition extents;
    unsigned char *expected = allocate(span), *actual = allocate(span);
    int size = 0;
    MPI_Status status;
    generate_extents(&extents, random, span);
    for (int i = 0; i < extents.count; i++)
        for (int at = extents.offsets[i];
             at < extents.offsets[i] + extents.lengths[i] && at < file_bytes; at++)
            expected[size++] = image[at];
    set_extents_view(file, &extents);
    OK(MPI_File_read_all(file, actual, extents.size, MPI_BYTE, &status));
    EQUAL(size, get_byte_count(&status));
    SAME_BYTES(expected, actual, span);
    free(expected);
    free(actual);
}

/* Ranks that overlap write the same bytes, except in atomic mode, where the highest one wins. */
static void random_extents_match_the_model(void)
{
    MPI_Comm shuffled; /* so that a node's ranks are not consecutive */
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank % 2 * ranks + rank, &shuffled);
    for (int index = 0; index < (long_run ? 400 : 16); index++) {
        struct random random = {(uint64_t)index},
                      local_random = {(uint64_t)index * 1000 + (uint64_t)rank};
        MPI_Comm comm = index % 16 < 8 ? MPI_COMM_WORLD : shuffled;
        int local_rank, span = (int)random_between(&random, 8 * KIB, 150 * KIB);
        int old_size = (int)random_below(&random, span);
        unsigned char *image = new_pattern(span, 0);
        memset(image + old_size, 0, (size_t)(span - old_size));
        set_context("random extents, case %d", index);
        MPI_Comm_rank(comm, &local_rank);
        if (rank == 0)
            put_file("file", image, old_size);
        barrier();
        MPI_File file = open_with_random_route(comm, &random);
        int end = write_random_extents(file, local_rank, &random, image, span);
        FILE_EQUALS("file", image, end > old_size ? end : old_size);
        read_random_extents(file, &local_random, image, end > old_size ? end : old_size, span);
        close_file(&file);
        barrier();
        free(image);
    }
    MPI_Comm_free(&shuffled);
}

/* Each rank's extent overlaps the next rank's by half, so the file is written in whole domains. */
static void atomic_overlaps_take_at_most_two_passes(void)
{
    enum { STEP = 20, EXTENT_COUNT = 100, SIZE = 2 * STEP * EXTENT_COUNT };
    static unsigned char local_data[SIZE];
    int period = (ranks + 1) * STEP, row_bytes = period * EXTENT_COUNT;
    memset(local_data, 1 + rank, SIZE);

    /* After a gap as long as the data, the plan does not prove the overlap. */
    for (int passes = 1; passes <= 2; passes++) {
        MPI_Datatype row, rows;
        int gap = (passes - 1) * 4 * row_bytes;
        MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE | MPI_MODE_DELETE_ON_CLOSE,
                                      "romio_cb_write=enable");
        MPI_Type_vector(EXTENT_COUNT / 2, 2 * STEP, period, MPI_BYTE, &row);
        MPI_Type_create_hvector(2, 1, row_bytes / 2 + gap, row, &rows);
        OK(MPI_File_set_atomicity(file, 1));
        OK(MPI_File_set_view(file, (MPI_Offset)rank * STEP, MPI_BYTE, committed(rows), "native",
                             MPI_INFO_NULL));
        OK(MPI_File_write_all(file, local_data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
        EQUAL(passes * row_bytes, reduce(observed.bytes_written, MPI_SUM));
        unsigned char *expected = allocate(row_bytes + gap);
        for (int i = 0; i < row_bytes; i++)
            expected[i < row_bytes / 2 ? i : i + gap] =
                (unsigned char)(i % period / STEP < ranks ? 1 + i % period / STEP : ranks);
        FILE_EQUALS("file", expected, row_bytes + gap);
        barrier();
        close_file(&file);
        MPI_Type_free(&row);
        MPI_Type_free(&rows);
        free(expected);
    }
}

/* The table has 4 bytes for each byte of a file domain. */
static void routes_fit_the_table_of_writers_in_the_buffer_size(void)
{
    enum { SIZE = 20001 };
    unsigned char *local_data = new_pattern(SIZE, rank), *expected = new_pattern(SIZE, ranks - 1);
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE, "cb_buffer_size=16384");
    OK(MPI_File_set_atomicity(file, 1));
    OK(MPI_File_write_at_all(file, 0, local_data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(4096, reduce(observed.max_call_bytes, MPI_MAX));
    FILE_EQUALS("file", expected, SIZE);
    close_file(&file);
    free(local_data);
    free(expected);
}

const struct test_case route_cases[] = {CASE(routes_send_one_message_for_each_digit, 5),
                                        CASE(routes_read_an_identical_range_once, 5),
                                        CASE(routes_broadcast_a_short_identical_range, 5),
                                        CASE(routes_fit_the_table_of_writers_in_the_buffer_size, 5),
                                        CASE(random_extents_match_the_model, 2),
                                        CASE(atomic_overlaps_take_at_most_two_passes, 2),
                                        {0}};
