/* memory.c - memory stays flat in the file's size, in time and in open files. Usage: cases.h. */
#include "test/mpi/access.h"
#include "test/mpi/cases.h"
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { EXTENT_BYTES = 40 };

/* A line of /proc/self/status, in bytes. */
static int64_t read_process_status(const char *key)
{
    FILE *status = fopen("/proc/self/status", "re");
    char line[256];
    int64_t kibibytes = -1;
    CHECK(status != NULL);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtoll(line + strlen(key), NULL, 10);
    CHECK(fclose(status) == 0 && kibibytes >= 0);
    return kibibytes * KIB;
}

/* Returns the resident size, from which the peak starts again. */
static int64_t reset_peak(void)
{
    (void)malloc_trim(0);
    FILE *control = fopen("/proc/self/clear_refs", "we");
    CHECK(control != NULL && fputs("5", control) >= 0 && fclose(control) == 0);
    return read_process_status("VmRSS:");
}

static void check_growth(const char *what, int64_t growth, int64_t limit)
{
    growth = reduce(growth, MPI_MAX);
    if (rank == 0)
        printf("%s: %" PRId64 " KiB more on a rank\n", what, growth / KIB);
    CHECK(growth <= limit);
}

static void memory_is_flat_in_the_size(void)
{
    const struct {
        enum way way;
        const char *datarep, *hints;
        int64_t limit;
    } runs[] = {{AT_ALL, "native", "", 16 * MIB},
                {IAT_ALL, "external32", "", 16 * MIB},
                {IAT, "external32", "", 16 * MIB},
                /* An aggregator also has message buffers: four times cb_buffer_size in all. */
                {AT_ALL, "native", "brio_shared_memory=false", 40 * MIB}};
    int count = (int)((long_run ? 1280 : 64) * MIB / ranks / EXTENT_BYTES * EXTENT_BYTES /
                      (int)sizeof(int));
    int *data = allocate(count * (int64_t)sizeof *data);
    for (int i = 0; i < LENGTH(runs); i++) {
        for (int k = 0; k < count; k++)
            data[k] = k + i;
        int64_t before = reset_peak();
        MPI_File file =
            open_file(MPI_COMM_WORLD, "file", NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, runs[i].hints);
        struct call call = {&accesses[runs[i].way], true, false, file, 0, data, count,
                            .type = MPI_INT};
        OK(try_set_interleaved_view(file, EXTENT_BYTES, rank, ranks, runs[i].datarep));
        OK(call_run(&call));
        call.write = false;
        memset(data, 0, (size_t)count * sizeof *data);
        OK(call_run(&call));
        close_file(&file);
        char what[128];
        (void)snprintf(what, sizeof what, "%d MiB, %s, %s %s", long_run ? 1280 : 64,
                       call_name(&call), runs[i].datarep, runs[i].hints);
        check_growth(what, read_process_status("VmHWM:") - before, runs[i].limit);
        for (int k = 0; k < count; k++)
            CHECK(data[k] == k + i);
        barrier();
    }
    free(data);
}

static void run_cycles(int count)
{
    char data[4 * EXTENT_BYTES] = {1};
    for (int i = 0; i < count; i++) {
        MPI_Comm comm = MPI_COMM_WORLD;
        if (i % 16 == 0)
            MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_File file = open_file(comm, "file", NEW_FILE, "");
        struct call call = {&accesses[i % ACCESSES], true, false, file, 0, data, sizeof data,
                            .type = MPI_BYTE};
        OK(try_set_interleaved_view(file, EXTENT_BYTES, call.access->pointer == SHARED ? 0 : rank,
                                    ranks, i % 3 ? "native" : "external32"));
        OK(call_run(&call));
        close_file(&file);
        if (comm != MPI_COMM_WORLD)
            MPI_Comm_free(&comm);
    }
}

static void memory_is_flat_in_time(void)
{
    run_cycles(500);
    int descriptors = count_entries("/proc/self/fd");
    int threads = count_entries("/proc/self/task");
    int64_t before = reset_peak();
    run_cycles(long_run ? 100000 : 3000);
    check_growth(long_run ? "100,000 cycles" : "3,000 cycles", reset_peak() - before, MIB);
    CHECK(count_entries("/proc/self/fd") <= descriptors + 1);
    CHECK(count_entries("/proc/self/task") <= threads + 1);
}

static void memory_with_a_thousand_files(void)
{
    enum { FILES = 1000, SIZE = 100 * EXTENT_BYTES };
    struct rlimit limit;
    EQUAL(0, getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = limit.rlim_max;
    if (reduce(limit.rlim_max < FILES + 200 || setrlimit(RLIMIT_NOFILE, &limit) != 0, MPI_MAX)) {
        skip_case("too few descriptors are allowed");
        return;
    }
    static MPI_File files[FILES];
    unsigned char *whole = new_pattern((int64_t)SIZE * ranks, 3);
    unsigned char *local_data =
        extract_interleaved(whole, (int64_t)SIZE * ranks, EXTENT_BYTES, rank, ranks);
    char name[16];
    int64_t before = reset_peak();
    for (int i = 0; i < FILES; i++) {
        (void)snprintf(name, sizeof name, "%d", i);
        files[i] = open_file(MPI_COMM_WORLD, name, NEW_FILE, "");
        interleaved_view(files[i], EXTENT_BYTES, rank, ranks);
    }
    for (int i = 0; i < FILES; i++)
        OK(call_run(&(struct call){&accesses[i % (ALL_BEGIN + 1)], true, false, files[i], 0,
                                   local_data, SIZE, .type = MPI_BYTE}));
    check_growth("1,000 open files", read_process_status("VmHWM:") - before, FILES * 40 * KIB);
    for (int i = 0; i < FILES; i++)
        close_file(&files[i]);
    barrier();
    for (int i = rank; i < FILES; i += ranks) {
        (void)snprintf(name, sizeof name, "%d", i);
        FILE_EQUALS(name, whole, (int64_t)SIZE * ranks);
    }
    free(whole);
    free(local_data);
}

int main(int argc, char **argv)
{
    const struct test_case cases[] = {CASE(memory_is_flat_in_the_size, 1),
                                      CASE(memory_is_flat_in_time, 1),
                                      CASE(memory_with_a_thousand_files, 1),
                                      {0}};
    return run_cases(argc, argv, (const struct test_case *const[]){cases, NULL});
}
