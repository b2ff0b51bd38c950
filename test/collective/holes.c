/* holes.c - what reads and writes do with the bytes between their extents. */
#include "test/collective/observe.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each rank has `length` extents of 8 bytes in each of some clusters that lie far apart. */
static void read_clusters(int length, const char *hints)
{
    enum { CLUSTERS = 20, CLUSTER_STRIDE = 300000 };
    int count = CLUSTERS * length * 8;
    unsigned char *whole = new_pattern((int64_t)CLUSTERS * CLUSTER_STRIDE, 5),
                  *actual = allocate(count);
    MPI_Datatype cluster, clusters;
    set_detail("%d extents a cluster, %s", length, hints);
    if (rank == 0)
        put_file("file", whole, (int64_t)CLUSTERS * CLUSTER_STRIDE);
    barrier();
    MPI_Type_vector(length, 8, 8 * ranks, MPI_BYTE, &cluster);
    MPI_Type_create_hvector(CLUSTERS, 1, CLUSTER_STRIDE, cluster, &clusters);
    MPI_File file = open_observed(MPI_COMM_WORLD, MPI_MODE_RDONLY, hints);
    OK(MPI_File_set_view(file, 8 * rank, MPI_BYTE, committed(clusters), "native", MPI_INFO_NULL));
    OK(MPI_File_read_all(file, actual, count, MPI_BYTE, MPI_STATUS_IGNORE));
    for (int i = 0; i < CLUSTERS * length; i++)
        SAME_BYTES(whole + i / length * CLUSTER_STRIDE + (i % length * ranks + rank) * 8,
                   actual + i * 8, 8);
    CHECK(reduce(observed.bytes_read, MPI_SUM) <= (int64_t)count * ranks + CLUSTERS * 2 * KIB);
    CHECK(reduce(observed.reads, MPI_SUM) <= 4 * CLUSTERS);
    close_file(&file);
    MPI_Type_free(&cluster);
    MPI_Type_free(&clusters);
    free(whole);
    free(actual);
}

static void one_value_per_mib_fetches_no_holes(void)
{
    enum { VALUE_COUNT = 8, VALUE_SIZE = 8 };
    unsigned char actual[VALUE_COUNT * VALUE_SIZE], *whole = new_pattern(VALUE_COUNT * MIB, 7);
    if (rank == 0)
        put_file("file", whole, VALUE_COUNT * MIB);
    barrier();
    MPI_File file = open_observed(MPI_COMM_WORLD, MPI_MODE_RDONLY, "");
    interleaved_view(file, VALUE_SIZE, 0, MIB / VALUE_SIZE);
    OK(MPI_File_read(file, actual, sizeof actual, MPI_BYTE, MPI_STATUS_IGNORE));
    for (int i = 0; i < VALUE_COUNT; i++)
        SAME_BYTES(whole + i * MIB, actual + i * VALUE_SIZE, VALUE_SIZE);
    EQUAL(sizeof actual, observed.bytes_read);
    close_file(&file);
    free(whole);
}

