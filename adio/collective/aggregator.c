/*
 * aggregator.c - receive the nodes' messages for one file domain a round, and do its I/O.
 *
 * An aggregator has two buffers. While messages fill or drain one, the other is being written to
 * the file, or read ahead for the next round. After an error it still receives every message and
 * answers every request, but does no I/O.
 */
#include "adio/base/arithmetic.h"
#include "adio/collective/exchange_roles.h"
#include <string.h>

int64_t aggregator_find_next_domain(const struct exchange *exchange, int64_t domain_index)
{
    const struct file_domains *domains = exchange->io->domains;
    int count = exchange->aggregators->count;
    domain_index = add_saturating(
        domain_index, (exchange->aggregators->index - domain_index % count + count) % count);
    return domain_index <= (domains->end - 1) / domains->domain ? domain_index : -1;
}

static int64_t get_domain_end(const struct exchange *exchange, const struct domain_buffer *buffer)
{
    const struct file_domains *domains = exchange->io->domains;
    return min64(add_saturating(buffer->filled.coverage.origin, domains->domain), domains->end);
}

static void assign(struct exchange *exchange, struct domain_buffer *buffer, int64_t domain_index)
{
    struct buffer_io *io = exchange->io;
    struct filled_buffer *filled = &buffer->filled;
    if ((buffer->domain_index = domain_index) < 0)
        return;
    filled->coverage.origin = domain_index * io->domains->domain;
    filled->coverage.shift = exchange->writing ? io->domains->shift : READ_BLOCK_SHIFT;
    memset(filled->coverage.words, 0, exchange->coverage_size);
    filled->base = (uintptr_t)buffer->data - (uintptr_t)filled->coverage.origin;
    filled->low = INT64_MAX;
    filled->high = 0;
    if (exchange->aggregator.writers)
        memset(exchange->aggregator.writers, 0, exchange->writers_size);
    if (exchange->writing || !io->reads_holes)
        return;
    io_batch_wait(&io->batch, buffer->last_io);
    buffer_io_read(io, filled->base, filled->coverage.origin, get_domain_end(exchange, buffer));
    buffer->last_io = io->batch.started;
}

static void swap_buffers(struct aggregator *aggregator)
{
    struct domain_buffer current = aggregator->current;
    aggregator->current = aggregator->other;
    aggregator->other = current;
}

void aggregator_begin_round(struct exchange *exchange)
{
    struct aggregator *aggregator = &exchange->aggregator;
    struct domain_buffer *current = &aggregator->current;
    int64_t domain_index = aggregator_find_next_domain(exchange, exchange->first_domain);
    if (exchange->writing && current->domain_index >= 0 && current->filled.high) {
        buffer_io_write(exchange->io, &current->filled);
        current->last_io = exchange->io->batch.started;
        swap_buffers(aggregator);
    }
    if (!exchange->writing && aggregator->other.domain_index == domain_index)
        swap_buffers(aggregator);
    else
        assign(exchange, current, domain_index);
    if (!exchange->writing && exchange->io->reads_holes && domain_index >= 0)
        assign(exchange, &aggregator->other,
               aggregator_find_next_domain(exchange, domain_index + 1));
}

bool aggregator_is_ready(struct exchange *exchange)
{
    return io_batch_has_retired(&exchange->io->batch, exchange->aggregator.current.last_io);
}

/* Copies the granules of one extent that no higher rank has written. */
static void merge_extent(const struct filled_buffer *filled, int32_t *writers, int rank,
                         int64_t offset, int64_t length, const char *data)
{
    unsigned shift = filled->coverage.shift;
    writers += (offset - filled->coverage.origin) >> shift;
    for (int64_t first = 0, end = 0; first < length >> shift; first = ++end) {
        while (end < length >> shift && writers[end] <= rank)
            writers[end++] = rank;
        memcpy((char *)(filled->base + (uintptr_t)(offset + (first << shift))),
               data + (first << shift), (size_t)(end - first) << shift);
    }
}

