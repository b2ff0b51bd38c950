/* requests.c - Brio's requests behave like the MPI library's own, in every call that takes one. */
#include "brio.h"
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The requests of one round: a receive, two of Brio's, a null one and a send. */
enum { RECEIVE, INDEPENDENT, NULL_REQUEST, COLLECTIVE, SEND, REQUESTS };
enum completer {
    WAIT,
    TEST,
    GET_STATUS,
    WAITANY,
    TESTANY,
    WAITSOME,
    TESTSOME,
    WAITALL,
    TESTALL,
    COMPLETERS
};
enum { BLOCK = 100 * 1024, EXTENT_SIZE = 64 };

struct round {
    MPI_Request requests[REQUESTS];
    MPI_Status statuses[REQUESTS];
    int codes[REQUESTS];
    int received;
};

static int find_first_active(const struct round *round)
{
    for (int i = 0; i < REQUESTS; i++)
        if (round->requests[i] != MPI_REQUEST_NULL)
            return i;
    return -1;
}

static void complete_one(struct round *round, enum completer completer)
{
    int index = find_first_active(round);
    MPI_Request *request = &round->requests[index];
    MPI_Status status;
    int done = 1;
    int code;
    if (completer == GET_STATUS) {
        code = MPI_Request_get_status(*request, &done, &status);
        CHECK(*request != MPI_REQUEST_NULL);
        if (done && code == MPI_SUCCESS)
            code = MPI_Wait(request, MPI_STATUS_IGNORE);
    } else if (completer == WAIT) {
        code = MPI_Wait(request, &status);
    } else if (completer == TEST) {
        code = MPI_Test(request, &done, &status);
    } else if (completer == WAITANY) {
        code = MPI_Waitany(REQUESTS, round->requests, &index, &status);
    } else {
        code = MPI_Testany(REQUESTS, round->requests, &index, &done, &status);
    }
    if (!done) {
        OK(code);
        return;
    }
    CHECK(round->requests[index] == MPI_REQUEST_NULL);
    round->statuses[index] = status;
    round->codes[index] = code;
}

static void complete_several(struct round *round, enum completer completer)
{
    MPI_Status statuses[REQUESTS];
    int indices[REQUESTS] = {0, 1, 2, 3, 4};
    MPI_Request before[REQUESTS];
    memcpy(before, round->requests, sizeof before);
    int count = REQUESTS;
    int code;
    if (completer == WAITSOME)
        code = MPI_Waitsome(REQUESTS, round->requests, &count, indices, statuses);
    else if (completer == TESTSOME)
        code = MPI_Testsome(REQUESTS, round->requests, &count, indices, statuses);
    else if (completer == WAITALL)
        code = MPI_Waitall(REQUESTS, round->requests, statuses);
    else
        code = MPI_Testall(REQUESTS, round->requests, &(int){0}, statuses);
    if (code != MPI_SUCCESS)
        CLASS(MPI_ERR_IN_STATUS, code);
    for (int i = 0; i < count; i++) {
        int index = indices[i];
        if (before[index] == MPI_REQUEST_NULL || round->requests[index] != MPI_REQUEST_NULL)
            continue;
        round->statuses[index] = statuses[i];
        round->codes[index] = code == MPI_SUCCESS ? code : statuses[i].MPI_ERROR;
    }
}

/* Writes a block independently at `offset` and the next one collectively. */
static void run_round(struct round *round, MPI_File file, MPI_Offset offset, const void *data,
                      enum completer completer)
{
    *round = (struct round){.requests[NULL_REQUEST] = MPI_REQUEST_NULL};
    set_detail("completion call %d", completer);
    MPI_Irecv(&round->received, 1, MPI_INT, (rank + 1) % ranks, 7, MPI_COMM_WORLD,
              &round->requests[RECEIVE]);
    OK(MPI_File_iwrite_at(file, offset, data, BLOCK, MPI_BYTE, &round->requests[INDEPENDENT]));
    OK(MPI_File_iwrite_at_all(file, offset + BLOCK, (const char *)data + BLOCK, BLOCK, MPI_BYTE,
                              &round->requests[COLLECTIVE]));
    MPI_Isend(&rank, 1, MPI_INT, (rank + ranks - 1) % ranks, 7, MPI_COMM_WORLD,
              &round->requests[SEND]);
    while (find_first_active(round) >= 0) {
        if (completer >= WAITSOME)
            complete_several(round, completer);
        else
            complete_one(round, completer);
    }
    EQUAL((rank + 1) % ranks, round->received);
    EQUAL(7, round->statuses[RECEIVE].MPI_TAG);
    OK(round->codes[RECEIVE]);
    OK(round->codes[SEND]);
}

