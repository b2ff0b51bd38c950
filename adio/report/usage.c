/* usage.c - combine the ranks' profiles of a file. */
#include "adio/report/usage.h"
#include "adio/base/arithmetic.h"

static void extend_range(struct usage_pattern *pattern, uint64_t low, uint64_t high)
{
    if (!high)
        return;
    pattern->low = pattern->high ? min_u64(pattern->low, low) : low;
    pattern->high = max_u64(pattern->high, high);
}

static struct usage_pattern get_pattern(const struct stats *stats, const struct profile *profile,
                                        int direction)
{
    const struct rank_pattern *local = &profile->pattern[direction];
    struct usage_pattern pattern = {
        .backward = local->backward, .same_size = local->same_size, .unaligned = local->unaligned};
    extend_range(&pattern, local->low, local->high);
    extend_range(&pattern, (uint64_t)stats->low[direction], (uint64_t)stats->high[direction]);
    pattern.rank_extents = pattern.high - pattern.low;
    for (int kind = 0; kind < BRIO_KINDS; kind++) {
        const struct brio_access_stats *access = &stats->counters.access[direction][kind];
        pattern.extent_counts[kind] = access->calls + local->extra_extents[kind];
        pattern.max_bytes += access->bytes;
    }
    return pattern;
}

/*
 * Write-behind works outside the file's calls, so their times can be less than the sum of the
 * parts. Requests overlap, so both can be more than the time that the file was open.
 */
static struct rank_usage get_rank_usage(const struct stats *stats, const struct profile *profile)
{
    struct rank_usage rank = {0};
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
        for (int kind = 0; kind < BRIO_KINDS; kind++) {
            rank.nanoseconds += stats->counters.access[direction][kind].nanoseconds;
            rank.bytes += stats->counters.access[direction][kind].bytes;
        }
    for (int operation = 0; operation < OPERATIONS; operation++)
        rank.nanoseconds += profile->operations[operation].nanoseconds;
    uint64_t attributed_ns = stats_get_attributed_time(stats) + profile->metadata_nanoseconds;
    rank.nanoseconds =
        min_u64(max_u64(rank.nanoseconds, attributed_ns), clock_nanoseconds() - profile->opened);
    rank.wait_nanoseconds = min_u64(stats->counters.wait_nanoseconds, rank.nanoseconds);
    return rank;
}

void usage_get_for_rank(struct usage *usage, const struct stats *stats,
                        const struct profile *profile, int world_rank)
{
    struct rank_usage rank = get_rank_usage(stats, profile);
    rank.rank = (uint64_t)world_rank;
    *usage = (struct usage){.stats = *stats,
                            .sum = rank,
                            .filesystem_nanoseconds = stats->counters.filesystem_nanoseconds,
                            .metadata_nanoseconds = profile->metadata_nanoseconds,
                            .longest = rank,
                            .shortest = rank,
                            .time_shift = profile->time_shift,
                            .offset_shift = profile->offset_shift};
    usage->stats.profile = NULL;
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++) {
        usage->pattern[direction] = get_pattern(stats, profile, direction);
        usage->pattern[direction].max_bytes_rank = rank.rank;
    }
    for (int operation = 0; operation < OPERATIONS; operation++)
        usage->operations[operation] = profile->operations[operation];
}

static void add_rank_usage(struct rank_usage *sum, const struct rank_usage *other)
{
    sum->nanoseconds += other->nanoseconds;
    sum->wait_nanoseconds += other->wait_nanoseconds;
    sum->bytes += other->bytes;
}

static void combine_patterns(struct usage_pattern *accumulator, const struct usage_pattern *operand)
{
    extend_range(accumulator, operand->low, operand->high);
    accumulator->rank_extents += operand->rank_extents;
    for (int kind = 0; kind < BRIO_KINDS; kind++)
        accumulator->extent_counts[kind] += operand->extent_counts[kind];
    accumulator->backward += operand->backward;
    accumulator->same_size += operand->same_size;
    accumulator->unaligned += operand->unaligned;
    if (operand->max_bytes > accumulator->max_bytes) {
        accumulator->max_bytes = operand->max_bytes;
        accumulator->max_bytes_rank = operand->max_bytes_rank;
    }
}

void usage_combine(void *lower, const void *higher)
{
    struct usage *accumulator = lower;
    const struct usage *operand = higher;
    stats_merge(&accumulator->stats, &operand->stats);
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
        combine_patterns(&accumulator->pattern[direction], &operand->pattern[direction]);
    for (int i = 0; i < OPERATIONS; i++) {
        struct operation_stats *operation = &accumulator->operations[i];
        operation->calls += operand->operations[i].calls;
        operation->nanoseconds =
            max_u64(operation->nanoseconds, operand->operations[i].nanoseconds);
    }
    add_rank_usage(&accumulator->sum, &operand->sum);
    accumulator->filesystem_nanoseconds += operand->filesystem_nanoseconds;
    accumulator->metadata_nanoseconds += operand->metadata_nanoseconds;
    if (operand->longest.nanoseconds > accumulator->longest.nanoseconds)
        accumulator->longest = operand->longest;
    if (operand->shortest.nanoseconds < accumulator->shortest.nanoseconds)
        accumulator->shortest = operand->shortest;
    accumulator->time_shift = max_u64(accumulator->time_shift, operand->time_shift);
    accumulator->offset_shift = max_u64(accumulator->offset_shift, operand->offset_shift);
}

void usage_get_rank_band(struct usage_band *band, const struct rank_usage *rank,
                         const struct profile *profile)
{
    band->ranks = 1;
    band->first = band->last = rank->rank;
    band->sum = band->busiest = *rank;
    for (int activity = 0; activity < ACTIVITIES; activity++)
        for (int bin = 0; bin < TIME_BINS; bin++)
            band->nanoseconds[activity][bin] = (float)profile->nanoseconds[activity][bin];
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
        for (int bin = 0; bin < OFFSET_BINS; bin++)
            band->bytes[direction][bin] = (float)profile->bytes[direction][bin];
}

static uint64_t get_busy_ns(const struct rank_usage *rank)
{
    return rank->nanoseconds - rank->wait_nanoseconds;
}

void usage_combine_bands(void *lower, const void *higher)
{
    struct usage_band *accumulator = lower;
    const struct usage_band *operand = higher;
    if (!accumulator->ranks || !operand->ranks) {
        if (operand->ranks)
            *accumulator = *operand;
        return;
    }
    accumulator->ranks += operand->ranks;
    accumulator->first = min_u64(accumulator->first, operand->first);
    accumulator->last = max_u64(accumulator->last, operand->last);
    add_rank_usage(&accumulator->sum, &operand->sum);
    if (get_busy_ns(&operand->busiest) > get_busy_ns(&accumulator->busiest))
        accumulator->busiest = operand->busiest;
    for (int activity = 0; activity < ACTIVITIES; activity++)
        for (int bin = 0; bin < TIME_BINS; bin++)
            accumulator->nanoseconds[activity][bin] += operand->nanoseconds[activity][bin];
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++)
        for (int bin = 0; bin < OFFSET_BINS; bin++)
            accumulator->bytes[direction][bin] += operand->bytes[direction][bin];
}
