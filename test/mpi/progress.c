/* progress.c - a started operation completes, whatever the application does meanwhile. */
#include "brio.h"
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES_PER_RANK = 192 * 1024, EXTENT_SIZE = 24, TIMEOUT_SECONDS = 30 };

/* More than the staging areas of a node. */
enum { FILES = 6 };

/* Small buffers, so that an operation needs many rounds and each rank's part in each of them. */
static const char exchange_hints[] =
    "cb_buffer_size=32768 romio_cb_write=enable romio_cb_read=enable";

/* A file of interleaved extents, and one transfer of this rank's share of it. */
struct job {
    char name[16];
    unsigned char *file_data, *local_data, *buffer;
    struct call call;
};

static void job_open(struct job *job, int index, enum way way, bool write, const char *hints)
{
    (void)snprintf(job->name, sizeof job->name, "file%d", index);
    job->file_data = new_pattern((int64_t)BYTES_PER_RANK * ranks, index);
    job->local_data = extract_interleaved(job->file_data, (int64_t)BYTES_PER_RANK * ranks,
                                          EXTENT_SIZE, rank, ranks);
    job->buffer = allocate(BYTES_PER_RANK);
    if (write)
        memcpy(job->buffer, job->local_data, BYTES_PER_RANK);
    if (rank == 0)
        put_file(job->name, job->file_data, write ? 0 : (int64_t)BYTES_PER_RANK * ranks);
    barrier();
    MPI_File file = open_file(MPI_COMM_WORLD, job->name, MPI_MODE_RDWR, hints);
    interleaved_view(file, EXTENT_SIZE, rank, ranks);
    job->call = (struct call){&accesses[way], write,          false,           file, 0,
                              job->buffer,    BYTES_PER_RANK, .type = MPI_BYTE};
    set_detail("%s", call_name(&job->call));
}

static void job_close(struct job *job)
{
    EQUAL(BYTES_PER_RANK, get_byte_count(&job->call.status));
    SAME_BYTES(job->local_data, job->buffer, BYTES_PER_RANK);
    close_file(&job->call.file);
    barrier();
    FILE_EQUALS(job->name, job->file_data, (int64_t)BYTES_PER_RANK * ranks);
    barrier();
    if (rank == 0)
        EQUAL(0, unlink(job->name));
    free(job->file_data);
    free(job->local_data);
    free(job->buffer);
}

/* ---- With no MPI call at all ---- */

static bool is_data_transferred(const struct job *job)
{
    int64_t size = (int64_t)BYTES_PER_RANK * ranks;
    if (!job->call.write)
        return memcmp(job->buffer, job->local_data, BYTES_PER_RANK) == 0;
    if (file_size(job->name) < size)
        return false;
    unsigned char *found = allocate(size);
    get_file(job->name, 0, found, size);
    bool same = memcmp(found, job->file_data, (size_t)size) == 0;
    free(found);
    return same;
}

static void finishes_without_any_call(void)
{
    const char *const queues[] = {"brio_queue=io_uring", "brio_queue=libaio", "brio_queue=plain"};
    for (int i = 0; i < 4 * LENGTH(queues); i++) {
        struct job job;
        job_open(&job, i, IAT, i & 1, queues[i / 4]);
        if (i & 2)
            OK(try_set_interleaved_view(job.call.file, EXTENT_SIZE, rank, ranks, "external32"));
        OK(call_start(&job.call));
        for (double start = get_time_seconds(); !is_data_transferred(&job); (void)usleep(500))
            CHECK(get_time_seconds() - start < TIMEOUT_SECONDS);
        OK(call_finish(&job.call));
        job_close(&job);
    }
}

/*
 * The buffer's pages are missing until the starting call has returned. A call that did the transfer
 * itself would block on them indefinitely.
 */
static void starting_does_not_do_the_work(void)
{
    enum { SIZE = 8 << 20 };
    int faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
    if (reduce(faults < 0, MPI_MAX)) {
        skip_case("userfaultfd is not allowed");
        return;
    }
    EQUAL(0, ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}));
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    for (int i = 0; i < 3; i++) {
        set_detail("view %d", i);
        char *buffer = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        struct uffdio_register missing = {
            {(uintptr_t)buffer, SIZE}, UFFDIO_REGISTER_MODE_MISSING, 0};
        CHECK(buffer != MAP_FAILED && ioctl(faults, UFFDIO_REGISTER, &missing) == 0);
        MPI_Request request;
        MPI_Status status;
        OK(try_set_interleaved_view(file, i ? 4096 : SIZE, rank, ranks,
                                    i == 2 ? "external32" : "native"));
        OK(MPI_File_iwrite(file, buffer, SIZE / sizeof(int), MPI_INT, &request));
        EQUAL(0, ioctl(faults, UFFDIO_UNREGISTER, &missing.range));
        OK(MPI_Wait(&request, &status));
        EQUAL(SIZE, get_byte_count(&status));
        EQUAL(0, munmap(buffer, SIZE));
    }
    close_file(&file);
    EQUAL(0, close(faults));
}

/* ---- While a rank is in an unrelated call ---- */

