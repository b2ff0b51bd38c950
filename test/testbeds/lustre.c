/* lustre.c - RPC counts and holes on real Lustre, under on-lustre. */
#include "test/testbeds/scenario.h"
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#define DEBUGFS "/sys/kernel/debug/lustre/"
enum { INT_COUNT = 1 << 19 };

/* The servers and all clients share one kernel, so any rank sees their counters. */
static long long sum_counters(const char *pattern, const char *name)
{
    long long total = 0;
    char line[256];
    glob_t paths;
    if (!POSIX(glob(pattern, GLOB_BRACE, NULL, &paths) == 0))
        return 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        FILE *stream = fopen(paths.gl_pathv[i], "r");
        while (stream && fgets(line, sizeof line, stream))
            if (strncmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ' ')
                total += strtoll(line + strlen(name), NULL, 10);
        POSIX(stream && fclose(stream) == 0);
    }
    globfree(&paths);
    return total;
}

struct rpc_counts {
    long long reads, writes, revocations;
};

static struct rpc_counts count_rpcs(void)
{
    static const char targets[] = "{/proc/fs/lustre/," DEBUGFS "}obdfilter/*/stats";
    barrier();
    struct rpc_counts counts = {
        sum_counters(targets, "read_bytes"), sum_counters(targets, "write_bytes"),
        sum_counters(DEBUGFS "ldlm/services/ldlm_cbd/stats", "ldlm_bl_callback")};
    barrier();
    return counts;
}

/* Syncs and closes the file, which must then hold the ints 0 to count - 1. */
static void expect_rpcs(MPI_File file, int count, struct rpc_counts before,
                        struct rpc_counts limits)
{
    OK(MPI_File_sync(file));
    OK(MPI_File_close(&file));
    struct rpc_counts after = count_rpcs();
    struct rpc_counts used = {after.reads - before.reads, after.writes - before.writes,
                              after.revocations - before.revocations};
    if (job.rank == 0)
        printf("      %lld reads, %lld writes, %lld revocations\n", used.reads, used.writes,
               used.revocations);
    expect_true("few reads", used.reads <= limits.reads);
    expect_true("few writes", used.writes <= limits.writes);
    expect_true("few revocations", used.revocations <= limits.revocations);
    if (job.rank == job.last)
        expect_sequence("f", count);
}

/* A file without holes needs no read, and a write for each MiB at most. */
static struct rpc_counts get_stripe_limits(int count)
{
    return (struct rpc_counts){0, (long long)count * (long long)sizeof(int) / (1 << 20) + 4,
                               6LL * job.nodes};
}

static void write_collectively(bool is_blocking)
{
    MPI_Request request;
    struct rpc_counts before = count_rpcs();
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    int *values = set_interleaved_view(file, INT_COUNT);
    OK(is_blocking ? MPI_File_write_all(file, values, INT_COUNT, MPI_INT, MPI_STATUS_IGNORE)
                   : MPI_File_iwrite_all(file, values, INT_COUNT, MPI_INT, &request));
    if (!is_blocking)
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    expect_rpcs(file, INT_COUNT * job.ranks, before, get_stripe_limits(INT_COUNT * job.ranks));
}

static void check_collective_write(void)
{
    write_collectively(true);
}

static void check_nonblocking_write(void)
{
    write_collectively(false);
}

/* A view of rows of `row_length` ints, of which the handle has one in `slot_count`. */
static int *set_row_view(MPI_File file, int row_length, int slot, int slot_count, int count)
{
    MPI_Datatype row, filetype;
    MPI_Aint row_bytes = row_length * (MPI_Aint)sizeof(int);
    MPI_Type_contiguous(row_length, MPI_INT, &row);
    MPI_Type_create_resized(row, 0, slot_count * row_bytes, &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, slot * row_bytes, MPI_INT, filetype, "native", MPI_INFO_NULL));
    MPI_Type_free(&filetype);
    MPI_Type_free(&row);
    int *values = make_ints(count, 0, 0);
    for (int i = 0; i < count; i++)
        values[i] = (i / row_length * slot_count + slot) * row_length + i % row_length;
    return values;
}

