/* orderings.c - every kind of MPI call by which one rank can signal another after a write. */
#include "test/cache/orderings.h"
#include <sched.h>
#ifdef HAVE_MPI_EXT_H
#include <mpi-ext.h>
#endif

enum { MAX_RANK_COUNT = 16, TAG_BLOCKING = 1, TAG_PREPOSTED, TAG_PROBED, TAG_PERSISTENT };
#define WORLD MPI_COMM_WORLD
#define FOR_EACH_PEER(peer) \
    for (int step_ = 1, peer; peer = (rank + step_) % ranks, step_ < ranks; step_++)

static int value, values[2][MAX_RANK_COUNT];
static MPI_File other_file, pointer_file, flag_file;
static int pointer_step, flag_step;
static MPI_Win window;
static MPI_Group world_group;
static MPI_Request preposted[MAX_RANK_COUNT], persistent[2 * MAX_RANK_COUNT];
static MPI_Status statuses[2 * MAX_RANK_COUNT];

static void order_by_barrier(void)
{
    OK(MPI_Barrier(WORLD));
}

static void order_by_broadcasts(void)
{
    for (int root = 0; root < ranks; root++)
        OK(MPI_Bcast(&value, 1, MPI_INT, root, WORLD));
}

static void order_by_allreduce(void)
{
    OK(MPI_Allreduce(values[0], values[1], 1, MPI_INT, MPI_MAX, WORLD));
}

static void order_by_alltoall(void)
{
    OK(PMPI_Alltoall(values[0], 1, MPI_INT, values[1], 1, MPI_INT, WORLD));
}

static void order_by_gather_and_scatter(void)
{
    OK(MPI_Gather(&value, 1, MPI_INT, values[0], 1, MPI_INT, 0, WORLD));
    OK(MPI_Scatter(values[0], 1, MPI_INT, &value, 1, MPI_INT, 0, WORLD));
}

static void order_by_split(void)
{
    MPI_Comm comm;
    OK(MPI_Comm_split(WORLD, 0, rank, &comm));
    OK(MPI_Comm_free(&comm));
}

static void order_by_ring(void)
{
    for (int i = 1; i < ranks; i++)
        OK(MPI_Sendrecv(values[0], 1, MPI_INT, (rank + 1) % ranks, TAG_BLOCKING, values[1], 1,
                        MPI_INT, (rank + ranks - 1) % ranks, TAG_BLOCKING, WORLD,
                        MPI_STATUS_IGNORE));
}

/* Only a send that is synchronous lets the receiver signal the sender. */
static void order_by_receives(void)
{
    for (int sender = 0; sender < ranks; sender++) {
        if (sender != rank)
            OK(MPI_Recv(&value, 1, MPI_INT, sender, TAG_BLOCKING, WORLD, MPI_STATUS_IGNORE));
        else
            FOR_EACH_PEER(peer) OK(MPI_Ssend(&value, 1, MPI_INT, peer, TAG_BLOCKING, WORLD));
    }
}

static void prepost_receives(void)
{
    preposted[rank] = MPI_REQUEST_NULL;
    FOR_EACH_PEER(peer)
    OK(MPI_Irecv(NULL, 0, MPI_INT, peer, TAG_PREPOSTED, WORLD, &preposted[peer]));
}

static void send_to_all(int tag)
{
    FOR_EACH_PEER(peer) OK(MPI_Send(NULL, 0, MPI_INT, peer, tag, WORLD));
}

static void order_by_waiting(void)
{
    send_to_all(TAG_PREPOSTED);
    OK(MPI_Waitall(ranks, preposted, statuses));
    prepost_receives();
}

static void order_by_probes(void)
{
    MPI_Message message;
    send_to_all(TAG_PROBED);
    FOR_EACH_PEER(peer)
    {
        OK(MPI_Mprobe(peer, TAG_PROBED, WORLD, &message, MPI_STATUS_IGNORE));
        OK(MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE));
    }
}

static void order_by_persistent_requests(void)
{
    OK(MPI_Startall(2 * (ranks - 1), persistent));
    for (int done = 0; !done; sched_yield())
        OK(MPI_Testall(2 * (ranks - 1), persistent, &done, statuses));
}

static void order_by_fences(void)
{
    OK(MPI_Win_fence(0, window));
    FOR_EACH_PEER(peer) OK(MPI_Put(&value, 1, MPI_INT, peer, rank, 1, MPI_INT, window));
    OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
}

static void order_by_exposure(void)
{
    OK(MPI_Win_post(world_group, 0, window));
    OK(MPI_Win_start(world_group, 0, window));
    OK(MPI_Win_complete(window));
    OK(MPI_Win_wait(window));
}

