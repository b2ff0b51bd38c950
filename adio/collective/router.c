/* router.c - forward packets between nodes in a few hops, so that each node has few peers. */
#include "adio/collective/router.h"
#include "adio/base/arithmetic.h"
#include "adio/base/debug.h"
#include "adio/comm/mpi_calls.h"
#include <stdlib.h>
#include <string.h>

/* Stage 0 goes from a member to its leader, then come the digits, and the last stage goes back. */
enum { MAX_DIGITS = 4, MAX_STAGES = MAX_DIGITS + 2 };
_Static_assert(TAG_LAST_ROUTED - TAG_ROUTED + 1 == 2 * (MAX_DIGITS + 1), "one tag for each stage");

/* A message is a byte that says whether it is the round's last, and then whole packets. */
enum { MESSAGE_HEADER_SIZE = 1 };

enum {
    MIN_MESSAGE_CAPACITY = 2 * KIB,
    MAX_MESSAGE_CAPACITY = 256 * KIB,
    MAX_PACKET_CAPACITY = 16 * KIB,
    OUTBOX_ROUNDS = 5,      /* in all outboxes: mostly enough for a round in one message per peer */
    MAX_SHARED_INBOXES = 7, /* so that the handshakes of several messages overlap */
    SPARE_OUTBOXES = 4,     /* likewise for sends */
    MEMBER_OUTBOX_BUDGET = 8 /* in messages, for all of a leader's members */
};

struct outbox {
    int rank; /* -1 for a member that is a relay itself */
    bool is_closed;
    char *bytes;
    size_t size, capacity;
    MPI_Request request;
};

struct inbox {
    struct inbox *next; /* in its stage's queue, or in the free list */
    struct message_buffer message;
    int sender;
    size_t offset; /* of its next packet */
    MPI_Request request;
};

struct stage {
    struct outbox *outboxes;
    int outbox_count;
    int *senders; /* their ranks, of which the first have yet to send their last message */
    int sender_count, open_sender_count;
    struct inbox *first_inbox, *last_inbox; /* in the order of arrival */
};

struct router {
    const struct topology *topology;
    bool carries_replies;
    size_t message_capacity;
    packet_handler *handle_packet;
    void *state;
    struct error *error;
    bool has_progressed, is_round_done;
    int stage_count;
    struct stage stages[MAX_STAGES];
    int inbox_count, shared_inbox_count; /* the latter counts only free ones */
    struct inbox inboxes[MAX_STAGES + MAX_SHARED_INBOXES], *free_inboxes;
    struct stage spares; /* its outboxes take over sends in flight, and are always closed */
};