static void write_rows(bool has_private_handle, int first_writer)
{
    int writer_count = job.ranks - first_writer, count = job.rank < first_writer ? 0 : INT_COUNT;
    struct rpc_counts before = count_rpcs();
    MPI_File file = open_or_fail("f", NEW_FILE, NULL), written = file;
    if (has_private_handle)
        OK(MPI_File_open(MPI_COMM_SELF, get_path("f"), MPI_MODE_RDWR, MPI_INFO_NULL, &written));
    int *values =
        set_row_view(written, 64, count ? job.rank - first_writer : 0, writer_count, INT_COUNT);
    barrier();
    OK(MPI_File_write(written, values, count, MPI_INT, MPI_STATUS_IGNORE));
    if (has_private_handle)
        OK(MPI_File_close(&written));
    OK(MPI_Barrier(MPI_COMM_WORLD));
    expect_rpcs(file, INT_COUNT * writer_count, before,
                get_stripe_limits(INT_COUNT * writer_count));
}

static void check_flush_with_idle_rank(void)
{
    write_rows(false, 1);
}

static void check_flush_of_private_handles(void)
{
    write_rows(true, 0);
}

/* Without granted lock-ahead the nodes revoke each other's lock in every step. */
static void check_time_series(void)
{
    enum { STEP_COUNT = 256, STEP_INTS = 128, SHARE = STEP_COUNT * STEP_INTS };
    const int *values = make_ints(SHARE, job.rank * SHARE, 1);
    struct rpc_counts before = count_rpcs();
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    OK(MPI_File_set_view(file, (MPI_Offset)job.rank * SHARE * (MPI_Offset)sizeof(int), MPI_INT,
                         MPI_INT, "native", MPI_INFO_NULL));
    for (int i = 0; i < SHARE; i += STEP_INTS) {
        OK(MPI_File_write(file, values + i, STEP_INTS, MPI_INT, MPI_STATUS_IGNORE));
        OK(MPI_Barrier(MPI_COMM_WORLD));
    }
    /* The MDT locks its component as a whole, so there any writer revokes it in every step. */
    long long limit = (long long)job.ranks * STEP_COUNT / (getenv("DATA_ON_MDT") ? 1 : 4);
    expect_rpcs(file, SHARE * job.ranks, before, (struct rpc_counts){limit, limit, limit});
}

/* The last rank fills the holes by pwrite, in descending order, while the others write by Brio. */
static void check_holes_beside_posix_writer(void)
{
    enum { ROW_LENGTH = 10, ROW_COUNT = 1000, CALL_COUNT = 10, COUNT = ROW_LENGTH * ROW_COUNT };
    MPI_Comm writers;
    MPI_File file;
    MPI_Comm_split(MPI_COMM_WORLD, job.rank == job.last, 0, &writers);
    int fd = job.rank == job.last ? open(get_path("f"), O_WRONLY | O_CREAT, 0600) : -1;
    barrier();
    if (job.rank == job.last) {
        for (int row = ROW_COUNT - 1; row >= 0; row--) {
            int first = (row * job.ranks + job.rank) * ROW_LENGTH;
            POSIX(pwrite(fd, make_ints(ROW_LENGTH, first, 1), ROW_LENGTH * sizeof(int),
                         first * (off_t)sizeof(int)) == ROW_LENGTH * sizeof(int));
        }
        POSIX(close(fd) == 0);
    } else {
        OK(MPI_File_open(writers, get_path("f"), MPI_MODE_RDWR, MPI_INFO_NULL, &file));
        int *values = set_row_view(file, ROW_LENGTH, job.rank, job.ranks, COUNT);
        for (int i = 0; i < COUNT; i += COUNT / CALL_COUNT)
            OK(MPI_File_write_all(file, values + i, COUNT / CALL_COUNT, MPI_INT,
                                  MPI_STATUS_IGNORE));
        OK(MPI_File_close(&file));
    }
    MPI_Comm_free(&writers);
    barrier();
    expect_sequence("f", COUNT * job.ranks);
}

const struct check lustre_checks[] = {
    SCENARIO("collective-write", check_collective_write),
    SCENARIO("nonblocking-write", check_nonblocking_write),
    SCENARIO("idle-rank", check_flush_with_idle_rank),
    SCENARIO("private-handles", check_flush_of_private_handles),
    SCENARIO("time-series", check_time_series),
    SCENARIO("holes-beside-posix-writer", check_holes_beside_posix_writer),
    {0}};