static void order_by_collective_write(void)
{
    OK(MPI_File_write_at_all(other_file, rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
}

static void order_by_collective_read(void)
{
    OK(MPI_File_read_at_all(other_file, 0, &value, 1, MPI_BYTE, MPI_STATUS_IGNORE));
}

static void order_by_view(void)
{
    OK(MPI_File_set_view(other_file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
}

static void order_by_sync(void)
{
    OK(MPI_File_sync(other_file));
}

static void order_by_open(void)
{
    MPI_File file = open_file(WORLD, "other", MPI_MODE_RDONLY, "");
    close_file(&file);
}

#if MPI_VERSION >= 4
static void order_by_large_count(void)
{
    OK(MPI_Allgather_c(&value, 1, MPI_INT, values[0], 1, MPI_INT, WORLD));
}

static void order_by_persistent_collective(void)
{
    MPI_Request request;
    OK(MPI_Barrier_init(WORLD, MPI_INFO_NULL, &request));
    OK(MPI_Start(&request));
    wait_with_yield(&request);
    OK(MPI_Request_free(&request));
}
#endif

static void order_by_shared_pointer(void)
{
    pointer_step++;
    OK(MPI_File_write_shared(pointer_file, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
    while (get_shared_position(pointer_file) < (MPI_Offset)pointer_step * ranks)
        sched_yield();
}

static void order_by_atomic_flags(void)
{
    flag_step++;
    OK(MPI_File_write_at(flag_file, 4L * rank, &flag_step, 1, MPI_INT, MPI_STATUS_IGNORE));
    FOR_EACH_PEER(peer)
    {
        for (int flag = 0; flag < flag_step; sched_yield())
            OK(MPI_File_read_at(flag_file, 4L * peer, &flag, 1, MPI_INT, MPI_STATUS_IGNORE));
    }
}

/* MPICH declares MPIX_Comm_agree, but its default device aborts in it. */
#ifdef HAVE_MPIX_COMM_IAGREE
static void order_by_agreement(void)
{
    OK(MPIX_Comm_agree(WORLD, &(int){1}));
}
#endif

// clang-format off
#define ORDERING(function) {#function, function}
const struct ordering orderings[] = {
    ORDERING(order_by_barrier), ORDERING(barrier),
    ORDERING(order_by_broadcasts), ORDERING(order_by_allreduce), ORDERING(order_by_alltoall),
    ORDERING(order_by_gather_and_scatter), ORDERING(order_by_split),
    ORDERING(order_by_ring), ORDERING(order_by_receives), ORDERING(order_by_waiting),
    ORDERING(order_by_probes), ORDERING(order_by_persistent_requests),
    ORDERING(order_by_collective_write), ORDERING(order_by_collective_read),
    ORDERING(order_by_view), ORDERING(order_by_sync), ORDERING(order_by_open),
    ORDERING(order_by_shared_pointer), ORDERING(order_by_atomic_flags),
#ifdef HAVE_MPIX_COMM_IAGREE
    ORDERING(order_by_agreement),
#endif
#if MPI_VERSION >= 4
    ORDERING(order_by_large_count), ORDERING(order_by_persistent_collective),
#endif
    ORDERING(order_by_fences), ORDERING(order_by_exposure),
};
// clang-format on
int ordering_count;

void orderings_begin(void)
{
    enum { WITH_WINDOWS = 2 }; /* Open MPI 4 has none between nodes under MPI_THREAD_MULTIPLE */
    int *memory, count = 0, level;
    CHECK(ranks <= MAX_RANK_COUNT);
    other_file = open_file(WORLD, "other", NEW_FILE, "");
    pointer_file = open_file(WORLD, "pointer", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, "");
    flag_file = open_file(WORLD, "flags", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, "");
    OK(MPI_File_set_atomicity(flag_file, 1));
    pointer_step = flag_step = 0;
    OK(MPI_Query_thread(&level));
    ordering_count = LENGTH(orderings) - (level == MPI_THREAD_MULTIPLE ? WITH_WINDOWS : 0);
    window = MPI_WIN_NULL;
    if (level != MPI_THREAD_MULTIPLE)
        OK(MPI_Win_allocate(sizeof values[0], sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window));
    OK(MPI_Comm_group(WORLD, &world_group));
    prepost_receives();
    FOR_EACH_PEER(peer)
    {
        OK(MPI_Send_init(NULL, 0, MPI_INT, peer, TAG_PERSISTENT, WORLD, &persistent[count++]));
        OK(MPI_Recv_init(NULL, 0, MPI_INT, peer, TAG_PERSISTENT, WORLD, &persistent[count++]));
    }
}

void orderings_end(void)
{
    send_to_all(TAG_PREPOSTED);
    OK(MPI_Waitall(ranks, preposted, statuses));
    for (int i = 0; i < 2 * (ranks - 1); i++)
        OK(MPI_Request_free(&persistent[i]));
    OK(MPI_Group_free(&world_group));
    if (window != MPI_WIN_NULL)
        OK(MPI_Win_free(&window));
    close_file(&flag_file);
    close_file(&pointer_file);
    close_file(&other_file);
}
