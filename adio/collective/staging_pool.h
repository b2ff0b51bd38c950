/*
 * staging_pool.h - the staging area that a collective transfer has for as long as it lasts.
 *
 * Files may reach the staging areas in another order on another node, so nobody ever waits for one.
 * A node's leader borrows one from the node's segment, or creates an overflow area if other files
 * are using all. If that fails anywhere, no rank shares one: between nodes each works in a private
 * staging area, as a rank without shared memory always does, and on one node each transfers
 * independently.
 */
#ifndef ADIO_STAGING_POOL_H
#define ADIO_STAGING_POOL_H

#include "adio/comm/file_comm.h"

/* Starts zeroed. */
struct staging_pool {
    bool held;                /* this rank leads its node, and has got a staging area for it */
    struct segment *overflow; /* holds that staging area, if the node's own segment does not */
    struct staging_area *private_area;
};

/* For a leader with shared memory, before the reduction that notifies the others. May fail. */
bool staging_pool_acquire(struct staging_pool *pool, const struct file_comm *comm);

/* For all ranks after that, if any leader created an overflow area. Returns whether this rank can
 * reach it. */
bool staging_pool_attach(struct staging_pool *pool, const struct file_comm *comm);

struct staging_area *staging_pool_get_shared_area(const struct staging_pool *pool,
                                                  const struct file_comm *comm);

/* NULL if memory is short. */
struct staging_area *staging_pool_create_private_area(struct staging_pool *pool);

/* For all ranks, between two reductions, to use the staging area again. Frees a private one. */
void staging_pool_reset(struct staging_pool *pool, const struct file_comm *comm);

/* For all ranks, once all of the node have left the staging area. */
void staging_pool_release(struct staging_pool *pool, const struct file_comm *comm, bool used);

#endif
