/* flush_points.c - collective flushes in which some ranks have nothing to write. */
#include "test/cache/burst.h"
#include "test/mpi/cases.h"
#include <dlfcn.h>
#include <stdlib.h>

enum { MAX_ATTEMPT_COUNT = 40 };

struct scenario {
    void (*synchronize)(MPI_File file);
    int extent_size, extent_count; /* of each rank but the idle one */
    int calls_before;              /* synchronizing ones, before each step's writes */
    int step_count;                /* only the last is counted */
};

static void enter_barrier(MPI_File file)
{
    (void)file;
    OK(MPI_Barrier(MPI_COMM_WORLD));
}

static void enter_allreduce(MPI_File file)
{
    MPI_Comm duplicate;
    (void)file;
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &duplicate));
    OK(MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, duplicate));
    OK(MPI_Comm_free(&duplicate));
}

static void write_nothing_collectively(MPI_File file)
{
    OK(MPI_File_write_all(file, "", 0, MPI_BYTE, MPI_STATUS_IGNORE));
}

static int64_t count_last_step_calls(const struct scenario *scenario, int idle_rank)
{
    int writer = rank < idle_rank ? rank : rank - 1;
    int size = rank == idle_rank ? 0 : scenario->extent_size * scenario->extent_count;
    int64_t step_size = (int64_t)scenario->extent_size * scenario->extent_count * (ranks - 1);
    unsigned char *contents = new_pattern(step_size * scenario->step_count, 9);
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, CACHED);
    int64_t call_count = 0;
    interleaved_view(file, scenario->extent_size, size ? writer : 0, ranks - 1);
    for (int step = 0; step < scenario->step_count; step++) {
        unsigned char *local_data =
            extract_interleaved(contents + step * step_size, step_size, scenario->extent_size,
                                size ? writer : 0, ranks - 1);
        for (int i = 0; i < scenario->calls_before; i++)
            enter_barrier(file);
        call_count = -count_filesystem_calls(file);
        OK(MPI_File_write(file, local_data, size, MPI_BYTE, MPI_STATUS_IGNORE));
        scenario->synchronize(file);
        call_count += count_filesystem_calls(file);
        free(local_data);
    }
    FILE_EQUALS("f", contents, step_size * scenario->step_count);
    close_file(&file);
    free(contents);
    return reduce(call_count, MPI_SUM);
}

/* A rank that the scheduler pauses has its extents written in the background. */
static void expect_aggregation(struct scenario scenario)
{
    for (int idle_rank = 0; idle_rank < ranks; idle_rank += ranks - 1) {
        int attempt_count = 0;
        while (count_last_step_calls(&scenario, idle_rank) > scenario.extent_count / 2)
            CHECK(++attempt_count < MAX_ATTEMPT_COUNT);
    }
}

static void idle_rank_takes_part_in_synchronizing_calls(void)
{
    expect_aggregation((struct scenario){enter_barrier, 64, 1000, 0, 1});
    expect_aggregation((struct scenario){write_nothing_collectively, 64, 1000, 0, 1});
}

static void idle_rank_takes_part_after_a_missed_flush(void)
{
    expect_aggregation((struct scenario){enter_barrier, 64, 100, 20, 4});
}

/* The stride is that of small extents on many ranks: each block of the cache has one. */
static void idle_rank_takes_part_whatever_the_stride(void)
{
    enum { EXTENT_COUNT = 16, EXTENT_SIZE = 512 };
    static const char data[EXTENT_COUNT * EXTENT_SIZE];
    MPI_Datatype filetype;
    OK(MPI_Type_vector(EXTENT_COUNT, EXTENT_SIZE, 2 * MIB, MPI_BYTE, &filetype));
    OK(MPI_Type_commit(&filetype));
    int attempt_count = 0;
    for (int64_t call_count = INT64_MAX; call_count > EXTENT_COUNT; attempt_count++) {
        CHECK(attempt_count < MAX_ATTEMPT_COUNT);
        MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, CACHED);
        OK(MPI_File_set_view(file, (MPI_Offset)rank * EXTENT_SIZE, MPI_BYTE, filetype, "native",
                             MPI_INFO_NULL));
        OK(MPI_File_write(file, data, rank ? sizeof data : 0, MPI_BYTE, MPI_STATUS_IGNORE));
        enter_barrier(file);
        call_count = reduce(count_filesystem_calls(file), MPI_SUM);
        close_file(&file);
    }
    OK(MPI_Type_free(&filetype));
}

/* Rank 0 makes calls that the others do not, and they wait for its nonblocking write. */
static void idle_rank_counts_only_common_calls(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "f", NEW_FILE, CACHED " brio_shared_memory=false");
    MPI_Request request;
    char data = (char)rank;
    for (int i = 0; rank == 0 && i < 3; i++)
        OK(MPI_Barrier(MPI_COMM_SELF));
    OK(MPI_File_iwrite_at_all(file, rank, &data, 1, MPI_BYTE, &request));
    if (rank != 0)
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    for (int i = 0; i < 40; i++)
        enter_allreduce(file);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    close_file(&file);
    EQUAL(ranks, file_size("f"));
}

static _Thread_local int group_comparison_count;

/* Replaces the MPI library's, for Brio too. */
__attribute__((visibility("default"))) int PMPI_Group_compare(MPI_Group group1, MPI_Group group2,
                                                              int *result)
{
    __typeof__(PMPI_Group_compare) *next = dlsym(RTLD_NEXT, "PMPI_Group_compare");
    group_comparison_count++;
    return next(group1, group2, result);
}

/* Rank 0 also synchronizes with rank 2. If it counted those calls, rank 1 would miss a point. */
static void subcommunicator_group_is_compared_once(void)
{
    MPI_Comm pair, reversed_pair, other_pair;
    OK(MPI_Comm_split(MPI_COMM_WORLD, rank < 2, rank, &pair));
    OK(MPI_Comm_split(MPI_COMM_WORLD, rank < 2, -rank, &reversed_pair));
    OK(MPI_Comm_split(MPI_COMM_WORLD, rank == 0 || rank == 2, rank, &other_pair));
    MPI_File file = rank < 2 ? open_file(pair, "f", NEW_FILE, CACHED) : MPI_FILE_NULL;
    group_comparison_count = 0;
    for (int i = 0; i < 10; i++) {
        OK(MPI_Barrier(other_pair));
        OK(MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, reversed_pair));
    }
    CHECK(rank >= 2 || (group_comparison_count >= 1 && group_comparison_count <= 2));
    if (file != MPI_FILE_NULL)
        close_file(&file);
    OK(MPI_Comm_free(&other_pair));
    OK(MPI_Comm_free(&reversed_pair));
    OK(MPI_Comm_free(&pair));
}

const struct test_case flush_point_cases[] = {CASE(idle_rank_takes_part_in_synchronizing_calls, 3),
                                              CASE(idle_rank_takes_part_after_a_missed_flush, 3),
                                              CASE(idle_rank_takes_part_whatever_the_stride, 3),
                                              CASE(idle_rank_counts_only_common_calls, 2),
                                              CASE(subcommunicator_group_is_compared_once, 3),
                                              {0}};
