/*
 * filesystem.c - what the filesystem does, with POSIX calls only.
 *
 * Rank 0 writes and the others observe; a single rank does both, through two descriptors.
 */
#include "tools/conform/checks/common.h"
#include "tools/conform/target.h"
#include <stdint.h>
#ifdef HAVE_LIBURING
#include <liburing.h>
#endif

enum { PAGE = 4096, ROUNDS = 5 };

static bool is_writer(void)
{
    return job.rank == 0;
}

static bool is_observer(void)
{
    return job.rank > 0 || job.ranks == 1;
}

static void close_descriptor(void *memory)
{
    close(*(int *)memory);
}

static int defer_close(int fd)
{
    *(int *)scratch_alloc_with_cleanup(sizeof fd, close_descriptor) = fd;
    return fd;
}

/* Collective. */
static int open_posix(const char *name)
{
    workdir_refresh();
    int fd = open(get_path(name), O_RDWR);
    POSIX(fd >= 0);
    defer_close(fd);
    require_no_failure();
    return fd;
}

static void write_int(int fd, off_t offset, int value)
{
    POSIX(pwrite(fd, &value, sizeof value, offset) == sizeof value);
}

/* Returns -1 past the end of the file. */
static int read_int(int fd, off_t offset)
{
    int value = -1;
    POSIX(pread(fd, &value, sizeof value, offset) >= 0);
    return value;
}

/* IBM warns that a descriptor's lock can make a GPFS node fail. */
static bool needs_classic_locks(void)
{
    return strcmp(target.driver, "gpfs") == 0 || strcmp(target.filesystem, "gpfs") == 0;
}

static bool try_lock(int fd, short type)
{
    return fcntl(fd, needs_classic_locks() ? F_SETLK : F_OFD_SETLK,
                 &(struct flock){.l_type = type, .l_len = PAGE}) == 0;
}

static bool can_open(const char *name, int flags)
{
    int fd = open(name, flags, 0600);
    return fd >= 0 && close(fd) == 0;
}

static void check_new_name(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        const char *name = get_path(scratch_printf("new%d", round));
        POSIX(!can_open(name, O_RDONLY));
        barrier();
        if (is_writer())
            POSIX(can_open(name, O_WRONLY | O_CREAT));
        barrier();
        if (is_observer() && !can_open(name, O_RDONLY))
            record_weakness("expected to open what rank 0 had just created, got: %s",
                            strerror(errno));
    }
}

static void check_exclusive_create(void)
{
    for (int round = 0; round < 2 * ROUNDS; round++) {
        const char *name = get_path(scratch_printf("exclusive%d", round));
        int wins = 0;
        for (int attempt = 0; attempt < 2; attempt++)
            wins += can_open(name, O_WRONLY | O_CREAT | O_EXCL);
        long long winners = job_sum(wins);
        if (winners != 1)
            record_weakness("exclusive creations of one name: expected 1, got %lld", winners);
    }
}

static void check_writes_in_one_page(void)
{
    const int count = ROUNDS * job.ranks;
    create_file_with_ints("f", count, -1, 0);
    int fd = open_posix("f");
    read_int(fd, 0);
    barrier();
    for (int i = job.rank; i < count; i += job.ranks)
        write_int(fd, i * INT_BYTES, i);
    barrier();
    POSIX(fsync(fd) == 0);
    barrier();
    const char *difference = NULL;
    if (job.rank == job.last)
        difference = find_file_difference("f", make_ints(count, 0, 1), (size_t)count * sizeof(int));
    if (difference)
        record_weakness("%s", difference);
}

/* In each round the observers read, rank 0 writes, all sync, and the observers read again. */
static void observe_after_sync(off_t step, long long (*observe)(int fd), const char *label)
{
    create_file_with_ints("f", 1, 0, 0);
    int writer = open_posix("f"), observer = open_posix("f");
    for (int round = 1; round <= ROUNDS; round++) {
        observe(observer);
        barrier();
        if (is_writer()) {
            write_int(writer, round * step, round);
            POSIX(fsync(writer) == 0);
        }
        barrier();
        POSIX(fsync(observer) == 0);
        long long actual = observe(observer), expected = step ? round * step + INT_BYTES : round;
        if (is_observer() && actual != expected)
            record_weakness("%s after fsync: expected %lld, got %lld", label, expected, actual);
    }
}

static long long read_first_int(int fd)
{
    return read_int(fd, 0);
}

