/* run.c - run a transfer, now or in the background. */
#include "adio/progress/run.h"
#include "adio/collective/inline_record.h"
#include "adio/collective/two_phase.h"
#include "adio/progress/background.h"

static void detect_stream(struct transfer *transfer)
{
    struct storage *storage = transfer->storage;
    transfer->is_streaming =
        !storage->cached && !storage_is_local(storage) && transfer->is_independent &&
        transfer->shape.extent_count == 1 &&
        atomic_exchange(&storage->sequence_end, transfer->shape.high) == transfer->shape.low;
}

static void start_timers(struct transfer *transfer)
{
    const struct layout_shape *shape = &transfer->shape;
    transfer->started = stats_get_timestamp(transfer->storage->stats);
    transfer->debug_start_ns = debug_get_time(DEBUG_PLAN);
    DEBUG_LOG(DEBUG_PLAN,
              "%s begins: file=%s collective=%d nonblocking=%d bytes=%" PRId64 " low=%" PRId64
              " high=%" PRId64 " extents=%" PRId64 " route=%s",
              transfer->writing ? "write" : "read", transfer->storage->user_filename,
              transfer->collective, transfer->in_background, shape->size, shape->low, shape->high,
              shape->extent_count,
              transfer->is_inline        ? "inline_record"
              : transfer->is_independent ? "independent"
                                         : "two_phase");
}

static void record_transfer(const struct transfer *transfer)
{
    struct stats *stats = transfer->storage->stats;
    enum brio_direction direction = transfer->writing ? BRIO_WRITE : BRIO_READ;
    enum brio_kind kind = transfer->collective ? BRIO_COLLECTIVE : BRIO_INDEPENDENT;
    stats_count_access(stats, direction, kind, transfer->bytes_transferred, transfer->shape.low,
                       transfer->shape.high, transfer->started);
    if (transfer->bytes_transferred)
        stats_count_extents(stats, direction, kind, transfer->shape.extent_count);
    DEBUG_LOG(DEBUG_PLAN, "%s ends: file=%s bytes=%" PRId64 " class=%d " DURATION_FORMAT,
              transfer->writing ? "write" : "read", transfer->storage->user_filename,
              transfer->bytes_transferred, transfer->error.class,
              DURATION_SINCE(transfer->debug_start_ns));
}

enum step transfer_step(struct transfer *transfer)
{
    enum step step =
        transfer->is_independent ? independent_step(transfer) : two_phase_step(transfer);
    if (step == STEP_DONE) {
        transfer_flush_copies(transfer);
        record_transfer(transfer);
    }
    return step;
}

void transfer_poll_wait(const struct transfer *transfer, struct waiter *waiter)
{
    waiter->for_filesystem = transfer->is_independent
                                 ? transfer->independent.phase == INDEPENDENT_QUEUED
                                 : two_phase_has_io_in_flight(transfer->two_phase);
    waiter_poll(waiter);
}

void transfer_run(struct transfer *transfer)
{
    struct waiter waiter = {.comm = transfer->comm};
    transfer->is_independent |= !transfer->collective || transfer->comm->context->size == 1;
    detect_stream(transfer);
    start_timers(transfer);
    if (transfer->is_inline) {
        inline_record_write(transfer);
        record_transfer(transfer);
        return;
    }
    if (!transfer->is_independent)
        progress_drain_collectives(transfer->pending);

    /* A request that has finished since the call's release may have left its bytes in the cache. */
    transfer->has_exclusive_access = !transfer->pending->unfinished && !cache_has_dirty_files() &&
                                     !transfer->comm->context->may_have_threads;
    transfer->rmw_allowed = true;
    for (enum step step; (step = transfer_step(transfer)) != STEP_DONE;)
        if (step == STEP_BLOCKED)
            transfer_poll_wait(transfer, &waiter);
        else if (waiter.attempt_count)
            waiter_finish(&waiter);
    if (waiter.attempt_count)
        waiter_finish(&waiter);
}

/*
 * A rank may start a nonblocking collective and then block in MPI_Recv, and the others must still
 * finish. The progress task ensures that, unless a rank has none or the work needs MPI calls. Where
 * some nodes cannot see the file independent I/O is impossible, so Wait and Test calls drive it.
 */
bool transfer_would_stall(const struct transfer *transfer)
{
    const struct file_comm *comm = transfer->comm;
    if (transfer->user_datarep && lock_is_required(transfer->lock, transfer->writing))
        return true;
    bool needs_mpi = transfer->user_datarep || !file_comm_is_one_node(comm);
    return (comm->lacks_thread || (needs_mpi && comm->may_stall)) &&
           !transfer->two_phase->aggregators_only;
}

/*
 * Short extents cost a round trip each. So a collective write of them that must be independent is
 * deferred to the application's Wait or Test calls, where it can join a collective flush.
 */
static bool should_flush_collectively(const struct transfer *transfer)
{
    enum { MIN_EXTENT_COUNT = 16, MAX_MEAN_EXTENT_BYTES = 64 * 1024 };
    const struct layout_shape *shape = &transfer->shape;
    return transfer->collective && transfer->is_independent && transfer->writing &&
           transfer->comm->may_stall && transfer->cache->can_flush_collectively &&
           !lock_is_required(transfer->lock, transfer->writing) &&
           shape->extent_count >= MIN_EXTENT_COUNT &&
           shape->size / shape->extent_count < MAX_MEAN_EXTENT_BYTES;
}

void transfer_launch(struct transfer *transfer)
{
    transfer->is_independent = !transfer->collective || transfer->comm->context->size == 1 ||
                               transfer_would_stall(transfer);

    /*
     * A transfer that only the application's later calls could advance might hold a range lock, and
     * so stop other ranks, forever. That is so without a thread, with one that may no longer call
     * the lock manager, and with conversion callbacks.
     */
    bool can_run_in_background =
        progress_thread_start() && !(transfer->lock->manager && progress_thread_has_left_mpi());
    if ((!can_run_in_background && transfer->is_independent) ||
        (transfer->user_datarep && lock_is_required(transfer->lock, transfer->writing))) {
        transfer_run(transfer);
        transfer->finished(transfer);
        return;
    }
    transfer->flushes_collectively = should_flush_collectively(transfer);
    transfer->needs_mpi = transfer->stream.has_callbacks ||
                          (!transfer->is_independent && !file_comm_is_one_node(transfer->comm));
    transfer->in_background = true;
    detect_stream(transfer);
    start_timers(transfer);
    progress_submit(transfer);
}
