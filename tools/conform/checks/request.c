/* request.c - nonblocking and split operations that are in flight together, and their progress. */
#include "tools/conform/checks/common.h"
#include <sched.h>

enum { CALLS = 12, COUNT = 600, BLOCK = 50, TOTAL = CALLS * COUNT };

static MPI_File open_interleaved_file(const char *name)
{
    MPI_File file = open_file(name, NEW_FILE);
    set_interleaved_view(file, BLOCK);
    return file;
}

static void close_and_verify(MPI_File file, const char *name, int count)
{
    close_file(file);
    expect_file_ints(name, make_ints(count * job.ranks, 0, 1), count * job.ranks);
}

static MPI_Request *make_null_requests(int count)
{
    MPI_Request *requests = scratch_alloc((size_t)count * sizeof(MPI_Request));
    for (int i = 0; i < count; i++)
        requests[i] = MPI_REQUEST_NULL;
    return requests;
}

static void run_outstanding_writes(int (*start)(MPI_File, const void *, int, MPI_Datatype,
                                                MPI_Request *))
{
    const int *values = get_local_indices(TOTAL, BLOCK);
    MPI_Request *requests = make_null_requests(CALLS);
    MPI_File file = open_interleaved_file("f");
    for (int i = 0; i < CALLS; i++, values += COUNT)
        expect_success("starting a write", start(file, values, COUNT, MPI_INT, &requests[i]));
    expect_equal("pointer once all have started", TOTAL, get_position(file));
    for (int i = 0; i < CALLS; i++) {
        MPI_Status status = {0};
        OK(MPI_Wait(&requests[job.rank % 2 ? CALLS - 1 - i : i], &status));
        expect_equal("count", COUNT, get_count(&status, MPI_INT));
    }
    close_and_verify(file, "f", TOTAL);
}

static void check_many_independent(void)
{
    run_outstanding_writes(MPI_File_iwrite);
}

static void check_many_collective(void)
{
    run_outstanding_writes(MPI_File_iwrite_all);
}

enum completion {
    WAITALL,
    WAITANY,
    WAITSOME,
    TEST,
    TESTALL,
    TESTANY,
    TESTSOME,
    GET_STATUS,
    METHOD_COUNT
};
enum { MIXED = 4 }; /* two file requests, a send and a receive; each is of COUNT ints */

/* Makes one call, and returns how many of the statuses it filled. */
static int try_completing(enum completion method, MPI_Request *requests, int *indices,
                          MPI_Status *statuses)
{
    int done = 0;
    switch (method) {
    case WAITALL:
        OK(MPI_Waitall(MIXED, requests, statuses));
        return MIXED;
    case WAITANY:
        OK(MPI_Waitany(MIXED, requests, indices, statuses));
        return 1;
    case WAITSOME:
        OK(MPI_Waitsome(MIXED, requests, &done, indices, statuses));
        return done;
    case TESTALL:
        OK(MPI_Testall(MIXED, requests, &done, statuses));
        return done ? MIXED : 0;
    case TESTANY:
        OK(MPI_Testany(MIXED, requests, indices, &done, statuses));
        return done != 0;
    case TESTSOME:
        OK(MPI_Testsome(MIXED, requests, &done, indices, statuses));
        return done;
    default:
        break;
    }
    while (requests[*indices] == MPI_REQUEST_NULL)
        ++*indices;
    if (method == TEST)
        OK(MPI_Test(&requests[*indices], &done, statuses));
    else
        OK(MPI_Request_get_status(requests[*indices], &done, statuses));
    if (method == GET_STATUS && done)
        OK(MPI_Wait(&requests[*indices], MPI_STATUS_IGNORE));
    return done != 0;
}

static bool any_active(const MPI_Request *requests, int count)
{
    while (count > 0 && requests[count - 1] == MPI_REQUEST_NULL)
        count--;
    return count > 0;
}

/* The time at which an operation that should complete immediately has failed. */
static double get_deadline(void)
{
    return get_seconds() + options.timeout / 10.0;
}

