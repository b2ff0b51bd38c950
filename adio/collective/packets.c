/*
 * packets.c - a routed exchange: each rank packs its own extents, and routers carry them.
 *
 * A packet holds one run list of one rank, within one block of the schedule. So a rank's steps
 * follow its own data, and it needs no staging area. A read sends requests through one router, and
 * the replies come back through another. They say where they belong, so no relay remembers them.
 *
 * A broadcast has no requests. The aggregators send their domains to all ranks, along a tree of the
 * router's hops, and each rank copies the bytes that are in its view.
 *
 * A rank that has an error sends no more of its own packets, but forwards and answers all others.
 */
#include "adio/base/arithmetic.h"
#include "adio/collective/exchange_roles.h"
#include "adio/collective/router.h"
#include "adio/independent/transfer.h"
#include <stdlib.h>
#include <string.h>

/* Each kind of packet starts with only the fields that it needs. */
struct packet {
    struct packet_header header;
    int32_t rank; /* whose bytes it has or requests */
    int64_t from; /* their position in that rank's stream; in a broadcast, in the file */
    struct route_address source; /* of a request */
};

enum {
    WRITE_HEADER_SIZE = offsetof(struct packet, from),
    REPLY_HEADER_SIZE = offsetof(struct packet, source),
    REQUEST_HEADER_SIZE = sizeof(struct packet),
    REPLY_DATA_OFFSET = REPLY_HEADER_SIZE + sizeof(int64_t), /* after the end of the file */
    PACKET_OVERHEAD = 64 /* bounds any header with the run count or the end of the file */
};

/* A packet that its router has not accepted yet. */
struct pending_packet {
    char *bytes;
    bool is_pending;
};

struct routing {
    struct transfer *transfer;
    struct topology topology;
    struct router *requests, *replies; /* a write or a broadcast needs only the first */
    bool broadcasts;
    struct pending_packet request, reply;
    size_t max_run_count; /* of a packet */
    int64_t max_data_bytes;
    struct next_byte next; /* this rank's first byte that is in no packet yet */
    int64_t packed_bytes;
};

static bool send_pending(struct router *router, struct pending_packet *packet)
{
    packet->is_pending = packet->is_pending && !router_send(router, packet->bytes);
    return !packet->is_pending;
}

/* Reads the first `header_size` bytes of a struct packet. */
static bool read_header(const struct routing *routing, const char *bytes, size_t size,
                        size_t header_size, struct packet *packet)
{
    if (size > header_size)
        memcpy(packet, bytes, header_size);
    else
        error_set(&routing->transfer->error, MPI_ERR_INTERN,
                  "a packet of %zu bytes has nothing after its header of %zu bytes", size,
                  header_size);
    return size > header_size;
}

static bool handle_request(void *state, const char *bytes, size_t size)
{
    struct exchange *exchange = state;
    struct routing *routing = exchange->routing;
    size_t header_size = exchange->writing ? WRITE_HEADER_SIZE : REQUEST_HEADER_SIZE;
    struct packet packet = {0};
    if (!aggregator_is_ready(exchange) || !send_pending(routing->replies, &routing->reply))
        return false;
    if (!read_header(routing, bytes, size, header_size, &packet))
        return true;
    struct message_buffer message = {(char *)bytes + header_size, size - header_size};
    size = aggregator_process_message(exchange, message, packet.rank,
                                      routing->reply.bytes + REPLY_HEADER_SIZE);
    if (!exchange->writing) {
        packet.header = (struct packet_header){(uint32_t)(REPLY_HEADER_SIZE + size), packet.source};
        memcpy(routing->reply.bytes, &packet, REPLY_HEADER_SIZE);
        routing->reply.is_pending = true;
    }
    return true;
}

static int64_t count_bytes_below(const struct transfer *transfer, int64_t offset)
{
    return tiling_count_bytes_below(&transfer->view, transfer->position, transfer->stream.size,
                                    offset);
}

static bool handle_broadcast(void *state, const char *bytes, size_t size)
{
    const struct routing *routing = ((struct exchange *)state)->routing;
    struct transfer *transfer = routing->transfer;
    struct packet packet = {0};
    int64_t end_of_file;
    if (transfer->error.class || !transfer->shape.ordered || !transfer->stream.size ||
        !read_header(routing, bytes, size, REPLY_DATA_OFFSET, &packet))
        return true;
    memcpy(&end_of_file, bytes + REPLY_HEADER_SIZE, sizeof end_of_file);
    if (end_of_file < transfer->shape.high)
        transfer->bytes_transferred =
            min64(transfer->bytes_transferred, count_bytes_below(transfer, end_of_file));
    int64_t end =
        min64(add_saturating(packet.from, (int64_t)(size - REPLY_DATA_OFFSET)), end_of_file);
    int64_t from = count_bytes_below(transfer, packet.from),
            found = count_bytes_below(transfer, end) - from;
    if (found > 0)
        transfer_copy(transfer, from, found,
                      (uintptr_t)(bytes + REPLY_DATA_OFFSET) - (uintptr_t)packet.from, false);
    return true;
}

