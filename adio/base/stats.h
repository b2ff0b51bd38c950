/*
 * stats.h - the counters of one open file.
 *
 * Counting is always on and costs a few additions. The clock is read only if `timed` is set.
 *
 * Reading the precise clock is a large fraction of a very short call. After many such calls, a file
 * with a profile uses the coarse clock. Most calls then measure 0, and those that span a tick
 * measure a whole tick, which is correct on average.
 */
#ifndef ADIO_STATS_H
#define ADIO_STATS_H

#include "adio/base/clock.h"
#include "adio/base/profile.h"
#include <stdbool.h>

/* Trivially copyable, so that ranks can send it. Updated with relaxed atomic operations. */
struct stats {
    struct brio_stats counters;
    uint64_t filesystem_reads; /* the part of counters.filesystem_calls */
    /* The offset range of independent calls, recorded only if `timed`. high == 0: none. */
    int64_t low[BRIO_DIRECTIONS], high[BRIO_DIRECTIONS];
    bool interleaved[BRIO_DIRECTIONS]; /* set by stats_merge */
    bool timed;
    bool always_precise, coarse; /* clock selection */
    unsigned features;           /* a bit for each enum feature */
    struct profile *profile;     /* this rank's; NULL without a report, or without memory */
};

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin stores through it
static inline void stats_add(uint64_t *counter, uint64_t amount)
{
    __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

/* Bit 0 of a timestamp identifies its clock, since the selection may change during a call. */
static inline uint64_t stats_read_clock(bool coarse)
{
    return (clock_read(coarse ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC) & ~(uint64_t)1) + coarse;
}

/* 0 if the file is not timed. The result is only for the functions below. */
static inline uint64_t stats_get_timestamp(const struct stats *stats)
{
    return stats->timed ? stats_read_clock(__atomic_load_n(&stats->coarse, __ATOMIC_RELAXED)) : 0;
}

/* Adds the time elapsed since `started` to *counter, and returns it. */
static inline uint64_t stats_add_time(uint64_t *counter, uint64_t started)
{
    uint64_t elapsed = started ? stats_read_clock(started & 1) - started : 0;
    if (elapsed)
        stats_add(counter, elapsed);
    return elapsed;
}

static inline void stats_record_feature(struct stats *stats, enum feature feature)
{
    if (!(__atomic_load_n(&stats->features, __ATOMIC_RELAXED) & 1U << feature))
        __atomic_fetch_or(&stats->features, 1U << feature, __ATOMIC_RELAXED);
}

/* Records that a call accessed `extent_count` file extents. Optional for a single extent. */
static inline void stats_count_extents(struct stats *stats, enum brio_direction direction,
                                       enum brio_kind kind, int64_t extent_count)
{
    if (stats->profile && extent_count > 1)
        lossy_add(&stats->profile->pattern[direction].extra_extents[kind],
                  (uint64_t)extent_count - 1);
}

/* Times one `enum operation`. */
struct stats_timer {
    struct stats *stats;
    uint64_t started;       /* on the precise clock; 0 without a profile */
    uint64_t attributed_ns; /* stats_get_attributed_time at the start */
};

struct stats_timer stats_start_timer(struct stats *stats);
void stats_count_operation(struct stats_timer timer, enum operation operation);

/* The sum of the times of copying, waiting and the filesystem. */
uint64_t stats_get_attributed_time(const struct stats *stats);

/* Counts one completed call that transferred `bytes` within offsets [low, high). */
void stats_count_access(struct stats *stats, enum brio_direction direction, enum brio_kind kind,
                        int64_t bytes, int64_t low, int64_t high, uint64_t started);

/* Adds another rank's counts to `total`. Times become the maximum of the two. */
void stats_merge(struct stats *total, const struct stats *other);

/* Copies the counters. Safe while other threads update them. */
void stats_take_snapshot(const struct stats *stats, struct brio_stats *counters);

#endif
