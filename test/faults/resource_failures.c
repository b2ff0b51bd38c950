/*
 * resource_failures.c - real failures of files and disk space. See cases.h for usage.
 *
 * The cases whose names begin with full_ fill a filesystem. They run only where full.sh has
 * mounted small private ones.
 */
#include "brio.h"
#include "test/faults/workload.h"
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { RANK_BYTES = 768 * 1024, FINE = 48, COARSE = 8192, INITIAL_BYTES = 4096 };

static bool has_small_mounts(void)
{
    bool allowed = getenv("BRIO_TEST_SMALL_MOUNTS") != NULL;
    if (!allowed)
        skip_case("run it through full.sh");
    return allowed;
}

static void fill_filesystem(const char *name)
{
    static const char block[1 << 16];
    barrier();
    if (rank == 0) {
        int descriptor = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        CHECK(descriptor >= 0);
        while (write(descriptor, block, sizeof block) > 0)
            continue;
        EQUAL(ENOSPC, errno);
        EQUAL(0, close(descriptor));
    }
    barrier();
}

static void remove_file(const char *name)
{
    barrier();
    if (rank == 0)
        EQUAL(0, unlink(name));
    barrier();
}

static void write_until_full(MPI_File file, unsigned char *data)
{
    const int extent_sizes[] = {FINE, COARSE, RANK_BYTES};
    for (int i = 0; i < ACCESSES * LENGTH(extent_sizes); i++) {
        struct call call = {&accesses[i % ACCESSES], true, false, file, 0, data, RANK_BYTES,
                            .type = MPI_BYTE};
        int slot = call.access->pointer == SHARED ? 0 : rank;
        set_detail("%s of extents of %d bytes", call_name(&call), extent_sizes[i / ACCESSES]);
        interleaved_view(file, extent_sizes[i / ACCESSES], 1 + slot, 1 + ranks);
        CLASS(MPI_ERR_NO_SPACE, call_run(&call));
        CONTAINS(brio_last_error(), strerror(ENOSPC));
    }
}