static void complete_all(enum completion method, MPI_Request *requests)
{
    for (double deadline = get_deadline(); any_active(requests, MIXED) && get_seconds() < deadline;
         sched_yield()) {
        MPI_Status statuses[MIXED] = {{0}};
        int indices[MIXED] = {0, 1, 2, 3};
        int done = try_completing(method, requests, indices, statuses);
        for (int i = 0; i < done; i++)
            if (indices[i] != MIXED - 1) /* a send's status has no count */
                expect_equal("count", COUNT, get_count(&statuses[i], MPI_INT));
    }
    expect_true("the requests complete", !any_active(requests, MIXED));
    OK(MPI_Waitall(MIXED, requests, scratch_alloc(MIXED * sizeof(MPI_Status))));
}

static void check_every_completion_call(void)
{
    static const char *const names[METHOD_COUNT] = {"Waitall",  "Waitany",           "Waitsome",
                                                    "Test",     "Testall",           "Testany",
                                                    "Testsome", "Request_get_status"};
    const int *values = get_local_indices(2 * METHOD_COUNT * COUNT, BLOCK);
    MPI_File file = open_interleaved_file("f");
    for (enum completion method = 0; method < METHOD_COUNT; method++, values += (size_t)2 * COUNT) {
        MPI_Request *requests = make_null_requests(MIXED);
        set_context("MPI_%s", names[method]);
        barrier();
        OK(MPI_File_iwrite(file, values, COUNT, MPI_INT, &requests[0]));
        /* Not from any source: between nodes, MPICH 5.0 over UCX can lose such a message. */
        MPI_Irecv(make_ints(COUNT, 0, 0), COUNT, MPI_INT, (job.rank + job.last) % job.ranks, 0,
                  MPI_COMM_WORLD, &requests[1]);
        OK(MPI_File_iwrite_all(file, values + COUNT, COUNT, MPI_INT, &requests[2]));
        MPI_Isend(values, COUNT, MPI_INT, (job.rank + 1) % job.ranks, 0, MPI_COMM_WORLD,
                  &requests[3]);
        complete_all(method, requests);
    }
    close_and_verify(file, "f", 2 * METHOD_COUNT * COUNT);
}

/* New types reuse the freed handles while the write is in flight. */
static void check_types_freed_early(void)
{
    int *values = get_local_indices(COUNT, 1), *strided_values = make_ints(2 * COUNT, -1, 0);
    MPI_Datatype filetype, memory_type;
    MPI_Request request = MPI_REQUEST_NULL;
    for (int i = 0; i < 2 * COUNT; i += 2)
        strided_values[i] = values[i / 2];
    MPI_File file = open_file("f", NEW_FILE);
    MPI_Type_create_resized(MPI_INT, 0, job.ranks * INT_BYTES, &filetype);
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &memory_type);
    MPI_Type_commit(&filetype);
    MPI_Type_commit(&memory_type);
    set_view(file, job.rank * INT_BYTES, MPI_INT, filetype, "native");
    MPI_Type_free(&filetype);
    OK(MPI_File_iwrite_all(file, strided_values, 1, memory_type, &request));
    MPI_Type_free(&memory_type);
    for (int i = 0; i < 4; i++)
        make_contiguous(COUNT, MPI_INT);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    close_and_verify(file, "f", COUNT);
}

static void check_request_freed_early(void)
{
    const int *values = get_local_indices(2 * COUNT, BLOCK);
    MPI_Request *requests = make_null_requests(2);
    MPI_File file = open_interleaved_file("f");
    OK(MPI_File_iwrite(file, values, COUNT, MPI_INT, &requests[0]));
    OK(MPI_File_iwrite_all(file, values + COUNT, COUNT, MPI_INT, &requests[1]));
    OK(MPI_Request_free(&requests[0]));
    OK(MPI_Request_free(&requests[1]));
    close_and_verify(file, "f", 2 * COUNT);
}

static bool completes_in_time(MPI_Request *request)
{
    int done = 0;
    for (double deadline = get_deadline(); !done && get_seconds() < deadline; sched_yield())
        OK(MPI_Test(request, &done, MPI_STATUS_IGNORE));
    return done;
}

