/*
 * profile.h - histograms of one rank's access times and file offsets, in constant memory.
 *
 * The bin width doubles whenever a call would fall past the last bin. Threads update a profile
 * without a lock or an atomic addition, which would dominate the cost. A race may drop a call from
 * the profile; the counters of stats.h stay exact.
 */
#ifndef ADIO_PROFILE_H
#define ADIO_PROFILE_H

#include "brio.h"

/* The calls that are not data accesses. */
enum operation {
    OPERATION_OPEN,
    OPERATION_CLOSE,
    OPERATION_SYNC,
    OPERATION_RESIZE,
    OPERATION_GET_SIZE,
    OPERATION_SET_VIEW,
    OPERATIONS
};

enum activity {
    ACTIVITY_READ = BRIO_READ,
    ACTIVITY_WRITE = BRIO_WRITE,
    ACTIVITY_OTHER,
    ACTIVITIES
};

/* Flags that are set if the condition was true at any time, on any rank. */
enum feature {
    FEATURE_ATOMIC,
    FEATURE_CONVERSION,
    FEATURE_SHARED_POINTER, /* in an independent call */
    FEATURE_UNIQUE_OPEN,
    FEATURE_LOCAL_FILESYSTEM,
    FEATURE_LEFT_OPEN, /* until MPI_Finalize */
    FEATURES
};

/* The keys of the report. */
extern const char *const operation_names[OPERATIONS], *const activity_names[ACTIVITIES];
extern const char *const feature_names[FEATURES], *const kind_names[BRIO_KINDS];

enum { TIME_BINS = 64, OFFSET_BINS = 32, MAX_BANDS = 16 };

struct rank_pattern {
    uint64_t low, high;                 /* offset range of collective calls; high == 0: none */
    uint64_t last_low, last_high;       /* of the last independent call */
    uint64_t extra_extents[BRIO_KINDS]; /* beyond one for each call */
    uint64_t backward;                  /* independent calls that start below the previous one */
    uint64_t same_size;                 /* those with the same length as the previous one */
    uint64_t unaligned;                 /* large nonsequential ones that start inside a stripe */
};

struct profile {
    uint64_t opened; /* on the monotonic clock */
    uint64_t stripe; /* 0 if unknown */
    const char *library;
    struct rank_pattern pattern[BRIO_DIRECTIONS];
    struct operation_stats {
        uint64_t calls, nanoseconds;
    } operations[OPERATIONS];
    uint64_t open_metadata_nanoseconds; /* the part of metadata_nanoseconds spent in the open */
    uint64_t metadata_nanoseconds; /* in operations, but not waiting, copying, reading or writing */

    uint64_t time_shift, offset_shift; /* a bin is 1 << shift wide */
    uint64_t nanoseconds[ACTIVITIES][TIME_BINS];
    uint64_t bytes[BRIO_DIRECTIONS][OFFSET_BINS];
};

static inline uint64_t relaxed_load(const uint64_t *counter)
{
    return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the builtin stores through it
static inline void relaxed_store(uint64_t *counter, uint64_t value)
{
    __atomic_store_n(counter, value, __ATOMIC_RELAXED);
}

static inline void lossy_add(uint64_t *counter, uint64_t amount)
{
    relaxed_store(counter, relaxed_load(counter) + amount);
}

/* Adds the interval [from, to) of the monotonic clock. */
void profile_add_time(struct profile *profile, enum activity activity, uint64_t from, uint64_t to);

/* Adds a call that transferred `bytes` within the nonempty offset range [low, high). */
void profile_add_access(struct profile *profile, enum brio_direction direction, enum brio_kind kind,
                        uint64_t bytes, uint64_t low, uint64_t high);

/* Widens the bins to at least these shifts, so that the ranks' bins can be added. */
void profile_widen(struct profile *profile, uint64_t time_shift, uint64_t offset_shift);

#endif
