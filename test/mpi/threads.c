/* threads.c - under MPI_THREAD_MULTIPLE, threads share a file or a communicator's files. */
#include "brio.h"
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 12, BLOCK = 24 * 1024, EXTENT_SIZE = 48 };

static MPI_File files[THREADS];
static MPI_Comm comms[THREADS];
static MPI_Datatype block_type; /* first seen by Brio in several threads at once */
static unsigned char *file_data, *local_data;
static pthread_barrier_t thread_barrier;

struct worker {
    pthread_t thread;
    int thread_index;
    void (*work)(int thread_index);
};

static void *run_worker(void *argument)
{
    const struct worker *worker = argument;
    (void)pthread_barrier_wait(&thread_barrier);
    worker->work(worker->thread_index);
    return NULL;
}

static void run_threads(void (*work)(int thread_index))
{
    struct worker workers[THREADS];
    EQUAL(0, pthread_barrier_init(&thread_barrier, NULL, THREADS));
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.thread_index = i, .work = work};
        EQUAL(0, pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]));
    }
    for (int i = 0; i < THREADS; i++)
        EQUAL(0, pthread_join(workers[i].thread, NULL));
    EQUAL(0, pthread_barrier_destroy(&thread_barrier));
}

static void make_data(int64_t share)
{
    file_data = new_pattern(share * ranks, 6);
    local_data = extract_interleaved(file_data, share * ranks, EXTENT_SIZE, rank, ranks);
    MPI_Type_vector(BLOCK / 8, 8, 8, MPI_BYTE, &block_type);
    MPI_Type_commit(&block_type);
}

static void free_data(void)
{
    free(file_data);
    free(local_data);
    MPI_Type_free(&block_type);
}

static void write_and_read(MPI_File file, enum way way, int block)
{
    unsigned char found[BLOCK] = {0};
    struct call call = {
        &accesses[way],    true, false, file, block * BLOCK, local_data + block * BLOCK, 1,
        .type = block_type};
    OK(call_run(&call));
    call.write = false;
    call.buffer = found;
    OK(call_run(&call));
    EQUAL(BLOCK, get_byte_count(&call.status));
    SAME_BYTES(local_data + block * BLOCK, found, BLOCK);
}

/* Thread 0 makes collective calls while the others make independent ones. */
static void use_one_file(int thread_index)
{
    for (int i = 0; i < ROUNDS; i++) {
        enum way way = thread_index == 0 ? (enum way)(AT_ALL + i % 3) : (enum way)(AT + i % 2);
        write_and_read(files[0], way, i * THREADS + thread_index);
        CONTAINS(get_hint_value(files[0], "brio_version"), BRIO_VERSION);
    }
}

static void threads_on_one_file(void)
{
    const char *const hints[] = {"cb_buffer_size=16384", "romio_no_indep_rw=true brio_queue=plain"};
    make_data((int64_t)ROUNDS * THREADS * BLOCK);
    for (int atomic = 0; atomic < 2; atomic++) {
        const char *name = atomic ? "atomic" : "file";
        files[0] = open_file(MPI_COMM_WORLD, name, NEW_FILE, hints[atomic]);
        OK(MPI_File_set_atomicity(files[0], atomic));
        interleaved_view(files[0], EXTENT_SIZE, rank, ranks);
        run_threads(use_one_file);
        struct brio_stats stats;
        OK(brio_file_stats(files[0], &stats, sizeof stats));
        EQUAL(ROUNDS * (THREADS - 1), stats.access[BRIO_WRITE][BRIO_INDEPENDENT].calls);
        close_file(&files[0]);
        barrier();
        FILE_EQUALS(name, file_data, (int64_t)ROUNDS * THREADS * BLOCK * ranks);
    }
    free_data();
}

/* Thread 0 syncs while the others write, read and query the size. */
static void sync_or_use_one_file(int thread_index)
{
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Offset size;
        write_and_read(files[0], (enum way)(AT + i % 2), i * THREADS + thread_index);
        OK(MPI_File_get_size(files[0], &size));
        CHECK(size >= (MPI_Offset)(i * THREADS + thread_index) * BLOCK * ranks);
        if (thread_index == 0 && i % 3 == 0)
            OK(MPI_File_sync(files[0]));
    }
}

/* These drivers track the handle's pending flush and revalidation. */
static void threads_flush_and_refresh_one_file(void)
{
    const char *const hints[] = {"brio_driver=nfs brio_write_behind=false",
                                 "brio_driver=failsafe brio_write_behind=true"};
    make_data((int64_t)ROUNDS * THREADS * BLOCK);
    for (int i = 0; i < LENGTH(hints); i++) {
        const char *name = i ? "cached" : "file";
        files[0] = open_file(MPI_COMM_WORLD, name, NEW_FILE, hints[i]);
        interleaved_view(files[0], EXTENT_SIZE, rank, ranks);
        run_threads(sync_or_use_one_file);
        close_file(&files[0]);
        barrier();
        FILE_EQUALS(name, file_data, (int64_t)ROUNDS * THREADS * BLOCK * ranks);
    }
    free_data();
}

enum { RECORDS = 150 };

