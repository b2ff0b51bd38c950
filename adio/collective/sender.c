/* sender.c - turn a node's filled staging buffers into messages for the aggregators. */
#include "adio/base/arithmetic.h"
#include "adio/collective/exchange_roles.h"
#include <string.h>

bool sender_is_idle(const struct exchange *exchange)
{
    for (int i = 0; i < SEND_SLOTS; i++)
        if (exchange->slots[i].in_use)
            return false;
    return true;
}

bool exchange_is_receiving(const struct exchange *exchange, const int64_t *end_of_file)
{
    for (int i = 0; !exchange->writing && i < SEND_SLOTS; i++)
        if (exchange->slots[i].in_use && exchange->slots[i].end_of_file == end_of_file)
            return true;
    return false;
}

static int64_t get_domain_start(const struct exchange *exchange, const struct filled_buffer *filled)
{
    return round_down(filled->low, exchange->io->domains->domain);
}

/* Packs run lists for as long as the message is sure to have space for one more. */
static void pack(struct exchange *exchange, struct send_slot *slot)
{
    const struct filled_buffer *filled = &slot->filled;
    struct run *runs = exchange->list.runs;
    char *message = slot->message.bytes;
    size_t size = 0, data;
    slot->reply.size = sizeof(int64_t);
    do {
        size_t count = coverage_get_runs(&filled->coverage, &exchange->resume, filled->high, runs,
                                         RUN_LIST_CAPACITY);
        if (count)
            size += message_encode_runs(message + size, runs, count,
                                        get_domain_start(exchange, filled));
        if (exchange->writing)
            size += (size_t)runs_gather(runs, count, filled->base, message + size);
        for (size_t i = 0; !exchange->writing && i < count; i++)
            slot->reply.size += (size_t)(runs[i].length * runs[i].count);
        data = exchange->writing ? (size_t)(filled->high - exchange->resume) : 0;
    } while (exchange->resume < filled->high &&
             size + RUN_LIST_OVERHEAD + data <= exchange->message_capacity);
    slot->message.size = size;
}

/* The reply is the offset at which the file ends, and then the bytes of the message's own runs. */
static void unpack_reply(struct exchange *exchange, const struct send_slot *slot)
{
    const struct filled_buffer *filled = &slot->filled;
    struct run_list *list = &exchange->list;
    struct message_limits limits = {get_domain_start(exchange, filled), filled->low, filled->high,
                                    filled->coverage.shift, false};
    const char *next = slot->message.bytes, *end = next + slot->message.size;
    const char *data = (const char *)slot->reply.bytes + sizeof(int64_t);
    int64_t end_of_file;
    memcpy(&end_of_file, slot->reply.bytes, sizeof end_of_file);
    *slot->end_of_file = min64(*slot->end_of_file, end_of_file);
    while (message_read(&next, end, &limits, list))
        data += runs_scatter(list->runs, list->count, filled->base, data);
}

/* A rank learns that its message was received from the reply, or in a write by a synchronous send.
 */
static void deliver(struct exchange *exchange, struct send_slot *slot, int aggregator)
{
    if (aggregator == exchange->comm->context->rank) {
        aggregator_process_message(exchange, slot->message, aggregator, slot->reply.bytes);
        if (!exchange->writing)
            unpack_reply(exchange, slot);
        return;
    }
    if (!exchange->writing)
        comm_receive(exchange->comm, slot->reply, aggregator, TAG_REPLY, &slot->receiving);
    comm_send(exchange->comm, slot->message, aggregator, get_message_tag(exchange),
              exchange->writing, &slot->sending);
    slot->aggregator = aggregator;
    slot->in_use = true;
}

bool exchange_submit(struct exchange *exchange, const struct filled_buffer *filled,
                     int64_t *end_of_file)
{
    int aggregator = exchange_get_aggregator(exchange, filled->low);
    if (aggregator == exchange->comm->context->rank && !aggregator_is_ready(exchange))
        return false;
    if (exchange->resume < 0) {
        exchange->resume = filled->low;
        *end_of_file = INT64_MAX;
    }
    for (struct send_slot *slot = exchange->slots; exchange->resume < filled->high;) {
        if (!slot->in_use) {
            slot->filled = *filled;
            slot->end_of_file = end_of_file;
            pack(exchange, slot);
            deliver(exchange, slot, aggregator);
        } else if (++slot == exchange->slots + SEND_SLOTS) {
            return false;
        }
    }
    exchange->resume = -1;
    return true;
}

bool sender_advance(struct exchange *exchange)
{
    bool has_progressed = false;
    for (struct send_slot *slot = exchange->slots; slot < exchange->slots + SEND_SLOTS; slot++) {
        if (!slot->in_use || !comm_test(exchange->comm, &slot->sending) ||
            !comm_test(exchange->comm, &slot->receiving))
            continue;
        if (!exchange->writing)
            unpack_reply(exchange, slot);
        slot->in_use = false;
        has_progressed = true;
    }
    return has_progressed;
}
