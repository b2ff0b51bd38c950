/*
 * two_phase.c - a collective transfer, from the ranks' plan to their final status.
 *
 * Where nodes cache, a rank's data may pass through another node's cache, and the rank must
 * still see its own writes. So every rank flushes before the plan and before the final status, and
 * refreshes before its next read if anybody has written.
 *
 * A small read mostly comes from the rank's own read-ahead, and would cost just its two reductions.
 * So in a series of them a rank reads before the plan, which is then the final status too. If some
 * rank did not, or reports writes, all start again from the plan.
 *
 * In atomic mode one aggregator locks the whole range for all ranks, unless nothing else can be
 * using the file. Where ranks overlap, the highest one's bytes must be written. That is slower, so
 * unless the plan proves an overlap, the first pass may mix them. The final status shows that,
 * since fewer bytes were written than given, and then a second pass resolves the overlaps.
 */
#include "adio/base/arithmetic.h"
#include "adio/collective/domain_assignment.h"
#include "adio/collective/strategy.h"
#include "adio/comm/mpi_calls.h"
#include "adio/independent/transfer.h"
#include "adio/storage/own_writes.h"
#include "adio/storage/striping.h"

_Static_assert(sizeof(struct plan_record) <= RECORD_SIZE, "ranks combine it in one record");
_Static_assert(sizeof(struct occupancy) <= RECORD_SIZE, "ranks combine it in one record");

static void start_reduction(struct transfer *transfer, enum collective_phase phase,
                            struct reduction reduction)
{
    struct two_phase *collective = transfer->two_phase;
    collective->phase = phase;
    collective->reduction = reduction;
    collective->reduction.error = &transfer->error;
    reduction_start(transfer->comm, &collective->reduction);
}

static void start_plan(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    struct file_comm *comm = collective->comm;
    struct plan *plan = &collective->record.plan;
    ASSERT(!collective->is_in_rmw && !collective->staging.exchange && !collective->pool.held);
    collective->staged = collective->locked = collective->resolves_overlaps = false;
    comm->failure.class = MPI_SUCCESS;
    storage_flush(collective->storage, &transfer->error);
    plan_record_init(&collective->record, transfer);
    if (collective->phase != READING_EARLY)
        plan->flags |= PLAN_UNREAD;
    if (storage_consume_write_epoch(collective->storage))
        plan->flags |= PLAN_WRITTEN;
    if (comm->memory && comm->member == 0 && !staging_pool_acquire(&collective->pool, comm))
        plan->flags |= PLAN_NO_AREA;
    if (collective->pool.overflow)
        plan->flags |= PLAN_OVERFLOW_AREA;
    bool is_plan_only = file_comm_is_one_node(comm) && !collective->storage->write_behind;
    size_t size = is_plan_only ? sizeof *plan : sizeof collective->record;
    start_reduction(transfer, PLANNING,
                    (struct reduction){.record = &collective->record,
                                       .size = size,
                                       .combine = plan_record_combine});
}

static void start_final_status(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    const struct error *failure = &collective->comm->failure;
    storage_flush(collective->storage, &transfer->error);
    if (failure->class)
        error_set(&transfer->error, failure->class, "%s", failure->text);
    start_reduction(transfer, FINAL_STATUS,
                    (struct reduction){.sum = collective->staged ? collective->io.written : 0});
}

static bool must_stop_other_writes(const struct transfer *transfer)
{
    const struct two_phase *collective = transfer->two_phase;
    return transfer->writing && collective->io.rmw_allowed && !collective->lock->locks_writes &&
           (collective->record.plan.flags & PLAN_CONCURRENT);
}

/* What they have written so far must be where the aggregators will read it. */
static bool stop_other_writes(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    if (!(collective->is_in_rmw = writers_begin_rmw(collective->lock->writers, 0)))
        return false;
    if (transfer->cache)
        cache_flush_file(transfer->cache, "read-modify-write");
    storage_flush(collective->storage, &transfer->error);
    return true;
}

