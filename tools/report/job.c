/* job.c - sort records into jobs, and add up a job by file and by rank. */
#include "tools/report/job.h"
#include "tools/report/arena.h"
#include "tools/report/unclosed.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

/*
 * Launchers reuse job ids, and some have none. But a rank has only one starting time,
 * and starts before any file is closed, as far as the nodes' clocks agree.
 */
static bool try_match_job(struct job *job, struct record *record)
{
    double max_clock_skew = *record->process.job_id ? 60 : 1;
    if (job->records && record->process.started > job->records->closed + max_clock_skew)
        return false;
    void **slot = map_get_slot(&job->starts, arena_printf("%d", record->process.rank));
    if (!*slot)
        *slot = memcpy(arena_alloc(1, sizeof(double)), &record->process.started, sizeof(double));
    return *(const double *)*slot == record->process.started;
}

/* Returns whether `record` has been added to another rank's record of the same open. */
static bool try_combine_unclosed(struct jobs *jobs, struct record *record)
{
    if (!*record->unclosed.id)
        return false;
    void **slot = map_get_slot(&jobs->unclosed_by_id, record->unclosed.id);
    if (*slot)
        unclosed_add_rank(*slot, record);
    else
        *slot = record;
    return *slot != record;
}

void jobs_add(struct jobs *jobs, struct record *record, bool is_from_shard)
{
    if (try_combine_unclosed(jobs, record))
        return;
    const struct process *process = &record->process;
    const char *id = arena_printf("%d %f %s", process->ranks,
                                  process->ranks == 1 ? process->started : 0, process->job_id);
    void **slot = map_get_slot(&jobs->by_id, id);
    struct job *job = *slot;
    if (!job || !try_match_job(job, record)) {
        *slot = job = arena_alloc(1, sizeof *job);
        struct job **link = &jobs->first;
        while (*link && !(is_from_shard && (*link)->records->process.started > process->started))
            link = &(*link)->next;
        job->next = *link;
        *link = job;
        jobs->count++;
        try_match_job(job, record);
    }
    *(job->records ? &job->last_record->next_in_job : &job->records) = record;
    job->last_record = record;
}

/* A copy of `name` with * for each number that `other` does not have at the same position. */
static const char *make_name_pattern(const char *name, const char *other)
{
    char *common = arena_alloc(strlen(name) + 1, 1), *output = common;
    while (*name) {
        size_t name_digits = strspn(name, digits), other_digits = strspn(other, digits);
        if (!name_digits)
            *output++ = *name++;
        else if (name_digits == other_digits && strncmp(name, other, name_digits) == 0)
            output = mempcpy(output, name, name_digits);
        else
            *output++ = '*';
        name += name_digits;
        other += other_digits ? other_digits : *other != '\0';
    }
    return common;
}

static bool set_insert(void **set, const char *key)
{
    void **slot = map_get_slot(set, key);
    bool absent = !*slot;
    *slot = set;
    return absent;
}

static double count_missing_ranks(const struct record *record)
{
    return *record->unclosed.id ? fmax(0, record->ranks - record->unclosed.rank_count) : 0;
}

static void add_to_group(struct group *group, struct record *record)
{
    group->name = group->name ? make_name_pattern(group->name, record->file) : record->file;
    record->next_in_group = group->records;
    group->records = record;
    if (!group->slowest_record || record->totals.seconds > group->slowest_record->totals.seconds)
        group->slowest_record = record;
    group->opens++;
    group->read_end = fmax(group->read_end, record->end[BRIO_READ]);
    group->missing_ranks += count_missing_ranks(record);
    group->features |= record->features;
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
        group->interleaved[direction] |= record->interleaved[direction];
    totals_add(&group->totals, &record->totals);
    group->seconds = group->totals.seconds / group->roots;
}

bool group_has_small_files(const struct group *group)
{
    return get_total_bytes(&group->totals) / group->files < 1 << 20;
}

void cost_add(struct cost *cost, const struct group *group, double seconds)
{
    if (group->roots == 1 && group->slowest_record->ranks == 1) {
        void **slot =
            map_get_slot(&cost->by_rank, arena_printf("%d", group->slowest_record->process.rank));
        double *rank_seconds = *slot ? *slot : (*slot = arena_alloc(1, sizeof *rank_seconds));
        *rank_seconds += seconds;
        seconds = fmax(0, *rank_seconds - cost->longest);
        cost->longest += seconds;
    }
    cost->seconds += seconds;
}

