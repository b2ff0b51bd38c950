/* shared.c - the state that nodes share beside a file's data. One kernel must serve all nodes. */
#include "brio.h"
#include "test/testbeds/scenario.h"
#include <sys/inotify.h>

enum { COUNT = 100, TIMEOUT_SECONDS = 20 };

/* Sees even a name that exists only for a moment. */
static int watch_creations(void)
{
    int watch = inotify_init1(IN_NONBLOCK);
    POSIX(inotify_add_watch(watch, get_path(""), IN_CREATE) >= 0);
    return watch;
}

static void expect_no_creation(int watch)
{
    enum { BUFFER_SIZE = 4096 };
    struct inotify_event *event = scratch_alloc(BUFFER_SIZE);
    barrier();
    if (read(watch, event, BUFFER_SIZE) > 0)
        fail("expected no sidecar file, got '%s'", event->name);
    close(watch);
}

static void no_sidecar_unless_needed(void)
{
    MPI_Offset size;
    if (job.rank == 0)
        store_sequence("f", 0);
    barrier();
    int watch = watch_creations();
    MPI_File file = open_or_fail("f", MPI_MODE_RDWR | MPI_MODE_APPEND, NULL);
    int *values = set_interleaved_view(file, COUNT);
    OK(MPI_File_write_all(file, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, 0, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_get_size(file, &size));
    OK(MPI_File_sync(file));
    OK(MPI_File_close(&file));
    expect_no_creation(watch);
    expect_sequence("f", COUNT * job.ranks);
}

static void use_pointer(MPI_File file)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Offset position = -1;
    OK(MPI_File_write_shared(file, make_ints(COUNT, 0, 1), COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_iwrite_shared(file, make_ints(COUNT, COUNT, 1), COUNT, MPI_INT, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_File_get_position_shared(file, &position));
    expect_equal("shared pointer", (long long)sizeof(int) * 2 * COUNT, position);
}

static void use_atomic_mode(MPI_File file)
{
    int *values = make_ints(2 * COUNT, 0, 1), *actual = make_ints(2 * COUNT, -1, 0);
    OK(MPI_File_write_at(file, 0, values, 2 * COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, 0, actual, 2 * COUNT, MPI_INT, MPI_STATUS_IGNORE));
    expect_ints("read back", values, actual, 2 * COUNT);
}

static void wait_for_file(const char *name)
{
    double deadline = get_seconds() + TIMEOUT_SECONDS;
    while (access(name, F_OK) != 0 && get_seconds() < deadline)
        usleep(2000);
    expect_true("one rank finishes while the others are outside MPI", access(name, F_OK) == 0);
}

/* The first use, which may make a sidecar file, is by one rank while the others sleep. */
static void run_on_one_rank(void (*use)(MPI_File), int rank)
{
    const char *signal = get_path("done");
    MPI_File file = open_or_fail("f", NEW_FILE, NULL);
    OK(MPI_File_set_atomicity(file, use == use_atomic_mode));
    barrier();
    if (job.rank == rank) {
        usleep(20000); /* for the others to leave the barrier */
        use(file);
        store_sequence("done", 0);
    } else {
        wait_for_file(signal);
    }
    OK(MPI_File_close(&file));
    barrier();
    expect_text("names after close", "done f ", list_directory());
    expect_sequence("f", 2 * COUNT);
    barrier();
    POSIX(job.rank != 0 || (unlink(signal) == 0 && unlink(get_path("f")) == 0));
}

static void shared_pointer_on_one_rank(void)
{
    run_on_one_rank(use_pointer, 0);
    run_on_one_rank(use_pointer, job.last);
}

static void atomic_mode_on_one_rank(void)
{
    run_on_one_rank(use_atomic_mode, 0);
    run_on_one_rank(use_atomic_mode, job.last);
}

static void nothing_left_after_deletion(void)
{
    MPI_File file = open_or_fail("f", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, NULL);
    OK(MPI_File_set_atomicity(file, 1));
    OK(MPI_File_write_shared(file, &job.rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    barrier();
    expect_text("names after close", "", list_directory());
}

static void independent_after_deferred_open(void)
{
    MPI_File file = open_or_fail("f", NEW_FILE, "romio_no_indep_rw");
    const int *values = set_interleaved_view(file, COUNT);
    OK(MPI_File_write(file, values, COUNT, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_close(&file));
    barrier();
    expect_sequence("f", COUNT * job.ranks);
}

/* Through aggregators too, data stays on its node if the nodes' ranges are apart. */
static void slabs_stay_on_their_nodes(void)
{
    enum { SLAB = 700000 };
    struct brio_stats stats;
    int *actual = scratch_alloc(SLAB * sizeof(int));
    const int *values = make_ints(SLAB, job.rank * SLAB, 1);
    const MPI_Offset offset = (MPI_Offset)job.rank * SLAB * (MPI_Offset)sizeof(int);
    MPI_File file = open_or_fail("f", NEW_FILE, "romio_no_indep_rw");
    OK(MPI_File_write_at_all(file, offset, values, SLAB, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, offset, actual, SLAB, MPI_INT, MPI_STATUS_IGNORE));
    OK(brio_file_stats(file, &stats, sizeof stats));
    OK(MPI_File_close(&file));
    expect_ints("the slab read back", values, actual, SLAB);
    expect_true("only reductions were sent", stats.message_bytes < SLAB / 10);
    barrier();
    expect_sequence("f", SLAB * job.ranks);
}

/* After its first write, the nfs driver holds a lock at one of the largest offsets on every rank.
 */
static void atomic_write_at_the_largest_offsets(void)
{
    const char data[8] = {0};
    MPI_Offset size = 0;
    MPI_File file = open_or_fail("f", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, NULL);
    OK(MPI_File_write_at(file, job.rank, data, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    OK(MPI_File_set_atomicity(file, 1));
    int code = MPI_File_write_at(file, INT64_MAX - (MPI_Offset)sizeof data, data, sizeof data,
                                 MPI_BYTE, MPI_STATUS_IGNORE);
    OK(MPI_File_get_size(file, &size));
    expect_equal("the size, as far as the filesystem allows one",
                 code == MPI_SUCCESS ? INT64_MAX : job.ranks, size);
    OK(MPI_File_close(&file));
}

const struct check shared_checks[] = {
    SCENARIO("no-sidecar-unless-needed", no_sidecar_unless_needed),
    SCENARIO("shared-pointer-on-one-rank", shared_pointer_on_one_rank),
    SCENARIO("atomic-mode-on-one-rank", atomic_mode_on_one_rank),
    SCENARIO("atomic-write-at-the-largest-offsets", atomic_write_at_the_largest_offsets),
    SCENARIO("nothing-left-after-deletion", nothing_left_after_deletion),
    SCENARIO("independent-after-deferred-open", independent_after_deferred_open),
    SCENARIO("slabs-stay-on-their-nodes", slabs_stay_on_their_nodes),
    {0},
};