static void resume_other_writes(struct two_phase *collective)
{
    if (collective->is_in_rmw)
        writers_end_rmw(collective->lock->writers, 0);
    collective->is_in_rmw = false;
}

static void end_pass(struct two_phase *collective)
{
    if (collective->staged) {
        io_batch_wait(&collective->io.batch, collective->io.batch.started);
        storage_end_ranges(collective->storage);
    }
    exchange_destroy(collective->staging.exchange);
    collective->staging.exchange = NULL;
}

/* No rank is in the staging area any more, unless the context is revoked. Then it stays allocated.
 */
static enum step finish(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    struct error ignored;
    ignored.class = MPI_SUCCESS;
    end_pass(collective);
    resume_other_writes(collective);
    collective->pool.held &= !comm_is_revoked(collective->comm, &ignored);
    staging_pool_release(&collective->pool, collective->comm, collective->staged);
    if (transfer->writing)
        visibility_acquire_for_group(collective->comm->context);
    if (transfer->error.class)
        transfer->bytes_transferred = 0; /* no rank knows which of its bytes were written */
    collective->phase = STARTING;
    return STEP_DONE;
}

/* Called after a reduction after which no data remains. A failed unlock is shared like any error.
 */
static enum step unlock_or_finish(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    if (!collective->locked)
        return finish(transfer);
    lock_release(collective->lock, &collective->request, &transfer->error);
    collective->locked = false;
    start_reduction(transfer, UNLOCKING, (struct reduction){0});
    return STEP_PROGRESSED;
}

/* This aggregator's stripes. A single one is clipped to the call's range, and may then be empty. */
static struct adio_ranges get_own_ranges(const struct transfer *transfer)
{
    const struct two_phase *collective = transfer->two_phase;
    const struct rank_list *aggregators = &collective->aggregators;
    const struct plan *plan = &collective->record.plan;
    int64_t stripe = collective->domains.stripe, origin = collective->domains.origin;
    int64_t first = (plan->low - origin) / stripe, last = (plan->high - 1 - origin) / stripe;
    if (aggregators->index < 0 || aggregators->index > last)
        return (struct adio_ranges){0};
    struct adio_ranges ranges = {.offset = origin + aggregators->index * stripe,
                                 .length = stripe,
                                 .stride = stripe * aggregators->count,
                                 .count = (last - aggregators->index) / aggregators->count + 1,
                                 .writing = transfer->writing,
                                 .aggregators = (int)min64(aggregators->count, last - first + 1)};
    if (ranges.count == 1) {
        int64_t end = min64(add_saturating(ranges.offset, stripe), plan->high);
        ranges.offset = max64(ranges.offset, plan->low);
        ranges.length = end - ranges.offset;
    }
    return ranges;
}

/* Advises the filesystem of the next ranges, so that it can lock or allocate them at once. */
static void advise_ranges(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    const struct rank_list *aggregators = &collective->aggregators;
    const struct plan *plan = &collective->record.plan;
    struct adio_ranges ranges = get_own_ranges(transfer);
    bool reserves = transfer->writing && aggregators->index == 0 && !plan_is_sparser_than(plan, 1);
    bool owns_domains = collective->staging.exchange || file_comm_is_one_node(collective->comm);
    bool advises = collective->storage->driver->announce && owns_domains && ranges.length > 0;
    if ((!reserves && !advises) ||
        storage_prepare(collective->storage, transfer->writing, &transfer->error))
        return;
    if (reserves)
        storage_reserve(collective->storage, plan->low, plan->high, RESERVE_FOR_ALL);
    if (advises)
        storage_advise_ranges(collective->storage, &ranges);
}

