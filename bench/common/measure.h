/*
 * measure.h - time workloads beside plain system calls.
 *
 *   PROGRAM [--overwrite] [--cold] [--hook COMMAND] DIR MIB REPS NAME...
 *
 * NAME is a workload's with "-write" or "-read". Where extents are distributed cyclically, "@BYTES"
 * after it sets their size. MIB is the file's size. Writes go to a new file, or with --overwrite
 * over one that is written back and still cached. --cold drops the file from every node's cache
 * first. Rank 0 runs the shell command COMMAND before and after each timed part.
 *
 * Prints "NAME SERVER SECONDS PLAIN-SECONDS GROWTH-MIB". SECONDS is from open to close on the
 * slowest rank, the median of REPS. PLAIN-SECONDS is the same for as many
 * bytes moved by contiguous pread or pwrite, run in turn with it. GROWTH-MIB is the maximum growth
 * of a rank's peak resident memory. Every run is checked outside the timed part, and a wrong one
 * prints "NAME WRONG".
 */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include "bench/common/contents.h"

struct run {
    const struct workload *workload;
    struct contents contents;
    struct share share;
    uint64_t *buffer;
    char *posix_buffer;
    bool writing;
};

enum trait {
    WRITE_ONLY = 1,
    BIG_ENDIAN_FILE = 2,
    DURABLE = 4,
    ANY_ORDER = 8,
    FIXED_EXTENT = 16,
    PRESERVES_HOLES = 32,
    UNIQUE_OPEN = 64
};

struct workload {
    const char *name;
    shape_function *shape;
    int extent_words;                        /* in words */
    int shrink;                              /* the file has MIB / shrink */
    void (*transfer)(const struct run *run); /* from open to close */
    unsigned traits;
};

struct suite {
    const struct workload *workloads; /* the last has no name */

    /* Collective. Returns whether a written file is correct, and names the MPI-IO implementation.
     */
    bool (*inspect)(const struct run *run, const char **implementation);
};

struct settings {
    const char *directory;
    long mib, reps; /* only for measure_main */
    const char *hook;
    int overwrite, cold;
    bool measures_memory;
};

struct sample {
    const char *implementation; /* NULL if has_failed */
    double seconds, posix_seconds;
    long growth_kib; /* this rank's; the rest is the same on all ranks */
    bool has_failed, is_correct;
};

/* Exits unless `name` is valid. Needs no MPI. */
void check_workload_name(const struct suite *suite, const char *name);

/* `bytes` is the file's size before the workload's `shrink`. Its shape may need more. */
struct run create_run(const struct suite *suite, const char *name, long bytes);
void destroy_run(struct run *run);

/* Collective. Times the POSIX calls and then the workload, and verifies the data. */
struct sample measure_once(const struct settings *settings, const struct suite *suite,
                           struct run *run);

int measure_main(int argc, char **argv, const struct suite *suite);

#endif