static void requests_in_every_completion_call(void)
{
    int64_t size = (int64_t)2 * BLOCK * COMPLETERS * ranks;
    unsigned char *file_data = new_pattern(size, 1);
    unsigned char *local_data = extract_interleaved(file_data, size, EXTENT_SIZE, rank, ranks);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    interleaved_view(file, EXTENT_SIZE, rank, ranks);
    for (enum completer completer = 0; completer < COMPLETERS; completer++) {
        struct round round;
        run_round(&round, file, 2 * BLOCK * completer, local_data + 2 * BLOCK * completer,
                  completer);
        for (int i = INDEPENDENT; i <= COLLECTIVE; i += COLLECTIVE - INDEPENDENT) {
            int cancelled;
            OK(round.codes[i]);
            EQUAL(BLOCK, get_byte_count(&round.statuses[i]));
            MPI_Test_cancelled(&round.statuses[i], &cancelled);
            EQUAL(0, cancelled);
        }
    }
    close_file(&file);
    barrier();
    FILE_EQUALS("file", file_data, size);
    free(file_data);
    free(local_data);
}

static int handler_calls;

static void count_error(MPI_File *file, int *code, ...)
{
    CHECK(*file != MPI_FILE_NULL && *code != MPI_SUCCESS);
    handler_calls++;
}

/* The communicators keep their fatal handlers, so an error that is raised there ends the test. */
static void requests_that_fail(void)
{
    unsigned char *data = new_pattern(2 * BLOCK, 2);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    MPI_Errhandler handler;
    OK(MPI_File_create_errhandler(count_error, &handler));
    OK(MPI_File_set_errhandler(file, handler));
    MPI_Errhandler_free(&handler);
    interleaved_view(file, EXTENT_SIZE, rank, ranks);
    struct rlimit old;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &old) == 0);
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &(struct rlimit){GIB, old.rlim_max}));
    for (enum completer completer = 0; completer < COMPLETERS; completer++) {
        if (completer == GET_STATUS)
            continue; /* MPI does not specify whether it or the wait reports the error */
        struct round round;
        handler_calls = 0;
        run_round(&round, file, GIB, data, completer);
        CLASS(MPI_ERR_QUOTA, round.codes[INDEPENDENT]);
        CLASS(MPI_ERR_QUOTA, round.codes[COLLECTIVE]);
        CHECK(handler_calls == 1 || handler_calls == 2);
        CONTAINS(brio_last_error(), "MPI_File_iwrite_at");
    }
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &old));
    OK(MPI_File_write_all(file, data, BLOCK, MPI_BYTE, MPI_STATUS_IGNORE));
    close_file(&file);
    free(data);
}

/* Brio coalesces such writes into one system call, but each has its own result. */
static void write_adjacent(int count, int count_below_limit)
{
    enum { MAX_REQUESTS = 64, SIZE = 300 * 1024 + 8 };
    MPI_Request requests[MAX_REQUESTS];
    MPI_Status status;
    struct rlimit old;
    unsigned char *data = new_pattern((int64_t)count * SIZE, count);
    char name[32];
    (void)snprintf(name, sizeof name, "file%d-%d", rank, count_below_limit);
    MPI_File file = open_file(MPI_COMM_SELF, name, NEW_FILE, "");
    EQUAL(0, getrlimit(RLIMIT_FSIZE, &old));
    EQUAL(0, setrlimit(RLIMIT_FSIZE,
                       &(struct rlimit){(rlim_t)count_below_limit * SIZE + 9, old.rlim_max}));
    for (int i = 0; i < count; i++)
        OK(MPI_File_iwrite(file, data + (ptrdiff_t)i * SIZE, SIZE, MPI_BYTE, &requests[i]));
    for (int i = 0; i < count; i++) {
        CLASS(i < count_below_limit ? MPI_SUCCESS : MPI_ERR_QUOTA, MPI_Wait(&requests[i], &status));
        EQUAL(i < count_below_limit ? SIZE : 0, get_byte_count(&status));
    }
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &old));
    close_file(&file);
    FILE_EQUALS(name, data, (int64_t)count_below_limit * SIZE);
    free(data);
}