static void start_staging(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    const struct file_domains *domains = &collective->domains;
    if (two_phase_is_atomic(collective) || collective->locked || collective->is_in_rmw)
        storage_invalidate(collective->storage); /* other ranks may have written since the plan */
    DEBUG_LOG(
        DEBUG_PLAN,
        "staging: aggregators=%d exchange=%d max_radix=%d resolves_overlaps=%d domain=%" PRId64
        " stripe=%" PRId64 " domains=%" PRId64 " rotated=%d rmw_allowed=%d reads_holes=%d",
        collective->aggregators.count, !!collective->staging.exchange, collective->max_radix,
        collective->resolves_overlaps, domains->domain, domains->stripe,
        (domains->end - 1) / domains->domain + 1, !!domains->occupancy, collective->io.rmw_allowed,
        !transfer->writing && collective->io.reads_holes);
    advise_ranges(transfer);
    if (collective->max_radix)
        exchange_start(collective->staging.exchange);
    else
        staging_start(&collective->staging);
    collective->phase = STAGING;
}

/*
 * The ranks check that all have their memory, count those whose other writes continue, and combine
 * the occupancy map if the schedule may be reordered.
 */
static void reduce_allocated(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    const struct file_domains *domains = &collective->domains;
    struct occupancy *occupancy = &collective->occupancy;
    struct reduction reduction = {.sum = must_stop_other_writes(transfer) &&
                                         !stop_other_writes(transfer)};
    if (!strategy_is_node_local(collective) && can_reorder_domains(collective) &&
        occupancy_start(occupancy, domains->origin, collective->record.plan.high, domains->domain,
                        collective->aggregators.count)) {
        if (collective->staging.size)
            occupancy_add(occupancy, &transfer->view, transfer->position, &transfer->shape);
        reduction.record = occupancy;
        reduction.size = occupancy_get_size(occupancy);
        reduction.combine = occupancy_combine;
    }
    start_reduction(transfer, ALLOCATING, reduction);
}

static enum step lock_range(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    if (collective->aggregators.index == 0 && !transfer->error.class &&
        storage_ensure_open(collective->storage, &transfer->error) == MPI_SUCCESS &&
        !lock_try_acquire(collective->lock, &collective->request, &transfer->error))
        return STEP_BLOCKED;
    reduce_allocated(transfer);
    return STEP_PROGRESSED;
}

/* A queue lets the exchange go on during the I/O, and keeps several calls on the network. */
static void set_up_io(struct transfer *transfer, bool exchanges)
{
    struct two_phase *collective = transfer->two_phase;
    const struct plan *plan = &collective->record.plan;
    struct buffer_io *io = &collective->io;
    bool local = storage_is_local(collective->storage);
    int64_t unit = collective->storage->handle.striping.unit;
    io->domains = &collective->domains;
    io->low = plan->low;
    io->high = plan->high;
    io->max_call_bytes = local ? INT64_MAX : max64(round_down(MIB, unit), unit);
    io->reads_holes = !plan_is_sparser_than(plan, 4);
    io->rmw_allowed = strategy_allows_rmw(collective);
    io->written = 0;
    bool queued = (exchanges || !local) && plan->high - plan->low > STAGING_BUFFER_SIZE;
    io_batch_init(&io->batch, collective->storage, queued, &transfer->error);
}

static void set_up_staging(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    struct staging *staging = &collective->staging;
    struct file_comm *comm = collective->comm;
    bool shares = comm->memory && !(collective->record.plan.flags & PLAN_NO_AREA);
    staging->transfer = transfer;
    staging->aggregators = &collective->aggregators;
    staging->io = &collective->io;
    staging->member = shares ? comm->member : 0;
    staging->members = shares ? comm->members : 1;
    staging->copies_in_order = collective->resolves_overlaps;
    staging->size = transfer->shape.ordered ? transfer->stream.size : 0;
    if (collective->max_radix)
        return;
    staging->area = shares ? staging_pool_get_shared_area(&collective->pool, comm)
                           : staging_pool_create_private_area(&collective->pool);
    if (shares && !collective->pool.overflow)
        stream_allow_pinning(&transfer->stream, staging->area, sizeof staging->area->data);
    if (!staging->area)
        error_no_memory(&transfer->error);
}