/* Replies arrive in any order, so the end of the file only ever lowers the byte count. */
static bool handle_reply(void *state, const char *bytes, size_t size)
{
    const struct routing *routing = ((struct exchange *)state)->routing;
    struct transfer *transfer = routing->transfer;
    struct packet packet = {0};
    int64_t end_of_file, data_bytes = (int64_t)(size - REPLY_DATA_OFFSET);
    if (transfer->error.class || !read_header(routing, bytes, size, REPLY_HEADER_SIZE, &packet))
        return true;
    if (data_bytes < 0 || packet.from < 0 || packet.from > transfer->stream.size - data_bytes) {
        error_set(&transfer->error, MPI_ERR_INTERN,
                  "invalid reply of %zu bytes for stream position %" PRId64, size, packet.from);
        return true;
    }
    memcpy(&end_of_file, bytes + REPLY_HEADER_SIZE, sizeof end_of_file);
    int64_t found =
        end_of_file >= transfer->shape.high
            ? data_bytes
            : tiling_count_bytes_below(&transfer->view, transfer->position + packet.from,
                                       data_bytes, end_of_file);
    if (found < data_bytes)
        transfer->bytes_transferred = min64(transfer->bytes_transferred, packet.from + found);
    if (found)
        transfer_copy(transfer, packet.from, found, (uintptr_t)(bytes + size - data_bytes), true);
    return true;
}

bool routing_create(struct exchange *exchange, struct transfer *transfer,
                    struct exchange_options options)
{
    const struct file_domains *domains = exchange->io->domains;
    bool has_replies = !exchange->writing && !options.broadcasts;
    struct routing *routing = exchange->routing = calloc(1, sizeof *routing);
    if (!routing ||
        !topology_init(&routing->topology, exchange->comm, exchange->aggregators, options.max_radix,
                       min64(domains->domain, domains->end), options.max_router_bytes))
        return false;
    size_t capacity = routing->topology.packet_capacity, payload = capacity - PACKET_OVERHEAD;
    routing->transfer = transfer;
    routing->broadcasts = options.broadcasts;
    routing->max_run_count = (size_t)min64((int64_t)payload / 2 / RUN_BYTES, RUN_LIST_CAPACITY);
    routing->max_data_bytes = round_down((int64_t)payload / 2, 1 << MAX_ROUTED_SHIFT);
    exchange->reply_capacity = capacity - REPLY_HEADER_SIZE;
    routing->request.bytes = malloc(capacity);
    routing->reply.bytes = malloc(capacity);
    enum router_kind kind = options.broadcasts ? ROUTER_OF_REPLIES
                            : has_replies      ? ROUTER_OF_REQUESTS
                                               : ROUTER_OF_WRITES;
    routing->requests = router_create(&routing->topology, kind,
                                      options.broadcasts ? handle_broadcast : handle_request,
                                      exchange, &transfer->error);
    if (has_replies)
        routing->replies = router_create(&routing->topology, ROUTER_OF_REPLIES, handle_reply,
                                         exchange, &transfer->error);
    return routing->request.bytes && routing->reply.bytes && routing->requests &&
           (!has_replies || routing->replies);
}

void routing_destroy(struct routing *routing)
{
    if (!routing)
        return;
    router_destroy(routing->requests);
    router_destroy(routing->replies);
    topology_destroy(&routing->topology);
    free(routing->request.bytes);
    free(routing->reply.bytes);
    free(routing);
}

static void find_next_byte(const struct exchange *exchange, int64_t schedule_offset)
{
    struct routing *routing = exchange->routing;
    const struct transfer *transfer = routing->transfer;
    routing->next.schedule_offset = INT64_MAX;
    if (transfer->shape.ordered && routing->packed_bytes < transfer->stream.size)
        routing->next =
            schedule_find_next_byte(exchange->io->domains, &transfer->view, transfer->position,
                                    &transfer->shape, schedule_offset);
}

/* An aggregator's next byte to broadcast is the first of its domains from `schedule_offset` on. */
static void find_next_aggregated_byte(const struct exchange *exchange, int64_t schedule_offset)
{
    int64_t size = exchange->io->domains->domain, index = -1;
    if (exchange->aggregators->index >= 0 && schedule_offset < exchange->io->domains->end)
        index = aggregator_find_next_domain(exchange, schedule_offset / size);
    exchange->routing->next.schedule_offset =
        index < 0 ? INT64_MAX : max64(schedule_offset, index * size);
}

void routing_begin_round(struct exchange *exchange)
{
    struct routing *routing = exchange->routing;
    struct transfer *transfer = routing->transfer;
    if (exchange->round == 0) {
        transfer->bytes_transferred = transfer->shape.ordered ? transfer->stream.size : 0;
        (routing->broadcasts ? find_next_aggregated_byte : find_next_byte)(exchange, 0);
    }
    if (exchange->first_domain == INT64_MAX)
        return;
    router_begin_round(routing->requests);
    if (routing->replies)
        router_begin_round(routing->replies);
}

