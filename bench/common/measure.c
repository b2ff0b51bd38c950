#include "bench/common/measure.h"
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_REPETITION_SECONDS = 2 /* seconds, after which a slow workload is not repeated */ };
enum { POSIX_CALL_BYTES = 4 * MIB, MAX_MIB = 8192 /* so that counts fit an int */ };

static void transfer_with_posix(const struct run *run, char *buffer, long size)
{
    const char *path = run->contents.path;
    int fd = open(path, run->writing ? O_WRONLY | O_CREAT : O_RDONLY, 0644);
    if (fd < 0 && errno == EEXIST) /* GlusterFS returns this when two nodes create a file at once */
        fd = open(path, O_WRONLY);
    check_errno(fd >= 0, path);
    for (long done = 0, transferred; done < size; done += transferred) {
        size_t length = (size_t)(size - done < POSIX_CALL_BYTES ? size - done : POSIX_CALL_BYTES);
        transferred = run->writing ? pwrite(fd, buffer + done, length, rank * size + done)
                                   : pread(fd, buffer + done, length, rank * size + done);
        check_errno(transferred > 0, path);
    }
    if (run->workload->traits & DURABLE)
        check_errno(fsync(fd) == 0, path);
    close(fd);
}

/* Each file has a new name, since a network filesystem's clients remember old ones. */
static void select_next_file(const struct settings *settings, struct run *run)
{
    static char path[PATH_MAX];
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 && *path)
        unlink(path);
    snprintf(path, sizeof path, "%s/bench-%016" PRIx64 ".dat", settings->directory,
             generate_seed());
    run->contents.path = path;
}

static void drop_cached_data(const struct settings *settings, const struct run *run)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (settings->cold)
        write_back_file(run->contents.path, true);
}

/* A file that is to be overwritten holds other words, or a lost write would pass. */
static void prepare_file(const struct settings *settings, struct run *run, bool reuse)
{
    bool holes = run->writing && (run->workload->traits & PRESERVES_HOLES);
    if (!reuse)
        select_next_file(settings, run);
    if (run->writing && !settings->overwrite && !holes)
        return;
    struct contents old = run->contents;
    old.seed += run->writing && !holes;
    if (rank == 0 && !reuse)
        make_file(&old, run->share.total, holes ? run->share.extent_words : 0);
    if (rank == 0 && run->writing)
        write_back_file(old.path, false);
    drop_cached_data(settings, run);
}

static double time_posix_calls(const struct settings *settings, struct run *run)
{
    /* The POSIX calls get the kernel's best case, page-aligned; MPI gets what users pass. */
    long size = run->share.total * WORD / ranks;
    size -= size > PAGE ? size % PAGE : 0;
    if (!run->posix_buffer) {
        run->posix_buffer = aligned_alloc(PAGE, (size_t)(size / PAGE + 1) * PAGE);
        if (!run->posix_buffer)
            fail("cannot allocate %ld bytes for the POSIX calls", size);
        memset(run->posix_buffer, 1, (size_t)size);
    }
    prepare_file(settings, run, false);
    double start = start_clock();
    transfer_with_posix(run, run->posix_buffer, size);
    return stop_clock(start);
}

static bool is_true_on_any_rank(bool condition)
{
    int result = condition;
    MPI_Allreduce(MPI_IN_PLACE, &result, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return result;
}

static void run_hook(const struct settings *settings)
{
    if (!settings->hook)
        return;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0 && system(settings->hook) != 0) // NOLINT(cert-env33-c): it is a shell command
        fail("the command of --hook has failed: %s", settings->hook);
    MPI_Barrier(MPI_COMM_WORLD);
}

struct sample measure_once(const struct settings *settings, const struct suite *suite,
                           struct run *run)
{
    run->contents.seed = generate_seed();
    struct sample sample = {.posix_seconds = time_posix_calls(settings, run)};
    if (run->writing)
        fill_buffer(&run->share, run->contents.seed, run->buffer);
    else
        memset(run->buffer, 0, (size_t)run->share.words * WORD);
    prepare_file(settings, run, !run->writing);
    has_io_error = false;
    run_hook(settings);

    long resident = settings->measures_memory ? reset_peak_memory() : 0;
    double start = start_clock();
    run->workload->transfer(run);
    sample.seconds = stop_clock(start);
    sample.growth_kib = settings->measures_memory ? get_peak_memory() - resident : 0;
    run_hook(settings);

    sample.has_failed = is_true_on_any_rank(has_io_error);
    if (sample.has_failed)
        return sample;
    drop_cached_data(settings, run);
    bool is_correct = suite->inspect(run, &sample.implementation) &&
                      verify_buffer(&run->share, run->contents.seed, run->buffer);
    sample.is_correct = !is_true_on_any_rank(!is_correct);
    return sample;
}

