/* rounds.c - how the file is assigned to the aggregators, and in how many rounds. */
#include "test/collective/observe.h"
#include <stdio.h>
#include <stdlib.h>

enum { DOMAIN = 8192 };

/* Each rank is then a node and an aggregator. */
static MPI_File open_with_a_node_per_rank(const char *more_hints)
{
    char hints[200];
    (void)snprintf(hints, sizeof hints,
                   "cb_config_list=*:* cb_buffer_size=8192 romio_cb_write=enable "
                   "romio_cb_read=enable brio_shared_memory=false %s",
                   more_hints);
    return open_observed(MPI_COMM_WORLD, NEW_FILE, hints);
}

struct arrangement {
    const char *name, *datarep, *hints;
    int period;  /* of extents of 512 bytes */
    int64_t gap; /* between layers */
};

/* Returns the maximum number of file domains that a rank sent messages for in one round of a write
 * or read. */
static int count_domains_per_round(const struct arrangement *arrangement)
{
    int size = 12 * ranks * DOMAIN / arrangement->period * 512;
    int64_t start = rank / 2 * ((int64_t)12 * ranks * DOMAIN + arrangement->gap);
    unsigned char *local_data = new_pattern(size, rank), *actual = allocate(size);
    MPI_Datatype extents;
    MPI_File file = open_with_a_node_per_rank(arrangement->hints);
    MPI_Type_create_subarray(1, &arrangement->period, (int[]){512}, (int[]){rank % 2 * 512},
                             MPI_ORDER_C, MPI_BYTE, &extents);
    OK(MPI_File_set_view(file, start, MPI_BYTE, committed(extents), arrangement->datarep,
                         MPI_INFO_NULL));
    MPI_Type_free(&extents);
    OK(MPI_File_write_at_all(file, 0, local_data, size / 4, MPI_INT32_T, MPI_STATUS_IGNORE));
    observed.in_this_round = 0;
    OK(MPI_File_read_at_all(file, 0, actual, size / 4, MPI_INT32_T, MPI_STATUS_IGNORE));
    SAME_BYTES(local_data, actual, size);
    close_file(&file);
    free(local_data);
    free(actual);
    return observed.max_per_round;
}

/* Each pair of ranks has a layer of the file. If those were serialized, a rank would have a message
 * for every aggregator in its rounds. */
static void nodes_send_at_the_same_time(void)
{
    const struct arrangement arrangements[] = {
        {"dense", "native", "", 1024, 0},
        {"converted", "external32", "", 1024, 0},
        {"thin", "native", "", DOMAIN / 2, 0},
        {"far apart", "native", "", 1024, (int64_t)1000 * ranks * DOMAIN},
        {"assigned in blocks", "native", "cb_block_size=8192", 1024, 0},
        {"striped", "native", "striping_unit=8192 striping_factor=2", 1024, 0}};
    for (int i = 0; i < LENGTH(arrangements); i++) {
        set_detail("%s", arrangements[i].name);
        EQUAL(2, reduce(count_domains_per_round(&arrangements[i]), MPI_MAX));
    }
}

static int64_t next_offset, jumps;

static void count_jump(int64_t offset, int64_t size)
{
    jumps += offset != next_offset;
    next_offset = offset + size;
}

