/* strategy.c - choose the route of a collective transfer. */
#include "adio/collective/strategy.h"
#include "adio/base/arithmetic.h"
#include "adio/collective/domain_assignment.h"
#include "adio/independent/transfer.h"
#include "adio/storage/strided_write.h"

/* Such an extent costs less as a message than as a request. All ranks must agree on it. */
enum { SHORT_REMOTE_EXTENT_BYTES = REMOTE_CALL_BYTES / 4 };
enum { DEFAULT_RADIX = 16 };

/* The aggregation switch from the hints. A deferred open enables it by default. */
static int64_t get_aggregation_hint(const struct two_phase *collective, bool writing)
{
    int64_t hint = two_phase_get_hint(collective, writing ? HINT_CB_WRITE : HINT_CB_READ);
    if (collective->files_may_differ)
        return SWITCH_DISABLE;
    if (two_phase_get_hint(collective, HINT_NO_INDEP_RW))
        return SWITCH_ENABLE;
    if (hint == SWITCH_DISABLE || !two_phase_get_hint(collective, HINT_COLLECTIVE_BUFFERING))
        return SWITCH_DISABLE;
    return collective->deferred ? SWITCH_ENABLE : hint;
}

bool strategy_writes_inline(const struct two_phase *collective)
{
    return !(collective->record.plan.flags & PLAN_NOT_INLINE) &&
           !lock_is_required(collective->lock, true) &&
           get_aggregation_hint(collective, true) != SWITCH_DISABLE &&
           two_phase_get_hint(collective, HINT_CB_BLOCK_SIZE) <= 0;
}

/*
 * A wrong guess costs a second read, so the bytes must be few and need no conversion. And the plan
 * is sure to report other ranks' writes only where the file has a cache.
 */
bool strategy_reads_early(const struct transfer *transfer)
{
    const struct two_phase *collective = transfer->two_phase;
    const struct stream *stream = &transfer->stream;
    return collective->expects_independent_reads && !transfer->writing &&
           collective->storage->write_behind && !storage_has_new_write_epoch(collective->storage) &&
           !two_phase_is_atomic(collective) &&
           get_aggregation_hint(collective, false) != SWITCH_ENABLE &&
           (!stream->size || (stream->contiguous && transfer->shape.high - transfer->shape.low <=
                                                        SHORT_REMOTE_EXTENT_BYTES));
}

bool strategy_allows_rmw(const struct two_phase *collective)
{
    uint32_t obstacles = PLAN_UNORDERED | (collective->storage->has_locked_rmw ? 0 : PLAN_NO_RMW);
    return !(collective->record.plan.flags & obstacles) &&
           two_phase_get_hint(collective, HINT_DS_IN_COLL) != SWITCH_DISABLE &&
           strided_write_can_use_rmw(collective->storage);
}

/* Whether ranks that write disjoint ranges would contend for the filesystem's locks. */
static bool ranges_share_locks(const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    const struct adio_striping *striping = &collective->storage->handle.striping;
    int64_t span = plan->span_sum / plan->ranks;
    return striping->dealing == ADIO_DEAL_CYCLIC
               ? span < max64(4 * (int64_t)MIB, min64(2 * striping->unit, MAX_DOMAIN_BYTES))
           : striping->dealing == ADIO_DEAL_LONG ? span / 4 < striping->unit
                                                 : false;
}

/* For a write of disjoint ranges. Short adjacent ones become one call. */
static bool should_aggregate_ranges(const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    bool one_node = file_comm_is_one_node(collective->comm);
    int64_t threshold = two_phase_get_hint(collective, HINT_COLL_THRESHOLD);
    if (threshold && plan->bytes / plan->extent_count > threshold)
        return false;
    if (plan->bytes == plan->high - plan->low &&
        plan->bytes / plan->extent_count <
            (one_node ? LONG_EXTENT_BYTES : SHORT_REMOTE_EXTENT_BYTES))
        return true;
    if (plan->extent_count > plan->ranks && !storage_is_local(collective->storage) &&
        strategy_allows_rmw(collective))
        return true;
    return !one_node && plan->ranks > 1 && ranges_share_locks(collective);
}

/* The ranks' bytes exceed their range by half, or all have the same first and last byte. */
static bool do_nodes_read_same_bytes(const struct plan *plan)
{
    int64_t span = plan->high - plan->low;
    return (plan->flags & PLAN_READING) && (plan->flags & PLAN_NODES_INTERLEAVED) &&
           (plan->bytes - span >= span / 2 || plan->span_sum / plan->ranks == span);
}

