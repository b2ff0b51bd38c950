/*
 * record.h - one line of a report: what all ranks did with a file between its open and its close.
 *
 * brio(1) gives the keys. What a record of release 1.0 lacks is zero here. Times are in
 * seconds, and every number is a double so that sums cannot overflow.
 */
#ifndef TOOLS_REPORT_RECORD_H
#define TOOLS_REPORT_RECORD_H

#include "adio/base/profile.h"
#include <jansson.h>
#include <stdbool.h>

enum { MAX_RANKS = 1 << 24 };

/* The components of the time in I/O. */
enum part { PART_FILESYSTEM, PART_EXCHANGE, PART_WAITING, PART_METADATA, PART_COUNT };

struct access {
    double calls, bytes, seconds, extent_count;
    double sizes[BRIO_SIZE_CLASSES];
};

struct direction {
    struct access kind[BRIO_KINDS];
    double extent;       /* from the lowest offset that any rank reached to the highest */
    double rank_extents; /* the same for each rank, summed */
    double distinct;     /* the bytes, but no more than the extent */
    double max_rank_bytes, mean_rank_bytes; /* of the bytes that a rank transferred */
    double backward, same_size, unaligned;
    double filesystem_calls; /* of both directions, in a record of release 1.1 or earlier */
};

/* Only doubles, so that records add up field by field. */
struct totals {
    struct direction direction[BRIO_DIRECTIONS];
    struct {
        double calls, seconds; /* calls of all ranks */
    } operation[OPERATIONS];
    double seconds;                  /* in I/O, of the rank that spent longest there */
    double rank_seconds[PART_COUNT]; /* summed over the ranks */
    double copy_seconds, wait_seconds, filesystem_seconds, late_seconds;
    double filesystem_calls;
};

/* One rank of MPI_COMM_WORLD, or a sum over several. */
struct rank {
    int number;
    double seconds, wait_seconds, bytes;
};

/* Consecutive ranks of the file's communicator, which make one row of a plot. */
struct band {
    int first, last, ranks; /* first and last in MPI_COMM_WORLD */
    int index;              /* only of an unclosed file */
    struct rank sum, busiest;
    float seconds[ACTIVITIES][TIME_BINS];
    float bytes[BRIO_DIRECTIONS][OFFSET_BINS];
};

/* The process that wrote a record. */
struct process {
    const char *job_id, *program;
    int rank, ranks;       /* in MPI_COMM_WORLD; ranks is 0 in a record of release 1.0 */
    double started, ended; /* since 1970; ended is 0 if it did not exit normally */
};

struct record {
    const char *source; /* the report's file */
    long line;
    struct process process;
    const char *file, *driver, *library, *ignored_hints;
    json_t *hints;
    int ranks, nodes;
    double opened, closed; /* since 1970 */
    unsigned features;     /* of enum feature */
    bool interleaved[BRIO_DIRECTIONS];
    struct totals totals;
    double end[BRIO_DIRECTIONS]; /* the highest offset */
    int latest_rank, max_bytes_rank[BRIO_DIRECTIONS];
    double time_bin, offset_bin; /* the width of one bin of a band */
    size_t band_count;
    struct band *bands;

    struct {
        const char *id; /* "" if the file was closed */
        int signal_number;
        int rank_count; /* whose records are combined in this one */
    } unclosed;

    struct record *next_in_job, *next_in_group;
};

/* Returns NULL, and in *invalid_key the key whose value is missing or invalid. */
struct record *record_from_json(const json_t *json, const char **invalid_key);

/* The value in use, or "" if the record does not have it. */
const char *record_get_hint(const struct record *record, const char *key);

static inline double get_busy_seconds(const struct rank *rank)
{
    return rank->seconds - rank->wait_seconds;
}

void rank_add_share(struct rank *sum, const struct rank *part, double share);
void totals_add(struct totals *sum, const struct totals *part);
double count_direction_calls(const struct direction *direction);
double get_direction_bytes(const struct direction *direction);
double get_total_bytes(const struct totals *totals);

/* Takes a reference until the command exits. NULL stays NULL. */
json_t *arena_retain_json(json_t *json);

#endif