/* Returns the median times and the maximum growth. */
static struct sample repeat_workload(const struct settings *settings, const struct suite *suite,
                                     struct run *run)
{
    struct sample result = {.is_correct = true};
    double *seconds = allocate(2 * settings->reps, sizeof *seconds), total_seconds = 0;
    double *posix_seconds = seconds + settings->reps;
    long rep = 0;
    for (; rep < settings->reps && total_seconds < MAX_REPETITION_SECONDS; rep++) {
        struct sample sample = measure_once(settings, suite, run);
        total_seconds += seconds[rep] = sample.seconds;
        posix_seconds[rep] = sample.posix_seconds;
        result.implementation = sample.implementation;
        result.is_correct &= sample.is_correct;
        if (sample.growth_kib > result.growth_kib)
            result.growth_kib = sample.growth_kib;
    }
    result.seconds = compute_median(seconds, rep);
    result.posix_seconds = compute_median(posix_seconds, rep);
    free(seconds);
    MPI_Allreduce(MPI_IN_PLACE, &result.growth_kib, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    return result;
}

static void find_workload(const struct suite *suite, const char *name, struct run *run)
{
    char known[64];
    size_t length = strcspn(name, "@");
    for (run->workload = suite->workloads; run->workload->name; run->workload++)
        for (int writing = !!(run->workload->traits & WRITE_ONLY); writing < 2; writing++) {
            snprintf(known, sizeof known, "%s-%s", run->workload->name, writing ? "write" : "read");
            run->writing = writing;
            if (strlen(known) == length && strncmp(known, name, length) == 0)
                return;
        }
    fail("no workload is called %s", name);
}

static int get_extent_words(const struct workload *workload, const char *name)
{
    const char *at = strchr(name, '@');
    if (!at)
        return workload->extent_words;
    long bytes = parse_number(at + 1, INT_MAX, "an extent size");
    if (!workload->extent_words || workload->traits & FIXED_EXTENT)
        fail("%s has no extent size to set", workload->name);
    if (bytes % WORD)
        fail("an extent size must be a multiple of %d", WORD);
    return (int)(bytes / WORD);
}

void check_workload_name(const struct suite *suite, const char *name)
{
    struct run run;
    find_workload(suite, name, &run);
    (void)get_extent_words(run.workload, name);
}

struct run create_run(const struct suite *suite, const char *name, long bytes)
{
    struct run run = {0};
    find_workload(suite, name, &run);
    const struct workload *workload = run.workload;
    int extent_words = get_extent_words(workload, name);
    run.contents.big_endian = workload->traits & BIG_ENDIAN_FILE;
    run.share = share_create(workload->shape, bytes / WORD / workload->shrink, extent_words);
    run.buffer = allocate(run.share.words, WORD);
    return run;
}

void destroy_run(struct run *run)
{
    if (rank == 0 && run->contents.path)
        unlink(run->contents.path);
    share_destroy(&run->share);
    free(run->buffer);
    free(run->posix_buffer);
}

static bool measure(const struct settings *settings, const struct suite *suite, const char *name)
{
    struct run run = create_run(suite, name, settings->mib * MIB);
    struct sample result = repeat_workload(settings, suite, &run);
    if (rank == 0) {
        if (result.is_correct)
            printf("%s %s %.6f %.6f %ld\n", name, result.implementation, result.seconds,
                   result.posix_seconds, result.growth_kib / 1024);
        else
            printf("%s WRONG\n", name);
        fflush(stdout);
    }
    destroy_run(&run);
    return result.is_correct;
}

int measure_main(int argc, char **argv, const struct suite *suite)
{
    struct settings settings = {.measures_memory = true};
    const struct option options[] = {{"overwrite", no_argument, &settings.overwrite, true},
                                     {"cold", no_argument, &settings.cold, true},
                                     {"hook", required_argument, NULL, 'h'},
                                     {0}};
    int option;
    while ((option = getopt_long(argc, argv, "", options, NULL)) == 0 || option == 'h')
        if (option == 'h')
            settings.hook = optarg;
    if (option != -1 || argc - optind < 4)
        fail("usage: %s [--overwrite] [--cold] [--hook COMMAND] DIR MIB REPS NAME...", argv[0]);
    char **words = argv + optind;
    settings.directory = words[0];
    settings.mib = parse_number(words[1], MAX_MIB, "MIB");
    settings.reps = parse_number(words[2], INT_MAX, "REPS");

    bool is_correct = true;
    start_mpi();
    for (char **name = words + 3; *name; name++)
        is_correct &= measure(&settings, suite, *name);
    MPI_Finalize();
    return !is_correct;
}