static void requests_that_are_adjacent(void)
{
    write_adjacent(64, 64);
    write_adjacent(64, 37);
    write_adjacent(8, 5);
}

/* A failed ordered write rolls the pointer back, unless some rank has advanced it since. */
static void requests_that_fail_preserve_later_writes(void)
{
    enum { SIZE_LIMIT = 1 << 30 };
    struct rlimit old;
    MPI_Status status;
    EQUAL(0, getrlimit(RLIMIT_FSIZE, &old));
    EQUAL(0, setrlimit(RLIMIT_FSIZE,
                       &(struct rlimit){rank == 0 ? SIZE_LIMIT : old.rlim_max, old.rlim_max}));
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "romio_cb_write=disable");
    for (int between = 0; between < 3; between++) {
        OK(MPI_File_seek_shared(file, SIZE_LIMIT, MPI_SEEK_SET));
        OK(MPI_File_write_ordered_begin(file, "abcdefgh", 8, MPI_BYTE));
        if (between == 1 && rank == ranks - 1)
            OK(MPI_File_write_shared(file, "more", 4, MPI_BYTE, &status));
        if (between == 2)
            OK(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
        CLASS(MPI_ERR_QUOTA, MPI_File_write_ordered_end(file, "abcdefgh", &status));
        const MPI_Offset expected[] = {SIZE_LIMIT, SIZE_LIMIT + 8 * ranks + 4, 0};
        EQUAL(expected[between], get_shared_position(file));
    }
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &old));
    close_file(&file);
}

static void requests_that_fail_roll_back_the_shared_pointer(void)
{
    enum { SIZE_LIMIT = 1 << 30 };
    struct rlimit old;
    MPI_Request first;
    char *data = allocate(BLOCK);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "brio_write_behind=false");
    OK(MPI_File_seek_shared(file, SIZE_LIMIT, MPI_SEEK_SET));
    EQUAL(0, getrlimit(RLIMIT_FSIZE, &old));
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &(struct rlimit){SIZE_LIMIT, old.rlim_max}));
    for (int i = 0; i < 4 && rank == ranks - 1; i++) {
        struct call call = {
            &accesses[COMMON + i % 2], true, false, file, 0, data, i / 2 ? BLOCK : 8,
            .type = MPI_BYTE};
        CLASS(MPI_ERR_QUOTA, call_run(&call));
        EQUAL(SIZE_LIMIT, get_shared_position(file));
    }
    barrier();
    EQUAL(SIZE_LIMIT, get_shared_position(file));
    barrier();

    /* A later call has advanced the pointer past the failed one, and keeps its offset. */
    if (rank == 0)
        OK(MPI_File_iwrite_shared(file, data, 8, MPI_BYTE, &first));
    barrier();
    if (rank == ranks - 1)
        OK(MPI_File_read_shared(file, data + 8, 4, MPI_BYTE, MPI_STATUS_IGNORE));
    barrier();
    if (rank == 0)
        CLASS(MPI_ERR_QUOTA, MPI_Wait(&first, MPI_STATUS_IGNORE));
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &old));
    OK(MPI_File_seek_shared(file, 0, MPI_SEEK_CUR));
    EQUAL(SIZE_LIMIT + 12, get_shared_position(file));
    close_file(&file);
    free(data);
}

/* A write past the limit would raise SIGXFSZ, which would kill the test. */
static void size_limit_lowered_after_a_write(void)
{
    struct rlimit old;
    char *data = allocate(BLOCK);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_write_at_all(file, 0, data, 8, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_write_at(file, 0, data, 8, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(signal(SIGXFSZ, SIG_DFL) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &old) == 0);
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &(struct rlimit){GIB, old.rlim_max}));
    for (int i = 0; i < 4 * OWN; i++) {
        struct call call = {&accesses[i / 4], true, false, file, GIB, data, i % 2 ? BLOCK : 8,
                            .type = MPI_BYTE};
        interleaved_view(file, EXTENT_SIZE, i & 2 ? rank : 0, i & 2 ? ranks + 1 : 1);
        set_detail("%s, variant %d", call_name(&call), i % 4);
        CLASS(MPI_ERR_QUOTA, call_run(&call));
    }
    CLASS(MPI_ERR_QUOTA, MPI_File_set_size(file, 2 * GIB));
    CLASS(MPI_ERR_QUOTA, MPI_File_preallocate(file, 2 * GIB));
    EQUAL(0, setrlimit(RLIMIT_FSIZE, &old));
    close_file(&file);
    free(data);
}

