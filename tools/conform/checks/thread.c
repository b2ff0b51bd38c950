/* thread.c - MPI-IO from several threads. Only the main thread may use the suite's helpers. */
#include "tools/conform/checks/common.h"
#include <pthread.h>

enum { WORKERS = 2, COUNT = 500, BLOCK = 5 };

struct worker {
    int index;
    int code; /* the first error */
    const int *values;
    MPI_File file;
    /* To open a file of its own: */
    MPI_Comm comm;
    const char *path;
    MPI_Info info;
    MPI_Datatype filetype;
};

static void require_threads(void)
{
    skip_unless(options.threads, "needs --threads");
    skip_unless(job.threads, "this MPI has no MPI_THREAD_MULTIPLE");
}

static void record_error(struct worker *worker, int code)
{
    if (worker->code == MPI_SUCCESS)
        worker->code = code;
}

static void run_workers(void *(*work)(void *), struct worker *workers)
{
    pthread_t thread;
    bool started = POSIX((errno = pthread_create(&thread, NULL, work, &workers[1])) == 0);
    work(&workers[0]);
    if (started)
        pthread_join(thread, NULL);
    for (int i = 0; i < WORKERS; i++)
        expect_success(scratch_printf("thread %d", i), workers[i].code);
}

static void *write_own_file(void *argument)
{
    struct worker *worker = argument;
    if (worker->index == job.rank % WORKERS) /* the ranks reach the files in opposite orders */
        usleep(20000);
    record_error(worker,
                 MPI_File_open(worker->comm, worker->path, NEW_FILE, worker->info, &worker->file));
    if (worker->code != MPI_SUCCESS)
        return NULL;
    record_error(worker, MPI_File_set_view(worker->file, 0, MPI_INT, worker->filetype, "native",
                                           MPI_INFO_NULL));
    record_error(worker, MPI_File_write_all(worker->file, worker->values, COUNT, MPI_INT,
                                            MPI_STATUS_IGNORE));
    record_error(worker, MPI_File_close(&worker->file));
    return NULL;
}

static void check_file_per_thread(void)
{
    struct worker workers[WORKERS];
    require_threads();
    for (int i = 0; i < WORKERS; i++) {
        workers[i] =
            (struct worker){i, .values = get_local_indices(COUNT, BLOCK),
                            .path = get_path(scratch_printf("f%d", i)), .info = make_info(NULL),
                            .filetype = make_slot_type(MPI_INT, BLOCK, job.rank, job.ranks)};
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
    }
    run_workers(write_own_file, workers);
    for (int i = 0; i < WORKERS; i++) {
        MPI_Comm_free(&workers[i].comm);
        expect_file_ints(scratch_printf("f%d", i), make_ints(COUNT * job.ranks, 0, 1),
                         COUNT * job.ranks);
    }
}

static void *write_alternate_extents(void *argument)
{
    enum { EXTENT = 2 * BLOCK };
    struct worker *worker = argument;
    for (int offset = worker->index * EXTENT; offset < COUNT; offset += WORKERS * EXTENT) {
        MPI_Request request = MPI_REQUEST_NULL;
        const int *values = worker->values + offset;
        if (offset % 3)
            record_error(worker, MPI_File_iwrite_at(worker->file, offset, values, EXTENT, MPI_INT,
                                                    &request));
        else
            record_error(worker, MPI_File_write_at(worker->file, offset, values, EXTENT, MPI_INT,
                                                   MPI_STATUS_IGNORE));
        record_error(worker, MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
    return NULL;
}

static void check_shared_handle(void)
{
    struct worker workers[WORKERS];
    require_threads();
    MPI_File file = open_file("f", NEW_FILE);
    set_interleaved_view(file, BLOCK);
    for (int i = 0; i < WORKERS; i++)
        workers[i] = (struct worker){i, .values = get_local_indices(COUNT, BLOCK), .file = file};
    run_workers(write_alternate_extents, workers);
    close_file(file);
    expect_file_ints("f", make_ints(COUNT * job.ranks, 0, 1), COUNT * job.ranks);
}

static const struct check checks[] = {
    CHECK("thread.one-file", "11.6", check_shared_handle,
          "threads write through one handle at once"),
    CHECK("thread.own-files", "11.6", check_file_per_thread,
          "threads' collectives do not block each other"),
    {0},
};

const struct suite thread_suite = {"MPI-IO from several threads", checks};
