/*
 * programs.c - run the programs that trigger brio report's checks, and their fixed variants.
 *
 *   programs                      each writes CHECK.faulty.jsonl or CHECK.fixed.jsonl
 *   programs SCALE RUNS CHECK...  prints the median time of those, with no report, and leaves
 *                                 their files in directories run-*
 */
#include "test/report/programs.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char buffer[BUFFER_SIZE];
int scale = 1;

static double start_time;

MPI_File open_data(int amode, const char *hints)
{
    return open_file(MPI_COMM_WORLD, "data", amode, hints);
}

MPI_File open_input(int64_t size, const char *hints)
{
    CHECK(size <= BUFFER_SIZE);
    if (rank == 0)
        put_file("data", buffer, size);
    barrier();
    start_time = get_time_seconds();
    return open_data(MPI_MODE_RDONLY, hints);
}

#define TRANSFER(name)                                                                     \
    void name(MPI_File file, int64_t offset, int64_t size)                                 \
    {                                                                                      \
        CHECK(size <= BUFFER_SIZE);                                                        \
        OK(MPI_File_##name(file, offset, buffer, (int)size, MPI_BYTE, MPI_STATUS_IGNORE)); \
    }
TRANSFER(write_at)
TRANSFER(read_at)
TRANSFER(write_at_all)
TRANSFER(read_at_all)

static double run(const struct program *program, bool fixed)
{
    set_context("%s, %s", program->check, fixed ? "fixed" : "faulty");
    barrier();
    if (rank == 0)
        remove("data");
    barrier();
    start_time = get_time_seconds();
    program->run(fixed);
    barrier();
    return get_time_seconds() - start_time;
}

static void run_with_report(const struct program *program, bool fixed)
{
    char name[128];
    snprintf(name, sizeof name, "%s.%s.jsonl", program->check, fixed ? "fixed" : "faulty");
    CHECK(setenv("BRIO_REPORT", name, 1) == 0);
    run(program, fixed);
}

/* A cached dentry of a deleted file would delay the next open, so no name is used twice. */
static double run_in_new_directory(const struct program *program, bool fixed)
{
    char name[] = "run-XXXXXX";
    CHECK(rank != 0 || mkdtemp(name));
    OK(MPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD));
    CHECK(chdir(name) == 0);
    double seconds = run(program, fixed);
    CHECK(chdir("..") == 0);
    return seconds;
}

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void print_median_times(const struct program *program, int runs)
{
    double seconds[2][99];
    CHECK(runs > 0 && runs <= LENGTH(seconds[0]));
    for (int i = 0; i < 2 * runs; i++)
        seconds[i % 2][i / 2] = run_in_new_directory(program, i % 2);
    for (int i = 0; i < 2; i++)
        qsort(seconds[i], (size_t)runs, sizeof(double), compare_doubles);
    if (rank == 0)
        printf("%-20s %9.1f ms, fixed %9.1f ms\n", program->check, 1e3 * seconds[0][runs / 2],
               1e3 * seconds[1][runs / 2]);
}

static void run_selected(const struct program *program, int argc, char **argv)
{
    for (int i = 3; i < argc; i++)
        if (strcmp(argv[i], program->check) == 0)
            print_median_times(program, (int)strtol(argv[2], NULL, 10));
    if (argc == 1) {
        run_with_report(program, true);
        run_with_report(program, false);
    }
}

int main(int argc, char **argv)
{
    /* The last program leaves its file to MPI_Finalize, and so its report must be the last. */
    const struct program *const lists[] = {call_programs, rank_programs, hint_programs,
                                           file_programs};
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    scale = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    memset(buffer, 'x', sizeof buffer);
    for (int i = 0; i < LENGTH(lists); i++)
        for (const struct program *program = lists[i]; program->check; program++)
            run_selected(program, argc, argv);
    return MPI_Finalize();
}
