/*
 * contention.c - count the locks that nodes take from each other, on the mock.
 *
 * It needs one rank on each node of on-nodes, and uses the first 2, 3, 4... of them.
 */
#include "test/cache/burst.h"
#include "test/drivers/checks.h"
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STRIPE = 64 * 1024, STRIPES_A_NODE = 32, EXTENT_BYTES = 512, RECORDS = 4 };

static MPI_Comm comm;
static int nodes;

static const char *make_path(const char *directory, const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "%s/%s%d", directory, name, nodes);
    set_detail("%s", path);
    return path;
}

static int64_t get_total_size(void)
{
    return (int64_t)nodes * STRIPES_A_NODE * STRIPE;
}

/* Returns the servers' state as it was before the data was read back. */
static const struct state *write_collectively(const char *path, const char *hints, int extent_size)
{
    char all[256];
    MPI_Request request;
    snprintf(all, sizeof all, "cb_buffer_size=256K %s", hints);
    write_interleaved(open_file(comm, path, NEW_FILE, all), get_total_size(), extent_size);
    const struct state *state = get_state(path);
    MPI_Ibarrier(comm, &request);
    wait_with_yield(&request);
    if (rank == 0) {
        check_interleaved(path, get_total_size());
        printf("%d nodes, %-28s %4d revocations\n", nodes, path, state->revocations);
    }
    return state;
}

static void check_one_writer_each(const struct state *state)
{
    for (int object = 0; object < state->count; object++)
        EQUAL(1, __builtin_popcountll(state->writers[object]));
    EQUAL(0, state->revocations);
    EQUAL(0, state->locks_ahead);
}

/* The model must catch what is known to be bad, or its zeros mean nothing. */
static void alternate_stripes_contend(void)
{
    static const char stripe[4096];
    int fd = open("lustre/alternate", O_WRONLY | O_CREAT, 0600);
    for (int turn = 0; turn < 20; turn++) {
        barrier();
        if (rank == turn % 2)
            EQUAL(sizeof stripe, pwrite(fd, stripe, sizeof stripe, turn * MIB));
    }
    barrier();
    EQUAL(19, get_state("lustre/alternate")->revocations);
    close(fd);
}

static void each_object_has_one_writer(void)
{
    const struct state *state =
        write_collectively(make_path("lustre", "own"), "striping_unit=64K", EXTENT_BYTES);
    EQUAL(nodes, state->count); /* overstriped, if there are more nodes than targets */
    check_one_writer_each(state);
    check_one_writer_each(write_collectively(make_path("lustre", "slabs"), "striping_unit=64K",
                                             STRIPES_A_NODE * STRIPE));

    const char *path = make_path("lustre", "generic");
    MPI_File file = open_file(comm, path, NEW_FILE, "striping_unit=64K");
    close_file(&file);
    CHECK(write_collectively(path, "brio_driver=generic", EXTENT_BYTES)->revocations >= 4 * nodes);
}

static void shared_objects_are_written_directly(void)
{
    static const char *const stripe_counts[] = {"1", "3"};
    for (int i = 0; i < LENGTH(stripe_counts); i++) {
        char hints[64], name[16];
        snprintf(hints, sizeof hints, "striping_unit=64K striping_factor=%s", stripe_counts[i]);
        snprintf(name, sizeof name, "direct%d-", i);
        const struct state *state =
            write_collectively(make_path("lustre", name), hints, EXTENT_BYTES);
        EQUAL(nodes,
              __builtin_popcountll(state->writers[0] | state->writers[1] | state->writers[2]));
        EQUAL(0, state->revocations);
        EQUAL(state->count % nodes ? nodes * STRIPES_A_NODE : 0, state->direct_writes);
    }
    const struct state *state = write_collectively(
        make_path("lustre", "plain"),
        "striping_unit=64K striping_factor=1 cray_cb_write_lock_mode=0", EXTENT_BYTES);
    CHECK(state->revocations >= 2 * nodes && state->direct_writes == 0);
    write_collectively(make_path("lustre-old", "f"), "striping_unit=64K striping_factor=1",
                       EXTENT_BYTES);
}