static bool should_aggregate(const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    int64_t mean_extent = plan->bytes / plan->extent_count, span = plan->high - plan->low;
    bool writing = plan->flags & PLAN_WRITING;
    if (!(plan->flags & PLAN_INTERLEAVED))
        return writing && should_aggregate_ranges(collective);
    if (estimate_reader_count(collective) > MAX_FAN_IN)
        return true;

    /* Each rank's own read-ahead satisfies a series of small reads with no call and no message. */
    if (collective->storage->access == O_RDONLY && collective->storage->write_behind &&
        plan->span_sum <= min64(MIB, plan->ranks * (int64_t)SHORT_REMOTE_EXTENT_BYTES))
        return false;
    if (do_nodes_read_same_bytes(plan))
        return true;
    if (!file_comm_is_one_node(collective->comm) || !storage_is_local(collective->storage))
        return mean_extent < (writing && get_domain_distribution(collective) == ADIO_DEAL_CYCLIC
                                  ? MAX_DOMAIN_BYTES
                                  : 4 * MIB);
    if (writing)
        return mean_extent < 256 * (int64_t)KIB;

    /* Reading the page cache twice costs less than waiting, unless the ranks' ranges nearly
     * coincide. */
    bool has_low_overlap =
        plan->span_sum / 2 <= span && !two_phase_get_hint(collective, HINT_DIRECT_READ);
    bool are_ranges_aligned = plan->span_sum / plan->ranks >= span / 4 * 3 &&
                              span >= 2 * (int64_t)STAGING_BUFFERS * STAGING_BUFFER_SIZE;
    return mean_extent < 32 * (int64_t)KIB && (!has_low_overlap || are_ranges_aligned);
}

/* For less data the further aggregators' messages cost more than their I/O saves. */
bool strategy_uses_wide_aggregators(const struct two_phase *collective)
{
    enum { MIN_BYTES_PER_NODE = 16 * MIB };
    return collective->wide_aggregators.count &&
           collective->record.plan.bytes / collective->file_aggregators.count >= MIN_BYTES_PER_NODE;
}

bool strategy_aggregates(const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    int64_t requested = get_aggregation_hint(collective, plan->flags & PLAN_WRITING);

    /* In atomic mode a rank must be able to write its bytes again, and must do it under the lock.
     */
    if (!plan->bytes ||
        (two_phase_is_atomic(collective) && (plan->flags & (PLAN_IN_ORDER | PLAN_UNORDERED))))
        return false;

    if (collective->lock->locks_writes && (plan->flags & PLAN_UNORDERED))
        return false; /* its independent part would wait for the aggregators' lock */
    /* With no staging area a single node would need messages, and its progress thread may send
     * none.
     */
    if ((plan->flags & PLAN_NO_AREA) && file_comm_is_one_node(collective->comm))
        return false;
    DEBUG_LOG(DEBUG_PLAN, "aggregation: hint=%s mean_extent=%" PRId64 " is_beneficial=%d",
              requested == SWITCH_ENABLE    ? "enable"
              : requested == SWITCH_DISABLE ? "disable"
                                            : "automatic",
              plan->bytes / plan->extent_count, should_aggregate(collective));
    return requested == SWITCH_ENABLE ||
           (requested != SWITCH_DISABLE && should_aggregate(collective));
}

bool strategy_is_node_local(const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    const struct rank_list *leaders = &collective->comm->context->leaders;
    const struct rank_list *aggregators = &collective->aggregators;
    if (file_comm_is_one_node(collective->comm))
        return true;
    bool all_share = collective->comm->leaders.count == leaders->count &&
                     two_phase_get_hint(collective, HINT_SHARED_MEMORY) &&
                     !(plan->flags & PLAN_NO_AREA);
    return all_share && !(plan->flags & PLAN_NODES_INTERLEAVED) &&
           aggregators->ranks == leaders->ranks && aggregators->count == leaders->count &&
           get_domain_distribution(collective) == ADIO_DEAL_ALIGNED &&
           plan->bytes / leaders->count >= SHORT_REMOTE_EXTENT_BYTES;
}

/*
 * Otherwise an aggregator sends its domain to each reader. In a broadcast a leader sends the whole
 * range to each of its members and peers.
 */
bool strategy_broadcasts(const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    int64_t radix = two_phase_get_hint(collective, HINT_EXCHANGE_RADIX);
    int64_t reader_count = estimate_reader_count(collective);
    int64_t fan_out = collective->comm->context->size / collective->comm->leaders.count +
                      (radix > 0 ? radix : DEFAULT_RADIX);
    return reader_count > (radix > 0 ? radix : MAX_FAN_IN) &&
           plan->high - plan->low < reader_count * MIN_DOMAIN_BYTES / fan_out;
}

/*
 * A direct message carries one node's part of one chunk. If that is less than 1/MAX_FAN_IN of it,
 * either more nodes than that share a chunk, or the nodes would step through mostly empty chunks.
 */
int strategy_get_max_radix(const struct two_phase *collective)
{
    const struct plan *plan = &collective->record.plan;
    int64_t requested = two_phase_get_hint(collective, HINT_EXCHANGE_RADIX);
    if ((plan->flags & PLAN_IN_ORDER) && (plan->flags & PLAN_READING))
        return 0; /* replies arrive in any order */
    if (requested > 0)
        return (int)requested;
    bool has_small_messages =
        plan->message_count && plan->bytes / plan->message_count <
                                   plan_get_chunk_size(collective->storage->hints) / MAX_FAN_IN;
    return has_small_messages || collective->resolves_overlaps || strategy_broadcasts(collective)
               ? DEFAULT_RADIX
               : 0;
}
