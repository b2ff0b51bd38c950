/*
 * visibility.c - Brio's guarantee beyond MPI's: what a rank wrote is seen by another once any MPI
 * call has ordered the two, with no MPI_File_sync. HDF5 relies on it.
 *
 * Between a write and the others' reads, the call under test is the only one that orders the ranks.
 */
#include "tools/conform/checks/common.h"

/* The records share pages, and every reader has read those pages in the previous round. */
enum { ROUNDS = 6, RECORD = 25 };

struct ordering {
    void (*order)(int writer); /* returns on each rank only after the writer has called it */
    bool second_handle;        /* each rank writes through its own, as PnetCDF does */
};

static void order_by_barrier(int writer)
{
    (void)writer;
    OK(MPI_Barrier(MPI_COMM_WORLD));
}

static void order_by_broadcast(int writer)
{
    OK(MPI_Bcast(&(int){0}, 1, MPI_INT, writer, MPI_COMM_WORLD));
}

/* The message goes round a ring, so most ranks are ordered after the write through a third rank. */
static void order_by_message(int writer)
{
    const int next = (job.rank + 1) % job.ranks, previous = (job.rank + job.last) % job.ranks;
    if (job.rank != writer)
        OK(MPI_Recv(NULL, 0, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    if (next != writer)
        OK(MPI_Send(NULL, 0, MPI_BYTE, next, 0, MPI_COMM_WORLD));
}

/* The receiver's last call before it reads is MPI_Wait. */
static void order_by_request(int writer)
{
    MPI_Request request;
    if (job.rank != writer) {
        OK(MPI_Irecv(NULL, 0, MPI_BYTE, writer, 0, MPI_COMM_WORLD, &request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        return;
    }
    for (int destination = 0; destination < job.ranks; destination++) {
        if (destination == writer)
            continue;
        OK(MPI_Isend(NULL, 0, MPI_BYTE, destination, 0, MPI_COMM_WORLD, &request));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
}

/* The ranks alternately overwrite the first record and append one. */
static void check_ordered_writes(void)
{
    const struct ordering *ordering = get_check_argument();
    int *expected = make_ints((ROUNDS + 1) * RECORD, 0, 1);
    MPI_File reading = open_file("f", NEW_FILE), writing = reading;
    if (ordering->second_handle)
        writing = open_on_comm(MPI_COMM_SELF, "f", MPI_MODE_RDWR, NULL);
    for (int round = 1; round <= ROUNDS; round++) {
        const int writer = round * 2 / 3 % job.ranks, added = round * RECORD,
                  length = added + RECORD;
        set_context("round %d, written by rank %d", round, writer);
        memcpy(expected, make_ints(RECORD, -round, -ROUNDS), RECORD * sizeof(int));
        if (job.rank == writer) {
            write_ints(writing, 0, expected, RECORD);
            write_ints(writing, added * INT_BYTES, expected + added, RECORD);
        }
        ordering->order(writer);
        /* Querying the size can refresh a cache for the read, and the reverse. */
        if (round % 2)
            expect_equal("size", length * INT_BYTES, get_size(reading));
        expect_ints("data", expected, read_ints(reading, 0, length), length);
        expect_equal("size", length * INT_BYTES, get_size(reading));
        barrier();
    }
    if (ordering->second_handle)
        close_file(writing);
    close_file(reading);
    expect_file_ints("f", expected, (ROUNDS + 1) * RECORD);
}

/* HDF5 has one rank write a dataset's fill value, and the others then write over it. */
static void check_later_write_wins(void)
{
    const int total = RECORD * job.ranks;
    MPI_File file = open_file("f", NEW_FILE);
    if (job.rank == 0)
        write_ints(file, 0, make_ints(total, -1, 0), total);
    order_by_barrier(0);
    write_ints(file, job.rank * INT_BYTES * RECORD, make_ints(RECORD, job.rank * RECORD, 1),
               RECORD);
    close_file(file);
    expect_file_ints("f", make_ints(total, 0, 1), total);
}

/* HDF5 1.13.2 and later reject independent writes if this key is false. */
static void check_visibility_hint(void)
{
    MPI_File file = open_file("f", NEW_FILE);
    expect_text("romio_visibility_immediate", "true", get_hint(file, "romio_visibility_immediate"));
    close_file(file);
}

#define ORDERED(name, order, second_handle, summary_text)         \
    {                                                             \
        name, BRIO_GUARANTEE, check_ordered_writes, summary_text, \
            .argument = &(const struct ordering)                  \
        {                                                         \
            order, second_handle                                  \
        }                                                         \
    }

static const struct check checks[] = {
    ORDERED("visibility.barrier", order_by_barrier, false, "a barrier shows a write, with no sync"),
    ORDERED("visibility.broadcast", order_by_broadcast, false,
            "a broadcast shows its root's write"),
    ORDERED("visibility.message", order_by_message, false, "a message shows its sender's write"),
    ORDERED("visibility.request", order_by_request, false, "so does a nonblocking message"),
    ORDERED("visibility.second-handle", order_by_barrier, true,
            "a barrier shows a write through a handle on MPI_COMM_SELF"),
    CHECK("visibility.overwrite", BRIO_GUARANTEE, check_later_write_wins,
          "a write after a barrier replaces one before it"),
    CHECK("visibility.reported", BRIO_GUARANTEE, check_visibility_hint,
          "the file's info reports this to HDF5"),
    {0},
};

const struct suite visibility_suite = {"HDF5 and netCDF-4: a rank can read stale data", checks};