static void pack_request(struct exchange *exchange)
{
    struct routing *routing = exchange->routing;
    struct transfer *transfer = routing->transfer;
    const struct file_domains *domains = exchange->io->domains;
    const struct next_byte next = routing->next;
    struct run *runs = exchange->list.runs;
    int64_t position = transfer->position + next.from, lead = next.offset - next.schedule_offset;
    int64_t block_bytes = get_block_end(domains, next.schedule_offset) - next.schedule_offset;
    int64_t bytes =
        tiling_count_bytes_below(&transfer->view, position,
                                 min64(transfer->stream.size - next.from, routing->max_data_bytes),
                                 add_saturating(next.offset, block_bytes));
    size_t count =
        tiling_get_runs(&transfer->view, position, bytes, runs, routing->max_run_count, &bytes);
    const struct run *last = &runs[count - 1];
    int64_t end = last->offset + (last->count - 1) * last->stride + last->length - lead;

    size_t header_size = exchange->writing ? WRITE_HEADER_SIZE : REQUEST_HEADER_SIZE;
    char *packed = routing->request.bytes + header_size;
    packed += message_encode_runs(packed, runs, count,
                                  round_down(next.schedule_offset, domains->domain) + lead);
    if (exchange->writing && !transfer_copy(transfer, next.from, bytes, (uintptr_t)packed, true))
        return;
    packed += exchange->writing ? bytes : 0;
    int aggregator = exchange_get_aggregator(exchange, next.schedule_offset);
    struct packet packet = {{(uint32_t)(packed - routing->request.bytes),
                             {topology_find_relay(&routing->topology, aggregator), 0}},
                            exchange->comm->context->rank,
                            next.from,
                            routing->topology.local};
    memcpy(routing->request.bytes, &packet, header_size);
    routing->request.is_pending = true;
    routing->packed_bytes += bytes;
    find_next_byte(exchange, end);
}

/* Makes no packet of the bytes that a domain has outside the transfer's range. */
static void pack_broadcast(struct exchange *exchange)
{
    struct routing *routing = exchange->routing;
    const struct buffer_io *io = exchange->io;
    int64_t start = routing->next.schedule_offset;
    int64_t offset = schedule_get_file_offset(io->domains, start);
    int64_t size = get_block_end(io->domains, start) - start;
    if (offset < io->low) {
        size = min64(size, io->low - offset);
    } else if (offset < io->high) {
        size = min64(min64(size, io->high - offset),
                     (int64_t)routing->topology.packet_capacity - REPLY_DATA_OFFSET);
        struct packet packet = {{(uint32_t)(REPLY_DATA_OFFSET + size),
                                 {routing->topology.local.relay_index, ALL_MEMBERS}},
                                .from = offset};
        char *bytes = routing->request.bytes;
        memcpy(bytes, &packet, REPLY_HEADER_SIZE);
        memcpy(bytes + REPLY_HEADER_SIZE, &io->batch.end_of_file, sizeof(int64_t));
        memcpy(bytes + REPLY_DATA_OFFSET,
               (const char *)(exchange->aggregator.current.filled.base + (uintptr_t)start),
               (size_t)size);
        routing->request.is_pending = true;
    }
    find_next_aggregated_byte(exchange, start + size);
}

static bool has_due_bytes(struct exchange *exchange)
{
    struct routing *routing = exchange->routing;
    if (routing->transfer->error.class)
        routing->next.schedule_offset = INT64_MAX;
    return routing->next.schedule_offset != INT64_MAX &&
           exchange_is_due(exchange, routing->next.schedule_offset);
}

/* A relay forwards between batches of its own packets, so that its peers do not wait for long. */
bool routing_advance(struct exchange *exchange)
{
    enum { BATCH_PACKETS = 64 };
    struct routing *routing = exchange->routing;
    bool has_progressed = false;
    for (int i = 0; i < BATCH_PACKETS; i++) {
        if (!routing->request.is_pending && !has_due_bytes(exchange))
            break;
        if (routing->broadcasts && !aggregator_is_ready(exchange))
            break;
        if (!routing->request.is_pending)
            (routing->broadcasts ? pack_broadcast : pack_request)(exchange);
        if (!send_pending(routing->requests, &routing->request))
            break;
        has_progressed = true;
    }
    has_progressed |=
        router_advance(routing->requests, !routing->request.is_pending && !has_due_bytes(exchange));
    if (!routing->replies)
        return has_progressed;
    has_progressed |= routing->reply.is_pending && send_pending(routing->replies, &routing->reply);
    has_progressed |= router_advance(routing->replies, router_is_round_done(routing->requests) &&
                                                           !routing->reply.is_pending);
    return has_progressed;
}

bool routing_is_round_done(const struct routing *routing)
{
    return router_is_round_done(routing->replies ? routing->replies : routing->requests);
}

bool routing_awaits_rank(const struct routing *routing, int rank)
{
    bool awaits_replies = routing->replies && router_is_round_done(routing->requests);
    return router_awaits_rank(awaits_replies ? routing->replies : routing->requests, rank);
}

bool routing_has_packed_all(const struct routing *routing)
{
    return routing->next.schedule_offset == INT64_MAX;
}