/* The idle rank does not return to its request until all others have completed theirs. */
static void finishes_during_a_receive(void)
{
    for (int i = 0; i < 8; i++) {
        int idle = i & 4 ? ranks - 1 : 0;
        struct job job;
        job_open(&job, i, i & 2 ? IALL : AT_ALL_BEGIN, i & 1, exchange_hints);
        OK(call_start(&job.call));
        for (int others = ranks - 1; rank == idle && others > 0; others--)
            MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        OK(call_finish(&job.call));
        if (rank != idle)
            MPI_Ssend(NULL, 0, MPI_BYTE, idle, 0, MPI_COMM_WORLD);
        job_close(&job);
    }
}

static void finishes_during_a_barrier(void)
{
    for (int i = 0; i < 4; i++) {
        bool early = rank % 2 == i / 2;
        struct job job;
        job_open(&job, i, IAT_ALL, i & 1, exchange_hints);
        OK(call_start(&job.call));
        if (early)
            OK(call_finish(&job.call));
        MPI_Barrier(MPI_COMM_WORLD);
        if (!early)
            OK(call_finish(&job.call));
        job_close(&job);
    }
}

/* Each rank starts only after the one before it has returned from starting. */
static void starting_is_local(void)
{
    for (int i = 0; i < 2; i++) {
        struct job job;
        job_open(&job, i, IALL, i, exchange_hints);
        if (rank > 0)
            MPI_Recv(NULL, 0, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        OK(call_start(&job.call));
        if (rank < ranks - 1)
            MPI_Send(NULL, 0, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD);
        for (int done = 0; !done;)
            OK(MPI_Request_get_status(job.call.request, &done, MPI_STATUS_IGNORE));
        OK(call_finish(&job.call));
        job_close(&job);
    }
}

/* A rank that waits inside Brio must still make progress on the application's large message. */
static void messages_progress_during_a_collective(void)
{
    char *message = allocate(4 * MIB);
    struct job job;
    MPI_Request request = MPI_REQUEST_NULL;
    job_open(&job, 0, ALL, true, exchange_hints);
    if (rank == 0)
        MPI_Irecv(message, 4 * MIB, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    else if (rank == 1 && usleep(20000) == 0)
        MPI_Ssend(message, 4 * MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    OK(call_run(&job.call));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    job_close(&job);
    free(message);
}

/* ---- On several files ---- */

static int get_rank_order_index(int i)
{
    return rank % 2 ? FILES - 1 - i : i;
}

static void run_on_several_files(enum way way, bool starts_in_rank_order)
{
    struct job jobs[FILES];
    for (int i = 0; i < FILES; i++)
        job_open(&jobs[i], i, way, i != 1, exchange_hints);
    for (int i = 0; i < FILES; i++)
        OK(call_start(&jobs[starts_in_rank_order ? get_rank_order_index(i) : i].call));
    for (int i = 0; i < FILES; i++)
        OK(call_finish(&jobs[get_rank_order_index(i)].call));
    for (int i = 0; i < FILES; i++)
        job_close(&jobs[i]);
}

static void waits_in_opposite_orders(void)
{
    run_on_several_files(IALL, false);
    run_on_several_files(AT_ALL_BEGIN, false);
}

/* Collective calls are ordered for each file, not across the files of a communicator. */
static void starts_in_opposite_orders(void)
{
    run_on_several_files(IAT_ALL, true);
}

/* Rank 0 starts all writes before any can end. Without staging, each extent costs a call. */
static void starts_on_several_files_are_all_staged(void)
{
    struct job jobs[FILES];
    struct brio_stats stats;
    for (int i = 0; i < FILES; i++)
        job_open(&jobs[i], i, IALL, true, "romio_ds_write=disable");
    bool shares = strcmp(get_hint_value(jobs[0].call.file, "brio_shared_memory"), "true") == 0;
    if (rank != 0)
        barrier();
    for (int i = 0, done = 0; i < FILES; i++) {
        OK(call_start(&jobs[i].call));
        OK(MPI_Request_get_status(jobs[i].call.request, &done, MPI_STATUS_IGNORE));
    }
    if (rank == 0)
        barrier();
    for (int i = 0; i < FILES; i++) {
        OK(call_finish(&jobs[i].call));
        OK(brio_file_stats(jobs[i].call.file, &stats, sizeof stats));
        CHECK(!shares || stats.filesystem_calls <= 1);
        job_close(&jobs[i]);
    }
}

static void blocking_beside_nonblocking(void)
{
    struct job pending;
    struct job blocking;
    job_open(&pending, 0, IALL, true, exchange_hints);
    job_open(&blocking, 1, ALL, true, exchange_hints);
    if (rank % 2)
        OK(call_start(&pending.call));
    OK(call_run(&blocking.call));
    if (rank % 2 == 0)
        OK(call_start(&pending.call));
    job_close(&blocking);
    OK(MPI_File_write_at_all(pending.call.file, 0, NULL, 0, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(call_finish(&pending.call));
    job_close(&pending);
}

const struct test_case progress_cases[] = {
    CASE(finishes_without_any_call, 1),
    CASE(starting_does_not_do_the_work, 1),
    CASE(finishes_during_a_receive, 2),
    CASE(finishes_during_a_barrier, 2),
    CASE(starting_is_local, 2),
    CASE(messages_progress_during_a_collective, 2),
    CASE(waits_in_opposite_orders, 2),
    CASE(starts_in_opposite_orders, 2),
    CASE(blocking_beside_nonblocking, 2),
    CASE(starts_on_several_files_are_all_staged, 2),
    {0},
};