/* Even and odd ranks complete the two in opposite orders. */
static void check_two_files(void)
{
    const int *values = get_local_indices(TOTAL, BLOCK);
    MPI_Request *requests = make_null_requests(2);
    MPI_File files[] = {open_interleaved_file("f0"), open_interleaved_file("f1")};
    for (int i = 0; i < 2; i++)
        OK(MPI_File_iwrite_all(files[i], values, TOTAL, MPI_INT, &requests[i]));
    expect_true("one write completes before the other is waited for",
                completes_in_time(&requests[job.rank % 2]));
    OK(MPI_Waitall(2, requests, scratch_alloc(2 * sizeof(MPI_Status))));
    close_and_verify(files[0], "f0", TOTAL);
    close_and_verify(files[1], "f1", TOTAL);
}

static void check_split_on_two_files(void)
{
    int *values = get_local_indices(TOTAL, BLOCK), *actual = make_ints(TOTAL, -1, 0);
    create_file_with_ints("input", TOTAL * job.ranks, 0, 1);
    MPI_File input = open_interleaved_file("input"), output = open_interleaved_file("output");
    OK(MPI_File_read_all_begin(input, actual, TOTAL, MPI_INT));
    OK(MPI_File_write_at_all_begin(output, 0, values, TOTAL, MPI_INT));
    barrier();
    OK(MPI_File_write_at_all_end(output, values, MPI_STATUS_IGNORE));
    OK(MPI_File_read_all_end(input, actual, MPI_STATUS_IGNORE));
    expect_ints("data read", values, actual, TOTAL);
    close_file(input);
    close_and_verify(output, "output", TOTAL);
}

/* The others start only when rank 0 has returned from starting and testing. */
static void check_start_is_local(void)
{
    MPI_Request request = MPI_REQUEST_NULL, start_signal = MPI_REQUEST_NULL;
    int done;
    skip_unless(job.ranks > 1, ONE_RANK);
    MPI_File file = open_interleaved_file("f");
    barrier();
    if (job.rank > 0) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &start_signal);
        expect_true("rank 0 returns before the others start", completes_in_time(&start_signal));
    }
    OK(MPI_File_iwrite_all(file, get_local_indices(TOTAL, BLOCK), TOTAL, MPI_INT, &request));
    OK(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    for (int rank = 1; job.rank == 0 && rank < job.ranks; rank++)
        MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&start_signal, MPI_STATUS_IGNORE));
    close_and_verify(file, "f", TOTAL);
}

/* The last rank must finish while the others, having started, block in MPI_Recv. */
static void check_progress(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    skip_unless(job.ranks > 1, ONE_RANK);
    MPI_File file = open_interleaved_file("f");
    OK(MPI_File_iwrite_all(file, get_local_indices(TOTAL, BLOCK), TOTAL, MPI_INT, &request));
    if (job.rank == job.last) {
        expect_true("the write completes while the others wait for a message",
                    completes_in_time(&request));
        for (int rank = 0; rank < job.last; rank++)
            MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, job.last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    close_and_verify(file, "f", TOTAL);
}

static const struct check checks[] = {
    CHECK("request.many-independent", "14.4.3", check_many_independent,
          "outstanding writes move the pointer as they start"),
    CHECK("request.many-collective", "14.6.5", check_many_collective,
          "outstanding collectives complete in any order"),
    CHECK("request.completion-calls", "14.4.1", check_every_completion_call,
          "every Wait and Test call works, beside messages"),
    CHECK("request.types-freed", "14.4.1", check_types_freed_early,
          "a datatype in use may be freed"),
    CHECK("request.two-files", "14.6.5", check_two_files,
          "collectives on two files are independent"),
    CHECK("request.split-two-files", "14.4.5", check_split_on_two_files,
          "each file may have a split collective active"),
    CHECK("request.start-is-local", "14.6.5", check_start_is_local,
          "starting waits for no other rank"),
    CHECK("request.progress", "14.6.3", check_progress,
          "a collective advances inside other MPI calls"),
    CHECK("request.freed", BRIO_GUARANTEE, check_request_freed_early,
          "close finishes freed requests"),
    {0},
};

const struct suite request_suite = {"nonblocking or split operations", checks};
