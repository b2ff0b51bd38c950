/*
 * router.h - forward packets between nodes in a few hops, so that each node has few peers.
 *
 * The relays are the nodes' leaders and the aggregators. A packet's distance from one relay to
 * another is written in base `radix`, and each digit is one hop (Bruck's algorithm). Any other rank
 * sends through its leader, or in a router of replies receives through it. Digits fit any node
 * count, and at 1,024 nodes a read would take 127,000 messages in two hops over a square grid.
 *
 * Each hop is a stage with its own tag, an inbox, and one outbox for each peer. A full outbox
 * blocks only earlier stages, so memory is fixed and there is no deadlock. In each round every
 * outbox ends with a message that is marked as the last.
 */
#ifndef ADIO_ROUTER_H
#define ADIO_ROUTER_H

#include "adio/comm/file_comm.h"

/* In a router of replies, a packet for this member goes to all ranks, and names its first relay. */
enum { ALL_MEMBERS = -1 };

struct route_address {
    int32_t relay_index;
    int32_t member; /* of that relay's node; 0 for the relay itself */
};

/* Starts each packet, which may have any alignment. */
struct packet_header {
    uint32_t size; /* of the whole packet */
    struct route_address destination;
};

/* The same on all ranks, except for `local`. */
struct topology {
    struct file_comm *comm;
    struct rank_list relays; /* in rising order */
    int *owned_ranks;        /* those of `relays`, or NULL if they are the file_comm's leaders */
    int radix, digit_count;
    size_t message_capacity, packet_capacity;
    struct route_address local;
};

/*
 * A router's buffers, without a leader's for its members, take at most `max_bytes`. A relay
 * receives about `round_bytes` in a round. Returns false if memory is short.
 */
bool topology_init(struct topology *topology, struct file_comm *comm,
                   const struct rank_list *aggregators, int max_radix, int64_t round_bytes,
                   int64_t max_bytes);
void topology_destroy(struct topology *topology);

int topology_find_relay(const struct topology *topology, int rank); /* its index, or -1 */

/* Consumes a packet for this rank. If it returns false, it is called again with that packet. It
 * must accept a packet for ALL_MEMBERS. */
typedef bool packet_handler(void *state, const char *packet, size_t size);

struct router;

enum router_kind { ROUTER_OF_WRITES, ROUTER_OF_REQUESTS, ROUTER_OF_REPLIES };

/* Returns NULL if memory is short. A malformed message sets *error. */
struct router *router_create(const struct topology *topology, enum router_kind kind,
                             packet_handler *handle_packet, void *state, struct error *error);
void router_destroy(struct router *router); /* takes NULL */

/* All ranks must have finished the last round. */
void router_begin_round(struct router *router);

/* Copies a packet. Returns false if its outbox is not free yet. */
bool router_send(struct router *router, const char *packet);

/* `is_input_done` says that this rank sends no more in this round. Returns whether it progressed.
 */
bool router_advance(struct router *router, bool is_input_done);

/* Whether this rank has handled all of the round's packets, and its sends have completed. */
bool router_is_round_done(const struct router *router);

/* Whether a send to `rank` is pending, or the first unfinished stage lacks its last message. */
bool router_awaits_rank(const struct router *router, int rank);

#endif
