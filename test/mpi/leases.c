/*
 * leases.c - the shared pointer and atomic mode between nodes, where a rank may retain a lock.
 *
 * Without shared memory each rank is a node of its own. Ranks signal each other through files, so
 * that the lock holder makes no MPI call while another needs it.
 */
#include "test/mpi/cases.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

enum { CALL_COUNT = 400, RECORD_BYTES = 16 };

/* Lock files, byte-range locks and, with threads, the lock manager; with and without the cache. */
static const char *const settings[] = {
    "brio_lock_manager=false brio_driver=failsafe brio_write_behind=true",
    "brio_lock_manager=false brio_driver=failsafe brio_write_behind=false",
    "brio_lock_manager=false brio_driver=generic brio_write_behind=true",
    "brio_lock_manager=false brio_driver=generic brio_write_behind=false",
    "brio_driver=failsafe brio_write_behind=true",
    "brio_driver=generic brio_write_behind=false"};
enum { FIRST_SERVER_SETTING = 4 };

static MPI_File open_between_nodes(int setting)
{
    char hints[128];
    int thread_level;
    set_detail("%s", settings[setting]);
    (void)snprintf(hints, sizeof hints, "brio_shared_memory=false %s", settings[setting]);
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, hints);
    OK(MPI_Query_thread(&thread_level));
    bool has_server = setting >= FIRST_SERVER_SETTING && thread_level == MPI_THREAD_MULTIPLE &&
                      strcmp(get_hint_value(file, "brio_shared_memory"), "false") == 0;
    CONTAINS(get_hint_value(file, "brio_lock_manager"), has_server ? "true" : "false");
    return file;
}

static const char *get_marker_name(int setting, int turn)
{
    static char name[32];
    (void)snprintf(name, sizeof name, "turn-%d-%d", setting, turn);
    return name;
}

static void wait_for_turn(int setting, int turn)
{
    while (turn > 0 && !file_exists(get_marker_name(setting, turn)))
        (void)usleep(200);
}

static void end_turn(int setting, int turn)
{
    put_file(get_marker_name(setting, turn + 1), "", 0);
}

static void append_values(MPI_File file, int first_value)
{
    for (int i = first_value; i < first_value + CALL_COUNT; i++)
        OK(MPI_File_write_shared(file, &i, 1, MPI_INT, MPI_STATUS_IGNORE));
}

/* The initial ranks * CALL_COUNT values ascend. Among the rest, each rank's values ascend. */
static void check_log(void)
{
    int count = 2 * ranks * CALL_COUNT, *log = allocate(count * (int64_t)sizeof *log);
    int *next_indices = allocate(ranks * (int64_t)sizeof *next_indices);
    EQUAL(count * sizeof *log, file_size("file"));
    get_file("file", 0, log, count * (int64_t)sizeof *log);
    for (int i = 0; i < count / 2; i++)
        EQUAL(i, log[i]);
    for (int i = count / 2; i < count; i++) {
        CHECK(log[i] >= 0 && log[i] < count / 2);
        EQUAL(next_indices[log[i] / CALL_COUNT]++, log[i] % CALL_COUNT);
    }
    free(log);
    free(next_indices);
}

static void lease_of_pointer_expires_outside_mpi(void)
{
    for (int setting = 0; setting < LENGTH(settings); setting++) {
        MPI_File file = open_between_nodes(setting);
        wait_for_turn(setting, rank);
        append_values(file, rank * CALL_COUNT);
        end_turn(setting, rank);
        wait_for_turn(setting, ranks);
        append_values(file, rank * CALL_COUNT);
        sync_barrier_sync(file);
        EQUAL(2 * ranks * CALL_COUNT * sizeof(int), get_shared_position(file));
        check_log();
        barrier();
        close_file(&file);
    }
}

