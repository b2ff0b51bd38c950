/* exchange.c - the memory and the rounds of an exchange. */
#include "adio/base/arithmetic.h"
#include "adio/base/debug.h"
#include "adio/collective/exchange_roles.h"
#include "adio/independent/transfer.h"
#include <stdlib.h>

static bool is_aggregator(const struct exchange *exchange)
{
    return exchange->aggregators->index >= 0;
}

/* The next `size` bytes of the exchange's memory, from a page boundary, as O_DIRECT needs. */
static void *allocate_from_block(const struct exchange *exchange, int64_t *used, size_t size)
{
    uintptr_t address = (uintptr_t)exchange->memory + (uintptr_t)*used;
    *used += round_down((int64_t)size + DIRECT_ALIGNMENT - 1, DIRECT_ALIGNMENT);
    return (void *)address;
}

/* Returns the memory that the buffers take. Their addresses are good if there is memory already. */
static int64_t lay_out_buffers(struct exchange *exchange, size_t domain_capacity, bool sends)
{
    struct aggregator *aggregator = &exchange->aggregator;
    struct domain_buffer *buffers[] = {&aggregator->current, &aggregator->other};
    int64_t used = 0;
    for (int i = 0; sends && i < SEND_SLOTS; i++) {
        exchange->slots[i].message.bytes =
            allocate_from_block(exchange, &used, exchange->message_capacity);
        exchange->slots[i].reply.bytes =
            allocate_from_block(exchange, &used, exchange->reply_capacity);
    }
    if (!is_aggregator(exchange))
        return used;
    aggregator->inbox.bytes = allocate_from_block(exchange, &used, exchange->message_capacity);
    for (int i = 0; i < REPLIES; i++)
        aggregator->replies[i] = allocate_from_block(exchange, &used, exchange->reply_capacity);
    if (exchange->writers_size)
        aggregator->writers = allocate_from_block(exchange, &used, exchange->writers_size);
    for (int i = 0; i < 2; i++) {
        buffers[i]->data = allocate_from_block(exchange, &used, domain_capacity);
        buffers[i]->filled.coverage.words =
            allocate_from_block(exchange, &used, exchange->coverage_size);
        buffers[i]->domain_index = -1;
    }
    return used;
}

struct exchange *exchange_create(struct transfer *transfer, const struct rank_list *aggregators,
                                 struct buffer_io *io, struct exchange_options options)
{
    bool writing = transfer->writing, sends = options.sends && !options.max_radix;
    const struct file_domains *domains = io->domains;
    size_t domain = (size_t)min64(domains->domain, domains->end);
    size_t chunk = (size_t)min64(domains->chunk, domains->end);
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange)
        return NULL;
    exchange->comm = transfer->comm;
    exchange->aggregators = aggregators;
    exchange->io = io;
    exchange->writing = writing;
    if (!options.max_radix) {
        exchange->message_capacity = 2 * RUN_LIST_OVERHEAD + (writing ? chunk : chunk / 4);
        exchange->reply_capacity = writing ? 0 : sizeof(int64_t) + chunk;
    }
    if (options.resolves_overlaps)
        exchange->writers_size = (domain >> domains->shift) * sizeof(int32_t);
    exchange->coverage_size = (domain >> (writing ? domains->shift : READ_BLOCK_SHIFT)) / 8 + 16;
    exchange->deferred_domain = exchange->resume = exchange->aggregator.sender = -1;
    exchange->aggregator.receiving = MPI_REQUEST_NULL;
    for (int i = 0; i < REPLIES; i++)
        exchange->aggregator.replying[i] = MPI_REQUEST_NULL;
    for (int i = 0; i < SEND_SLOTS; i++)
        exchange->slots[i].sending = exchange->slots[i].receiving = MPI_REQUEST_NULL;

    int64_t size = lay_out_buffers(exchange, domain, sends);
    if (size && posix_memalign((void **)&exchange->memory, DIRECT_ALIGNMENT, (size_t)size)) {
        free(exchange);
        return NULL;
    }
    lay_out_buffers(exchange, domain, sends);
    if (options.max_radix && !routing_create(exchange, transfer, options)) {
        exchange_destroy(exchange);
        return NULL;
    }
    return exchange;
}

/* Messages are left over only in a revoked context. The MPI library may yet use their memory. */
void exchange_destroy(struct exchange *exchange)
{
    if (!exchange)
        return;
    bool in_use = exchange->aggregator.receiving != MPI_REQUEST_NULL || !sender_is_idle(exchange);
    comm_abandon(&exchange->aggregator.receiving);
    for (int i = 0; i < REPLIES; i++) {
        in_use |= exchange->aggregator.replying[i] != MPI_REQUEST_NULL;
        comm_abandon(&exchange->aggregator.replying[i]);
    }
    for (int i = 0; i < SEND_SLOTS; i++) {
        comm_abandon(&exchange->slots[i].sending);
        comm_abandon(&exchange->slots[i].receiving);
    }
    routing_destroy(exchange->routing);
    if (!in_use)
        free(exchange->memory);
    free(exchange);
}