/* The filetype overlaps itself, and is longer than any buffer. */
static void a_repeated_index_costs_no_more_calls(void)
{
    enum { ITEMS = 500000 };
    const int64_t size = 3 * (int64_t)ITEMS * sizeof(int);
    unsigned char *whole = new_pattern(size, 6);
    int *indices = allocate(ITEMS * sizeof(int)), *actual = allocate(ITEMS * sizeof(int));
    MPI_Datatype type;
    for (int i = 0; i < ITEMS; i++)
        indices[i] = i == ITEMS / 2 ? indices[i - 1] : 3 * i + i % 2;
    if (rank == 0)
        put_file("file", whole, size);
    barrier();
    MPI_Type_create_indexed_block(ITEMS, 1, indices, MPI_INT, &type);
    MPI_File file = open_observed(MPI_COMM_WORLD, MPI_MODE_RDONLY, "");
    OK(MPI_File_set_view(file, 0, MPI_INT, type = committed(type), "native", MPI_INFO_NULL));
    OK(MPI_File_read(file, actual, ITEMS, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < ITEMS; i++)
        SAME_BYTES(whole + indices[i] * sizeof(int), &actual[i], sizeof(int));
    CHECK(observed.reads > 0 && observed.reads <= 100);
    close_file(&file);
    MPI_Type_free(&type);
    free(whole);
    free(indices);
    free(actual);
}

static void sparse_reads_fetch_few_holes(void)
{
    for (int length = 1; length <= 1000; length *= 1000) {
        read_clusters(length, "romio_cb_read=enable");
        read_clusters(length, "romio_cb_read=enable brio_shared_memory=false");
    }
}

static void single_rank_small_writes_keep_a_file_sparse(void)
{
    enum { CALLS = 6, CLUSTER_STRIDE = 4 * MIB, EXTENT_BYTES = 8, SIZE = 200 * EXTENT_BYTES };
    struct stat status;
    if (rank != 0)
        return;
    unsigned char *bytes = allocate(CLUSTER_STRIDE);
    MPI_File file = open_observed(MPI_COMM_SELF, NEW_FILE, "");
    OK(MPI_File_set_size(file, CALLS * CLUSTER_STRIDE));
    for (int i = 0; i < CALLS; i++)
        OK(MPI_File_read(file, bytes, CLUSTER_STRIDE, MPI_BYTE, MPI_STATUS_IGNORE));
    interleaved_view(file, EXTENT_BYTES, 0, 2);
    for (int i = 0; i < CALLS; i++)
        OK(MPI_File_write_at(file, i * CLUSTER_STRIDE / 2 + i * 150000, bytes, SIZE, MPI_BYTE,
                             MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    close_file(&file);
    EQUAL(0, stat("file", &status));
    CHECK(status.st_blocks * 512 <= MIB);
    free(bytes);
}

enum { EXTENT_BYTES = 40, EXTENT_COUNT = 500, SIZE = EXTENT_BYTES * EXTENT_COUNT };

/*
 * Writes all slots but the last, in a file that ends halfway, through a driver that has no
 * mappings. Returns how many reads that took.
 */
static int64_t write_around_holes(MPI_Comm comm, int amode, const char *hints, bool collective)
{
    int me, slots;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &slots);
    int64_t end = (int64_t)SIZE * ++slots - EXTENT_BYTES;
    unsigned char *whole = new_pattern(end + EXTENT_BYTES, 1), *old = new_pattern(end, 2);
    unsigned char *local_data =
        extract_interleaved(whole, end + EXTENT_BYTES, EXTENT_BYTES, me, slots);
    set_detail("%s", hints);
    if (me == 0)
        put_file("file", old, end / 2);
    MPI_Barrier(comm);
    MPI_File file = open_observed(comm, amode | MPI_MODE_WRONLY, hints);
    interleaved_view(file, EXTENT_BYTES, me, slots);
    OK((collective ? MPI_File_write_all : MPI_File_write)(file, local_data, SIZE, MPI_BYTE,
                                                          MPI_STATUS_IGNORE));
    close_file(&file);
    for (int64_t at = 0; at < end; at++)
        if (at / EXTENT_BYTES % slots == slots - 1)
            whole[at] = at < end / 2 ? old[at] : 0;
    FILE_EQUALS("file", whole, end);
    MPI_Allreduce(MPI_IN_PLACE, &observed.reads, 1, MPI_INT64_T, MPI_SUM, comm);
    CHECK(!observed.reads || observed.writes <= 2 * (collective ? 1 : slots));
    free(whole);
    free(old);
    free(local_data);
    return observed.reads;
}

static void holes_are_rewritten_only_in_a_unique_open(void)
{
    const char *baseline = "brio_driver=failsafe";
    const int unique = MPI_MODE_UNIQUE_OPEN;
    EQUAL(0, write_around_holes(MPI_COMM_WORLD, 0, baseline, true));
    CHECK(write_around_holes(MPI_COMM_WORLD, unique, baseline, true) > 0);
    CHECK(write_around_holes(MPI_COMM_WORLD, 0, "brio_driver=failsafe brio_unique_open=true",
                             true) > 0);
    EQUAL(0, write_around_holes(MPI_COMM_WORLD, unique,
                                "brio_driver=failsafe romio_ds_write=disable", true));
    EQUAL(0, write_around_holes(MPI_COMM_WORLD, unique,
                                "brio_driver=failsafe brio_write_behind=false", false));
    if (rank == 0) {
        EQUAL(0, write_around_holes(MPI_COMM_SELF, 0, baseline, false));
        CHECK(write_around_holes(MPI_COMM_SELF, unique, baseline, false) > 0);
    }
}

#define UNIQUE_OPEN_HINT "brio_driver=failsafe brio_unique_open=true"

/* As in PnetCDF's independent mode, each rank opens the file again and writes the others' holes. */
static void the_unique_open_hint_is_ignored_beside_other_ranks(void)
{
    int64_t end = (int64_t)SIZE * ranks;
    unsigned char *expected = new_pattern(end, 3);
    unsigned char *local = extract_interleaved(expected, end, EXTENT_BYTES, rank, ranks);
    MPI_File collective = open_observed(MPI_COMM_WORLD, NEW_FILE, UNIQUE_OPEN_HINT);
    MPI_File independent = open_observed(MPI_COMM_SELF, MPI_MODE_RDWR, UNIQUE_OPEN_HINT);
    CONTAINS(get_hint_value(independent, "brio_ignored_hints"), "brio_unique_open");
    interleaved_view(independent, EXTENT_BYTES, rank, ranks);
    OK(MPI_File_write(independent, local, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&independent);
    close_file(&collective);
    EQUAL(0, observed.reads);
    FILE_EQUALS("file", expected, end);
    free(expected);
    free(local);
}

static void another_writable_handle_prevents_read_modify_write(void)
{
    MPI_File other = MPI_FILE_NULL;
    if (rank == 0)
        put_file("file", "", 0);
    barrier();
    for (int is_writable = 0; is_writable <= 1; is_writable++) {
        if (rank == ranks - 1)
            other =
                open_file(MPI_COMM_SELF, "file", is_writable ? MPI_MODE_RDWR : MPI_MODE_RDONLY, "");
        int64_t read_count = write_around_holes(MPI_COMM_WORLD, 0, UNIQUE_OPEN_HINT, true);
        EQUAL(is_writable, read_count == 0);
        if (rank == ranks - 1)
            close_file(&other);
    }
    CHECK(write_around_holes(MPI_COMM_WORLD, 0, UNIQUE_OPEN_HINT, true) > 0);
}

#define SIEVING_HINT "brio_driver=nfs romio_ds_write=enable"

static void the_sieving_hint_rewrites_holes(void)
{
    CHECK(write_around_holes(MPI_COMM_WORLD, 0, SIEVING_HINT, true) > 0);
    CHECK(write_around_holes(MPI_COMM_WORLD, 0, SIEVING_HINT, false) > 0);
    CHECK(write_around_holes(MPI_COMM_WORLD, 0, "brio_driver=failsafe romio_ds_write=enable",
                             true) > 0);
    EQUAL(0, write_around_holes(MPI_COMM_WORLD, 0, "brio_driver=nfs", false));
}

/* Rank 0 rewrites the holes, while the others fill them one by one through handles of their own. */
static void write_beside_rewrites(bool is_opened_first)
{
    enum { ROUND_COUNT = 20 };
    int64_t end = (int64_t)SIZE * ranks * ROUND_COUNT;
    unsigned char *expected = new_pattern(end, 4);
    unsigned char *local = extract_interleaved(expected, end, EXTENT_BYTES, rank, ranks);
    MPI_File private_file = MPI_FILE_NULL;
    if (is_opened_first && rank != 0)
        private_file = open_file(MPI_COMM_SELF, "file", NEW_FILE, "brio_driver=nfs");
    MPI_File shared_file = open_observed(MPI_COMM_WORLD, NEW_FILE, SIEVING_HINT);
    if (!is_opened_first && rank != 0)
        private_file = open_file(MPI_COMM_SELF, "file", MPI_MODE_RDWR, "brio_driver=nfs");
    interleaved_view(shared_file, EXTENT_BYTES, rank, ranks);
    for (int round = 0; rank == 0 && round < ROUND_COUNT; round++)
        OK(MPI_File_write(shared_file, local + (size_t)round * SIZE, SIZE, MPI_BYTE,
                          MPI_STATUS_IGNORE));
    for (int64_t offset = (int64_t)rank * EXTENT_BYTES; rank != 0 && offset < end;
         offset += (int64_t)ranks * EXTENT_BYTES)
        OK(MPI_File_write_at(private_file, offset, expected + offset, EXTENT_BYTES, MPI_BYTE,
                             MPI_STATUS_IGNORE));
    if (rank != 0)
        close_file(&private_file);
    close_file(&shared_file);
    EQUAL(rank == 0 && !is_opened_first, observed.reads > 0);
    FILE_EQUALS("file", expected, end);
    barrier();
    CHECK(rank != 0 || unlink("file") == 0);
    barrier();
    free(expected);
    free(local);
}

static void the_sieving_hint_excludes_other_handles(void)
{
    write_beside_rewrites(false);
    write_beside_rewrites(true);
}

static void idle_threads_allow_read_modify_write(void)
{
    const char *hints = "brio_driver=failsafe";
    CHECK(write_around_holes(MPI_COMM_WORLD, MPI_MODE_UNIQUE_OPEN, hints, true) > 0);
    if (rank == 0)
        CHECK(write_around_holes(MPI_COMM_SELF, MPI_MODE_UNIQUE_OPEN, hints, false) > 0);
}

static struct hole_writer {
    MPI_File file;
    const unsigned char *whole;
    atomic_int long_calls;
    atomic_bool done;
} writer;

static void write_hole(int index)
{
    int64_t at = (int64_t)index * EXTENT_BYTES * ranks;
    OK(MPI_File_write_at(writer.file, at, writer.whole + at, EXTENT_BYTES, MPI_BYTE,
                         MPI_STATUS_IGNORE));
}

/*
 * Writes one hole while its rank waits for the others to join a collective write, and another
 * between the read of the range and its write. The barriers flush the dirty extents.
 */
static void *write_into_holes(void *unused)
{
    (void)usleep(20000);
    write_hole(1);
    put_file("written", "", 0);
    while (writer.long_calls < 2)
        (void)usleep(200);
    OK(MPI_Barrier(MPI_COMM_SELF));
    write_hole(2);
    OK(MPI_Barrier(MPI_COMM_SELF));
    writer.done = true;
    return unused;
}

/* The second long call is the write. The thread is signalled before it, and must block. */
static void pause_before_writing_back(int64_t offset, int64_t size)
{
    (void)offset;
    if (size > EXTENT_BYTES && ++writer.long_calls == 2)
        for (int i = 0; i < 100 && !writer.done; i++)
            (void)usleep(1000);
}

/* Rank 0 aggregates. It has no data, and its extents are the holes. */
static void write_beside_a_thread(const char *hints)
{
    const bool aggregates = rank == 0;
    int64_t period = (int64_t)EXTENT_BYTES * ranks, end = period * EXTENT_COUNT;
    unsigned char *whole = new_pattern(end, 7);
    unsigned char *local_data = extract_interleaved(whole, end, EXTENT_BYTES, rank, ranks);
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE | MPI_MODE_UNIQUE_OPEN, hints);
    pthread_t thread;
    writer = (struct hole_writer){.file = file, .whole = whole};
    set_detail("%s", hints);
    OK(MPI_File_set_size(file, 0));
    OK(MPI_File_set_size(file, end)); /* so that one call reads the range */
    interleaved_view(file, EXTENT_BYTES, rank, rank ? ranks : 1);
    observed.on_call = pause_before_writing_back;
    if (aggregates)
        EQUAL(0, pthread_create(&thread, NULL, write_into_holes, NULL));
    while (!aggregates && !file_exists("written"))
        (void)usleep(200);
    OK(MPI_File_write_at_all(file, 0, local_data, rank ? SIZE : 0, MPI_BYTE, MPI_STATUS_IGNORE));
    if (aggregates) {
        CHECK(observed.reads > 0 && writer.long_calls >= 2);
        EQUAL(0, pthread_join(thread, NULL));
        EQUAL(0, unlink("written"));
    }
    close_file(&file);
    for (int64_t at = 0; at < end; at += period)
        if (at != period && at != 2 * period)
            memset(whole + at, 0, EXTENT_BYTES);
    FILE_EQUALS("file", whole, end);
    barrier();
    free(whole);
    free(local_data);
}

#define ONE_AGGREGATOR_HINTS "brio_driver=failsafe romio_cb_write=enable cb_nodes=1 "

static void threads_keep_what_they_write_into_the_holes(void)
{
    if (ranks == 1)
        return;
    write_beside_a_thread(ONE_AGGREGATOR_HINTS "brio_write_behind=false");
    write_beside_a_thread(ONE_AGGREGATOR_HINTS "brio_write_behind=true");
}

static void *write_into_the_next_column(void *unused)
{
    while (writer.long_calls < 2)
        (void)usleep(200);
    OK(MPI_File_write_at(writer.file, SIZE, writer.whole + EXTENT_BYTES, EXTENT_BYTES, MPI_BYTE,
                         MPI_STATUS_IGNORE));
    writer.done = true;
    return unused;
}

/* The filetype's copies interleave, so one view reaches both a column and its holes. */
static void threads_keep_what_they_write_into_another_column(void)
{
    const int64_t end = 2 * SIZE - EXTENT_BYTES;
    MPI_Datatype column, columns;
    pthread_t thread;
    if (rank != 0)
        return;
    unsigned char *whole = new_pattern(end + EXTENT_BYTES, 9);
    unsigned char *first = extract_interleaved(whole, end + EXTENT_BYTES, EXTENT_BYTES, 0, 2);
    MPI_Type_vector(EXTENT_COUNT, EXTENT_BYTES, 2 * EXTENT_BYTES, MPI_BYTE, &column);
    MPI_Type_create_resized(column, 0, EXTENT_BYTES, &columns);
    MPI_File file = open_observed(MPI_COMM_SELF, NEW_FILE | MPI_MODE_UNIQUE_OPEN,
                                  "brio_driver=failsafe brio_write_behind=false");
    OK(MPI_File_set_size(file, end));
    OK(MPI_File_set_view(file, 0, MPI_BYTE, columns = committed(columns), "native", MPI_INFO_NULL));
    writer = (struct hole_writer){.file = file, .whole = whole};
    observed.on_call = pause_before_writing_back;
    EQUAL(0, pthread_create(&thread, NULL, write_into_the_next_column, NULL));
    OK(MPI_File_write_at(file, 0, first, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(observed.reads > 0 && writer.long_calls >= 2);
    EQUAL(0, pthread_join(thread, NULL));
    close_file(&file);
    for (int64_t at = 3 * EXTENT_BYTES; at < end; at += 2 * EXTENT_BYTES)
        memset(whole + at, 0, EXTENT_BYTES);
    FILE_EQUALS("file", whole, end);
    MPI_Type_free(&column);
    MPI_Type_free(&columns);
    free(whole);
    free(first);
}

/* The last rank's request writes into the holes of the others' collective write, at any time. */
static void requests_keep_what_they_write_into_the_holes(void)
{
    int64_t period = (int64_t)EXTENT_BYTES * (ranks + 1), end = period * EXTENT_COUNT;
    unsigned char *whole = new_pattern(end, 4);
    unsigned char *local_data = extract_interleaved(whole, end, EXTENT_BYTES, rank, ranks + 1);
    unsigned char *holes = extract_interleaved(whole, end, EXTENT_BYTES, ranks, ranks + 1);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE | MPI_MODE_UNIQUE_OPEN,
                                  "brio_driver=failsafe brio_write_behind=false");
    interleaved_view(file, EXTENT_BYTES, rank == ranks - 1 ? ranks : rank, ranks + 1);
    if (rank == ranks - 1)
        OK(MPI_File_iwrite_at(file, 0, holes, SIZE, MPI_BYTE, &request));
    OK(MPI_File_write_all(file, local_data, rank == ranks - 1 ? 0 : SIZE, MPI_BYTE,
                          MPI_STATUS_IGNORE));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    close_file(&file);
    for (int64_t at = 0; at < end; at++)
        if (at % period / EXTENT_BYTES == ranks - 1)
            whole[at] = 0;
    FILE_EQUALS("file", whole, end);
    free(whole);
    free(local_data);
    free(holes);
}

enum { GATE_BYTES = 100 * KIB, OTHER_BYTES = 7 };

static atomic_bool gate_reached, gate_open;

/* The progress thread stays in its write to "gate" until "other" is written out. */
static void delay_request(int64_t offset, int64_t size)
{
    (void)offset;
    gate_reached |= size == GATE_BYTES;
    while (size == GATE_BYTES && !gate_open)
        (void)usleep(200);
    if (size == OTHER_BYTES) {
        gate_open = true;
        (void)usleep(100000);
    }
}

/* Dirty bytes are written within a second. They must not come between the read and the write. */
static void wait_for_the_hole_before_writing_back(int64_t offset, int64_t size)
{
    unsigned char first = 0;
    (void)offset;
    if (size > EXTENT_BYTES && ++writer.long_calls == 2)
        for (int i = 0; i < 2000 && !first; i++) {
            get_file("file", (int64_t)EXTENT_BYTES * (ranks - 1), &first, 1);
            (void)usleep(1000);
        }
}

/* The collective call flushes the files in the order of their opens, so "other" is the last. */
static void write_while_a_request_finishes(MPI_File file, const unsigned char *local_data)
{
    const char *baseline = "brio_driver=failsafe brio_queue=plain brio_write_behind=false";
    unsigned char *bytes = allocate(GATE_BYTES);
    MPI_Request requests[2];
    MPI_File gate = open_file(MPI_COMM_SELF, "gate", NEW_FILE, baseline);
    MPI_File other = open_file(MPI_COMM_SELF, "other", NEW_FILE, "brio_write_behind=true");
    observed.on_call = delay_request;
    OK(MPI_File_iwrite(gate, bytes, GATE_BYTES, MPI_BYTE, &requests[0]));
    while (!gate_reached)
        (void)usleep(200);
    OK(MPI_File_iwrite_at(file, 0, local_data, EXTENT_BYTES * 2, MPI_BYTE, &requests[1]));
    OK(MPI_File_write(other, bytes, OTHER_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_write_at_all(file, 0, local_data, 0, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(gate_open);
    OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    OK(MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
    close_file(&other);
    close_file(&gate);
    free(bytes);
}

/* The last rank's request is buffered after the collective call has flushed the file's cache. */
static void requests_keep_their_buffered_writes_to_holes(void)
{
    int64_t period = (int64_t)EXTENT_BYTES * ranks, end = period * EXTENT_COUNT;
    unsigned char *whole = new_pattern(end, 8);
    unsigned char *local_data = extract_interleaved(whole, end, EXTENT_BYTES, rank, ranks);
    MPI_File file = open_observed(MPI_COMM_WORLD, NEW_FILE | MPI_MODE_UNIQUE_OPEN,
                                  ONE_AGGREGATOR_HINTS "brio_write_behind=true");
    OK(MPI_File_set_size(file, end));
    interleaved_view(file, EXTENT_BYTES, rank, ranks);
    writer.long_calls = 0;
    if (rank == ranks - 1) {
        write_while_a_request_finishes(file, local_data);
    } else {
        observed.on_call = wait_for_the_hole_before_writing_back;
        OK(MPI_File_write_at_all(file, 0, local_data, SIZE, MPI_BYTE, MPI_STATUS_IGNORE));
    }
    close_file(&file);
    for (int64_t at = 3 * period - EXTENT_BYTES; at < end; at += period)
        memset(whole + at, 0, EXTENT_BYTES);
    FILE_EQUALS("file", whole, end);
    free(whole);
    free(local_data);
}

const struct test_case hole_cases[] = {
    CASE(sparse_reads_fetch_few_holes, 2),
    CASE(one_value_per_mib_fetches_no_holes, 1),
    CASE(a_repeated_index_costs_no_more_calls, 1),
    CASE(single_rank_small_writes_keep_a_file_sparse, 1),
    CASE(holes_are_rewritten_only_in_a_unique_open, 2),
    CASE(the_unique_open_hint_is_ignored_beside_other_ranks, 2),
    CASE(another_writable_handle_prevents_read_modify_write, 2),
    CASE(the_sieving_hint_rewrites_holes, 2),
    CASE(the_sieving_hint_excludes_other_handles, 2),
    THREADED_CASE(idle_threads_allow_read_modify_write),
    THREADED_CASE(threads_keep_what_they_write_into_the_holes),
    THREADED_CASE(threads_keep_what_they_write_into_another_column),
    CASE(requests_keep_what_they_write_into_the_holes, 2),
    CASE(requests_keep_their_buffered_writes_to_holes, 2),
    {0}};
