/*
 * overlap.c - how much of a nonblocking write is hidden behind other work.
 *
 *   overlap DIR MIB REPS contiguous|strided computing|sleeping
 *
 * The write is timed alone, from its start to the end of MPI_Wait, and then with work in between
 * that lasts twice as long and calls no MPI. What the pair takes beyond the work alone is exposed.
 * Computing needs a core that the write may want too; sleeping shows what a spare core would hide.
 *
 * Prints "PATTERN SERVER ALONE-SECONDS EXPOSED-SECONDS", from the medians of REPS, or "PATTERN
 * WRONG".
 */
#include "bench/common/contents.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct experiment {
    struct contents contents;
    struct share share;
    uint64_t *buffer;
    long reps;
    bool strided, computing;
    long work; /* in steps of computing, or nanoseconds of sleep */
    const char *implementation;
    bool is_correct;
};

static void do_work(const struct experiment *experiment)
{
    static volatile uint64_t result;
    if (experiment->computing) {
        uint64_t value = result;
        for (long step = 0; step < experiment->work; step++)
            value = mix(value);
        result = value;
    } else if (experiment->work) {
        struct timespec left = {experiment->work / 1000000000, experiment->work % 1000000000};
        while (nanosleep(&left, &left))
            continue;
    }
}

static double time_work(struct experiment *experiment)
{
    double start = start_clock();
    do_work(experiment);
    return stop_clock(start);
}

static double time_write(struct experiment *experiment)
{
    const struct share *share = &experiment->share;
    MPI_File file;
    MPI_Request request;
    MPI_Status status;
    if (rank == 0)
        unlink(experiment->contents.path);
    experiment->contents.seed = generate_seed();
    fill_buffer(share, experiment->contents.seed, experiment->buffer);
    MPI_File_open(MPI_COMM_WORLD, experiment->contents.path, MPI_MODE_CREATE | MPI_MODE_RDWR,
                  MPI_INFO_NULL, &file);
    MPI_File_set_view(file, share->displacement, MPI_UINT64_T, share->filetype, "native",
                      MPI_INFO_NULL);
    experiment->implementation = get_implementation(file);

    double start = start_clock();
    if (experiment->strided)
        MPI_File_iwrite_all(file, experiment->buffer, share->count, share->memtype, &request);
    else
        MPI_File_iwrite(file, experiment->buffer, share->count, share->memtype, &request);
    do_work(experiment);
    MPI_Wait(&request, &status);
    double seconds = stop_clock(start);

    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        experiment->is_correct &= verify_file(&experiment->contents, share->total);
    return seconds;
}

static double measure_median(struct experiment *experiment, double (*timed)(struct experiment *))
{
    double *seconds = allocate(experiment->reps, sizeof *seconds);
    for (long rep = 0; rep < experiment->reps; rep++)
        seconds[rep] = timed(experiment);
    double median = compute_median(seconds, experiment->reps);
    free(seconds);
    return median;
}

/* Computing is a fixed number of steps, so that it takes longer when the write takes its core. */
static void size_work(struct experiment *experiment, double seconds)
{
    enum { SAMPLE = 1 << 22 };
    experiment->work = SAMPLE;
    experiment->work =
        (long)(seconds *
               (experiment->computing ? SAMPLE / measure_median(experiment, time_work) : 1e9));
}

static bool parse_choice(const char *word, const char *first, const char *second)
{
    if (strcmp(word, first) != 0 && strcmp(word, second) != 0)
        fail("'%s' is neither %s nor %s", word, first, second);
    return strcmp(word, second) == 0;
}

int main(int argc, char **argv)
{
    char path[PATH_MAX];
    if (argc != 6)
        fail("usage: overlap DIR MIB REPS contiguous|strided computing|sleeping");
    snprintf(path, sizeof path, "%s/bench.dat", argv[1]);
    long words = parse_number(argv[2], 8192, "MIB") * MIB / WORD;
    struct experiment experiment = {.contents.path = path,
                                    .reps = parse_number(argv[3], INT_MAX, "REPS"),
                                    .strided = parse_choice(argv[4], "contiguous", "strided"),
                                    .computing = parse_choice(argv[5], "sleeping", "computing"),
                                    .is_correct = true};
    start_mpi();
    experiment.share = share_create(experiment.strided ? block3d : slab, words, 0);
    experiment.buffer = allocate(experiment.share.words, WORD);

    double write_seconds = measure_median(&experiment, time_write);
    size_work(&experiment, 2 * write_seconds);
    double overlapped_seconds = measure_median(&experiment, time_write),
           work = measure_median(&experiment, time_work);
    if (rank == 0) {
        if (experiment.is_correct)
            printf("%s %s %.6f %.6f\n", argv[4], experiment.implementation, write_seconds,
                   overlapped_seconds - work);
        else
            printf("%s WRONG\n", argv[4]);
        unlink(path);
    }
    share_destroy(&experiment.share);
    free(experiment.buffer);
    MPI_Finalize();
    return !experiment.is_correct;
}
