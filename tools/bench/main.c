/*
 * main.c - brio-bench: time the workloads of bench/ on the MPI's own MPI-IO and on Brio.
 *
 * Both run in one job, in turn, so that they have the same nodes and the same competing load.
 * A workload starts small, since some take minutes per MiB on some implementations, and grows
 * while its share of the time limit allows.
 */
#include "adio/base/clock.h"
#include "adio/base/disable.h"
#include "bench/common/workloads.h"
#include "tools/bench/session.h"
#include <err.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_TOTAL_MIB = 2048, /* rank 0 alone creates and verifies each file */
    MIN_BYTES_PER_RANK = 16 << 10,
    MAX_GROWTH_FACTOR = 16
};
static const double planned_fraction = 0.9; /* of the time limit; the rest absorbs errors */

static struct session *session;

/* Collective. Rank 0's clock decides, so that all ranks take the same branches. */
static double get_elapsed_seconds(void)
{
    double seconds = (double)(clock_nanoseconds() - session->start_ns) / 1e9;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return seconds;
}

static void select_side(int side)
{
    MPI_Barrier(MPI_COMM_WORLD);
    session->current_side = side;
    brio_set_disabled(side == SIDE_BUILTIN);
}

/* Collective. Ends the job if any rank has a `message`; the lowest such rank prints it. */
static void exit_on_error(const char *message, const char *path, int errnum)
{
    int failed_rank = message ? rank : ranks;
    MPI_Allreduce(MPI_IN_PLACE, &failed_rank, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (failed_rank == ranks)
        return;
    if (rank == failed_rank)
        warnx("rank %d %s '%s'%s%s", rank, message, path, errnum ? ": " : "",
              errnum ? strerror(errnum) : "");
    if (rank == 0)
        (void)remove_work_directory(session);
    select_side(SIDE_BRIO);
    MPI_Finalize();
    exit(2);
}

/* Returns the path, which only rank 0 stores in the session, so that only it removes it. */
static const char *create_work_directory(void)
{
    enum { MAX_ATTEMPTS = 20, RETRY_MICROSECONDS = 100000 };
    static char path[PATH_MAX];
    errno = ENAMETOOLONG;
    bool is_created = rank != 0 || (snprintf(path, PATH_MAX / 2, "%s/brio-bench.XXXXXX",
                                             session->directory) < PATH_MAX / 2 &&
                                    *session->directory && mkdtemp(path));
    exit_on_error(is_created ? NULL : "cannot create a directory in", session->directory,
                  *session->directory ? errno : ENOENT);
    if (rank == 0)
        memcpy(session->work_directory, path, sizeof path);
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    for (int attempt = 0; attempt < MAX_ATTEMPTS && access(path, W_OK) != 0; attempt++)
        (void)usleep(RETRY_MICROSECONDS);
    exit_on_error(access(path, W_OK) == 0 ? NULL : "does not share the directory",
                  session->directory, 0);
    return path;
}

/* Checked now, so that the results are not lost at the end. Leaves no new file. */
static void check_json_path(void)
{
    FILE *file = rank == 0 ? fopen(session->json_path, "wxe") : NULL;
    int errnum = errno;
    if (file && fclose(file) == 0)
        (void)unlink(session->json_path);
    exit_on_error(rank != 0 || file ? NULL : "cannot write", session->json_path, errnum);
}

static void describe_job(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Comm node;
    int length, rank_on_node;
    MPI_Get_library_version(version, &length);
    for (char *tab; (tab = strchr(version, '\t'));)
        *tab = ' ';
    (void)snprintf(session->mpi_version, sizeof session->mpi_version, "%.*s",
                   (int)strcspn(version, ",\n"), version);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    MPI_Comm_free(&node);
    MPI_Allreduce(&(int){rank_on_node == 0}, &session->node_count, 1, MPI_INT, MPI_SUM,
                  MPI_COMM_WORLD);
    session->rank_count = ranks;
}

/* Also loads each implementation, which would otherwise count towards the first workload. */
static void check_implementations(const struct settings *settings)
{
    struct run run = create_run(&pattern_suite, "slab-write", (long)ranks * MIN_BYTES_PER_RANK);
    for (int side = 0; side < SIDE_COUNT; side++) {
        select_side(side);
        MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
        const char *name = measure_once(settings, &pattern_suite, &run).implementation;
        exit_on_error(
            name && (strcmp(name, "brio") == 0) != (side == SIDE_BRIO) ? "is not running on" : NULL,
            side_names[side], 0);
    }
    destroy_run(&run);
}

struct samples {
    double seconds[SIDE_COUNT][MAX_REPETITIONS], posix_seconds[SIDE_COUNT * MAX_REPETITIONS];
    long count, posix_count;
    enum status status[SIDE_COUNT];
};

/* Runs once on each side that has had no error. Returns the time that this took in all. */
static double add_samples(const struct settings *settings, struct run *run, struct samples *samples)
{
    double start_seconds = get_elapsed_seconds();
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (samples->status[side] > STATUS_CORRECT)
            continue;
        select_side(side);
        struct sample sample = measure_once(settings, &pattern_suite, run);
        samples->seconds[side][samples->count] = sample.seconds;
        samples->posix_seconds[samples->posix_count++] = sample.posix_seconds;
        samples->status[side] = sample.has_failed   ? STATUS_FAILED
                                : sample.is_correct ? STATUS_CORRECT
                                                    : STATUS_WRONG;
    }
    samples->count++;
    return get_elapsed_seconds() - start_seconds;
}