void exchange_start(struct exchange *exchange)
{
    if (is_aggregator(exchange))
        aggregator_begin_round(exchange);
    if (exchange->routing)
        routing_begin_round(exchange);
}

int exchange_get_aggregator(const struct exchange *exchange, int64_t schedule_offset)
{
    int64_t domain_index = schedule_offset / exchange->io->domains->domain;
    return rank_list_get_rank(exchange->aggregators,
                              (int)(domain_index % exchange->aggregators->count));
}

bool exchange_is_due(struct exchange *exchange, int64_t chunk)
{
    int64_t domain_index = chunk / exchange->io->domains->domain;
    if (domain_index - exchange->first_domain < exchange->aggregators->count)
        return true;
    exchange->deferred_domain = domain_index;
    return false;
}

static void combine_minimum(void *lower, const void *higher)
{
    *(int64_t *)lower = min64(*(int64_t *)lower, *(const int64_t *)higher);
}

static void begin_next_round(struct exchange *exchange)
{
    ASSERT(exchange->next_domain > exchange->first_domain);
    exchange->first_domain = exchange->next_domain;
    exchange->round++;
    exchange->closing = false;
    exchange->deferred_domain = -1;
    exchange_start(exchange);
}

/* A router knows that it has all of a round's packets, so the last round needs no reduction. */
static bool is_last_routed_round(const struct exchange *exchange)
{
    const struct file_domains *domains = exchange->io->domains;
    return exchange->routing && (domains->end - 1) / domains->domain - exchange->first_domain <
                                    exchange->aggregators->count;
}

static bool close_round(struct exchange *exchange, bool all_submitted)
{
    bool is_idle =
        exchange->routing ? routing_is_round_done(exchange->routing) : sender_is_idle(exchange);
    if (!is_idle || (!all_submitted && exchange->deferred_domain < 0))
        return false;
    exchange->next_domain = all_submitted ? INT64_MAX : exchange->deferred_domain;
    if (is_last_routed_round(exchange)) {
        begin_next_round(exchange);
        return true;
    }
    exchange->reduction = (struct reduction){.error = &exchange->no_error,
                                             .record = &exchange->next_domain,
                                             .size = sizeof exchange->next_domain,
                                             .combine = combine_minimum};
    reduction_start(exchange->comm, &exchange->reduction);
    return exchange->closing = true;
}

/*
 * A sender's MPI_Issend completes when the receive starts. So the aggregator must finish that
 * receive before it ends the round, or the data would be unpacked into the next round's file
 * domain.
 */
static bool advance_round(struct exchange *exchange, bool all_submitted)
{
    if (exchange->first_domain == INT64_MAX || exchange->aggregator.sender >= 0)
        return false;
    if (!exchange->closing)
        return close_round(exchange, all_submitted);
    if (!reduction_test(exchange->comm) || exchange->no_error.class)
        return false;
    begin_next_round(exchange);
    return true;
}

static enum step end_step(struct exchange *exchange, bool all_submitted, bool has_progressed)
{
    has_progressed |= advance_round(exchange, all_submitted);
    if (exchange->first_domain == INT64_MAX &&
        (!is_aggregator(exchange) || aggregator_is_idle(exchange)))
        return STEP_DONE;
    return has_progressed ? STEP_PROGRESSED : STEP_BLOCKED;
}

bool exchange_awaits_rank(const struct exchange *exchange, int rank)
{
    if (exchange->routing)
        return routing_awaits_rank(exchange->routing, rank);
    for (int i = 0; i < SEND_SLOTS; i++)
        if (exchange->slots[i].in_use && exchange->slots[i].aggregator == rank)
            return true;
    return exchange->aggregator.sender == rank;
}

static bool is_peer_awaited(const void *exchange, int rank)
{
    return exchange_awaits_rank(exchange, rank);
}

enum step exchange_step(struct exchange *exchange, bool all_submitted)
{
    bool has_progressed = sender_advance(exchange);
    has_progressed |= is_aggregator(exchange) && aggregator_advance(exchange);
    return end_step(exchange, all_submitted, has_progressed);
}

enum step exchange_step_routed(struct exchange *exchange)
{
    bool has_progressed = routing_advance(exchange);
    enum step step = end_step(exchange, routing_has_packed_all(exchange->routing), has_progressed);
    if (step == STEP_BLOCKED)
        file_comm_log_wait(
            exchange->comm,
            (struct awaited_ranks){.is_peer_awaited = is_peer_awaited, .state = exchange});
    else
        file_comm_start_wait(exchange->comm);
    return step;
}