static void allocate(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    struct staging *staging = &collective->staging;
    const struct plan *plan = &collective->record.plan;
    collective->aggregators = collective->file_aggregators;
    bool exchanges = !strategy_is_node_local(collective), is_second_pass = collective->staged;
    if (exchanges && strategy_uses_wide_aggregators(collective))
        collective->aggregators = collective->wide_aggregators;
    bool is_atomic_write = transfer->writing && two_phase_is_atomic(collective);
    collective->staged = true;
    collective->resolves_overlaps =
        is_atomic_write && (is_second_pass || plan->bytes > plan->high - plan->low);
    collective->max_radix = exchanges ? strategy_get_max_radix(collective) : 0;
    collective->domains = assign_file_domains(collective);
    set_up_io(transfer, exchanges);
    set_up_staging(transfer);
    struct exchange_options options = {
        collective->max_radix, staging_member_sends(staging->member), collective->resolves_overlaps,
        collective->max_radix && strategy_broadcasts(collective), get_max_router_bytes(collective)};
    if (exchanges && !(staging->exchange = exchange_create(transfer, &collective->aggregators,
                                                           &collective->io, options)))
        error_no_memory(&transfer->error);

    bool needs_lock = (two_phase_is_atomic(collective) && (plan->flags & PLAN_CONCURRENT)) ||
                      (transfer->writing && collective->lock->locks_writes);
    if (needs_lock && !collective->locked) {
        collective->locked = true;
        collective->request = (struct lock_request){
            .low = plan->low, .high = plan->high, .writing = transfer->writing};
        collective->phase = LOCKING;
    } else if (exchanges || is_second_pass || must_stop_other_writes(transfer)) {
        reduce_allocated(transfer);
    } else {
        start_staging(transfer);
    }
}

static enum step handle_final_status(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    resume_other_writes(collective);
    if (!collective->staged || !transfer->writing || !two_phase_is_atomic(collective) ||
        collective->resolves_overlaps || collective->reduction.sum >= collective->record.plan.bytes)
        return unlock_or_finish(transfer);
    DEBUG_LOG(DEBUG_PLAN, "route=second_pass: ranks overlap in atomic mode");
    end_pass(collective);
    staging_pool_reset(&collective->pool, collective->comm);
    allocate(transfer);
    return STEP_PROGRESSED;
}

/* If one rank cannot attach its node's overflow area, no rank shares a staging area. */
static void attach_overflow_area(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    uint32_t *flags = &collective->record.plan.flags;
    *flags &= ~(uint32_t)PLAN_OVERFLOW_AREA;
    if (!staging_pool_attach(&collective->pool, transfer->comm))
        *flags |= PLAN_NO_AREA;
    start_reduction(
        transfer, ATTACHING,
        (struct reduction){.record = flags, .size = sizeof *flags, .combine = combine_flags});
}

static void write_inline(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    const struct plan_record *record = &collective->record;
    if (collective->aggregators.index == 0 &&
        storage_prepare(collective->storage, true, &transfer->error) == MPI_SUCCESS)
        storage_write(collective->storage, record->bytes, record->plan.low, record->plan.bytes,
                      &transfer->error);
    transfer->bytes_transferred = transfer->stream.size;
    start_final_status(transfer);
}

static enum step execute_plan(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    const struct plan *plan = &collective->record.plan;
    if ((plan->flags & PLAN_READING) && (plan->flags & PLAN_WRITING))
        error_set(&transfer->error, MPI_ERR_NOT_SAME,
                  "some ranks made a collective read and others a collective write");
    if (transfer->error.class || (!plan->bytes && !(plan->flags & PLAN_UNORDERED)))
        return finish(transfer);
    bool aggregates = strategy_aggregates(collective);
    collective->expects_independent_reads =
        !aggregates && !(plan->flags & (PLAN_WRITING | PLAN_WRITTEN));
    bool is_read = !(plan->flags & (PLAN_UNREAD | PLAN_WRITTEN)),
         is_inline = strategy_writes_inline(collective);
    DEBUG_LOG(DEBUG_PLAN,
              "plan: file=%s route=%s ranks=%d nodes=%d bytes=%" PRId64 " extents=%" PRId64
              " low=%" PRId64 " high=%" PRId64 " interleaved=%d flags=%#x",
              collective->storage->user_filename,
              is_read      ? "early_read"
              : is_inline  ? "inline_plan"
              : aggregates ? "aggregated"
                           : "independent",
              plan->ranks, collective->comm->leaders.count, plan->bytes, plan->extent_count,
              plan->low, plan->high, !!(plan->flags & PLAN_INTERLEAVED), plan->flags);
    if (is_read)
        return finish(transfer);
    transfer->bytes_transferred = 0;
    transfer->independent = (struct independent){0};
    if (is_inline)
        write_inline(transfer);
    else if (!aggregates)
        collective->phase = TRANSFERRING_INDEPENDENTLY;
    else if ((plan->flags & PLAN_OVERFLOW_AREA) && !(plan->flags & PLAN_NO_AREA))
        attach_overflow_area(transfer);
    else
        allocate(transfer);
    return STEP_PROGRESSED;
}

