/*
 * two_phase.h - a collective transfer, from the ranks' plan to their final status.
 *
 * A file has one in progress at a time, so its state lives in the file.
 */
#ifndef ADIO_TWO_PHASE_H
#define ADIO_TWO_PHASE_H

#include "adio/collective/plan.h"
#include "adio/collective/staging.h"
#include "adio/collective/staging_pool.h"
#include "adio/lock/lock.h"

enum collective_phase {
    STARTING,
    READING_EARLY,
    PLANNING,
    ATTACHING, /* an overflow staging area */
    LOCKING,
    ALLOCATING,
    STAGING,
    TRANSFERRING_INDEPENDENTLY,
    FINAL_STATUS,
    UNLOCKING
};

/* Starts zeroed. */
struct two_phase {
    /* The collective open sets this group. */
    struct storage *storage;
    struct file_comm *comm;
    struct file_locks *lock;
    /* In the order that file domains are assigned. The second may be empty; both begin alike. */
    struct rank_list file_aggregators, wide_aggregators;
    struct rank_list aggregators; /* one of those, for the transfer in progress */
    bool deferred;                /* ranks open the file when they first need it */
    bool aggregators_only;        /* some nodes cannot see the file */
    bool files_may_differ;        /* read-only, and no rank may read for another */

    bool expects_independent_reads; /* the last plan reported no writes, and chose independent reads
                                     */

    /* The transfer in progress. */
    enum collective_phase phase;
    bool staged;            /* it goes through aggregators */
    int max_radix;          /* of its routed exchange, or 0 if it goes through the staging areas */
    bool locked;            /* the first aggregator holds `request` for all ranks */
    bool is_in_rmw;         /* this rank's other writes wait; see writers.h */
    bool resolves_overlaps; /* where ranks overlap, the highest one's bytes are written */
    unsigned polls;
    struct lock_request request;
    struct reduction reduction;
    struct plan_record record;
    struct file_domains domains;
    struct staging staging;
    struct staging_pool pool;
    struct occupancy occupancy;
    struct buffer_io io;
};

static inline int64_t two_phase_get_hint(const struct two_phase *collective, enum hint which)
{
    return collective->storage->hints->value[which];
}

static inline bool two_phase_is_atomic(const struct two_phase *collective)
{
    return collective->lock->atomic && collective->storage->access != O_RDONLY;
}

static inline bool two_phase_has_io_in_flight(const struct two_phase *collective)
{
    return collective->staged && collective->io.batch.retired < collective->io.batch.started;
}

enum step two_phase_step(struct transfer *transfer);

#endif