static void size_limit_lowered_within_a_series(void)
{
    struct rlimit old;
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "brio_write_behind=false");
    CHECK(signal(SIGXFSZ, SIG_DFL) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &old) == 0);
    for (MPI_Offset offset = GIB, round = 0; round < 200; round++) {
        int failures = 0;
        for (int i = 0; i < round % 8; i++, offset++)
            failures += MPI_File_write_at(file, offset, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE) != 0;
        failures += setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)offset, old.rlim_max}) != 0;
        int code = MPI_File_write_at(file, offset, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE);
        failures += setrlimit(RLIMIT_FSIZE, &old) != 0;
        OK(MPI_File_write_at(file, offset, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        CLASS(MPI_ERR_QUOTA, code);
        EQUAL(0, failures);
    }
    close_file(&file);
}

/* The raw system call stands for another process, which Brio notices within a clock tick. */
static void size_limit_lowered_by_other_calls(void)
{
    struct rlimit old;
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "brio_write_behind=false");
    CHECK(signal(SIGXFSZ, SIG_DFL) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &old) == 0);
    struct rlimit lowered = {GIB, old.rlim_max};
    for (int i = 0; i < 2; i++) {
        OK(MPI_File_write_at(file, 0, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        if (i == 0)
            EQUAL(0, prlimit(0, RLIMIT_FSIZE, &lowered, NULL));
        else
            CHECK(syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, &lowered, NULL) == 0 &&
                  usleep(20000) == 0);
        CLASS(MPI_ERR_QUOTA, MPI_File_write_at(file, GIB, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE));
        EQUAL(0, setrlimit(RLIMIT_FSIZE, &old));
    }
    close_file(&file);
}

static void requests_freed_early(void)
{
    enum { WRITES = 20 };
    int64_t size = (int64_t)WRITES * BLOCK * ranks;
    unsigned char *file_data = new_pattern(size, 3);
    unsigned char *local_data = extract_interleaved(file_data, size, EXTENT_SIZE, rank, ranks);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    interleaved_view(file, EXTENT_SIZE, rank, ranks);
    for (int i = 0; i < WRITES; i++) {
        MPI_Request request;
        OK(MPI_File_iwrite(file, local_data + i * BLOCK, BLOCK, MPI_BYTE, &request));
        OK(MPI_Request_free(&request));
        CHECK(request == MPI_REQUEST_NULL);
    }
    close_file(&file); /* the only way to wait for freed requests */
    memset(local_data, 0, (size_t)WRITES * BLOCK);
    barrier();
    FILE_EQUALS("file", file_data, size);
    free(file_data);
    free(local_data);
}

/* The freed request fails in a deferred open, or precedes a collective write that succeeds. */
static void freed_request_error_reaches_close(void)
{
    const char *const hints[] = {"brio_driver=scalable cb_nodes=1", "brio_shared_memory=false"};
    static char data[100 * EXTENT_SIZE];
    struct rlimit old;
    for (int writes_again = 0; writes_again < 2; writes_again++) {
        MPI_Request request;
        MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, hints[writes_again]);
        interleaved_view(file, EXTENT_SIZE, rank, ranks);
        int resource = writes_again ? RLIMIT_FSIZE : RLIMIT_NOFILE;
        EQUAL(0, getrlimit(resource, &old));
        if (rank == ranks - 1) {
            EQUAL(0, setrlimit(resource, &(struct rlimit){writes_again ? GIB : 0, old.rlim_max}));
            OK(MPI_File_iwrite_at(file, GIB, data, 1, MPI_BYTE, &request));
            OK(MPI_Request_free(&request));
        }
        OK(MPI_File_set_atomicity(file, 0)); /* waits for the request */
        EQUAL(0, setrlimit(resource, &old));
        if (writes_again) {
            OK(MPI_File_iwrite_at_all(file, 0, data, sizeof data, MPI_BYTE, &request));
            OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        }
        CLASS(writes_again ? MPI_ERR_QUOTA : MPI_ERR_IO, MPI_File_close(&file));
    }
}

