/*
 * lifetime.c - files during MPI's initialization and finalization. Each mode needs its own job.
 *
 * lifetime finalize|shutdown|freed|unclosed|session|fatal DIRECTORY
 */
#include "test/mpi/access.h"
#include "test/mpi/harness.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BYTES_PER_RANK = 64 * 1024, EXTENT_SIZE = 16, SKIPPED = 77 };

static MPI_File unclosed_file;
static bool callback_ran;

/* Uses the file in every way that needs a communicator, shared memory or the progress thread. */
static void use_and_close(MPI_File *file, MPI_Comm comm, const char *name)
{
    unsigned char *file_data = new_pattern((int64_t)BYTES_PER_RANK * ranks, 8);
    unsigned char *local_data =
        extract_interleaved(file_data, (int64_t)BYTES_PER_RANK * ranks, EXTENT_SIZE, rank, ranks);
    unsigned char *found = allocate(BYTES_PER_RANK);
    interleaved_view(*file, EXTENT_SIZE, rank, ranks);
    for (enum way way = AT; way <= AT_ALL_BEGIN; way++) {
        struct call call = {&accesses[way], true,           false,           *file, 0,
                            local_data,     BYTES_PER_RANK, .type = MPI_BYTE};
        OK(call_run(&call));
        call.write = false;
        call.buffer = memset(found, 0, BYTES_PER_RANK);
        OK(call_run(&call));
        SAME_BYTES(local_data, found, BYTES_PER_RANK);
    }
    OK(MPI_File_set_view(*file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL));
    OK(MPI_File_write_ordered(*file, file_data + 100 * rank, 100, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    CLASS(MPI_ERR_TYPE, MPI_File_read(*file, found, 1, uncommitted, MPI_STATUS_IGNORE));
    MPI_Type_free(&uncommitted);
    OK(MPI_File_sync(*file));
    close_file(file);
    MPI_Barrier(comm);
    FILE_EQUALS(name, file_data, (int64_t)BYTES_PER_RANK * ranks);
    free(file_data);
    free(local_data);
    free(found);
}

static void start_world(int threads)
{
    int level;
    MPI_Init_thread(NULL, NULL, threads, &level);
    CHECK(level >= threads);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
}

static int at_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    use_and_close(&unclosed_file, MPI_COMM_WORLD, "left");
    MPI_File file = open_file(MPI_COMM_WORLD, "late", NEW_FILE, "");
    use_and_close(&file, MPI_COMM_WORLD, "late");
    callback_ran = true;
    return MPI_SUCCESS;
}

static void call_at_finalize(MPI_Comm_delete_attr_function *callback)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

/* As HDF5 does: its callback is set before the first open, and still uses its files. */
static int use_files_in_finalize(void)
{
    start_world(MPI_THREAD_SINGLE);
    call_at_finalize(at_finalize);
    MPI_File file = open_file(MPI_COMM_WORLD, "early", NEW_FILE, "");
    unclosed_file = open_file(MPI_COMM_WORLD, "left", NEW_FILE, "");
    use_and_close(&file, MPI_COMM_WORLD, "early");
    MPI_Finalize();
    CHECK(callback_ran);
    return 0;
}

enum { BATCH = 50 };
static int appended;

static void append_batch(void)
{
    for (int i = 0; i < BATCH; i++) {
        int record = appended++ * ranks + rank;
        OK(MPI_File_write_shared(unclosed_file, &record, 1, MPI_INT, MPI_STATUS_IGNORE));
    }
}

static int append_and_check_log(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    append_batch();
    int64_t count = reduce(appended, MPI_SUM);
    int *log = allocate(count * (int64_t)sizeof *log), local_count = 0;
    EQUAL(count * sizeof *log, get_shared_position(unclosed_file));
    close_file(&unclosed_file);
    get_file("log", 0, log, count * (int64_t)sizeof *log);
    for (int64_t i = 0; i < count; i++)
        if (log[i] % ranks == rank)
            EQUAL(local_count++, log[i] / ranks);
    EQUAL(appended, local_count);
    free(log);
    callback_ran = true;
    return MPI_SUCCESS;
}

/* Rank 0 waits in a callback, while rank 1 needs both locks before and after the shutdown. */
static int shut_down_lock_server(void)
{
    start_world(MPI_THREAD_MULTIPLE);
    call_at_finalize(append_and_check_log);
    unclosed_file = open_file(MPI_COMM_WORLD, "log", NEW_FILE, "brio_shared_memory=false");
    OK(MPI_File_set_atomicity(unclosed_file, 1));
    CONTAINS(get_hint_value(unclosed_file, "brio_lock_manager"), "true");
    do
        append_batch();
    while (rank == 1 && strcmp(get_hint_value(unclosed_file, "brio_lock_manager"), "true") == 0);
    MPI_Finalize();
    CHECK(callback_ran);
    return 0;
}

enum { UNCLOSED_INTS = 1 << 18 };

/* Leaves files open, with a split collective and freed requests in progress on them. */
static void leave_files_open(MPI_Comm comm)
{
    static int data[UNCLOSED_INTS];
    MPI_Offset offset = rank * (MPI_Offset)sizeof data;
    MPI_Request request;
    MPI_Comm single_rank_comm;
    for (int i = 0; i < UNCLOSED_INTS; i++)
        data[i] = rank + i;
    MPI_Comm_split(comm, rank, 0, &single_rank_comm);

    /* Rank 0's handle table gets a different order from the other ranks'. */
    MPI_File private_file = open_file(single_rank_comm, rank ? "own1" : "own0",
                                      NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, "");
    MPI_Comm_free(&single_rank_comm);
    MPI_File file = open_file(comm, "abandoned", NEW_FILE, "");
    OK(MPI_File_iwrite_at(file, offset, data, UNCLOSED_INTS, MPI_INT, &request));
    OK(MPI_Request_free(&request));
    if (rank == 0)
        close_file(&private_file);
    file =
        open_file(comm, "scratch", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, "brio_shared_memory=false");
    OK(MPI_File_write_shared(file, data, 1, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write_at_all_begin(file, offset, data, UNCLOSED_INTS, MPI_INT));
}

static void check_unclosed_files(void)
{
    int last;
    get_file("abandoned", (UNCLOSED_INTS * ranks - 1) * (int64_t)sizeof last, &last, sizeof last);
    EQUAL(ranks - 1 + UNCLOSED_INTS - 1, last);
    CHECK(!file_exists("scratch") && !file_exists(rank ? "own1" : "own0"));
}

/* Many applications never close a file. They must still terminate, with their data written. */
static int finalize_with_open_files(void)
{
    start_world(MPI_THREAD_SINGLE);
    leave_files_open(MPI_COMM_WORLD);
    MPI_Finalize();
    check_unclosed_files();
    return 0;
}

enum { FREED_WRITES = 200, FREED_SIZE = 64 * 1024 };

/* A write in progress now would need messages, which no thread may send any more. */
static int check_freed_writes(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    MPI_Offset position = get_shared_position(unclosed_file);
    if (rank == 1)
        EQUAL(FREED_WRITES * FREED_SIZE, file_size("freed"));
    EQUAL(ranks, position);
    barrier();
    EQUAL(ranks, get_shared_position(unclosed_file));
    EQUAL(1, count_entries(".")); /* the query has created no sidecar file */
    callback_ran = true;
    return MPI_SUCCESS;
}

static int free_requests(void)
{
    static char data[FREED_SIZE];
    start_world(MPI_THREAD_MULTIPLE);
    call_at_finalize(check_freed_writes);
    unclosed_file = open_file(MPI_COMM_WORLD, "freed", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE,
                              "brio_shared_memory=false");
    OK(MPI_File_write_shared(unclosed_file, data, 1, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_set_atomicity(unclosed_file, 1));
    for (int i = 0; rank == 1 && i < FREED_WRITES; i++) {
        MPI_Request request;
        OK(MPI_File_iwrite_at(unclosed_file, i * FREED_SIZE, data, FREED_SIZE, MPI_BYTE, &request));
        OK(MPI_Request_free(&request));
    }
    while (rank == 0 && file_size("freed") < FREED_WRITES * FREED_SIZE)
        (void)usleep(1000);
    MPI_Finalize();
    CHECK(callback_ran);
    return 0;
}

#ifdef HAVE_MPI_SESSIONS
static void begin_session(MPI_Session *session, MPI_Comm *comm)
{
    MPI_Group group;
    OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session));
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "brio.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(*comm, &rank);
    MPI_Comm_size(*comm, &ranks);
}

static int use_session(void)
{
    MPI_Session session;
    MPI_Comm comm;
    MPI_File file;
    int initialized;
    begin_session(&session, &comm);
    CLASS(MPI_ERR_NO_SUCH_FILE, try_open(comm, "absent", MPI_MODE_RDONLY, "", &file));
    file = open_file(comm, "session", NEW_FILE, "");
    use_and_close(&file, comm, "session");
    MPI_Barrier(comm);
    if (rank == 0)
        OK(MPI_File_delete("session", MPI_INFO_NULL));
    MPI_Initialized(&initialized);
    EQUAL(0, initialized);
    leave_files_open(comm);
    MPI_Comm_free(&comm);
    OK(MPI_Session_finalize(&session));
    check_unclosed_files();
    return 0;
}
#else
static int use_session(void)
{
    return SKIPPED;
}
#endif

/* Must not return: the script searches the job's output for the cause. */
static int raise_fatal_error(void)
{
    MPI_File file;
    start_world(MPI_THREAD_SINGLE);
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL));
    (void)try_open(MPI_COMM_WORLD, "no-such-input", MPI_MODE_RDONLY, "", &file);
    MPI_Finalize();
    return 0;
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        int (*run)(void);
    } modes[] = {{"finalize", use_files_in_finalize},
                 {"shutdown", shut_down_lock_server},
                 {"freed", free_requests},
                 {"unclosed", finalize_with_open_files},
                 {"session", use_session},
                 {"fatal", raise_fatal_error}};
    for (int i = 0; argc == 3 && i < LENGTH(modes); i++) {
        if (strcmp(argv[1], modes[i].name) != 0)
            continue;
        set_context("lifetime %s", argv[1]);
        set_deadline(60);
        EQUAL(0, chdir(argv[2]));
        return modes[i].run();
    }
    (void)fputs("usage: lifetime finalize|shutdown|freed|unclosed|session|fatal DIRECTORY\n",
                stderr);
    return 2;
}
