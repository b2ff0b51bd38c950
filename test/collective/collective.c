/* collective.c - what collective calls cost in messages and system calls. See cases.h for usage. */
#include "test/collective/observe.h"
#include <stdlib.h>
#include <string.h>

static void open_on(MPI_Comm comm, MPI_File *file)
{
    *file = open_file(comm, "file", NEW_FILE, "");
    OK(MPI_File_write_at_all(*file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
}

/* Some are open together, some communicators are freed before their files, and some never. */
static void duplicates_share_one_set_up(void)
{
    enum { COUNT = 12 };
    MPI_Comm comms[COUNT];
    MPI_File files[COUNT];
    reset_observations();
    for (int i = 0; i < COUNT; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        open_on(comms[i], &files[i]);
        if (i % 2)
            MPI_Comm_free(&comms[i]);
        if (i < COUNT / 2)
            close_file(&files[i]);
    }
    for (int i = COUNT / 2; i < COUNT; i++)
        close_file(&files[i]);
    CHECK(observed.communicators <= 1);
}

/* Some ranks evict the context of all ranks by using others, and the next open must detect that. */
static void nodes_that_evict_a_context_create_a_new_one(void)
{
    MPI_Comm comm;
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE, "");
    close_file(&file);
    for (int other = 1; other < ranks; other++) {
        MPI_Comm_split(MPI_COMM_WORLD, rank == 0 || rank == other ? 0 : MPI_UNDEFINED, 0, &comm);
        if (comm == MPI_COMM_NULL)
            continue;
        open_on(comm, &file);
        close_file(&file);
        MPI_Comm_free(&comm);
    }
    reset_observations();
    for (int i = 0; i < 3; i++) {
        open_on(MPI_COMM_WORLD, &file);
        close_file(&file);
    }
    EQUAL(1, observed.communicators);
}

static void nodes_write_tiny_records_in_one_call(void)
{
    enum { RECORD = 64, CALLS = 5 };
    unsigned char *whole = new_pattern((int64_t)CALLS * ranks * RECORD, 3);
    MPI_File file =
        open_observed(MPI_COMM_WORLD, NEW_FILE, "brio_write_behind=false"); /* no flush points */
    for (int64_t at = (int64_t)rank * RECORD, i = 0; i < CALLS; i++, at += (int64_t)ranks * RECORD)
        OK(MPI_File_write_at_all(file, at, whole + at, RECORD, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(CALLS, reduce(observed.writes, MPI_SUM));
    EQUAL(2 * CALLS * node_count(), reduce(observed.messages, MPI_SUM));
    close_file(&file);
    FILE_EQUALS("file", whole, (int64_t)CALLS * ranks * RECORD);
    free(whole);
}

/* The first node has shared memory, so only its leader takes part in a reduction's messages. */
static void mixed_nodes_keep_the_shared_memory_that_they_have(void)
{
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE, "");
    OK(MPI_File_sync(file));
    EQUAL(rank == 0 || rank >= 3, observed.messages > 0);
    close_file(&file);
}

/* With `shift` 0 all ranks write the same extents, and one rank's must then win everywhere. */
static void write_atomically(int shift)
{
    enum { EXTENT_BYTES = 40, SIZE = 3000 * EXTENT_BYTES };
    unsigned char *local_data = allocate(SIZE), *actual = allocate(SIZE);
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE, "cb_buffer_size=65536");
    memset(local_data, 1 + rank, SIZE);
    OK(MPI_File_set_atomicity(file, 1));
    interleaved_view(file, EXTENT_BYTES, shift * rank, ranks);
    reset_observations();
    OK(MPI_File_write_at_all(file, 0, local_data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    if (shift)
        EQUAL((ranks * SIZE - 1) / 65536 + 1, reduce(observed.writes, MPI_SUM));
    OK(MPI_File_read_at_all(file, 0, actual, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    if (!shift)
        memset(local_data, (int)reduce(actual[0], MPI_MAX), SIZE);
    SAME_BYTES(local_data, actual, SIZE);
    CHECK(actual[0] >= 1 && actual[0] <= ranks);
    close_file(&file);
    free(local_data);
    free(actual);
}

static void atomic_writes_are_aggregated(void)
{
    write_atomically(1);
}

static void atomic_writes_that_overlap_do_not_mix(void)
{
    write_atomically(0);
}

int main(int argc, char **argv)
{
    const struct test_case cases[] = {CASE(duplicates_share_one_set_up, 2),
                                      CASE(nodes_that_evict_a_context_create_a_new_one, 4),
                                      CASE(nodes_write_tiny_records_in_one_call, 4),
                                      CASE(mixed_nodes_keep_the_shared_memory_that_they_have, 5),
                                      CASE(atomic_writes_are_aggregated, 2),
                                      CASE(atomic_writes_that_overlap_do_not_mix, 2),
                                      {0}};
    return run_cases(
        argc, argv,
        (const struct test_case *const[]){cases, round_cases, hole_cases, route_cases, NULL});
}