/* A new type reuses the freed handle at once, and must not be confused with it. */
static void requests_outlive_their_types(void)
{
    enum { INTS = 50000 };
    int *strided = allocate(2 * INTS * sizeof *strided);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
    for (int i = 0; i < 2 * ACCESSES; i++) {
        struct call call = {&accesses[i / 2], i % 2 == 0, false,     file,
                            INTS * rank,      strided,    .count = 1};
        if (call.access->pointer != EXPLICIT || call.access->completion == BLOCKING)
            continue;
        for (int k = 0; k < 2 * INTS; k++)
            strided[k] = call.write && k % 2 == 0 ? k + i / 2 : -1;
        MPI_Datatype other;
        MPI_Type_vector(INTS, 1, 2, MPI_INT, &call.type);
        MPI_Type_commit(&call.type);
        OK(call_start(&call));
        MPI_Type_free(&call.type);
        MPI_Type_contiguous(3, MPI_CHAR, &other);
        MPI_Type_commit(&other);
        OK(call_finish(&call));
        MPI_Type_free(&other);
        EQUAL(INTS * sizeof(int), get_byte_count(&call.status));
        for (int k = 0; k < 2 * INTS; k++)
            EQUAL(k % 2 == 0 ? k + i / 2 : -1, strided[k]);
    }
    close_file(&file);
    free(strided);
}

static void start_many(MPI_File file, const struct access *access, bool write, unsigned char *data,
                       int calls, int size)
{
    MPI_Request *requests = allocate(calls * (int64_t)sizeof(MPI_Request));
    MPI_Status *statuses = allocate(calls * (int64_t)sizeof *statuses);
    for (int i = 0; i < calls; i++) {
        struct call call = {
            access, write,           false, file, (MPI_Offset)i * size, data + (int64_t)i * size,
            size,   .type = MPI_BYTE};
        OK(call_start(&call));
        requests[calls - 1 - i] = call.request;
    }
    OK(MPI_Waitall(calls, requests, statuses));
    for (int i = 0; i < calls; i++)
        EQUAL(size, get_byte_count(&statuses[i]));
    free(requests);
    free(statuses);
}

static void check_many_outstanding(const struct access *access, int calls, int size,
                                   int extent_size, const char *hints)
{
    set_detail("%d calls with %s", calls, hints);
    int64_t total = (int64_t)calls * size;
    unsigned char *file_data = new_pattern(total * ranks, 4);
    unsigned char *local_data =
        extract_interleaved(file_data, total * ranks, extent_size, rank, ranks);
    unsigned char *found = allocate(total);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
    interleaved_view(file, extent_size, rank, ranks);
    start_many(file, access, true, local_data, calls, size);
    barrier();
    FILE_EQUALS("file", file_data, total * ranks);
    start_many(file, access, false, found, calls, size);
    SAME_BYTES(local_data, found, total);
    barrier();
    close_file(&file);
    barrier();
    free(file_data);
    free(local_data);
    free(found);
}

static void requests_in_thousands(void)
{
    check_many_outstanding(&accesses[IAT], long_run ? 1000000 : 30000, 8, 8, "");
    check_many_outstanding(&accesses[IAT], 5000, 512, 512, "brio_queue=io_uring");
    check_many_outstanding(&accesses[IAT], 3000, 96, 32, "brio_queue=libaio");
    check_many_outstanding(&accesses[IAT], 3000, 96, 48, "brio_queue=plain");
    check_many_outstanding(&accesses[IAT_ALL], long_run ? 2000 : 200, 96, 8, "");
}

const struct test_case request_cases[] = {
    CASE(requests_in_every_completion_call, 1),
    CASE(requests_that_fail, 1),
    CASE(requests_that_are_adjacent, 1),
    CASE(requests_that_fail_preserve_later_writes, 2),
    CASE(requests_that_fail_roll_back_the_shared_pointer, 1),
    CASE(size_limit_lowered_after_a_write, 1),
    CASE(size_limit_lowered_within_a_series, 1),
    CASE(size_limit_lowered_by_other_calls, 1),
    CASE(requests_freed_early, 1),
    CASE(freed_request_error_reaches_close, 2),
    CASE(requests_outlive_their_types, 1),
    CASE(requests_in_thousands, 1),
    {0},
};