/* In a sparse file a store to a mapping, and on tmpfs even a load, would raise SIGBUS. */
static void full_disk(void)
{
    if (!has_small_mounts())
        return;
    unsigned char *data = new_pattern(RANK_BYTES, 1);
    unsigned char *zeros = allocate(RANK_BYTES);
    if (rank == 0)
        put_file("file", data, INITIAL_BYTES);
    fill_filesystem("filler");
    MPI_File file = open_file(MPI_COMM_WORLD, "file", MPI_MODE_RDWR, "");
    write_until_full(file, data);
    CLASS(MPI_ERR_NO_SPACE, MPI_File_preallocate(file, RANK_BYTES));
    OK(MPI_File_set_size(file, (MPI_Offset)RANK_BYTES * 4 * ranks));
    write_until_full(file, data);
    interleaved_view(file, FINE, rank, ranks);
    for (enum way way = AT; way <= AT_ALL_BEGIN; way++) {
        unsigned char *actual = new_pattern(RANK_BYTES, 2);
        OK(call_run(&(struct call){&accesses[way], false, false, file, RANK_BYTES, actual,
                                   RANK_BYTES, .type = MPI_BYTE}));
        SAME_BYTES(zeros, actual, RANK_BYTES);
        free(actual);
    }
    get_file("file", 0, zeros, FINE);
    SAME_BYTES(data, zeros, FINE);

    remove_file("filler");
    OK(MPI_File_write_at_all(file, 0, data, RANK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at(file, 0, zeros, RANK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES(data, zeros, RANK_BYTES);
    close_file(&file);
    free(data);
    free(zeros);
}

static void full_dev_shm(void)
{
    if (!has_small_mounts())
        return;
    /* The MPI library's pages there must exist by now, or it would be the one to get SIGBUS. */
    for (int i = 0; i < 3; i++)
        (void)run_workload(i ? "" : "brio_shared_memory=false");
    fill_filesystem("/dev/shm/filler");
    (void)run_workload("");
    remove_file("/dev/shm/filler");
}

static atomic_bool stop_truncating;

static void *truncate_repeatedly(void *size)
{
    for (unsigned i = 0; !stop_truncating; i++) {
        EQUAL(0, truncate("file", i % 2 ? *(int64_t *)size : (i * 40961) % RANK_BYTES));
        (void)usleep(i * 37 % 400);
    }
    return NULL;
}

/* sweep.c truncates between any two system calls. This does it while Brio copies. */
static void file_truncated_during_transfers(void)
{
    int64_t size = (int64_t)RANK_BYTES * ranks;
    unsigned char *data = allocate(RANK_BYTES);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    pthread_t truncator;
    bool is_truncator = rank == 0;
    if (is_truncator)
        EQUAL(0, pthread_create(&truncator, NULL, truncate_repeatedly, &size));
    for (int i = 0; i < (long_run ? 4000 : 100); i++) {
        struct call call = {
            &accesses[i / 4 % (AT_ALL_BEGIN + 1)],          i % 2 == 0, false,           file, 0,
            memset(data, i % 2 ? 0 : 1 + rank, RANK_BYTES), RANK_BYTES, .type = MPI_BYTE};
        set_detail("%s", call_name(&call));
        interleaved_view(file, i / 2 % 2 ? FINE : COARSE, rank, ranks);
        OK(call_run(&call));
        int64_t count = get_byte_count(&call.status);
        CHECK(call.write ? count == RANK_BYTES : count <= RANK_BYTES);
        for (int64_t at = 0; at < count; at++)
            CHECK(data[at] == 0 || data[at] == 1 + rank);
    }
    stop_truncating = true;
    if (is_truncator)
        EQUAL(0, pthread_join(truncator, NULL));
    close_file(&file);
    free(data);
}

static void file_removed_while_open(void)
{
    unsigned char *data = new_pattern(RANK_BYTES, rank);
    unsigned char *actual = allocate(RANK_BYTES);
    MPI_Request request;
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    interleaved_view(file, FINE, rank, ranks);
    OK(MPI_File_iwrite_at_all(file, 0, data, RANK_BYTES, MPI_BYTE, &request));
    remove_file("file");
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_File_read_at_all(file, 0, actual, RANK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    SAME_BYTES(data, actual, RANK_BYTES);
    close_file(&file);
    EQUAL(0, count_entries("."));
    free(data);
    free(actual);
}

/* A deferred open must not accept another file that has replaced the original. */
static void file_replaced_before_a_deferred_open(void)
{
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "brio_driver=scalable cb_nodes=1");
    remove_file("file");
    if (rank == 0)
        put_file("file", "stranger", 8);
    barrier();
    int code = MPI_File_write_at(file, rank, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE);
    EQUAL(rank > 0, code != MPI_SUCCESS);
    close_file(&file);
    barrier();
    FILE_EQUALS("file", "stranger", 8);
}

static void descriptors_run_out_on_one_rank(void)
{
    struct rlimit old;
    MPI_File file;
    (void)run_workload("");
    EQUAL(0, getrlimit(RLIMIT_NOFILE, &old));
    if (rank == ranks - 1)
        EQUAL(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, old.rlim_max}));
    int code = try_open(MPI_COMM_WORLD, "file", NEW_FILE, "", &file);
    EQUAL(0, setrlimit(RLIMIT_NOFILE, &old));
    CLASS(MPI_ERR_IO, code);
    CONTAINS(brio_last_error(), strerror(EMFILE));
    EQUAL(0, count_entries("."));
}

int main(int argc, char **argv)
{
    const struct test_case cases[] = {CASE(full_disk, 1),
                                      CASE(full_dev_shm, 2),
                                      CASE(file_truncated_during_transfers, 1),
                                      CASE(file_removed_while_open, 1),
                                      CASE(file_replaced_before_a_deferred_open, 2),
                                      CASE(descriptors_run_out_on_one_rank, 1),
                                      {0}};
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
