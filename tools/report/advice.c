/* advice.c - run every check on a job, and sort the findings. */
#include "tools/report/advice.h"
#include "tools/report/arena.h"
#include "tools/report/check.h"
#include <stdlib.h>
#include <string.h>

static const char *const library_names[LIBRARY_COUNT] = {
    [HDF5] = "HDF5", [H5PY] = "h5py", [NETCDF] = "netCDF", [PNETCDF] = "PnetCDF"};

bool has_feature(const struct check_input *input, enum feature feature)
{
    return input->group->features & 1U << feature;
}

bool hint_equals(const struct check_input *input, const char *key, const char *value)
{
    return strcmp(record_get_hint(input->record, key), value) == 0;
}

double get_hint_value(const struct check_input *input, const char *key)
{
    return (double)strtoll(record_get_hint(input->record, key), NULL, 10);
}

static double get_call_seconds(const struct totals *totals)
{
    double seconds = 0;
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
        for (int kind = 0; kind < BRIO_KINDS; kind++)
            seconds += totals->direction[direction].kind[kind].seconds;
    return seconds;
}

static double get_deferred_seconds(const struct check_input *input)
{
    const struct totals *totals = input->totals;
    if (!hint_equals(input, "brio_write_behind", "true") ||
        !totals->direction[BRIO_WRITE].kind[BRIO_INDEPENDENT].calls)
        return 0;
    return fmax(0, totals->seconds - get_call_seconds(totals) -
                       totals->operation[OPERATION_OPEN].seconds - totals->late_seconds);
}

double get_access_seconds(const struct check_input *input)
{
    return get_call_seconds(input->totals) + get_deferred_seconds(input);
}

double get_independent_seconds(const struct check_input *input)
{
    return input->independent->seconds +
           (input->direction == BRIO_WRITE ? get_deferred_seconds(input) : 0);
}

double get_direction_seconds(const struct check_input *input)
{
    return get_independent_seconds(input) + input->collective->seconds;
}

double get_bytes_reread_across_opens(const struct check_input *input)
{
    const struct group *group = input->group;
    return fmax(0, group->totals.direction[BRIO_READ].distinct - group->read_end * group->files);
}

/* HDF5's rank 0 writes the fill values of a dataset, unless it has many chunks. */
double get_fill_value_bytes(const struct check_input *input)
{
    const struct direction *writes = input->direction_totals;
    if (input->direction != BRIO_WRITE || input->library == DIRECT_MPI || !writes->extent ||
        input->record->ranks < 2 ||
        input->record->max_bytes_rank[BRIO_WRITE] != input->record->process.rank)
        return 0;
    double bytes = get_direction_bytes(writes), ranks = input->record->ranks;
    double excess = (writes->max_rank_bytes - writes->mean_rank_bytes) * ranks / (ranks - 1);
    double rewritten = bytes - writes->distinct, other_ranks_bytes = bytes - writes->max_rank_bytes;
    bool overwrites_rank_0 = other_ranks_bytes >= 1 << 20 && rewritten >= 0.9 * other_ranks_bytes;
    return fmax(0, overwrites_rank_0 ? excess : fmin(rewritten, excess));
}

double count_small_calls(const struct access *access)
{
    return access->sizes[0] + access->sizes[1];
}

double count_all_calls(const struct totals *totals)
{
    return count_direction_calls(&totals->direction[BRIO_READ]) +
           count_direction_calls(&totals->direction[BRIO_WRITE]);
}

/* An application that links HDF5 statically records no library, so use the file's suffix. */
static enum library detect_library(const struct record *record)
{
    const char *suffix = strrchr(record->file, '.');
    for (enum library library = HDF5; library < LIBRARY_COUNT; library++)
        if (strcmp(record->library, library_names[library]) == 0)
            return library;
    bool has_hdf5_suffix = suffix && (strcmp(suffix, ".h5") == 0 || strcmp(suffix, ".hdf5") == 0);
    return has_hdf5_suffix && !*record->library ? HDF5 : DIRECT_MPI;
}

