/* aggregators.c - which ranks the hints choose and in what order, on any number of nodes. */
#include "brio.h"
#include "test/mpi/cases.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 4096 };

struct rank_location {
    int rank, local_rank;
    char host[MPI_MAX_PROCESSOR_NAME];
};

static struct rank_location *gather_locations(void)
{
    struct rank_location local = {.rank = rank}, *all = allocate(ranks * (int64_t)sizeof local);
    MPI_Get_processor_name(local.host, &(int){0});
    MPI_Allgather(&local, sizeof local, MPI_BYTE, all, sizeof local, MPI_BYTE, MPI_COMM_WORLD);
    for (int i = 0; i < ranks; i++)
        for (int before = 0; before < i; before++)
            all[i].local_rank += strcmp(all[before].host, all[i].host) == 0;
    return all;
}

/* Appends up to `max_per_host` ranks of each host, round-robin: the last rank's, or all others. */
static int append_ranks(const struct rank_location *locations, bool last_host, int max_per_host,
                        int *order, int count)
{
    for (int local_rank = 0; local_rank < max_per_host && local_rank < ranks; local_rank++)
        for (int i = 0; i < ranks; i++)
            if (locations[i].local_rank == local_rank &&
                (strcmp(locations[i].host, locations[ranks - 1].host) == 0) == last_host)
                order[count++] = i;
    return count;
}

static uint64_t get_filesystem_calls(MPI_File file)
{
    struct brio_stats stats;
    OK(brio_file_stats(file, &stats, sizeof stats));
    return stats.filesystem_calls;
}

/* Blocks are assigned round-robin, so the rank that reads one reveals its index in `order`. */
static void check_aggregator_order(const char *choice, const int *order, int count)
{
    char hints[2 * MPI_MAX_PROCESSOR_NAME], block[BLOCK];
    (void)snprintf(hints, sizeof hints, "%s cb_block_size=%d romio_cb_read=enable", choice, BLOCK);
    set_detail("%s", choice);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, hints);
    EQUAL(count, strtol(get_hint_value(file, "cb_nodes"), NULL, 10));
    OK(MPI_File_set_size(file, (MPI_Offset)BLOCK * 2 * count));
    for (int k = 0; k < 2 * count; k++) {
        uint64_t before = get_filesystem_calls(file);
        OK(MPI_File_read_at_all(file, (MPI_Offset)k * BLOCK, block, BLOCK, MPI_BYTE,
                                MPI_STATUS_IGNORE));
        EQUAL(order[k % count] == rank, get_filesystem_calls(file) > before);
    }
    close_file(&file);
}

static void aggregators_follow_the_list(void)
{
    struct rank_location *locations = gather_locations();
    const char *last = locations[ranks - 1].host;
    int *order = allocate(ranks * (int64_t)sizeof *order);
    char choice[MPI_MAX_PROCESSOR_NAME + 64];

    int count =
        append_ranks(locations, false, INT_MAX, order, append_ranks(locations, true, 2, order, 0));
    (void)snprintf(choice, sizeof choice, "cb_config_list=elsewhere:4,%s:2,*:*", last);
    check_aggregator_order(choice, order, count);
    (void)snprintf(choice, sizeof choice, "cb_config_list=%s:2,*:* cb_nodes=%d", last, count - 1);
    check_aggregator_order(choice, order, count - 1);
    (void)snprintf(choice, sizeof choice, "cb_config_list=%s:*", last);
    check_aggregator_order(choice, order, append_ranks(locations, true, INT_MAX, order, 0));
    free(order);
    free(locations);
}

static void aggregators_are_spread_over_the_nodes(void)
{
    struct rank_location *locations = gather_locations();
    int *order = allocate(ranks * (int64_t)sizeof *order), count = 0;
    char choice[32];
    for (int local_rank = 0; local_rank < ranks; local_rank++)
        for (int i = 0; i < ranks; i++)
            if (locations[i].local_rank == local_rank)
                order[count++] = i;
    for (; count > 0; count--) {
        (void)snprintf(choice, sizeof choice, "cb_nodes=%d", count);
        check_aggregator_order(choice, order, count);
    }
    free(order);
    free(locations);
}

const struct test_case aggregator_cases[] = {
    CASE(aggregators_follow_the_list, 2), CASE(aggregators_are_spread_over_the_nodes, 2), {0}};