static long long get_stat_size(int fd)
{
    struct stat status = {0};
    POSIX(fstat(fd, &status) == 0);
    return status.st_size;
}

static void check_data_after_sync(void)
{
    observe_after_sync(0, read_first_int, "value");
}

static void check_size_after_sync(void)
{
    observe_after_sync(PAGE, get_stat_size, "size");
}

static void check_locks_exclude(void)
{
    skip_unless(job.ranks > 1 || !needs_classic_locks(), ONE_RANK);
    create_file_with_ints("f", 1, 0, 0);
    int writer = open_posix("f"), observer = open_posix("f");
    if (is_writer() && !try_lock(writer, F_WRLCK))
        record_weakness("expected a lock, got: %s", strerror(errno));
    barrier();
    if (is_observer() && try_lock(observer, F_WRLCK))
        record_weakness("expected a conflict with the lock that rank 0 holds, got the lock");
    barrier();
}

static void check_locks_refresh(void)
{
    create_file_with_ints("f", 1, 0, 0);
    int fd = open_posix("f");
    for (int round = 0; round < ROUNDS; round++) {
        begin_serial_section();
        int expected = round * job.ranks + (job.last - job.rank);
        bool locked = fcntl(fd, needs_classic_locks() ? F_SETLKW : F_OFD_SETLKW,
                            &(struct flock){.l_type = F_WRLCK, .l_len = PAGE}) == 0;
        int actual = read_int(fd, 0);
        write_int(fd, 0, expected + 1);
        if (locked && actual != expected)
            record_weakness("counter read under a lock: expected %d, got %d", expected, actual);
        try_lock(fd, F_UNLCK);
        end_serial_section();
        skip_unless(locked, "the filesystem has no locks");
    }
}

/* Collective: a file whose only data is the int 7 at this offset. Returns it newly opened. */
static int create_file_with_hole(off_t offset)
{
    const int seven = 7;
    if (is_writer()) {
        int fd = open(get_path("f"), O_WRONLY | O_CREAT, 0600);
        if (POSIX(fd >= 0) && pwrite(fd, &seven, sizeof seven, offset) != sizeof seven)
            record_weakness("expected to write at byte %lld, got: %s", (long long)offset,
                            strerror(errno));
        POSIX(close(fd) == 0);
    }
    require_no_failure();
    return open_posix("f");
}

static void check_holes_are_zeros(void)
{
    enum { HOLE = 256 * PAGE + 100 };
    char *actual = memset(scratch_alloc(HOLE), 1, HOLE);
    int fd = create_file_with_hole(HOLE);
    POSIX(pread(fd, actual, HOLE, 0) == HOLE);
    size_t index = find_first_difference(scratch_alloc(HOLE), actual, HOLE);
    if (index < HOLE)
        record_weakness("byte %zu of a hole: expected 0, got %d", index, actual[index]);
}

static void check_large_offsets(void)
{
    require_sparse_files();
    int fd = create_file_with_hole(5 * GIB);
    if (read_int(fd, 5 * GIB) != 7 || read_int(fd, GIB) == 7)
        record_weakness("ints at 5 GiB and 1 GiB: expected 7 and 0, got %d and %d",
                        read_int(fd, 5 * GIB), read_int(fd, GIB));
}

static void check_preallocation(void)
{
    enum { SIZE = 256 * PAGE };
    create_file_with_ints("f", 1, 7, 0);
    int fd = open_posix("f");
    if (!is_writer())
        return;
    if (fallocate(fd, 0, 0, SIZE) != 0)
        record_weakness("expected fallocate to succeed, got: %s", strerror(errno));
    else if (get_stat_size(fd) != SIZE)
        record_weakness("size after fallocate: expected %d, got %lld", SIZE, get_stat_size(fd));
    expect_equal("data after fallocate", 7, read_int(fd, 0));
}

static void check_direct_io(void)
{
    char *memory = scratch_alloc((size_t)3 * PAGE);
    char *out = memory + (PAGE - (uintptr_t)memory % PAGE), *in = out + PAGE;
    const off_t offset = (off_t)job.rank * PAGE;
    memset(out, 'a' + job.rank % 26, PAGE);
    create_file_with_ints("f", job.ranks * (PAGE / (int)sizeof(int)), 0, 0);
    workdir_refresh();
    int fd = defer_close(open(get_path("f"), O_RDWR | O_DIRECT));
    if (fd < 0 || pwrite(fd, out, PAGE, offset) != PAGE || pread(fd, in, PAGE, offset) != PAGE)
        record_weakness("expected a page to pass with O_DIRECT, got: %s", strerror(errno));
    else
        expect_bytes("page read back", out, in, PAGE);
}