static void write_records(MPI_File file, int value)
{
    unsigned char record[RECORD_BYTES];
    memset(record, value, sizeof record);
    for (int i = 0; i < CALL_COUNT; i++)
        OK(MPI_File_write_at(file, i * RECORD_BYTES, record, RECORD_BYTES, MPI_BYTE,
                             MPI_STATUS_IGNORE));
}

/* If `value` is negative, checks only that all bytes of a record are equal. */
static void check_records(MPI_File file, int value)
{
    unsigned char record[RECORD_BYTES];
    for (int i = 0; i < CALL_COUNT; i++) {
        memset(record, 0, sizeof record);
        OK(MPI_File_read_at(file, i * RECORD_BYTES, record, RECORD_BYTES, MPI_BYTE,
                            MPI_STATUS_IGNORE));
        for (int k = 0; k < RECORD_BYTES; k++)
            EQUAL(value < 0 ? record[0] : value, record[k]);
    }
}

/* Each rank has two turns, so that its read-ahead from one is stale in the next. */
static void lease_of_range_expires_outside_mpi(void)
{
    for (int setting = 0; setting < LENGTH(settings); setting++) {
        MPI_File file = open_between_nodes(setting);
        interleaved_view(file, RECORD_BYTES / 2, 0, 2);
        OK(MPI_File_set_atomicity(file, 1));
        for (int turn = rank; turn < 2 * ranks; turn += ranks) {
            wait_for_turn(setting, turn);
            check_records(file, turn);
            write_records(file, turn + 1);
            check_records(file, turn + 1);
            end_turn(setting, turn);
        }
        wait_for_turn(setting, 2 * ranks);
        for (int i = 0; i < 3; i++) {
            write_records(file, rank + 1);
            check_records(file, -1);
        }
        close_file(&file);
    }
}

/* The test holds the filesystem's lock itself, and inotify reports any sidecar file. */
static void lock_manager_uses_no_filesystem_lock(void)
{
    char events[4096];
    if (ranks < 2) {
        skip_case("it needs 2 ranks");
        return;
    }
    for (int setting = FIRST_SERVER_SETTING; setting < LENGTH(settings); setting++) {
        MPI_File file = open_between_nodes(setting);
        int inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC), fd = open("file", O_RDONLY);
        CHECK(inotify_fd >= 0 && inotify_add_watch(inotify_fd, ".", IN_CREATE) >= 0);
        EQUAL(0, fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}));
        OK(MPI_File_set_atomicity(file, 1));
        append_values(file, 0);
        barrier();
        EQUAL(ranks * CALL_COUNT * sizeof(int), get_shared_position(file));
        close_file(&file);
        EQUAL(-1, read(inotify_fd, events, sizeof events));
        CHECK(close(inotify_fd) == 0 && close(fd) == 0);
        barrier();
    }
}

static void lock_manager_count_is_limited(void)
{
    enum { MAX_MANAGER_COUNT = 16 };
    MPI_File files[MAX_MANAGER_COUNT + 1];
    for (int i = 0; i <= MAX_MANAGER_COUNT; i++) {
        files[i] = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "brio_shared_memory=false");
        bool has_server = i < MAX_MANAGER_COUNT && ranks > 1 &&
                          strcmp(get_hint_value(files[i], "brio_shared_memory"), "false") == 0;
        CONTAINS(get_hint_value(files[i], "brio_lock_manager"), has_server ? "true" : "false");
        OK(MPI_File_write_shared(files[i], &i, 1, MPI_INT, MPI_STATUS_IGNORE));
    }
    barrier();
    for (int i = 0; i <= MAX_MANAGER_COUNT; i++) {
        EQUAL(ranks * sizeof i, get_shared_position(files[i]));
        close_file(&files[i]);
    }
}

const struct test_case lease_cases[] = {
    CASE(lease_of_pointer_expires_outside_mpi, 2),
    CASE(lease_of_range_expires_outside_mpi, 2),
    THREADED_CASE(lock_manager_uses_no_filesystem_lock),
    THREADED_CASE(lock_manager_count_is_limited),
    {0},
};