static int compare_ranks(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int topology_find_relay(const struct topology *topology, int rank)
{
    const struct rank_list *relays = &topology->relays;
    if (!relays->ranks)
        return rank;
    const int *found =
        bsearch(&rank, relays->ranks, (size_t)relays->count, sizeof rank, compare_ranks);
    return found ? (int)(found - relays->ranks) : -1;
}

static bool add_relays(struct topology *topology, const struct rank_list *aggregators)
{
    int count = topology->relays.count;
    int *ranks = malloc((size_t)(count + aggregators->count) * sizeof *ranks);
    if (!ranks)
        return false;
    memcpy(ranks, topology->relays.ranks, (size_t)count * sizeof *ranks);
    for (int i = 0; i < aggregators->count; i++)
        if (topology_find_relay(topology, rank_list_get_rank(aggregators, i)) < 0)
            ranks[count++] = rank_list_get_rank(aggregators, i);
    qsort(ranks, (size_t)count, sizeof *ranks, compare_ranks);
    topology->relays.ranks = topology->owned_ranks = ranks;
    topology->relays.count = count;
    return true;
}

static int64_t compute_power(int radix, int exponent)
{
    int64_t power = 1;
    while (exponent-- > 0)
        power *= radix;
    return power;
}

bool topology_init(struct topology *topology, struct file_comm *comm,
                   const struct rank_list *aggregators, int max_radix, int64_t round_bytes,
                   int64_t max_bytes)
{
    const struct comm_context *context = comm->context;
    *topology = (struct topology){comm, comm->leaders, .radix = 2, .digit_count = 1};
    if (comm->leaders.ranks && aggregators->ranks != context->leaders.ranks &&
        !add_relays(topology, aggregators))
        return false;
    int count = topology->relays.count;
    while (topology->digit_count < MAX_DIGITS &&
           compute_power(max_radix, topology->digit_count) < count)
        topology->digit_count++;
    while (compute_power(topology->radix, topology->digit_count) < count)
        topology->radix++;

    int64_t peer_count = (int64_t)topology->digit_count * topology->radix;
    int64_t buffer_count = peer_count + 2 + MAX_SHARED_INBOXES + SPARE_OUTBOXES;
    int64_t capacity = min64(OUTBOX_ROUNDS * round_bytes / peer_count, max_bytes / buffer_count);
    capacity = min64(max64(capacity, MIN_MESSAGE_CAPACITY), MAX_MESSAGE_CAPACITY);
    topology->message_capacity = (size_t)capacity;
    topology->packet_capacity = (size_t)min64(capacity / 2, MAX_PACKET_CAPACITY);
    int index = topology->relays.index = topology_find_relay(topology, context->rank);
    topology->local = (struct route_address){index, 0};
    if (index < 0)
        topology->local =
            (struct route_address){topology_find_relay(topology, context->leader), comm->member};
    return true;
}

void topology_destroy(struct topology *topology)
{
    free(topology->owned_ranks);
}

static bool allocate_outboxes(struct stage *stage, int count)
{
    stage->outboxes = count ? calloc((size_t)count, sizeof *stage->outboxes) : NULL;
    stage->outbox_count = stage->outboxes ? count : 0;
    for (int i = 0; i < stage->outbox_count; i++)
        stage->outboxes[i] = (struct outbox){.rank = -1, .request = MPI_REQUEST_NULL};
    return stage->outbox_count == count;
}

static bool allocate_senders(struct stage *stage, int max_count)
{
    return (stage->senders = calloc((size_t)max64(max_count, 1), sizeof *stage->senders)) != NULL;
}

static bool open_outbox(struct outbox *outbox, int rank, size_t capacity)
{
    outbox->rank = rank;
    outbox->size = MESSAGE_HEADER_SIZE;
    outbox->capacity = capacity;
    return (outbox->bytes = malloc(capacity)) != NULL;
}

/* Replies go round the other way, so that they have the same peers as the requests. */
static int get_direction(const struct router *router)
{
    return router->carries_replies ? -1 : 1;
}

static int get_peer_rank(const struct router *router, int64_t distance)
{
    const struct rank_list *relays = &router->topology->relays;
    int64_t index = relays->index + distance * get_direction(router) + relays->count;
    return rank_list_get_rank(relays, (int)(index % relays->count));
}

static bool set_up_digit(struct router *router, int digit_index)
{
    const struct topology *topology = router->topology;
    const struct rank_list *relays = &topology->relays;
    struct stage *stage = &router->stages[1 + digit_index];
    int64_t weight = compute_power(topology->radix, digit_index);
    int peer_count = (int)min64(topology->radix - 1, (relays->count - 1) / weight);
    bool has_memory = allocate_outboxes(stage, peer_count) && allocate_senders(stage, peer_count);
    for (int i = 0; has_memory && i < peer_count; i++) {
        stage->senders[stage->sender_count++] = get_peer_rank(router, -weight * (i + 1));
        has_memory = open_outbox(&stage->outboxes[i], get_peer_rank(router, weight * (i + 1)),
                                 router->message_capacity);
    }
    return has_memory;
}

/* The hop between a leader and those of its members that are not relays. */
static bool set_up_node(struct router *router)
{
    const struct topology *topology = router->topology;
    const struct file_comm *comm = topology->comm;
    struct stage *stage = &router->stages[router->carries_replies ? router->stage_count - 1 : 0];
    if (!allocate_senders(stage, comm->members))
        return false;
    if (topology->local.member && router->carries_replies)
        stage->senders[stage->sender_count++] = comm->context->leader;
    else if (topology->local.member)
        return allocate_outboxes(stage, 1) &&
               open_outbox(stage->outboxes, comm->context->leader, router->message_capacity);
    if (comm->member)
        return true;
    int64_t capacity = (int64_t)router->message_capacity;
    capacity = max64(min64(MEMBER_OUTBOX_BUDGET * capacity / comm->members, capacity),
                     MESSAGE_HEADER_SIZE + (int64_t)topology->packet_capacity);
    bool has_memory = allocate_outboxes(stage, router->carries_replies ? comm->members - 1 : 0);
    for (int member = 1; has_memory && member < comm->members; member++) {
        int rank = comm->memory->members[member].rank;
        if (topology_find_relay(topology, rank) >= 0)
            continue;
        if (router->carries_replies)
            has_memory = open_outbox(&stage->outboxes[member - 1], rank, (size_t)capacity);
        else
            stage->senders[stage->sender_count++] = rank;
    }
    return has_memory;
}

static bool allocate_inboxes(struct router *router)
{
    int count = 0, sender_count = 0;
    for (int i = 0; i < router->stage_count; i++) {
        count += router->stages[i].sender_count > 0;
        sender_count += router->stages[i].sender_count;
    }
    router->shared_inbox_count = (int)min64(sender_count - count, MAX_SHARED_INBOXES);
    while (router->inbox_count < count + router->shared_inbox_count) {
        struct inbox *inbox = &router->inboxes[router->inbox_count++];
        *inbox = (struct inbox){router->free_inboxes, .request = MPI_REQUEST_NULL};
        router->free_inboxes = inbox;
        if (!(inbox->message.bytes = malloc(router->message_capacity)))
            return false;
    }
    return true;
}

static bool allocate_spares(struct router *router)
{
    struct stage *spares = &router->spares;
    bool has_memory =
        allocate_outboxes(spares, router->topology->local.member ? 0 : SPARE_OUTBOXES);
    for (int i = 0; has_memory && i < spares->outbox_count; i++) {
        has_memory = open_outbox(&spares->outboxes[i], -1, router->message_capacity);
        spares->outboxes[i].is_closed = true;
    }
    return has_memory;
}

/* A request describes its bytes in a run list, which is mostly shorter than they are. */
static size_t get_message_capacity(const struct topology *topology, enum router_kind kind)
{
    return kind == ROUTER_OF_REQUESTS ? topology->message_capacity / 4 * 3
                                      : topology->message_capacity;
}

struct router *router_create(const struct topology *topology, enum router_kind kind,
                             packet_handler *handle_packet, void *state, struct error *error)
{
    struct router *router = malloc(sizeof *router);
    if (!router)
        return NULL;
    *router = (struct router){topology,
                              kind == ROUTER_OF_REPLIES,
                              get_message_capacity(topology, kind),
                              handle_packet,
                              state,
                              error,
                              .stage_count = topology->digit_count + 2};
    bool has_memory = set_up_node(router);
    for (int i = 0; has_memory && !topology->local.member && i < topology->digit_count; i++)
        has_memory = set_up_digit(router, i);
    if (has_memory && allocate_inboxes(router) && allocate_spares(router))
        return router;
    router_destroy(router);
    return NULL;
}

/* A request is left over only in a revoked context. The MPI library may yet use its memory. */
static void free_buffer(void *bytes, MPI_Request *request)
{
    if (*request == MPI_REQUEST_NULL)
        free(bytes);
    comm_abandon(request);
}

static void free_outboxes(const struct stage *stage)
{
    for (int i = 0; i < stage->outbox_count; i++)
        free_buffer(stage->outboxes[i].bytes, &stage->outboxes[i].request);
    free(stage->outboxes);
}

void router_destroy(struct router *router)
{
    if (!router)
        return;
    for (int i = 0; i < router->stage_count; i++) {
        free_outboxes(&router->stages[i]);
        free(router->stages[i].senders);
    }
    free_outboxes(&router->spares);
    for (int i = 0; i < router->inbox_count; i++)
        free_buffer(router->inboxes[i].message.bytes, &router->inboxes[i].request);
    free(router);
}

void router_begin_round(struct router *router)
{
    router->is_round_done = false;
    for (struct stage *stage = router->stages; stage < router->stages + router->stage_count;
         stage++) {
        stage->open_sender_count = stage->sender_count;
        for (int i = 0; i < stage->outbox_count; i++)
            stage->outboxes[i].is_closed = stage->outboxes[i].rank < 0;
    }
}

static enum tag get_tag(const struct router *router, const struct stage *stage)
{
    return (enum tag)(TAG_ROUTED + (stage - router->stages) +
                      (router->carries_replies ? MAX_DIGITS : 0));
}

/* A synchronous send keeps a fast rank from filling its peer's queue of unexpected messages. */
static void send_outbox(struct router *router, const struct stage *stage, struct outbox *outbox,
                        bool is_last)
{
    outbox->bytes[0] = (char)is_last;
    comm_send(router->topology->comm, (struct message_buffer){outbox->bytes, outbox->size},
              outbox->rank, get_tag(router, stage), !is_last, &outbox->request);
    outbox->size = MESSAGE_HEADER_SIZE;
    outbox->is_closed = is_last;
    router->has_progressed = true;
}

/* Exchanges the outbox's buffer, which is being sent, for a free one if there is any. */
static bool swap_with_spare(const struct router *router, struct outbox *outbox)
{
    for (int i = 0; i < router->spares.outbox_count; i++) {
        struct outbox *spare = &router->spares.outboxes[i], sending = *outbox;
        if (spare->capacity != outbox->capacity ||
            !comm_test(router->topology->comm, &spare->request))
            continue;
        outbox->bytes = spare->bytes;
        outbox->request = MPI_REQUEST_NULL;
        spare->rank = sending.rank;
        spare->bytes = sending.bytes;
        spare->request = sending.request;
        return true;
    }
    return false;
}

/* Returns whether the outbox can take `size` more bytes. */
static bool reserve_outbox(struct router *router, const struct stage *stage, struct outbox *outbox,
                           size_t size)
{
    ASSERT(!outbox->is_closed);
    if (outbox->size + size > outbox->capacity)
        send_outbox(router, stage, outbox, false);
    return comm_test(router->topology->comm, &outbox->request) || swap_with_spare(router, outbox);
}

static bool append_packet(struct router *router, const struct stage *stage, int outbox_index,
                          const char *packet, size_t size)
{
    struct outbox *outbox = &stage->outboxes[outbox_index];
    if (!reserve_outbox(router, stage, outbox, size))
        return false;
    memcpy(outbox->bytes + outbox->size, packet, size);
    outbox->size += size;
    return true;
}

/* Sets the error. The packet counts as consumed, so that the round still ends. */
static bool reject_packet(const struct router *router, const struct packet_header *header)
{
    error_set(router->error, MPI_ERR_INTERN,
              "invalid packet of %u bytes for member %d of relay %d at rank %d", header->size,
              header->destination.member, header->destination.relay_index,
              router->topology->comm->context->rank);
    return true;
}

/* How many of a stage's outboxes lead to ranks that a broadcast has not reached at `distance`. */
static int count_subtrees(const struct router *router, int stage_index, int64_t distance)
{
    const struct topology *topology = router->topology;
    int count = router->stages[stage_index].outbox_count;
    if (stage_index > topology->digit_count)
        return count;
    return (int)min64(count, (topology->relays.count - 1 - distance) /
                                 compute_power(topology->radix, stage_index - 1));
}

/* The packet enters all of its outboxes or none, so that the caller can repeat the call. */
static bool broadcast_packet(struct router *router, int first_stage, int64_t distance,
                             const char *packet, size_t size)
{
    bool has_capacity = true;
    for (int appends = 0; has_capacity && appends <= 1; appends++)
        for (int index = (int)max64(first_stage, 1); index < router->stage_count; index++) {
            const struct stage *stage = &router->stages[index];
            for (int i = 0, count = count_subtrees(router, index, distance); i < count; i++)
                if (stage->outboxes[i].rank >= 0)
                    has_capacity &= appends
                                        ? append_packet(router, stage, i, packet, size)
                                        : reserve_outbox(router, stage, &stage->outboxes[i], size);
        }
    return has_capacity && router->handle_packet(router->state, packet, size);
}

/* Passes a packet to the first stage from `first_stage` on that moves it, or else to the handler.
 */
static bool forward_packet(struct router *router, int first_stage, const char *packet)
{
    const struct topology *topology = router->topology;
    const struct stage *last = &router->stages[router->stage_count - 1];
    struct packet_header header;
    memcpy(&header, packet, sizeof header);
    if (first_stage == 0 && router->stages[0].outbox_count)
        return append_packet(router, router->stages, 0, packet, header.size);

    int count = topology->relays.count, member = header.destination.member;
    int64_t distance = (int64_t)header.destination.relay_index - topology->local.relay_index;
    distance = (distance * get_direction(router) % count + count) % count;
    if (member == ALL_MEMBERS && router->carries_replies)
        return broadcast_packet(router, first_stage, (count - distance) % count, packet,
                                header.size);
    for (int i = 1; distance; i++, distance /= topology->radix) {
        int digit = (int)(distance % topology->radix);
        if (digit && (i < first_stage || digit > router->stages[i].outbox_count))
            return reject_packet(router, &header);
        if (digit)
            return append_packet(router, &router->stages[i], digit - 1, packet, header.size);
    }
    if (member == topology->local.member)
        return router->handle_packet(router->state, packet, header.size);
    if (member < 1 || member > last->outbox_count || last->outboxes[member - 1].rank < 0)
        return reject_packet(router, &header);
    return append_packet(router, last, member - 1, packet, header.size);
}

bool router_send(struct router *router, const char *packet)
{
    return forward_packet(router, 0, packet);
}

/* Returns whether the stage's first inbox is empty. */
static bool forward_inbox(struct router *router, const struct stage *stage)
{
    struct inbox *inbox = stage->first_inbox;
    while (inbox->offset < inbox->message.size) {
        const char *packet = (const char *)inbox->message.bytes + inbox->offset;
        size_t remaining = inbox->message.size - inbox->offset;
        struct packet_header header = {0};
        if (remaining >= sizeof header)
            memcpy(&header, packet, sizeof header);
        if (header.size < sizeof header || header.size > remaining ||
            header.size > router->topology->packet_capacity)
            return reject_packet(router, &header);
        if (!forward_packet(router, (int)(stage - router->stages) + 1, packet))
            return false;
        inbox->offset += header.size;
        router->has_progressed = true;
    }
    return true;
}

/* A stage's first inbox is always available. Only its further ones count as shared. */
static void start_receives(struct router *router, struct stage *stage)
{
    while (!stage->first_inbox || router->shared_inbox_count) {
        struct inbox *inbox = router->free_inboxes;
        inbox->message.size = router->message_capacity;
        if (!comm_receive_any(router->topology->comm, &inbox->message, get_tag(router, stage),
                              &inbox->sender, &inbox->request))
            return;
        router->free_inboxes = inbox->next;
        router->shared_inbox_count -= stage->first_inbox != NULL;
        inbox->next = NULL;
        inbox->offset = MESSAGE_HEADER_SIZE;
        *(stage->first_inbox ? &stage->last_inbox->next : &stage->first_inbox) = inbox;
        stage->last_inbox = inbox;
    }
}

static void close_sender(struct stage *stage, int rank)
{
    int last = --stage->open_sender_count, index = 0;
    while (index < last && stage->senders[index] != rank)
        index++;
    stage->senders[index] = stage->senders[last];
    stage->senders[last] = rank;
}

static void receive_messages(struct router *router, struct stage *stage)
{
    start_receives(router, stage);
    for (struct inbox *inbox; (inbox = stage->first_inbox) &&
                              comm_test(router->topology->comm, &inbox->request) &&
                              forward_inbox(router, stage);) {
        if (*(const char *)inbox->message.bytes)
            close_sender(stage, inbox->sender);
        stage->first_inbox = inbox->next;
        router->shared_inbox_count += stage->first_inbox != NULL;
        inbox->next = router->free_inboxes;
        router->free_inboxes = inbox;
        router->has_progressed = true;
    }
}

/* Returns whether all of the stage's last messages have been sent completely. */
static bool close_outboxes(struct router *router, const struct stage *stage)
{
    struct file_comm *comm = router->topology->comm;
    bool is_complete = true;
    for (int i = 0; i < stage->outbox_count; i++) {
        struct outbox *outbox = &stage->outboxes[i];
        if (!outbox->is_closed && comm_test(comm, &outbox->request))
            send_outbox(router, stage, outbox, true);
    }
    for (int i = 0; is_complete && i < stage->outbox_count; i++)
        is_complete = stage->outboxes[i].is_closed && comm_test(comm, &stage->outboxes[i].request);
    return is_complete;
}

bool router_advance(struct router *router, bool is_input_done)
{
    if (router->is_round_done)
        return false;
    bool is_sent = true;
    for (struct stage *stage = router->stages; stage < router->stages + router->stage_count;
         stage++) {
        is_sent &= is_input_done && close_outboxes(router, stage);
        if (stage->open_sender_count)
            receive_messages(router, stage);
        is_input_done &= !stage->open_sender_count;
    }
    router->is_round_done = is_sent && is_input_done && close_outboxes(router, &router->spares);
    bool has_progressed = router->has_progressed || router->is_round_done;
    router->has_progressed = false;
    return has_progressed;
}

bool router_is_round_done(const struct router *router)
{
    return router->is_round_done;
}

static bool is_sending_to(const struct stage *stage, int rank)
{
    for (int i = 0; i < stage->outbox_count; i++)
        if (stage->outboxes[i].rank == rank && stage->outboxes[i].request != MPI_REQUEST_NULL)
            return true;
    return false;
}

bool router_awaits_rank(const struct router *router, int rank)
{
    bool is_awaited = is_sending_to(&router->spares, rank), is_input_done = true;
    for (const struct stage *stage = router->stages; stage < router->stages + router->stage_count;
         stage++) {
        is_awaited |= is_sending_to(stage, rank);
        for (int i = 0; is_input_done && i < stage->open_sender_count; i++)
            is_awaited |= stage->senders[i] == rank;
        is_input_done &= !stage->open_sender_count;
    }
    return is_awaited;
}