/* So what a filesystem's client reads ahead is what its own node needs next. */
static void each_aggregator_goes_through_one_range(void)
{
    enum { ROUNDS = 6, SIZE = ROUNDS * DOMAIN };
    unsigned char *local_data = new_pattern(SIZE, rank), *actual = allocate(SIZE);
    MPI_File file = open_with_a_node_per_rank("");
    interleaved_view(file, 512, rank, ranks);
    observed.on_call = count_jump;
    next_offset = -1;
    jumps = 0;
    OK(MPI_File_write_at_all(file, 0, local_data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, actual, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES(local_data, actual, SIZE);
    EQUAL(2 * ROUNDS, observed.writes + observed.reads);
    EQUAL(2, jumps);
    close_file(&file);
    free(local_data);
    free(actual);
}

/* The clusters are one round's worth each. Some straddle two rows, or are lost in a large cell. */
static void clusters_that_all_ranks_share_take_no_extra_rounds(void)
{
    enum { CLUSTERS = 16 };
    const int size = ranks * DOMAIN, gaps[] = {3, 5000};
    unsigned char *actual = allocate((int64_t)CLUSTERS * size);
    for (int i = 0; i < LENGTH(gaps); i++) {
        MPI_Datatype clusters;
        MPI_Aint stride = (MPI_Aint)gaps[i] * size + DOMAIN;
        MPI_File file = open_with_a_node_per_rank("");
        MPI_Type_create_hvector(CLUSTERS, size, stride, MPI_BYTE, &clusters);
        OK(MPI_File_set_view(file, 0, MPI_BYTE, committed(clusters), "native", MPI_INFO_NULL));
        MPI_Type_free(&clusters);
        OK(MPI_File_read_at_all(file, 0, actual, CLUSTERS * size, MPI_BYTE, MPI_STATUS_IGNORE));
        EQUAL(CLUSTERS, observed.rounds);
        close_file(&file);
    }
    free(actual);
}

static int64_t stripe; /* or 0 if any aggregator may have any byte */

static void check_owner(int64_t offset, int64_t size)
{
    EQUAL(offset / stripe, (offset + size - 1) / stripe);
    EQUAL(offset / stripe % 2, rank != 0);
}

/* Writes and reads interleaved extents after a header. Returns the messages that all ranks sent. */
static int64_t transfer_striped(const char *hints, int64_t size, int64_t max_call_bytes)
{
    enum { EXTENT_BYTES = 1000, SKIPPED = 77 };
    int count = (int)(size / ranks / EXTENT_BYTES) * EXTENT_BYTES;
    int64_t start = (int64_t)SKIPPED * EXTENT_BYTES * ranks, end = start + (int64_t)count * ranks;
    unsigned char *whole = new_pattern(end, (int)(stripe % 251)), *actual = allocate(count);
    unsigned char *local_data =
        extract_interleaved(whole + start, end - start, EXTENT_BYTES, rank, ranks);
    MPI_Status status;
    set_detail("%s", hints);
    if (rank == 0)
        put_file("file", whole, start);
    barrier();
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE, hints);
    interleaved_view(file, EXTENT_BYTES, rank, ranks);
    observed.on_call = stripe ? check_owner : NULL;
    OK(MPI_File_write_at_all(file, SKIPPED * EXTENT_BYTES, local_data, count, MPI_BYTE,
                             MPI_STATUS_IGNORE));
    FILE_EQUALS("file", whole, end);
    OK(MPI_File_read_at_all(file, SKIPPED * EXTENT_BYTES, actual, count, MPI_BYTE, &status));
    EQUAL(count, get_byte_count(&status));
    SAME_BYTES(local_data, actual, count);
    CHECK(observed.max_call_bytes <= max_call_bytes);
    int64_t messages = reduce(observed.messages, MPI_SUM);
    close_file(&file);
    free(whole);
    free(local_data);
    free(actual);
    return messages;
}

static void nodes_aggregate_many_stripes_in_a_round(void)
{
    stripe = 0;
    int64_t baseline = transfer_striped("", 12 * MIB, 8 * MIB);
    stripe = 16 * KIB;
    CHECK(transfer_striped("striping_unit=16384 striping_factor=2", 12 * MIB, stripe) <=
          2 * baseline);
}

static void nodes_assign_stripes_of_any_size_within_the_buffer(void)
{
    const int stripes[] = {512, 3000, 32768, 65536, 131072, 3 * 65536};
    char hints[100];
    for (int i = 0; i < LENGTH(stripes); i++) {
        (void)snprintf(hints, sizeof hints,
                       "striping_unit=%d striping_factor=2 cb_buffer_size=65536", stripes[i]);
        stripe = stripes[i];
        transfer_striped(hints, 700 * KIB, 65536);
    }
}

const struct test_case round_cases[] = {CASE(nodes_send_at_the_same_time, 4),
                                        CASE(each_aggregator_goes_through_one_range, 2),
                                        CASE(clusters_that_all_ranks_share_take_no_extra_rounds, 2),
                                        CASE(nodes_aggregate_many_stripes_in_a_round, 4),
                                        CASE(nodes_assign_stripes_of_any_size_within_the_buffer, 4),
                                        {0}};
