/* plan.c - the summary of a collective transfer that one reduction gives all ranks. */
#include "adio/collective/plan.h"
#include "adio/base/arithmetic.h"
#include "adio/independent/transfer.h"
#include "adio/storage/own_writes.h"
#include <string.h>

int64_t plan_get_chunk_size(const struct hints *hints)
{
    return min64(hints->value[HINT_CB_BUFFER_SIZE], STAGING_BUFFER_SIZE);
}

/* A byte in a chunk that holds n of the rank's bytes stands for 1/n of a chunk. */
static int64_t estimate_chunk_count(const struct transfer *transfer)
{
    enum { SAMPLE_COUNT = 32 };
    const struct tiling *view = &transfer->view;
    int64_t chunk = plan_get_chunk_size(transfer->storage->hints), size = transfer->stream.size;
    int64_t position = transfer->position, sum = 0;
    for (int i = 0; i < SAMPLE_COUNT; i++) {
        int64_t from = size / SAMPLE_COUNT * i + size % SAMPLE_COUNT * i / SAMPLE_COUNT;
        int64_t low = round_down(tiling_get_offset(view, position + from), chunk);
        int64_t bytes = tiling_count_bytes_below(view, position, size, add_saturating(low, chunk)) -
                        tiling_count_bytes_below(view, position, size, low);
        sum = add_saturating(sum, size / max64(bytes, 1));
    }
    return sum / SAMPLE_COUNT;
}

void plan_record_init(struct plan_record *record, const struct transfer *transfer)
{
    const struct layout_shape *shape = &transfer->shape;
    const struct stream *stream = &transfer->stream;
    bool has_data = stream->size && !transfer->error.class;
    struct plan *plan = &record->plan;
    *plan = (struct plan){.low = INT64_MAX,
                          .flags = transfer->writing ? PLAN_WRITING : PLAN_READING,
                          .node = transfer->comm->context->leader};
    plan->sender = transfer->comm->memory ? plan->node : transfer->comm->context->rank;
    if (!transfer->has_exclusive_access)
        plan->flags |= PLAN_CONCURRENT;
    if (transfer->writing || !transfer->has_exclusive_access || !transfer->storage->write_behind ||
        !own_writes_get_ranges(transfer->storage, &record->earlier_writes))
        plan->flags |= PLAN_UNKNOWN_WRITES;
    if (!transfer->rmw_allowed || writers_have_other_handles(transfer->lock->writers))
        plan->flags |= PLAN_NO_RMW;
    if (!transfer->writing || file_comm_is_one_node(transfer->comm))
        plan->flags |= PLAN_NOT_INLINE;
    if (has_data && !shape->ordered)
        plan->flags |= PLAN_UNORDERED | PLAN_NOT_INLINE;
    if (!has_data || !shape->ordered)
        return;
    plan->low = shape->low;
    plan->high = shape->high;
    plan->bytes = stream->size;
    plan->extent_count = min64(shape->extent_count, stream->size);
    plan->span_sum = shape->high - shape->low;
    plan->bits = (uint32_t)shape->bits;
    plan->ranks = 1;
    if (transfer->comm->leaders.count > MAX_FAN_IN)
        plan->message_count = estimate_chunk_count(transfer);
    if (stream->has_callbacks)
        plan->flags |= PLAN_IN_ORDER;
    if (!stream->contiguous || plan->span_sum != stream->size ||
        stream->size > (int64_t)sizeof record->bytes)
        plan->flags |= PLAN_NOT_INLINE;
    if (!(plan->flags & PLAN_NOT_INLINE))
        memcpy(record->bytes, stream->contiguous, (size_t)stream->size);
}

static void concatenate_bytes(struct plan_record *lower, const struct plan_record *higher)
{
    struct plan *accumulator = &lower->plan;
    const struct plan *operand = &higher->plan;
    if (((accumulator->flags | operand->flags) & PLAN_NOT_INLINE) || !operand->bytes)
        return;
    if ((accumulator->bytes && accumulator->high != operand->low) ||
        accumulator->bytes + operand->bytes > (int64_t)sizeof lower->bytes)
        accumulator->flags |= PLAN_NOT_INLINE;
    else
        memcpy(lower->bytes + accumulator->bytes, higher->bytes, (size_t)operand->bytes);
}

void plan_record_combine(void *lower, const void *higher)
{
    struct plan *accumulator = lower;
    const struct plan *operand = higher;
    concatenate_bytes(lower, higher);
    if (!((accumulator->flags | operand->flags) & PLAN_UNKNOWN_WRITES))
        range_set_merge_disjoint(&((struct plan_record *)lower)->earlier_writes,
                                 &((const struct plan_record *)higher)->earlier_writes);
    if (accumulator->node != operand->node)
        accumulator->node = -1;
    if (accumulator->sender != operand->sender)
        accumulator->sender = -1;
    accumulator->message_count =
        accumulator->sender < 0 ? add_saturating(accumulator->message_count, operand->message_count)
                                : max64(accumulator->message_count, operand->message_count);
    if (accumulator->low < operand->high && operand->low < accumulator->high)
        accumulator->flags |=
            PLAN_INTERLEAVED | (accumulator->node < 0 ? PLAN_NODES_INTERLEAVED : 0);
    accumulator->low = min64(accumulator->low, operand->low);
    accumulator->high = max64(accumulator->high, operand->high);
    accumulator->bytes = add_saturating(accumulator->bytes, operand->bytes);
    accumulator->extent_count = add_saturating(accumulator->extent_count, operand->extent_count);
    accumulator->span_sum = add_saturating(accumulator->span_sum, operand->span_sum);
    accumulator->ranks += operand->ranks;
    accumulator->bits |= operand->bits;
    accumulator->flags |= operand->flags;
}
