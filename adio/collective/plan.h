/* plan.h - the summary of a collective transfer that one reduction gives all ranks. */
#ifndef ADIO_PLAN_H
#define ADIO_PLAN_H

#include "adio/storage/range_set.h"
#include <stdbool.h>
#include <stdint.h>

struct hints;
struct transfer;

enum plan_flag {
    PLAN_READING = 1 << 0,
    PLAN_WRITING = 1 << 1,
    PLAN_INTERLEAVED = 1 << 2,       /* some rank's range overlaps that of others */
    PLAN_NODES_INTERLEAVED = 1 << 3, /* and so does some node's */
    PLAN_NO_AREA = 1 << 4,           /* some node could not get a staging area to share */
    PLAN_OVERFLOW_AREA = 1 << 5,     /* some node's ranks must attach an overflow area */
    PLAN_WRITTEN = 1 << 6,    /* since the last plan some rank has written, or received a message */
    PLAN_IN_ORDER = 1 << 7,   /* some rank's stream must be converted in order */
    PLAN_UNORDERED = 1 << 8,  /* some rank's view is not ordered, so it transfers independently */
    PLAN_CONCURRENT = 1 << 9, /* another thread or request of some rank may use the file */
    PLAN_NOT_INLINE = 1 << 10,    /* the data is not in the plan_record */
    PLAN_UNREAD = 1 << 11,        /* some rank has not read its bytes before the plan */
    PLAN_NO_RMW = 1 << 12,        /* some rank cannot make its other writes wait */
    PLAN_UNKNOWN_WRITES = 1 << 13 /* the plan_record lacks `earlier_writes` */
};

/* An aggregator receives directly from at most so many nodes. */
enum { MAX_FAN_IN = 64 };

/* The numbers cover the ranks whose views are ordered. */
struct plan {
    int64_t low, high;
    int64_t bytes, extent_count, span_sum;
    int64_t message_count; /* of a direct exchange; estimated, and only for over MAX_FAN_IN nodes */
    uint32_t bits, flags;
    int ranks;  /* that have data */
    int node;   /* its leader; -1 once plans of several nodes are combined */
    int sender; /* likewise, but a rank without shared memory counts as a node */
};

/*
 * Between nodes, a few contiguous bytes are sent with the plan, and one aggregator writes
 * them with no exchange. On one node only the plan is sent, unless the file has a cache.
 */
struct plan_record {
    struct plan plan;
    union {
        char bytes[1024];
        struct range_set earlier_writes; /* of a read; see own_writes.h */
    };
};

void plan_record_init(struct plan_record *record, const struct transfer *transfer);
void plan_record_combine(void *lower, const void *higher);

/* The size of the chunks that `message_count` assumes. */
int64_t plan_get_chunk_size(const struct hints *hints);

/* Whether the ranks' bytes make up less than 1/`parts` of their range. */
static inline bool plan_is_sparser_than(const struct plan *plan, int64_t parts)
{
    return plan->bytes < (plan->high - plan->low) / parts;
}

#endif