static void unpack_data(struct aggregator *aggregator, const struct run_list *list, int rank)
{
    struct filled_buffer *filled = &aggregator->current.filled;
    const char *data = list->data;
    if (!aggregator->writers)
        runs_scatter(list->runs, list->count, filled->base, data);
    for (const struct run *run = list->runs; aggregator->writers && run < list->runs + list->count;
         run++)
        for (int64_t i = 0; i < run->count; i++, data += run->length)
            merge_extent(filled, aggregator->writers, rank, run->offset + i * run->stride,
                         run->length, data);
    coverage_mark_runs(&filled->coverage, list->runs, list->count);
    filled->low = min64(filled->low, list->low);
    filled->high = max64(filled->high, list->high);
}

static size_t pack_data(struct buffer_io *io, const struct filled_buffer *filled,
                        const struct run_list *list, char *packed)
{
    if (!io->reads_holes) {
        buffer_io_read_runs(io, filled->base, list->runs, list->count, &filled->coverage);
        io_batch_wait(&io->batch, io->batch.started);
    }
    return (size_t)runs_gather(list->runs, list->count, filled->base, packed);
}

size_t aggregator_process_message(struct exchange *exchange, struct message_buffer message,
                                  int rank, char *reply)
{
    struct buffer_io *io = exchange->io;
    struct domain_buffer *buffer = &exchange->aggregator.current;
    struct run_list *list = &exchange->list;
    int64_t origin = buffer->filled.coverage.origin;
    struct message_limits limits = {origin, origin, get_domain_end(exchange, buffer),
                                    io->domains->shift, exchange->writing};
    size_t size = sizeof(int64_t);
    for (const char *next = message.bytes, *end = next + message.size; next < end;) {
        if (buffer->domain_index < 0 || !message_read(&next, end, &limits, list) ||
            (!exchange->writing && size + (size_t)list->bytes > exchange->reply_capacity)) {
            error_set(io->batch.error, MPI_ERR_INTERN,
                      "invalid extent list from rank %d for file domain %" PRId64
                      " (message size %zu bytes)",
                      rank, buffer->domain_index, message.size);
            break;
        }
        if (exchange->writing)
            unpack_data(&exchange->aggregator, list, rank);
        else
            size += pack_data(io, &buffer->filled, list, reply + size);
    }
    if (!exchange->writing)
        memcpy(reply, &io->batch.end_of_file, sizeof(int64_t));
    return size;
}

/* Returns a reply buffer that no send is using, or -1. Sets *all if that holds for every one. */
static int find_free_reply(struct exchange *exchange, bool *all)
{
    int found = -1;
    *all = true;
    for (int slot = REPLIES - 1; slot >= 0; slot--)
        if (comm_test(exchange->comm, &exchange->aggregator.replying[slot]))
            found = slot;
        else
            *all = false;
    return found;
}

bool aggregator_advance(struct exchange *exchange)
{
    struct aggregator *aggregator = &exchange->aggregator;
    bool all_free;
    int slot = find_free_reply(exchange, &all_free);
    if (!aggregator_is_ready(exchange) || slot < 0 || exchange->first_domain == INT64_MAX)
        return false;
    if (aggregator->sender < 0) {
        aggregator->inbox.size = exchange->message_capacity;
        comm_receive_any(exchange->comm, &aggregator->inbox, get_message_tag(exchange),
                         &aggregator->sender, &aggregator->receiving);
    }
    if (aggregator->sender < 0 || !comm_test(exchange->comm, &aggregator->receiving))
        return false;
    struct message_buffer reply = {aggregator->replies[slot], 0};
    reply.size =
        aggregator_process_message(exchange, aggregator->inbox, aggregator->sender, reply.bytes);
    if (!exchange->writing)
        comm_send(exchange->comm, reply, aggregator->sender, TAG_REPLY, false,
                  &aggregator->replying[slot]);
    aggregator->sender = -1;
    return true;
}

bool aggregator_is_idle(struct exchange *exchange)
{
    bool all_free;
    find_free_reply(exchange, &all_free);
    return all_free && io_batch_has_retired(&exchange->io->batch, exchange->io->batch.started);
}