static void append_records(int thread_index)
{
    for (int i = 0; i < RECORDS; i++) {
        int local_record = thread_index * RECORDS + i;
        int shared = rank * THREADS * RECORDS + local_record;
        struct call calls[] = {
            {&accesses[OWN + i % 2], true, false, files[0], 0, &local_record, 1, .type = MPI_INT},
            {&accesses[COMMON + i % 2], true, false, files[1], 0, &shared, 1, .type = MPI_INT}};
        OK(call_run(&calls[0]));
        OK(call_run(&calls[1]));
    }
}

static void check_each_once(const char *name, int count)
{
    int *records = allocate(count * (int64_t)sizeof *records);
    bool *seen = allocate(count);
    EQUAL(count * sizeof *records, file_size(name));
    get_file(name, 0, records, count * (int64_t)sizeof *records);
    for (int i = 0; i < count; i++) {
        CHECK(records[i] >= 0 && records[i] < count && !seen[records[i]]);
        seen[records[i]] = true;
    }
    free(records);
    free(seen);
}

static void threads_share_the_pointers(void)
{
    char name[16];
    (void)snprintf(name, sizeof name, "own%d", rank);
    files[0] = open_file(MPI_COMM_SELF, name, NEW_FILE, "");
    files[1] = open_file(MPI_COMM_WORLD, "shared", NEW_FILE, "");
    run_threads(append_records);
    close_file(&files[0]);
    close_file(&files[1]);
    barrier();
    check_each_once(name, THREADS * RECORDS);
    check_each_once("shared", THREADS * RECORDS * ranks);
}

static const char *const names[THREADS] = {"first", "second", "third"};

static void use_private_file(int thread_index)
{
    for (int i = 0; i < ROUNDS; i++) {
        interleaved_view(files[thread_index], EXTENT_SIZE, rank, ranks);
        write_and_read(files[thread_index], (enum way)(AT_ALL + (i + thread_index) % 3), i);
    }
    close_file(&files[thread_index]);
}

static void check_private_files(void)
{
    barrier();
    for (int i = 0; i < THREADS; i++)
        FILE_EQUALS(names[i], file_data, (int64_t)ROUNDS * BLOCK * ranks);
    free_data();
}

static void threads_on_files_of_one_communicator(void)
{
    make_data((int64_t)ROUNDS * BLOCK);
    for (int i = 0; i < THREADS; i++)
        files[i] = open_file(MPI_COMM_WORLD, names[i], NEW_FILE, "cb_buffer_size=16384");
    run_threads(use_private_file);
    check_private_files();
}

static void open_and_use_private_file(int thread_index)
{
    MPI_File file;
    char absent[16];
    (void)snprintf(absent, sizeof absent, "absent%d", thread_index);
    CLASS(MPI_ERR_NO_SUCH_FILE, try_open(comms[thread_index], absent, MPI_MODE_RDONLY, "", &file));
    files[thread_index] = open_file(comms[thread_index], names[thread_index], NEW_FILE, "");
    MPI_Comm_free(&comms[thread_index]);
    use_private_file(thread_index);
    CONTAINS(brio_last_error(), absent);
}

static void threads_open_concurrently(void)
{
    make_data((int64_t)ROUNDS * BLOCK);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    run_threads(open_and_use_private_file);
    check_private_files();
}

/*
 * On even ranks the threads go in one order and on odd ranks in the other, each starting once the
 * one before it is waiting inside Brio. Any lock that is held across a collective call deadlocks.
 */
static void enter_in_turn(int thread_index)
{
    int turn = rank % 2 ? THREADS - 1 - thread_index : thread_index;
    (void)usleep(20000 * (unsigned)turn);
    use_private_file(thread_index);
}

static void threads_need_no_global_lock(void)
{
    make_data((int64_t)ROUNDS * BLOCK);
    for (int i = 0; i < THREADS; i++)
        files[i] = open_file(MPI_COMM_WORLD, names[i], NEW_FILE, "");
    run_threads(enter_in_turn);
    check_private_files();
}

static MPI_Request shared_requests[THREADS];

static void wait_for_a_neighbour(int thread_index)
{
    MPI_Status status;
    OK(MPI_File_iwrite_at(files[0], thread_index * BLOCK, local_data + thread_index * BLOCK, 1,
                          block_type, &shared_requests[thread_index]));
    (void)pthread_barrier_wait(&thread_barrier);
    OK(MPI_Wait(&shared_requests[(thread_index + 1) % THREADS], &status));
    EQUAL(BLOCK, get_byte_count(&status));
}

static void threads_complete_each_others_requests(void)
{
    make_data((int64_t)THREADS * BLOCK);
    files[0] = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    interleaved_view(files[0], EXTENT_SIZE, rank, ranks);
    run_threads(wait_for_a_neighbour);
    close_file(&files[0]);
    barrier();
    FILE_EQUALS("file", file_data, (int64_t)THREADS * BLOCK * ranks);
    free_data();
}

const struct test_case thread_cases[] = {
    THREADED_CASE(threads_on_one_file),
    THREADED_CASE(threads_flush_and_refresh_one_file),
    THREADED_CASE(threads_share_the_pointers),
    THREADED_CASE(threads_on_files_of_one_communicator),
    THREADED_CASE(threads_open_concurrently),
    THREADED_CASE(threads_need_no_global_lock),
    THREADED_CASE(threads_complete_each_others_requests),
    {0},
};