/* Each rank appends to its own range of one stripe, with a barrier in each step. */
static const struct state *write_time_series(const char *path, const char *hints)
{
    enum { STEP_COUNT = 128, SHARE = STEP_COUNT * EXTENT_BYTES };
    unsigned char *contents = new_pattern(ranks * (int64_t)SHARE, 1);
    MPI_File file = open_file(MPI_COMM_WORLD, path, NEW_FILE, hints);
    for (int offset = rank * SHARE; offset < (rank + 1) * SHARE; offset += EXTENT_BYTES) {
        OK(MPI_File_write_at(file, offset, contents + offset, EXTENT_BYTES, MPI_BYTE,
                             MPI_STATUS_IGNORE));
        barrier();
    }
    close_file(&file);
    const struct state *state = get_state(path);
    barrier();
    FILE_EQUALS(path, contents, ranks * (int64_t)SHARE);
    free(contents);
    return state;
}

static void sequential_writes_lock_ahead(void)
{
    const struct state *state = write_time_series("lustre/steps", "");
    CHECK(state->locks_ahead > 0 && state->revocations <= 6 * ranks);
    EQUAL(0, state->unexpanded_accesses);
    CHECK(write_time_series("lustre/direct-read-steps", "direct_read=true")->locks_ahead > 0);
    CHECK(write_time_series("lustre/plain-steps", "cray_cb_write_lock_mode=0")->revocations >= 128);
    write_time_series("lustre-old/steps", "");
    write_time_series("lustre-old-servers/steps", "");
    make_directory_with_layout("lustre/dom-steps", DATA_ON_MDT);
    write_time_series("lustre/dom-steps/f", "");
}

/* As PnetCDF's independent mode. The first rank is idle, and the others leave no holes. */
static const struct state *write_through_private_handles(const char *path, bool closes_first)
{
    const int64_t size = (int64_t)(ranks - 1) * 2 * STRIPE;
    unsigned char *contents = new_pattern(size, 2);
    unsigned char *local_data =
        extract_interleaved(contents, size, 64, rank ? rank - 1 : 0, ranks - 1);
    MPI_File file = open_file(MPI_COMM_WORLD, path, NEW_FILE, "striping_unit=64K");
    MPI_File private_file = open_file(MPI_COMM_SELF, path, MPI_MODE_RDWR, "");
    HINT(file, "brio_write_behind", "true");
    interleaved_view(private_file, 64, rank ? rank - 1 : 0, ranks - 1);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    OK(MPI_File_write(private_file, local_data, rank ? 2 * STRIPE : 0, MPI_BYTE,
                      MPI_STATUS_IGNORE));
    if (closes_first)
        OK(MPI_File_close(&private_file));
    OK(MPI_Barrier(MPI_COMM_WORLD));
    if (!closes_first)
        OK(MPI_File_close(&private_file));
    close_file(&file);
    const struct state *state = get_state(path);
    FILE_EQUALS(path, contents, size);
    free(local_data);
    free(contents);
    return state;
}

/* A rank that the scheduler delays makes the others write some extents, so this retries. */
static void independent_writes_become_whole_stripes(void)
{
    enum { MAX_ATTEMPT_COUNT = 8 };
    const int stripe_count = (ranks - 1) * 2;
    for (int closes_first = 0; closes_first < 2; closes_first++) {
        int write_count = INT_MAX, page_read_count = 0;
        for (int attempt = 0; attempt < MAX_ATTEMPT_COUNT && write_count > stripe_count;
             attempt++) {
            char name[32];
            snprintf(name, sizeof name, "private%d-%d-", closes_first, attempt);
            const struct state *state =
                write_through_private_handles(make_path("lustre", name), closes_first);
            write_count = state->cached_writes + state->direct_writes;
            page_read_count = state->page_reads;
        }
        EQUAL(stripe_count, write_count);
        EQUAL(0, page_read_count);
    }
}

