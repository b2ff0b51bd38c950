/*
 * usage.h - the ranks' profiles of a file, combined.
 *
 * Both structures are trivially copyable and fit in one reduction; neither grows with the rank
 * count.
 */
#ifndef ADIO_REPORT_USAGE_H
#define ADIO_REPORT_USAGE_H

#include "adio/base/stats.h"

/* One rank's totals, or a sum of them. */
struct rank_usage {
    uint64_t rank; /* in MPI_COMM_WORLD */
    uint64_t nanoseconds, wait_nanoseconds, bytes;
};

struct usage {
    struct stats stats;
    struct usage_pattern {
        uint64_t low, high, rank_extents;
        uint64_t extent_counts[BRIO_KINDS];
        uint64_t backward, same_size, unaligned;
        uint64_t max_bytes, max_bytes_rank; /* of one rank */
    } pattern[BRIO_DIRECTIONS];
    struct operation_stats operations[OPERATIONS]; /* calls are summed; times are the maximum */
    struct rank_usage sum;
    uint64_t filesystem_nanoseconds, metadata_nanoseconds; /* summed */
    struct rank_usage longest, shortest;
    uint64_t time_shift, offset_shift;
};

/* Consecutive ranks of the file's communicator. All zero is a band of no ranks. */
struct usage_band {
    uint64_t ranks, first, last;    /* the minimum and maximum rank in MPI_COMM_WORLD */
    struct rank_usage sum, busiest; /* by time minus wait time */
    float nanoseconds[ACTIVITIES][TIME_BINS];
    float bytes[BRIO_DIRECTIONS][OFFSET_BINS];
};

/* For a file whose calls have all ended. */
void usage_get_for_rank(struct usage *usage, const struct stats *stats,
                        const struct profile *profile, int world_rank);
void usage_get_rank_band(struct usage_band *band, const struct rank_usage *rank,
                         const struct profile *profile);

/* For reductions. */
void usage_combine(void *lower, const void *higher);
void usage_combine_bands(void *lower, const void *higher);

#endif
