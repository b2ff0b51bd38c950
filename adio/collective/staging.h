/*
 * staging.h - the ranks of a node walk through the file together, a chunk at a time.
 *
 * Each chunk that any of them has data in is a step, and takes the next buffer of the node's
 * staging area. Every rank contributes to every step: it publishes its range, and in a write
 * copies its extents into the buffer. The step's owner then transfers the buffer to or
 * from the file, or through the exchange if there are other nodes. In a read each rank then
 * collects its extents.
 *
 * Ranks run up to STAGING_BUFFERS steps apart, so some copy while others pack or do I/O.
 */
#ifndef ADIO_STAGING_H
#define ADIO_STAGING_H

#include "adio/collective/exchange.h"

struct transfer;

/* What a rank remembers of a step. */
struct staging_step {
    int64_t chunk;          /* its schedule offset */
    struct next_byte first; /* this rank's first byte in the chunk or after it */
    int64_t last_io;        /* if this rank owns it, the batch must retire so many ios */
};

struct staging {
    /* The caller sets this group. */
    struct transfer *transfer;
    const struct rank_list *aggregators;
    struct buffer_io *io;
    struct staging_area *area;
    int member, members;
    bool copies_in_order; /* members fill a buffer one after the other, so the last one's bytes stay
                           */
    struct exchange *exchange; /* NULL if the node does its own I/O */
    int64_t size; /* of this rank's stream, or 0; shrinks if a read meets the end of the file */

    int64_t contributed, submitted, completed, collected; /* step counts of this rank */
    int64_t schedule_offset; /* of the next step's chunk; or CHUNK_UNKNOWN, or INT64_MAX after the
                                last */
    int64_t assigned;        /* how many of its bytes belong to steps so far */
    struct next_byte next_local;
    struct staging_step steps[STAGING_BUFFERS];
};

/* Whether a member of a node may have to send its staging buffers through an exchange. */
static inline bool staging_member_sends(int member)
{
    return member <= STAGING_BUFFERS;
}

void staging_start(struct staging *staging);
enum step staging_advance(struct staging *staging);

#endif
