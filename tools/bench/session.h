/* session.h - the parts of brio-bench, and the state that rank 0 shares with its supervisor. */
#ifndef TOOLS_BENCH_SESSION_H
#define TOOLS_BENCH_SESSION_H

#include "bench/common/measure.h"
#include <limits.h>
#include <stdatomic.h>

enum { MAX_WORKLOADS = 256, MAX_REPETITIONS = 99, NAME_SIZE = 48 };
enum side { SIDE_BUILTIN, SIDE_BRIO, SIDE_COUNT };
enum status { STATUS_NOT_RUN, STATUS_CORRECT, STATUS_WRONG, STATUS_FAILED };

struct side_result {
    enum status status;
    double min, median, max; /* seconds */
};

struct workload_result {
    char name[NAME_SIZE];
    long bytes, repetition_count;
    double posix_seconds;
    struct side_result sides[SIDE_COUNT];
};

struct session {
    /* The options. */
    const char *directory, *json_path;
    long time_limit_seconds, max_mib_per_rank, max_repetitions;
    int is_cold;

    uint64_t start_ns;
    int rank_count, node_count, workload_count;
    char mpi_version[128];
    char work_directory[PATH_MAX]; /* empty until it exists */
    struct workload_result results[MAX_WORKLOADS];
    int current_workload, current_side; /* current_workload is -1 before the first */
    atomic_bool is_reported;
};

extern const char *const side_names[SIDE_COUNT];

/* options.c. Exits on bad usage, --help and --version. Needs no MPI. */
void parse_options(int argc, char **argv, struct session *session);

/* results.c. Prints the table and writes the JSON, unless that is done. Returns false on error. */
bool report_results(struct session *session, const char *interruption);

/*
 * supervisor.c. Call it before MPI_Init. Returns a session in memory that is shared with a child
 * process, which reports and cleans up if this one dies, and kills it at the time limit.
 */
struct session *start_supervisor(const struct session *initial);
bool remove_work_directory(const struct session *session);

#endif