/* As a netCDF file is written: one rank's header, and then records that lie on no stripe's edge. */
static int count_series_revocations(const char *path, const char *hints)
{
    enum { HEADER = 1000, SHARE = 8 * STRIPE };
    static const char data[SHARE];
    MPI_Datatype filetype;
    MPI_File file = open_file(comm, path, NEW_FILE, hints);
    OK(MPI_File_write_at(file, 0, data, rank ? 0 : HEADER, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Type_create_subarray(1, (int[]){EXTENT_BYTES * nodes}, (int[]){EXTENT_BYTES},
                             (int[]){EXTENT_BYTES * rank}, MPI_ORDER_C, MPI_BYTE, &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, HEADER, MPI_BYTE, filetype, "native", MPI_INFO_NULL));
    MPI_Type_free(&filetype);
    for (int record = 0; record < RECORDS; record++)
        OK(MPI_File_write_all(file, data, SHARE, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    int revocations = get_state(path)->revocations;
    if (rank == 0)
        printf("%d nodes, %-28s %4d revocations\n", nodes, path, revocations);
    return revocations;
}

/* The header's lock is widened, and must be taken from its writer once. Where nodes share an
 * object, the two ends of a record are not direct writes. */
static void series_of_calls_keeps_its_locks(void)
{
    EQUAL(0, count_series_revocations(make_path("lustre", "series"), "striping_unit=64K"));
    CHECK(count_series_revocations(make_path("lustre", "series-of-3-"),
                                   "striping_unit=64K striping_factor=3") <= 1 + 2 * RECORDS);
    CHECK(count_series_revocations(make_path("gpfs", "series"), "") <= 1);
}

static void gpfs_domains_are_long(void)
{
    const struct state *state = write_collectively(make_path("gpfs", "long"), "", EXTENT_BYTES);
    EQUAL(0, state->revocations);
    EQUAL(0, state->lock_count);
    if (nodes == 2)
        REQUESTS(make_path("gpfs", "long"), 1,
                 "gpfs_fcntl 30000000 01000000 00000000 00000000"
                 "20000000 e9030000 0000200000000000 0000200000000000 01000000 00000000\n"
                 "gpfs_fcntl 28000000 01000000 00000000 00000000"
                 "18000000 ea030000 0000200000000000 0000200000000000\n");
    state = write_collectively(make_path("gpfs", "generic"), "brio_driver=generic", EXTENT_BYTES);
    CHECK(state->revocations >= 2 * nodes);
    write_collectively(make_path("gpfs-refusing", "f"), "", EXTENT_BYTES);
}

static int stripes_of_new_file(const char *path)
{
    barrier();
    MPI_File file = open_file(MPI_COMM_WORLD, path, NEW_FILE, "");
    close_file(&file);
    return get_state(path)->count;
}

#define DEFAULT_LAYOUT(count) PLAIN(STRIPED, "00000200" count "ffff")

/* A directory without a layout may show the filesystem's, which is no choice of the user's. */
static void directories_keep_their_layouts(void)
{
    make_directory_with_layout("lustre/own", DEFAULT_LAYOUT("0300"));
    make_directory_with_layout("lustre/single", DEFAULT_LAYOUT("0100"));
    EQUAL(3, stripes_of_new_file("lustre/own/f"));
    EQUAL(1, stripes_of_new_file("lustre/single/f"));
    REQUESTS("lustre/own/f", 0, "");
    barrier();
    if (rank == 0)
        set_layout_bytes("lustre", DEFAULT_LAYOUT("0100"));
    EQUAL(ranks, stripes_of_new_file("lustre/single/g"));
    EQUAL(128 * KIB, get_state("lustre/single/g")->unit);
}

static void check_data_on_mdt_write(void)
{
    make_directory_with_layout("lustre/dom", DATA_ON_MDT);
    write_interleaved(open_file(MPI_COMM_WORLD, "lustre/dom/f", NEW_FILE, ""), ranks * MIB,
                      EXTENT_BYTES);
    check_interleaved("lustre/dom/f", ranks * MIB);
    EQUAL(0, get_state("lustre/dom/f")->unexpanded_accesses);
}

/* Returns how many independent reads after a collective write still ran under its advice. */
static int count_reads_under_advice(const char *path, const char *hints)
{
    static char data[4 * STRIPE];
    MPI_File file = open_file(MPI_COMM_WORLD, path, NEW_FILE, hints);
    HINT(file, "brio_write_behind", "true");
    interleaved_view(file, EXTENT_BYTES, rank, ranks);
    OK(MPI_File_write_all(file, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE));
    barrier();
    const struct state *state = get_state(path);
    CHECK(state->log_size > 0);
    int count_before = state->unexpanded_accesses + state->undeclared_accesses;
    barrier();
    OK(MPI_File_read_at(file, 0, data, sizeof data, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    state = get_state(path);
    return state->unexpanded_accesses + state->undeclared_accesses - count_before;
}

static void check_access_range_released(void)
{
    EQUAL(0, count_reads_under_advice("gpfs/released", ""));
}

static const struct state *write_atomically(const char *path)
{
    MPI_File file = open_file(MPI_COMM_WORLD, path, NEW_FILE, "");
    HINT(file, "romio_visibility_immediate", "true");
    OK(MPI_File_set_atomicity(file, 1));
    OK(MPI_File_write_at(file, rank, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    close_file(&file);
    EQUAL(ranks, file_size(path));
    return get_state(path);
}

static void unsafe_locks_are_avoided(void)
{
    CHECK(write_atomically("gpfs/atomic")->fcntl_locks > 0); /* classic ones, or it would abort */
    EQUAL(0, write_atomically("beegfs/atomic")->fcntl_locks);
    EQUAL(0, write_atomically("lustre-old/atomic")->fcntl_locks);
}

static void beegfs_writes_behind(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "beegfs/behind", NEW_FILE, "");
    HINT(file, "brio_driver", "beegfs");
    HINT(file, "brio_write_behind", "true");
    close_file(&file);
}

/* A direct write would cost several RPCs, and the only writer keeps its lock. */
static void short_collective_writes_stay_in_the_page_cache(void)
{
    static const char *const hints[] = {"striping_unit=4M", "striping_unit=4M striping_factor=1"};
    for (int i = 0; i < LENGTH(hints); i++) {
        const char *path = i ? "lustre/short-1" : "lustre/short";
        write_interleaved(open_file(MPI_COMM_WORLD, path, NEW_FILE, hints[i]), 2L * ranks * STRIPE,
                          EXTENT_BYTES);
        EQUAL(0, get_state(path)->direct_writes);
    }
}

static void tiny_forward_reads_share_calls(void)
{
    enum { READ_COUNT = 1024, SIZE = READ_COUNT * EXTENT_BYTES };
    unsigned char *contents = new_pattern(SIZE, 2), actual[EXTENT_BYTES];
    if (rank == 0)
        put_file("lustre/input", contents, SIZE);
    barrier();
    MPI_File file = open_file(MPI_COMM_WORLD, "lustre/input", MPI_MODE_RDONLY, "");
    for (int offset = 0; offset < SIZE; offset += EXTENT_BYTES) {
        OK(MPI_File_read_at(file, offset, actual, EXTENT_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
        SAME_BYTES(contents + offset, actual, EXTENT_BYTES);
    }
    int64_t call_count = count_filesystem_calls(file);
    CHECK(call_count <= READ_COUNT / 16);
    /* An application that polls gets the coherent client's bytes each time. */
    for (int i = 0; i < 3; i++)
        OK(MPI_File_read_at(file, SIZE - 1, actual, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(call_count + 3, count_filesystem_calls(file));
    /* A window would fetch the gaps of a stride. */
    for (int i = 1; i <= 16; i++)
        OK(MPI_File_read_at(file, i * 4096L, actual, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    EQUAL(call_count + 3 + 16, count_filesystem_calls(file));
    close_file(&file);
    free(contents);
}

/* The progress task may take some requests singly, so one series of several must be coalesced. */
static void adjacent_requests_share_calls(void)
{
    enum { REQUEST_COUNT = 32, SIZE = 16 * 1024, TOTAL = REQUEST_COUNT * SIZE, SERIES_COUNT = 8 };
    enum { MISSING_BYTES = SIZE + 100 };
    MPI_Request requests[REQUEST_COUNT];
    MPI_Status statuses[REQUEST_COUNT];
    char path[32];
    (void)snprintf(path, sizeof path, "lustre/requests%d", rank);
    unsigned char *contents = new_pattern(TOTAL, 3), *actual = allocate(TOTAL);
    MPI_File file = open_file(MPI_COMM_SELF, path, NEW_FILE, "");
    int64_t min_call_count = INT64_MAX;
    for (int series = 0; series < SERIES_COUNT; series++) {
        int64_t before = count_filesystem_calls(file);
        for (int i = 0, offset = 0; i < REQUEST_COUNT; i++, offset += SIZE)
            OK(MPI_File_iwrite_at(file, offset, contents + offset, SIZE, MPI_BYTE, &requests[i]));
        OK(MPI_Waitall(REQUEST_COUNT, requests, statuses));
        OK(MPI_File_set_size(file, TOTAL - MISSING_BYTES));
        for (int i = 0, offset = 0; i < REQUEST_COUNT; i++, offset += SIZE)
            OK(MPI_File_iread_at(file, offset, actual + offset, SIZE, MPI_BYTE, &requests[i]));
        OK(MPI_Waitall(REQUEST_COUNT, requests, statuses));
        SAME_BYTES(contents, actual, TOTAL - MISSING_BYTES);
        EQUAL(SIZE, get_byte_count(&statuses[REQUEST_COUNT - 3]));
        EQUAL(2 * SIZE - MISSING_BYTES, get_byte_count(&statuses[REQUEST_COUNT - 2]));
        EQUAL(0, get_byte_count(&statuses[REQUEST_COUNT - 1]));
        int64_t call_count = count_filesystem_calls(file) - before;
        min_call_count = call_count < min_call_count ? call_count : min_call_count;
    }
    CHECK(min_call_count <= REQUEST_COUNT / 2);
    close_file(&file);
    free(actual);
    free(contents);
}

int main(void)
{
    start_on_mock();
    EQUAL(rank, get_node_index());
    RUN(alternate_stripes_contend);
    for (nodes = 2; nodes <= ranks; nodes++) {
        MPI_Comm_split(MPI_COMM_WORLD, rank < nodes, rank, &comm);
        if (rank < nodes) {
            RUN(each_object_has_one_writer);
            RUN(shared_objects_are_written_directly);
            RUN(series_of_calls_keeps_its_locks);
            RUN(gpfs_domains_are_long);
        }
        barrier();
        MPI_Comm_free(&comm);
    }
    RUN(check_data_on_mdt_write);
    RUN(sequential_writes_lock_ahead);
    RUN(independent_writes_become_whole_stripes);
    RUN(short_collective_writes_stay_in_the_page_cache);
    RUN(tiny_forward_reads_share_calls);
    RUN(adjacent_requests_share_calls);
    RUN(check_access_range_released);
    RUN(directories_keep_their_layouts);
    RUN(unsafe_locks_are_avoided);
    RUN(beegfs_writes_behind);
    MPI_Finalize();
    return 0;
}
