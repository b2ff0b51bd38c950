/* stats.c - per-rank counters of a file, and their reduction over ranks. */
#include "adio/base/stats.h"
#include "adio/base/arithmetic.h"
#include <string.h>

static int get_size_class(int64_t bytes)
{
    static const int64_t limits[BRIO_SIZE_CLASSES - 1] = {512, 4 << 10, 64 << 10, 1 << 20,
                                                          16 << 20};
    int size = 0;
    while (size < BRIO_SIZE_CLASSES - 1 && bytes >= limits[size])
        size++;
    return size;
}

/* A race between threads may leave the range slightly narrow, which does not affect the advice. */
static void widen_range(struct stats *stats, int direction, int64_t low, int64_t high)
{
    int64_t previous_high = __atomic_load_n(&stats->high[direction], __ATOMIC_RELAXED);
    if (!previous_high || low < __atomic_load_n(&stats->low[direction], __ATOMIC_RELAXED))
        __atomic_store_n(&stats->low[direction], low, __ATOMIC_RELAXED);
    if (high > previous_high)
        __atomic_store_n(&stats->high[direction], high, __ATOMIC_RELAXED);
}

/* Runs only if `elapsed` is nonzero, which is rare with the coarse clock. */
__attribute__((noinline)) static void add_call_time(struct stats *stats, int direction,
                                                    uint64_t started, uint64_t elapsed)
{
    enum { MIN_COARSE_CALLS = 2048, SHORT_CALL_NANOSECONDS = 20000 };
    uint64_t calls = 0, nanoseconds = 0;
    profile_add_time(stats->profile, (enum activity)direction, started, started + elapsed);
    for (int i = 0; i < BRIO_DIRECTIONS; i++)
        for (int kind = 0; kind < BRIO_KINDS; kind++) {
            calls += relaxed_load(&stats->counters.access[i][kind].calls);
            nanoseconds += relaxed_load(&stats->counters.access[i][kind].nanoseconds);
        }
    bool coarse = calls >= MIN_COARSE_CALLS && nanoseconds < calls * SHORT_CALL_NANOSECONDS;
    __atomic_store_n(&stats->coarse, coarse && !stats->always_precise, __ATOMIC_RELAXED);
}

void stats_count_access(struct stats *stats, enum brio_direction direction, enum brio_kind kind,
                        int64_t bytes, int64_t low, int64_t high, uint64_t started)
{
    struct brio_access_stats *access = &stats->counters.access[direction][kind];
    stats_add(&access->calls, 1);
    stats_add(&access->bytes, (uint64_t)bytes);
    stats_add(&access->sizes[get_size_class(bytes)], 1);
    if (!stats->timed)
        return;
    uint64_t elapsed = stats_add_time(&access->nanoseconds, started);
    if (elapsed && stats->profile)
        add_call_time(stats, (int)direction, started, elapsed);
    if (bytes <= 0 || low < 0 || low >= high)
        return;
    if (kind == BRIO_INDEPENDENT)
        widen_range(stats, (int)direction, low, high);
    if (stats->profile)
        profile_add_access(stats->profile, direction, kind, (uint64_t)bytes, (uint64_t)low,
                           (uint64_t)high);
}

uint64_t stats_get_attributed_time(const struct stats *stats)
{
    const struct brio_stats *counters = &stats->counters;
    return relaxed_load(&counters->copy_nanoseconds) + relaxed_load(&counters->wait_nanoseconds) +
           relaxed_load(&counters->filesystem_nanoseconds);
}

struct stats_timer stats_start_timer(struct stats *stats)
{
    if (!stats->profile)
        return (struct stats_timer){stats, 0, 0};
    return (struct stats_timer){stats, clock_nanoseconds(), stats_get_attributed_time(stats)};
}

void stats_count_operation(struct stats_timer timer, enum operation operation)
{
    if (!timer.started)
        return;
    struct profile *profile = timer.stats->profile;
    uint64_t now = clock_nanoseconds(), elapsed = now - timer.started;
    uint64_t attributed_ns = stats_get_attributed_time(timer.stats) - timer.attributed_ns;
    stats_add(&profile->operations[operation].calls, 1);
    stats_add(&profile->operations[operation].nanoseconds, elapsed);
    stats_add(&profile->metadata_nanoseconds,
              elapsed > attributed_ns ? elapsed - attributed_ns : 0);
    profile_add_time(profile, ACTIVITY_OTHER, timer.started, now);
}

static int64_t get_span(const struct stats *stats, int direction)
{
    return stats->high[direction] ? stats->high[direction] - stats->low[direction] : 0;
}

/* Whether independent calls left at least a quarter of their range untouched. */
static bool has_gaps(const struct stats *stats, int direction)
{
    uint64_t range = (uint64_t)get_span(stats, direction);
    return stats->counters.access[direction][BRIO_INDEPENDENT].bytes < range - range / 4;
}

/* Overlap alone is not enough: ranks that each read a whole file do not interleave. */
static bool ranks_interleave(const struct stats *a, const struct stats *b, int direction)
{
    if (!has_gaps(a, direction) || !has_gaps(b, direction))
        return false;
    int64_t start = max64(a->low[direction], b->low[direction]);
    int64_t overlap = min64(a->high[direction], b->high[direction]) - start;
    return overlap > min64(get_span(a, direction), get_span(b, direction)) / 2;
}

static void merge_access(struct brio_access_stats *total, const struct brio_access_stats *other)
{
    total->calls += other->calls;
    total->bytes += other->bytes;
    total->nanoseconds = max_u64(total->nanoseconds, other->nanoseconds);
    for (int size = 0; size < BRIO_SIZE_CLASSES; size++)
        total->sizes[size] += other->sizes[size];
}

void stats_merge(struct stats *total, const struct stats *other)
{
    struct brio_stats *sum = &total->counters;
    const struct brio_stats *part = &other->counters;
    for (int direction = 0; direction < BRIO_DIRECTIONS; direction++) {
        if (other->interleaved[direction] || ranks_interleave(total, other, direction))
            total->interleaved[direction] = true;
        if (other->high[direction])
            widen_range(total, direction, other->low[direction], other->high[direction]);
        for (int kind = 0; kind < BRIO_KINDS; kind++)
            merge_access(&sum->access[direction][kind], &part->access[direction][kind]);
    }
    sum->copy_nanoseconds = max_u64(sum->copy_nanoseconds, part->copy_nanoseconds);
    sum->wait_nanoseconds = max_u64(sum->wait_nanoseconds, part->wait_nanoseconds);
    sum->filesystem_nanoseconds =
        max_u64(sum->filesystem_nanoseconds, part->filesystem_nanoseconds);
    total->features |= other->features;
    sum->filesystem_calls += part->filesystem_calls;
    total->filesystem_reads += other->filesystem_reads;
    sum->messages += part->messages;
    sum->message_bytes += part->message_bytes;
}

/* Relies on struct brio_stats having only uint64_t members. */
void stats_take_snapshot(const struct stats *stats, struct brio_stats *counters)
{
    const uint64_t *from = (const uint64_t *)&stats->counters;
    for (size_t i = 0; i < sizeof *counters / sizeof *from; i++)
        ((uint64_t *)counters)[i] = relaxed_load(&from[i]);
}