static struct check_input make_check_input(const struct job *job, const struct group *group,
                                           enum brio_direction direction)
{
    const struct direction *direction_totals = &group->totals.direction[direction];
    return (struct check_input){.job = job,
                                .group = group,
                                .totals = &group->totals,
                                .record = group->slowest_record,
                                .library = detect_library(group->slowest_record),
                                .direction = direction,
                                .direction_totals = direction_totals,
                                .independent = &direction_totals->kind[BRIO_INDEPENDENT],
                                .collective = &direction_totals->kind[BRIO_COLLECTIVE],
                                .direction_name = activity_names[direction]};
}

static void fill_advice(struct advice *advice, const struct check *check,
                        const struct check_input *input, const struct check_result *result)
{
    enum library library = input->library;
    if (library == H5PY && !check->fixes[H5PY])
        library = HDF5;
    advice->name = check->name;
    advice->title = check->title;
    advice->evidence = result->evidence;
    advice->fix = result->fix ? result->fix : check->fixes[library];
    advice->library = advice->fix && !result->fix ? library_names[library] : NULL;
    advice->fix = advice->fix ? advice->fix : check->fixes[DIRECT_MPI];
    if (result->prerequisite)
        advice->fix = arena_printf("%s%s", result->prerequisite, advice->fix);
    advice->group = input->group;
}

/* Sets *input to the direction that the result applies to. */
static struct check_result apply_check(const struct check *check, struct check_input *input)
{
    struct check_result result = check->apply(input);
    if (!check->either_direction)
        return result;
    struct check_input writes = make_check_input(input->job, input->group, BRIO_WRITE);
    struct check_result write_result = check->apply(&writes);
    if (!write_result.evidence || (result.evidence && result.seconds > write_result.seconds))
        return result;
    *input = writes;
    return write_result;
}

/* The absent ranks' data would look like holes or imbalance. */
static bool has_too_few_ranks(double missing_ranks, double ranks)
{
    return missing_ranks > ranks / 20;
}

static void check_files(const struct job *job, const struct check *check, struct advice *advice)
{
    struct cost cost = {0};
    double maximum = -1, files = 0;
    for (const struct group *group = job->groups; group < job->groups + job->group_count; group++) {
        struct check_input input = make_check_input(job, group, check->direction);
        struct check_result result = apply_check(check, &input);
        if (!result.evidence ||
            has_too_few_ranks(group->missing_ranks, group->opens * input.record->ranks))
            continue;
        double seconds = fmax(0, fmin(result.seconds / group->roots, group->seconds));
        cost_add(&cost, group, seconds);
        files += group->files;
        if (seconds > maximum)
            fill_advice(advice, check, &input, &result);
        maximum = fmax(maximum, seconds);
    }
    advice->seconds = fmin(cost.seconds, job->io_seconds);
    advice->other_files = advice->group ? files - advice->group->files : 0;
}

static void check_job(const struct job *job, const struct check *check, struct advice *advice)
{
    struct check_input input = {.job = job};
    struct check_result result = check->apply(&input);
    if (!result.evidence || has_too_few_ranks(job->missing_ranks, job->ranks))
        return;
    fill_advice(advice, check, &input, &result);
    advice->seconds = result.seconds;
}

static int compare_by_saving(const void *a, const void *b)
{
    const struct advice *left = a, *right = b;
    if (left->seconds == right->seconds)
        return strcmp(left->name, right->name);
    return left->seconds > right->seconds ? -1 : 1;
}

/* A finding with no saving, such as an ignored hint, is not about time. */
static bool is_negligible(const struct job *job, const struct advice *advice)
{
    return advice->seconds > 0 && advice->seconds < job->seconds / 100;
}

const struct advice *run_checks(const struct job *job, bool includes_negligible)
{
    const struct check *const lists[] = {call_checks, rank_checks, file_checks, hint_checks};
    size_t check_count = 0, advice_count = 0;
    for (size_t i = 0; i < LENGTH(lists); i++)
        for (const struct check *check = lists[i]; check->name; check++)
            check_count++;
    struct advice *advice = arena_alloc(check_count + 1, sizeof *advice);
    for (size_t i = 0; i < LENGTH(lists); i++)
        for (const struct check *check = lists[i]; check->name; check++) {
            (check->whole_job ? check_job : check_files)(job, check, &advice[advice_count]);
            if (!includes_negligible && is_negligible(job, &advice[advice_count]))
                advice[advice_count] = (struct advice){0};
            advice_count += advice[advice_count].name != NULL;
        }
    qsort(advice, advice_count, sizeof *advice, compare_by_saving);
    return advice;
}
