/*
 * termination.c - termination MODE FILE: appends to FILE in a burst, and then ends abnormally.
 *
 * Each record is "%07d\n" of its index. The file FILE.count gets the number of writes that have
 * returned, through a mapping, so that termination.sh can check whether any of them was lost.
 */
#include "test/cache/burst.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { RECORD_BYTES = 8, RECORD_COUNT = 5000, MAX_RECORD_COUNT = 9999999 };

static volatile int *returned_count;
static MPI_File file;
static const char *mode;

static bool is_mode(const char *name)
{
    return strcmp(mode, name) == 0;
}

static void append_records(int count)
{
    for (int i = 0; i < count; i++) {
        char record[16];
        (void)snprintf(record, sizeof record, "%07d\n", *returned_count);
        OK(MPI_File_write(file, record, RECORD_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
        ++*returned_count;
    }
}

/* These calls are not async-signal-safe, but applications make them. */
static void end_in_handler(int signal_number)
{
    if (is_mode("exit_in_handler"))
        exit(signal_number);                  // NOLINT(bugprone-signal-handler,cert-sig30-c)
    MPI_Abort(MPI_COMM_WORLD, signal_number); // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

/* The signal interrupts a write. Brio has no handler for SIGVTALRM, and has one for SIGALRM. */
static void append_until_signal(int timer)
{
    struct itimerval delay = {.it_value = {0, 20000}};
    EQUAL(0, setitimer(timer, &delay, NULL));
    append_records(MAX_RECORD_COUNT - RECORD_COUNT);
}

/* The C library aborts while it holds the lock of the arena. */
static void free_twice(void)
{
    void *volatile memory = malloc(5000), *volatile next_memory = malloc(5000);
    CHECK(signal(SIGABRT, SIG_DFL) != SIG_ERR); /* Open MPI's handler would hang in malloc */
    free(memory);
    free(memory); // NOLINT(clang-analyzer-unix.Malloc)
    free(next_memory);
}

static void raise_again(int signal_number)
{
    (void)signal(signal_number, SIG_DFL);
    (void)raise(signal_number);
}

static void *abort_in_thread(void *unused)
{
    abort();
    return unused;
}

static void end_process(void)
{
    pthread_t thread;
    if (is_mode("mpi_abort"))
        MPI_Abort(MPI_COMM_WORLD, 1);
    if (is_mode("mpi_error"))
        MPI_Send(NULL, -1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    if (is_mode("_exit"))
        _exit(1);
    if (is_mode("exec"))
        execlp("false", "false", NULL);
    if (is_mode("sigterm"))
        (void)raise(SIGTERM);
    if (is_mode("abort_in_thread") && pthread_create(&thread, NULL, abort_in_thread, NULL) == 0)
        pthread_join(thread, NULL);
    if (is_mode("bad_buffer")) {
        void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MPI_File_write(file, page, RECORD_BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    if (is_mode("double_free"))
        free_twice();
    if (is_mode("sigalrm") || is_mode("raise_in_handler"))
        append_until_signal(ITIMER_REAL);
    if (is_mode("exit_in_handler") || is_mode("mpi_abort_in_handler"))
        append_until_signal(ITIMER_VIRTUAL);
}

static void map_count(const char *file_name)
{
    char name[4096];
    (void)snprintf(name, sizeof name, "%s.count", file_name);
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    EQUAL(0, ftruncate(fd, sizeof *returned_count));
    returned_count = mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(returned_count != MAP_FAILED);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK(argc == 3 && signal(SIGVTALRM, end_in_handler) != SIG_ERR);
    mode = argv[1];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (rank != 0) /* with a second rank, the launcher takes part in an abort */
        pause();
    if (is_mode("raise_in_handler"))
        CHECK(signal(SIGALRM, raise_again) != SIG_ERR);
    map_count(argv[2]);
    file = open_file(MPI_COMM_SELF, argv[2], NEW_FILE, CACHED);
    if (strstr(mode, "full_disk")) { /* the first writes, which are not buffered, fail */
        while (MPI_File_write(file, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
        }
        if (is_mode("exec_on_full_disk"))
            execlp("false", "false", NULL);
        return 1;
    }
    append_records(RECORD_COUNT);
    CHECK(count_filesystem_calls(file) < RECORD_COUNT / 2);
    end_process();
    return 1;
}