static enum step step_staging(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    enum step step = collective->max_radix ? exchange_step_routed(collective->staging.exchange)
                                           : staging_advance(&collective->staging);
    if (step == STEP_BLOCKED && comm_is_revoked(collective->comm, &transfer->error)) {
        reduction_abandon(collective->comm);
        return unlock_or_finish(transfer);
    }
    if (step != STEP_DONE)
        return step;
    if (!transfer->writing)
        transfer_flush_copies(transfer);
    if (transfer->shape.ordered)
        start_final_status(transfer);
    else
        collective->phase = TRANSFERRING_INDEPENDENTLY;
    return STEP_PROGRESSED;
}

static enum step step_independent(struct transfer *transfer)
{
    enum step step = independent_step(transfer);
    if (step != STEP_DONE)
        return step;
    start_final_status(transfer);
    return STEP_PROGRESSED;
}

static enum step read_early(struct transfer *transfer)
{
    transfer->two_phase->phase = READING_EARLY;
    enum step step = independent_step(transfer);
    if (step != STEP_DONE)
        return step;
    start_plan(transfer);
    return STEP_PROGRESSED;
}

static enum step handle_reduction(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    const struct plan *plan = &collective->record.plan;
    if (collective->phase == PLANNING && (plan->flags & PLAN_WRITTEN))
        visibility_acquire_for_group(collective->comm->context);
    if (transfer->error.class || collective->phase == UNLOCKING)
        return unlock_or_finish(transfer);
    if (collective->phase == PLANNING && !(plan->flags & PLAN_UNKNOWN_WRITES) &&
        !collective->record.earlier_writes.is_invalid && !two_phase_is_atomic(collective))
        own_writes_validate(collective->storage);
    if (collective->phase == FINAL_STATUS)
        return handle_final_status(transfer);
    if (collective->phase != ALLOCATING)
        return execute_plan(transfer);
    collective->io.rmw_allowed &= !collective->reduction.sum;
    if (collective->reduction.record)
        reorder_domains(collective);
    start_staging(transfer);
    return STEP_PROGRESSED;
}

static enum step advance(struct transfer *transfer)
{
    switch (transfer->two_phase->phase) {
    case STARTING:
        if (strategy_reads_early(transfer))
            return read_early(transfer);
        start_plan(transfer);
        return STEP_PROGRESSED;
    case READING_EARLY:
        return read_early(transfer);
    case LOCKING:
        return lock_range(transfer);
    case STAGING:
        return step_staging(transfer);
    case TRANSFERRING_INDEPENDENTLY:
        return step_independent(transfer);
    default:
        return reduction_test(transfer->comm) ? handle_reduction(transfer) : STEP_BLOCKED;
    }
}

/* A blocking call detects a revoked context in waiter_poll. Any other must poll for it. */
enum step two_phase_step(struct transfer *transfer)
{
    enum { STEPS_BETWEEN_POLLS = 64 };
    enum step step = advance(transfer);
    if (step == STEP_BLOCKED && transfer->in_background && !file_comm_is_one_node(transfer->comm) &&
        ++transfer->two_phase->polls % STEPS_BETWEEN_POLLS == 0)
        comm_poll(transfer->comm->context);
    return step;
}