static void store_result(struct samples *samples, const struct run *run,
                         struct workload_result *result)
{
    if (samples->posix_count)
        result->posix_seconds = compute_median(samples->posix_seconds, samples->posix_count);
    for (int side = 0; side < SIDE_COUNT; side++) {
        double *seconds = samples->seconds[side], median = compute_median(seconds, samples->count);
        result->sides[side] = (struct side_result){samples->status[side], seconds[0], median,
                                                   seconds[samples->count - 1]};
    }
    result->bytes = run->share.total * WORD;
    result->repetition_count = samples->count;
}

/* Assumes that time is proportional to size, and leaves time for three runs. */
static long choose_next_size(long bytes, double round_seconds, double available_seconds)
{
    double max_bytes = fmin((double)(session->max_mib_per_rank * ranks), MAX_TOTAL_MIB) * MIB;
    double factor = available_seconds / round_seconds / fmin(3, (double)session->max_repetitions);
    long next_bytes = bytes; /* doubles, so that it stays aligned */
    while (2 * (double)next_bytes <= (double)bytes * fmin(factor, MAX_GROWTH_FACTOR))
        next_bytes *= 2;
    return (long)fmax((double)bytes, fmin((double)next_bytes, max_bytes));
}

/* Returns the duration of the round with the smallest size. */
static double measure_workload(const struct settings *settings, struct workload_result *result,
                               double deadline_seconds)
{
    struct samples samples = {0};
    double first_round_seconds = 0;
    for (long bytes = (long)ranks * MIN_BYTES_PER_RANK, next_bytes;; bytes = next_bytes) {
        struct run run = create_run(&pattern_suite, result->name, bytes);
        samples.count = samples.posix_count = 0;
        double round_seconds = add_samples(settings, &run, &samples);
        first_round_seconds = first_round_seconds > 0 ? first_round_seconds : round_seconds;
        store_result(&samples, &run, result);
        next_bytes =
            choose_next_size(bytes, round_seconds, deadline_seconds - get_elapsed_seconds());
        while (next_bytes == bytes && samples.count < session->max_repetitions &&
               get_elapsed_seconds() + round_seconds < deadline_seconds) {
            round_seconds = add_samples(settings, &run, &samples);
            store_result(&samples, &run, result);
        }
        destroy_run(&run);
        if (next_bytes == bytes)
            return first_round_seconds;
    }
}

/* Returns whether Brio gave correct data in every workload that ran. */
static bool measure_workloads(const struct settings *settings)
{
    double planned_seconds = planned_fraction * (double)session->time_limit_seconds;
    double max_first_round_seconds = 0;
    bool is_correct = true;
    for (int index = 0; index < session->workload_count; index++) {
        struct workload_result *result = &session->results[index];
        double now = get_elapsed_seconds();
        if (index && now + max_first_round_seconds > planned_seconds)
            break;
        session->current_workload = index;
        if (rank == 0)
            fprintf(stderr, "[%d/%d] %.0f of %ld s: %s\n", index + 1, session->workload_count, now,
                    session->time_limit_seconds, result->name);
        double deadline = now + (planned_seconds - now) / (session->workload_count - index);
        max_first_round_seconds =
            fmax(max_first_round_seconds, measure_workload(settings, result, deadline));
        is_correct &= result->sides[SIDE_BRIO].status == STATUS_CORRECT;
    }
    return is_correct;
}

int main(int argc, char **argv)
{
    static struct session options;
    parse_options(argc, argv, &options);
    session = start_supervisor(&options);
    brio_set_disabled(false);
    start_mpi();
    session->is_reported = rank != 0;
    describe_job();
    check_json_path();
    struct settings settings = {.directory = create_work_directory(), .cold = session->is_cold};
    check_implementations(&settings);

    bool has_succeeded = measure_workloads(&settings);
    select_side(SIDE_BRIO);
    has_succeeded &= remove_work_directory(session);
    has_succeeded &= report_results(session, NULL);
    MPI_Finalize();
    return has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
