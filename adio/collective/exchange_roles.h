/* exchange_roles.h - the state that exchange.c, sender.c, packets.c and aggregator.c share. */
#ifndef ADIO_EXCHANGE_ROLES_H
#define ADIO_EXCHANGE_ROLES_H

#include "adio/collective/exchange.h"
#include "adio/collective/message.h"
#include "adio/comm/mpi_calls.h"

enum { SEND_SLOTS = 4, REPLIES = 4 };

/* One message in flight, and in a read the reply to it. */
struct send_slot {
    bool in_use;
    int aggregator; /* its rank */
    struct message_buffer message, reply;
    MPI_Request sending, receiving;
    struct filled_buffer filled;
    int64_t *end_of_file;
};

/* One file domain in an aggregator's memory. In a read its coverage marks what has been read. */
struct domain_buffer {
    char *data;
    struct filled_buffer filled;
    int64_t domain_index; /* of the domain, or -1 */
    int64_t last_io;      /* it is in use until the batch has retired so many ios */
};

struct aggregator {
    struct domain_buffer current, other; /* the other is being written, or read ahead */
    int32_t *writers; /* NULL, or for each granule of `current` the highest rank that wrote it */
    struct message_buffer inbox;
    MPI_Request receiving;
    int sender; /* of the message in the inbox, or -1 */
    char *replies[REPLIES];
    MPI_Request replying[REPLIES];
};

struct exchange {
    struct file_comm *comm;
    const struct rank_list *aggregators;
    struct buffer_io *io;
    bool writing;
    char *memory; /* of all the buffers */
    size_t message_capacity, reply_capacity, coverage_size, writers_size;

    int64_t round;
    int64_t first_domain;    /* of the round's file domains; INT64_MAX after the last round */
    int64_t deferred_domain; /* the domain of a chunk that must wait for a later round, or -1 */
    bool closing;            /* this rank has started the round's reduction */
    int64_t next_domain;     /* which finds the next round's first domain */
    struct reduction reduction;
    struct error no_error; /* for that reduction; the ranks share theirs in the final status */

    struct send_slot slots[SEND_SLOTS];
    int64_t resume;          /* how far the submitted chunk has been packed, or -1 */
    struct routing *routing; /* NULL in a direct exchange */
    struct aggregator aggregator;
    struct run_list list; /* scratch */
};

/* A rank may be one round ahead of an aggregator, so rounds alternate between two tags. */
static inline enum tag get_message_tag(const struct exchange *exchange)
{
    return exchange->round & 1 ? TAG_ODD_MESSAGE : TAG_MESSAGE;
}

/* The advance functions return whether they made progress. */
bool sender_advance(struct exchange *exchange);
bool sender_is_idle(const struct exchange *exchange);

/* Returns false if memory is short. routing_destroy must follow in any case, and takes NULL. */
bool routing_create(struct exchange *exchange, struct transfer *transfer,
                    struct exchange_options options);
void routing_destroy(struct routing *routing);
void routing_begin_round(struct exchange *exchange);
bool routing_advance(struct exchange *exchange);
bool routing_is_round_done(const struct routing *routing);
bool routing_has_packed_all(const struct routing *routing);
bool routing_awaits_rank(const struct routing *routing, int rank);

/* This aggregator's smallest domain index >= `domain_index`, or -1 if that is past the data. */
int64_t aggregator_find_next_domain(const struct exchange *exchange, int64_t domain_index);

/* Writes the last round's file domain, or starts to read this round's. */
void aggregator_begin_round(struct exchange *exchange);
bool aggregator_is_ready(struct exchange *exchange); /* for this round's messages */
bool aggregator_advance(struct exchange *exchange);
bool aggregator_is_idle(struct exchange *exchange);

/* Processes a message from `rank`. In a read it packs the reply, and returns its size. */
size_t aggregator_process_message(struct exchange *exchange, struct message_buffer message,
                                  int rank, char *reply);

#endif
