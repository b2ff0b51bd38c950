/*
 * exchange.h - carry a collective transfer's data between nodes and aggregators.
 *
 * A round covers the schedule's next file domain for each aggregator. For each chunk that a node
 * has data in, one of its ranks sends the aggregator a message. When a rank's messages have been
 * received it starts a reduction, which ends the round for the aggregators and finds the next
 * domain with data. So no round has an all-to-all, and a range without data costs no round.
 *
 * That is the direct exchange. Where it would have many small messages, a routed exchange carries
 * the same rounds to the same aggregators in packets (see packets.c).
 */
#ifndef ADIO_EXCHANGE_H
#define ADIO_EXCHANGE_H

#include "adio/base/step.h"
#include "adio/collective/buffer_io.h"
#include "adio/comm/file_comm.h"

struct exchange;
struct transfer;

/* Packets split extents, so a routed exchange needs file domains whose shift is at most this. */
enum { MAX_ROUTED_SHIFT = 8 };

struct exchange_options {
    int max_radix;            /* of a routed exchange; 0 for a direct one */
    bool sends;               /* this rank may submit chunks to a direct one */
    bool resolves_overlaps;   /* in a routed one, the highest rank's bytes are written */
    bool broadcasts;          /* in a routed read, the aggregators send all bytes to all ranks */
    int64_t max_router_bytes; /* for the message buffers of each of a routed one's routers */
};

/* Allocates all its memory; NULL if there is none. */
struct exchange *exchange_create(struct transfer *transfer, const struct rank_list *aggregators,
                                 struct buffer_io *io, struct exchange_options options);
void exchange_destroy(struct exchange *exchange); /* takes NULL */

/* Begins the first round, once the schedule is final. */
void exchange_start(struct exchange *exchange);

/* The rank that aggregates a schedule offset. */
int exchange_get_aggregator(const struct exchange *exchange, int64_t schedule_offset);

/* Whether a chunk belongs to this round. Every rank calls it for each of its node's chunks, in
 * order.
 */
bool exchange_is_due(struct exchange *exchange, int64_t chunk);

/*
 * Sends a chunk that is due. Repeat the call until this returns true. In a read,
 * *end_of_file is lowered to the offset at which the file ends once the data has arrived.
 */
bool exchange_submit(struct exchange *exchange, const struct filled_buffer *filled,
                     int64_t *end_of_file);

/* Whether a read is still waiting for data for the chunk that has this `end_of_file`. */
bool exchange_is_receiving(const struct exchange *exchange, const int64_t *end_of_file);

/* For the debug log: whether a message to or from `rank` keeps this rank in the round. */
bool exchange_awaits_rank(const struct exchange *exchange, int rank);

enum step exchange_step(struct exchange *exchange, bool all_submitted);

/* A routed exchange takes the bytes from its transfer, and sets `bytes_transferred`. */
enum step exchange_step_routed(struct exchange *exchange);

#endif