static int compare_group_times(const void *a, const void *b)
{
    const struct group *left = a, *right = b;
    if (left->seconds == right->seconds)
        return strcmp(left->name, right->name);
    return left->seconds > right->seconds ? -1 : 1;
}

static void make_groups(struct job *job)
{
    void **maps = arena_alloc(3, sizeof *maps), **by_name = maps, **files = maps + 1,
         **roots = maps + 2;
    job->groups = arena_alloc((size_t)job->opens, sizeof *job->groups);
    for (struct record *record = job->records; record; record = record->next_in_job) {
        const char *key = make_name_pattern(record->file, "");
        void **slot = map_get_slot(by_name, key);
        struct group *group = *slot ? *slot : (*slot = &job->groups[job->group_count++]);
        bool new_file = set_insert(files, record->file);
        group->files += new_file;
        job->files += new_file;
        group->roots += set_insert(roots, arena_printf("%d %s", record->process.rank, key));
        add_to_group(group, record);
    }
    for (const struct group *group = job->groups; group < job->groups + job->group_count; group++)
        job->small_files += group_has_small_files(group) ? group->files : 0;
    qsort(job->groups, job->group_count, sizeof *job->groups, compare_group_times);
}

/* `deltas` has the differences between adjacent ranks, so any range takes two additions. */
static void add_to_ranks(struct rank *deltas, int first, int last, const struct rank *item)
{
    rank_add_share(&deltas[first], item, 1);
    rank_add_share(&deltas[last + 1], item, -1);
}

/* A band names its busiest rank. The other ranks are assumed to be equal. */
static void add_band(struct rank *deltas, const struct band *band)
{
    struct rank other = {0}, busiest = band->busiest;
    if (band->last > band->first) {
        rank_add_share(&other, &band->sum, 1.0 / (band->last - band->first));
        rank_add_share(&other, &busiest, -1.0 / (band->last - band->first));
    }
    add_to_ranks(deltas, band->first, band->last, &other);
    rank_add_share(&busiest, &other, -1);
    add_to_ranks(deltas, busiest.number, busiest.number, &busiest);
}

static int compare_busy_times(const void *a, const void *b)
{
    const struct rank *left = a, *right = b;
    if (get_busy_seconds(left) == get_busy_seconds(right))
        return left->number - right->number;
    return get_busy_seconds(left) > get_busy_seconds(right) ? -1 : 1;
}

static void compute_rank_totals(struct job *job)
{
    struct rank *ranks = job->ranks_by_busy_time =
                    arena_alloc((size_t)job->ranks + 1, sizeof *ranks),
                sum = {0};
    for (const struct record *record = job->records; record; record = record->next_in_job)
        for (size_t i = 0; i < record->band_count; i++) {
            add_band(ranks, &record->bands[i]);
            job->rank_count = (size_t)job->ranks;
        }
    for (size_t i = 0; i < job->rank_count; i++) {
        rank_add_share(&sum, &ranks[i], 1);
        ranks[i] = (struct rank){(int)i, fmax(0, sum.seconds), fmax(0, sum.wait_seconds),
                                 fmax(0, sum.bytes)};
        job->io_seconds = fmax(job->io_seconds, sum.seconds);
    }
    qsort(ranks, job->rank_count, sizeof *ranks, compare_busy_times);
}

/* Durations come from one process's clock each, since the nodes' clocks may differ. */
static void add_process(struct job *job, const struct record *record)
{
    const struct process *process = &record->process;
    job->ranks = (int)fmax(job->ranks, fmax(process->ranks, record->ranks));
    job->nodes = (int)fmax(job->nodes, record->nodes);
    job->started = job->opens++ ? fmin(job->started, process->started) : process->started;
    job->seconds = fmax(job->seconds, fmax(process->ended, record->closed) - process->started);
    job->has_exit_time |= process->ended > 0 || *record->unclosed.id;
    job->unclosed_files += *record->unclosed.id != '\0';
    job->missing_ranks = fmax(job->missing_ranks, count_missing_ranks(record));
    if (record->unclosed.signal_number)
        job->signal_number = record->unclosed.signal_number;
}

void job_compute_totals(struct job *job)
{
    for (const struct record *record = job->records; record; record = record->next_in_job) {
        add_process(job, record);
        totals_add(&job->totals, &record->totals);
    }
    make_groups(job);
    compute_rank_totals(job);
    if (!job->rank_count)
        job->io_seconds = job->totals.seconds;
    if (job->seconds) /* requests on several files can run at once */
        job->io_seconds = fmin(job->io_seconds, job->seconds);
}
