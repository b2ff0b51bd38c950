/*
 * killed.c - a job that dies of SIGKILL in the middle of its writes, and the check of its file.
 *
 *   killed write DIRECTORY    as an MPI job
 *   killed check DIRECTORY    afterwards, without a launcher
 */
#include "test/mpi/harness.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SYNCED = 3 << 20, EXTENT_BYTES = 64, KILL_DELAY_NANOSECONDS = 30000000 };

static int count_segments(pid_t process)
{
    FILE *table = fopen("/proc/sysvipc/shm", "re");
    char line[512];
    char creator[32];
    int count = 0;
    CHECK(table != NULL);
    while (fgets(line, sizeof line, table))
        count += sscanf(line, "%*s %*s %*s %*s %31s", creator) == 1 &&
                 strtol(creator, NULL, 10) == process;
    EQUAL(0, fclose(table));
    return count;
}

static void schedule_sigkill(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    EQUAL(0, timer_create(CLOCK_MONOTONIC, &event, &timer));
    EQUAL(0, timer_settime(timer, 0,
                           &(struct itimerspec){.it_value.tv_nsec = KILL_DELAY_NANOSECONDS}, NULL));
}

static _Noreturn void write_until_killed(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    pid_t process = getpid();
    int mpi_segment_count = count_segments(process);
    unsigned char *local_data =
        extract_interleaved(new_pattern(SYNCED, 1), SYNCED, EXTENT_BYTES, rank, ranks);
    int rank_bytes = SYNCED / ranks;
    MPI_File file = open_file(MPI_COMM_WORLD, "file", NEW_FILE, "");
    interleaved_view(file, EXTENT_BYTES, rank, ranks);
    OK(MPI_File_write_all(file, local_data, rank_bytes, MPI_BYTE, MPI_STATUS_IGNORE));
    OK(MPI_File_sync(file));
    if (rank == 0) {
        CHECK(count_segments(process) > mpi_segment_count);
        put_file("process", &process, sizeof process);
    }
    barrier();
    schedule_sigkill();
    for (;;) {
        MPI_Request request;
        OK(MPI_File_iwrite_at(file, rank_bytes, local_data, rank_bytes, MPI_BYTE, &request));
        OK(MPI_File_write_at_all(file, 2 * rank_bytes, local_data, rank_bytes, MPI_BYTE,
                                 MPI_STATUS_IGNORE));
        OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
}

static void check_after_kill(void)
{
    unsigned char *expected = new_pattern(SYNCED, 1);
    unsigned char *actual = allocate(SYNCED);
    pid_t process;
    get_file("process", 0, &process, sizeof process);
    get_file("file", 0, actual, SYNCED);
    SAME_BYTES(expected, actual, SYNCED);
    EQUAL(2, count_entries("."));
    while (count_segments(process) > 0) /* the launcher may end before its ranks have */
        (void)usleep(10000);
    free(expected);
    free(actual);
}

int main(int argc, char **argv)
{
    if (argc != 3 || chdir(argv[2]) != 0) {
        (void)fputs("usage: killed write|check DIRECTORY\n", stderr);
        return 2;
    }
    set_context("killed %s", argv[1]);
    set_deadline(30);
    if (strcmp(argv[1], "write") == 0)
        write_until_killed();
    check_after_kill();
    return 0;
}