#ifdef HAVE_LIBURING
/* Returns the bytes read, or a negated errno. */
static int read_with_io_uring(int fd, void *buffer, unsigned size)
{
    struct io_uring ring;
    struct io_uring_cqe *completion = NULL;
    int result = io_uring_queue_init(1, &ring, 0);
    if (result < 0)
        return result;
    io_uring_prep_read(io_uring_get_sqe(&ring), fd, buffer, size, 0);
    result = io_uring_submit(&ring);
    if (result == 1 && (result = io_uring_wait_cqe(&ring, &completion)) == 0)
        result = completion->res;
    io_uring_queue_exit(&ring);
    return result;
}
#endif

static void check_uring(void)
{
#ifdef HAVE_LIBURING
    int values[2] = {0};
    create_file_with_ints("f", 2, 7, 1);
    int result = read_with_io_uring(open_posix("f"), values, sizeof values);
    if (result < 0)
        record_weakness("expected a read through io_uring, got: %s", strerror(-result));
    else
        expect_ints("data", make_ints(2, 7, 1), values, 2);
#else
    skip_unless(false, "Brio was built without liburing");
#endif
}

#define NEED_COHERENCE " generic scalable lustre gpfs ceph "
#define PROBE(name, function, summary_text, ...)                                       \
    {                                                                                  \
        name, FILESYSTEM, function, summary_text, .weakness = &(const struct weakness) \
        {                                                                              \
            .effect = __VA_ARGS__                                                      \
        }                                                                              \
    }

static const struct check checks[] = {
    PROBE("fs.new-name", check_new_name, "a new name is visible to all at once",
          "a node may not see a file that another has just created",
          .affected_drivers = NEED_COHERENCE, .nfs_fix = "the mount option lookupcache=positive"),
    PROBE("fs.exclusive-create", check_exclusive_create, "O_EXCL has exactly one winner",
          "two processes can both create a file exclusively, so lock files exclude nobody",
          .affected_drivers = " nfs failsafe beegfs ",
          .nfs_fix = "the mount option vers=3, or later"),
    PROBE("fs.writes-in-one-page", check_writes_in_one_page,
          "disjoint writes in one page all survive",
          "nodes that write different bytes of one page lose each other's data",
          .affected_drivers = NEED_COHERENCE),
    PROBE("fs.data-after-sync", check_data_after_sync, "after fsync, others read the new data",
          "a node reads stale data after another has written and synced",
          .affected_drivers = NEED_COHERENCE, .gluster_fix = GLUSTER_UNCACHED),
    PROBE("fs.size-after-sync", check_size_after_sync, "after fsync, others see the new size",
          "a node sees a stale size after another has written and synced",
          .affected_drivers = NEED_COHERENCE, .nfs_fix = "the mount option noac, which is slow",
          .gluster_fix = GLUSTER_UNCACHED),
    PROBE("fs.locks-exclude", check_locks_exclude, "a byte-range lock excludes the others",
          "byte-range locks do not exclude other nodes", .affected_drivers = NEED_COHERENCE "nfs ",
          .is_tolerated_with_local_lock = true, .nfs_fix = "mount without nolock and local_lock"),
    PROBE("fs.locks-refresh", check_locks_refresh, "a lock shows its last holder's writes",
          "taking a lock does not refresh a node's cache", .affected_drivers = NEED_COHERENCE,
          .gluster_fix = GLUSTER_UNCACHED),
    PROBE("fs.holes", check_holes_are_zeros, "holes read as zeros",
          "bytes that were never written are not zeros, which MPI permits"),
    PROBE("fs.large-offsets", check_large_offsets, "offsets past 4 GiB work",
          "files cannot grow past 4 GiB", .affects_all_drivers = true),
    PROBE("fs.preallocation", check_preallocation, "fallocate reserves space",
          "space cannot be reserved without writing it, which is slower",
          .nfs_fix = "the mount option vers=4.2"),
    PROBE("fs.direct", check_direct_io, "O_DIRECT works",
          "there is no direct I/O, so direct_read and direct_write go through the cache"),
    PROBE("fs.io_uring", check_uring, "io_uring works",
          "io_uring is unavailable, so nonblocking calls use another queue"),
    {0},
};

const struct suite filesystem_suite = {"POSIX calls", checks};
