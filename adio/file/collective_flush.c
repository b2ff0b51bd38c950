/* collective_flush.c - write the dirty extents of a file's ranks as one collective write. */
#include "adio/file/collective_flush.h"
#include "adio/base/libc_hook.h"
#include "adio/base/mutex.h"
#include "adio/base/poller.h"
#include "adio/comm/wait.h"
#include "adio/progress/run.h"
#include <inttypes.h>

/*
 * Before a rank writes its extents independently, it waits for the others for a fraction of the
 * time that this would take, at a round trip for each. A prepared commit needs a few messages.
 * Each timeout also grows by some times the measured reduction, and so with the rank count.
 */
enum {
    TIMEOUT_PER_EXTENT_NANOSECONDS = 50000,
    LOCAL_TIMEOUT_PER_EXTENT_NANOSECONDS = 500,
    MAX_TIMEOUT_NANOSECONDS = 250000000,
    MAX_AGE_AT_POINT_NANOSECONDS = 1000000000, /* what the age flush and that timeout allow */
    COMMIT_NANOSECONDS = 2000000,
    MAX_COMMIT_NANOSECONDS = 100000000, /* ranks that have replied cannot leave until it ends */
    REDUCTIONS_PER_TIMEOUT = 8,
    MAX_UNMEASURED_RANKS = 8,
    THREADED_POINT_TIMEOUT_SECONDS = 2
};

struct flush_request {
    const char *trigger;
    unsigned committed_flags; /* if not 0, a reduction has shown that all ranks are in this flush */
    uint64_t timeout_ns;      /* else: how long to wait for them before writing independently */
    bool is_at_point;         /* they are sure to come, so the rank waits even without extents */
    bool was_paused;          /* progress_pause before the flush */
    struct transfer *source;  /* NULL, or a write whose data enters the cache only after a commit */
};

static struct adio_file *get_file(struct cache_handle *handle)
{
    return (struct adio_file *)((char *)handle - offsetof(struct adio_file, cache));
}

static uint64_t scale_timeout(const struct adio_file *file, int64_t timeout_ns)
{
    return (uint64_t)timeout_ns + REDUCTIONS_PER_TIMEOUT * file->commit.reduction_ns;
}

static uint64_t get_timeout(const struct adio_file *file, int64_t extent_count)
{
    int64_t extent_ns = storage_is_local(&file->storage) ? LOCAL_TIMEOUT_PER_EXTENT_NANOSECONDS
                                                         : TIMEOUT_PER_EXTENT_NANOSECONDS;
    return scale_timeout(file,
                         min64(extent_count, MAX_TIMEOUT_NANOSECONDS / extent_ns) * extent_ns);
}

static unsigned get_local_flags(struct adio_file *file)
{
    return (cache_count_aggregable_extents(&file->cache) ? COMMIT_HAS_EXTENTS : 0U) |
           (cache_needs_sync(&file->cache) ? COMMIT_NEEDS_SYNC : 0U);
}

struct commit_wait {
    struct waiter waiter;
    uint64_t start_time, deadline, prepare_time;
    int64_t range[2], batch_count;
    bool has_extents;
    unsigned flags;
};

static enum commit_state poll_commit(struct adio_file *file, struct commit_wait *wait)
{
    unsigned flags = wait->flags | (file->pending.unfinished_collectives ? COMMIT_IS_BUSY : 0U);
    enum commit_state state = commit_poll(&file->commit, &file->comm, flags);
    uint64_t now = clock_nanoseconds();
    /* After an abort, a late reply starts the next commit. */
    bool has_timed_out = state == COMMIT_PREPARED && wait->prepare_time &&
                         now - wait->prepare_time >= scale_timeout(file, MAX_COMMIT_NANOSECONDS);
    if (state != COMMIT_PREPARED ||
        (has_timed_out && commit_try_leave(&file->commit, &file->comm))) {
        wait->prepare_time = 0;
    } else if (!wait->prepare_time) {
        wait->prepare_time = now;
        wait->waiter.poller = (struct poller){0};
        wait->deadline = (uint64_t)max64((int64_t)wait->deadline,
                                         (int64_t)(now + scale_timeout(file, COMMIT_NANOSECONDS)));
    }
    return state;
}

/* The other ranks may be waiting for this one's transfers, but none once all have arrived. */
static void pause_at_point(struct adio_file *file, struct commit_wait *wait, bool was_paused)
{
    if (wait->prepare_time) {
        poller_pause(&(struct poller){0});
        return;
    }
    if (!wait->has_extents && cache_has_dirty_files()) /* the claim excludes the flush task */
        cache_flush_file(&file->cache, "flush point");
    cache_is_flushing = false;
    progress_pause(was_paused);
    waiter_poll(&wait->waiter);
    progress_pause(true);
    cache_is_flushing = true;
    unsigned children = commit_get_missing_children(&file->commit, &file->comm);
    file_comm_log_wait(&file->comm, (struct awaited_ranks){.children = children});
}

static bool must_leave(const struct adio_file *file, const struct flush_request *request,
                       const struct commit_wait *wait, uint64_t now)
{
    if (file->commit.is_revoked || file->cache.collective_call_count)
        return true;
    if (!request->is_at_point)
        return !wait->has_extents && now >= wait->deadline;
    return file->flush_points.may_have_threads &&
           now - wait->start_time >= THREADED_POINT_TIMEOUT_SECONDS * NS_PER_SECOND;
}

/*
 * Polls the two-phase commit. After the timeout it writes the dirty extents independently between
 * polls, until none is left. Returns true if all ranks have committed.
 */
static bool wait_for_commit(struct adio_file *file, const struct flush_request *request)
{
    uint64_t now = clock_nanoseconds();
    struct commit_wait wait = {.waiter.comm = &file->comm,
                               .start_time = now,
                               .deadline = now + request->timeout_ns,
                               .range = {0, INT64_MAX},
                               .has_extents = !request->source,
                               .flags = get_local_flags(file)};
    if (request->is_at_point) {
        wait.flags |= file->flush_points.has_missed ? COMMIT_HAS_MISSED : 0U;
        file_comm_start_wait(&file->comm);
    } else {
        wait.flags |= COMMIT_HAS_EXTENTS | COMMIT_MAY_LEAVE;
    }
    enum commit_state state;
    while ((state = poll_commit(file, &wait)) != COMMIT_SUCCEEDED) {
        now = clock_nanoseconds();
        if (must_leave(file, request, &wait, now) && commit_try_leave(&file->commit, &file->comm))
            break;
        if (wait.has_extents && now >= wait.deadline)
            wait.batch_count += wait.has_extents = cache_write_batch(&file->cache, wait.range);
        else if (request->is_at_point)
            pause_at_point(file, &wait, request->was_paused);
        else
            poller_pause(&(struct poller){0});
    }
    waiter_finish(&wait.waiter);
    if (state == COMMIT_SUCCEEDED || !request->source)
        DEBUG_LOG(
            DEBUG_CACHE,
            "commit: file=%s trigger=%s flush_point=%d all_ranks_arrived=%d timeout_us=%" PRIu64
            " independent_batches=%" PRId64 " " DURATION_FORMAT,
            file->storage.user_filename, request->trigger, request->is_at_point,
            state == COMMIT_SUCCEEDED, request->timeout_ns / NS_PER_MICROSECOND, wait.batch_count,
            DURATION_SINCE(wait.start_time));
    if (!request->source)
        file->flush_points.has_missed =
            !request->is_at_point && (file->flush_points.has_missed || state != COMMIT_SUCCEEDED);
    return state == COMMIT_SUCCEEDED;
}

/* After a failure each rank writes its extents again, and so learns whether they were affected. */
static void write_collectively(struct adio_file *file, bool must_sync, const char *trigger)
{
    struct waiter waiter = {.comm = &file->comm};
    struct layout *file_layout;
    struct transfer transfer;
    struct stream *stream = &transfer.stream;
    file_begin_transfer(file, &transfer);
    transfer.cache = NULL;
    transfer.writing = transfer.collective = true;
    transfer.has_exclusive_access =
        !file->pending.unfinished && !file->comm.context->may_have_threads;
    bool has_snapshot = cache_take_snapshot(&file->cache, must_sync, &file_layout, &stream->layout);
    transfer.rmw_allowed = has_snapshot;
    if (!has_snapshot)
        DEBUG_LOG(DEBUG_CACHE,
                  "flush: file=%s trigger=%s extents=0: another thread has the snapshot",
                  file->storage.user_filename, trigger);
    if (file_layout) {
        transfer.shape = *layout_get_shape(file_layout);
        transfer.view = (struct tiling){file_layout, 0, transfer.shape.high};
        stream->memory = (struct tiling){stream->layout, 0, layout_get_shape(stream->layout)->high};
        stream->size = transfer.shape.size;
    }
    for (enum step step; (step = two_phase_step(&transfer)) != STEP_DONE;)
        if (step == STEP_BLOCKED)
            transfer_poll_wait(&transfer, &waiter);
        else
            waiter_finish(&waiter);
    waiter_finish(&waiter);
    stream_close(stream);
    if (must_sync) {
        storage_sync_for_peers(&file->storage, &transfer.error);
        reduce_error(&file->comm, &transfer.error);
    }
    if (has_snapshot)
        cache_finish_snapshot(&file->cache, file_layout && !transfer.error.class, trigger);
    layout_release(file_layout);
}

static bool is_flushed(int flags)
{
    return flags >= 0 && (flags & (COMMIT_HAS_EXTENTS | COMMIT_IS_BUSY)) == COMMIT_HAS_EXTENTS;
}

/*
 * The one entry to a collective flush. The caller has a claim, or is in a collective call. If no
 * rank has a collective transfer in progress, all have started the same number of them, and this
 * can be the next. Returns the commit's flags, or -1. The caller flushes any remaining extents.
 */
static int flush_collectively(struct adio_file *file, struct flush_request request)
{
    ASSERT(!mutex_is_any_held(0));
    if ((file->pending.unfinished_collectives && !request.is_at_point) ||
        lock_is_required(&file->lock, true))
        return -1;
    ENTER_INTERNAL_SCOPE();
    request.was_paused = progress_pause(true);
    cache_is_flushing = true;
    int flags = (int)request.committed_flags;
    /* A rank that still stepped other transfers could block on another thread's snapshot. */
    if (flags)
        reduce_error(&file->comm, &(struct error){.class = MPI_SUCCESS});
    else
        flags = wait_for_commit(file, &request) ? (int)file->commit.flags : -1;
    if (is_flushed(flags) && request.source)
        independent_buffer_chunk(request.source);
    if (is_flushed(flags))
        write_collectively(file, flags & COMMIT_NEEDS_SYNC, request.trigger);
    cache_is_flushing = false;
    progress_pause(request.was_paused);
    return flags;
}

/*
 * The other ranks are sure to come, so only the age of the data limits the wait. A commit with a
 * rank that is flushing on its way to this call does not end it.
 */
int file_flush_at_point(struct adio_file *file, const char *trigger)
{
    int64_t remaining_ns =
        MAX_AGE_AT_POINT_NANOSECONDS - (int64_t)cache_get_dirty_age(&file->cache);
    struct flush_request request = {
        .trigger = trigger,
        .timeout_ns = scale_timeout(file, max64(remaining_ns, MAX_TIMEOUT_NANOSECONDS)),
        .is_at_point = true};
    int flags;
    do
        flags = flush_collectively(file, request);
    while (flags >= 0 && (flags & COMMIT_MAY_LEAVE));
    return flags;
}

/* Ends the claim. `handle` may be NULL. */
static void flush_claimed(struct cache_handle *handle, enum flush_mode mode, const char *trigger)
{
    if (!handle)
        return;
    int64_t extent_count = cache_count_aggregable_extents(handle);
    uint64_t timeout_ns =
        mode != FLUSH_COLLECTIVE ? get_timeout(get_file(handle), extent_count) : 0;
    if (extent_count)
        flush_collectively(get_file(handle),
                           (struct flush_request){.trigger = trigger, .timeout_ns = timeout_ns});
    cache_unclaim(handle);
}

void file_flush_dirty_files(enum flush_mode mode, const char *trigger)
{
    uint64_t cursor = 0;
    for (struct cache_handle *handle; !cache_is_flushing && (handle = cache_claim_next(&cursor));)
        flush_claimed(handle, mode, trigger);
    cache_flush(trigger);
}

/* A Test call must not wait. If no commit succeeds before the deadline, the write is independent.
 */
static void poll_request(struct transfer *transfer)
{
    struct cache_handle *handle = cache_claim(transfer->cache->cache);
    struct flush_request request = {.trigger = "MPI_Test", .source = transfer};
    bool has_flushed = handle && is_flushed(flush_collectively(get_file(handle), request));
    if (handle)
        cache_unclaim(handle);
    if (has_flushed) /* for extents that another thread's snapshot has excluded */
        cache_flush_file(transfer->cache, request.trigger);
    else
        poller_pause(&(struct poller){0}); /* a rank that is missing may need this processor */
    uint64_t now = clock_nanoseconds();
    if (has_flushed || !transfer->flush_deadline_ns)
        transfer->flush_deadline_ns =
            now + get_timeout(get_file(transfer->cache), transfer->shape.extent_count);
    transfer->flushes_collectively = now < transfer->flush_deadline_ns;
}

void file_flush_for_transfer(struct transfer *transfer, enum flush_trigger trigger)
{
    static const char *const names[] = {"full cache", "extent limit", "MPI_Wait"};
    bool may_wait =
        !transfer->in_background || (transfer->flushes_collectively && !transfer->polled);
    if (trigger == FLUSH_FULL_CACHE && may_wait) {
        file_flush_all(FLUSH_WAIT_FOR_PEERS, names[trigger]);
    } else if (trigger == FLUSH_FULL_CACHE) {
        cache_flush(names[trigger]);
    } else if (trigger == FLUSH_REQUEST && transfer->polled) {
        poll_request(transfer);
    } else {
        if (trigger == FLUSH_REQUEST)
            independent_buffer_chunk(transfer);
        if (may_wait)
            flush_claimed(cache_claim(transfer->cache->cache), FLUSH_WAIT_FOR_PEERS,
                          names[trigger]);
        cache_flush_file(transfer->cache, names[trigger]);
    }
}

int file_start_cache(struct adio_file *file, bool intercepts_mpi, bool job_has_other_nodes,
                     struct error *error)
{
    struct storage *storage = &file->storage;
    struct hints *hints = &file->hints;
    bool is_default = hints->source[HINT_WRITE_BEHIND] == SOURCE_DEFAULT;
    bool is_between_nodes =
        storage->nodes > 1 || (job_has_other_nodes && !storage_is_local(storage));
    bool is_requested =
        is_default ? storage->cached || is_between_nodes : hints->value[HINT_WRITE_BEHIND];
    /* A writer needs the hook to cache RLIMIT_FSIZE. */
    bool intercepts_libc =
        (is_requested || storage->cached || storage->access != O_RDONLY) && cache_intercept_libc();
    if (is_default ? storage->cached : is_requested)
        storage->read_ahead_mode = READ_AHEAD_ON;
    else if (is_requested && storage->access == O_RDONLY)
        storage->read_ahead_mode = READ_AHEAD_FORWARD;
    hints->value[HINT_WRITE_BEHIND] = is_requested && intercepts_libc && intercepts_mpi;
    storage->write_behind = is_requested;
    visibility.caching_handles += is_requested; /* even if only the other ranks ever read */

    /* A collective flush needs a cache on every rank, and so an open file. */
    bool is_open_on_all = !file->two_phase.deferred && !hints->value[HINT_NO_INDEP_RW];
    bool aggregates_requests = file->comm.may_stall && !file_comm_is_one_node(&file->comm);
    if (!(is_requested || aggregates_requests) || storage->access == O_RDONLY ||
        file->comm.context->size == 1 || !is_open_on_all)
        return error->class;
    file->cache.can_flush_collectively = true;
    file->cache.rank_count = file->comm.context->size;
    return error->class ? error->class : cache_attach(&file->cache, error);
}

void file_prepare_flushes(struct adio_file *file, bool allows_points, bool may_have_threads,
                          struct error *error)
{
    if (!file->cache.can_flush_collectively)
        return;
    uint64_t start_time = clock_nanoseconds();
    if (file->comm.context->size > MAX_UNMEASURED_RANKS && !reduce_error(&file->comm, error))
        file->commit.reduction_ns =
            (uint64_t)min64((int64_t)(clock_nanoseconds() - start_time), MAX_TIMEOUT_NANOSECONDS);
    if (allows_points && file->storage.write_behind && !error->class)
        flush_points_start(file, may_have_threads);
}

void file_begin_collective(struct adio_file *file, enum flush_mode mode)
{
    if (mode == FLUSH_AT_POINT && file->comm.context->size > 1)
        flush_points_enter_call(file->comm.context->mpi_comm, true, "collective file call");
    if (file->comm.context->size > 1)
        file_flush_all(mode, "collective file call");
    if (file->cache.can_flush_collectively)
        cache_enter_collective(&file->cache);
    if (cache_mode(&file->cache) == CACHE_IMMEDIATE) /* this rank may read for the others */
        storage_invalidate(&file->storage);
}

void file_end_collective(struct adio_file *file, bool may_have_written)
{
    if (file->cache.can_flush_collectively)
        file->cache.collective_call_count--;
    if (may_have_written && file->comm.context->size > 1)
        visibility_acquire_for_group(file->comm.context);
}

struct flush_state {
    unsigned flags;
    bool is_revoked;
    int64_t commit_count; /* that have succeeded, or have a message in flight */
};

static void combine_flush_states(void *lower, const void *higher)
{
    struct flush_state *accumulator = lower;
    const struct flush_state *operand = higher;
    accumulator->flags |= operand->flags;
    accumulator->is_revoked |= operand->is_revoked;
    accumulator->commit_count = max64(accumulator->commit_count, operand->commit_count);
}

static void flush_after_reduction(struct adio_file *file, bool is_closing, const char *trigger,
                                  struct error *error)
{
    struct waiter waiter = {.comm = &file->comm};
    struct commit *commit = &file->commit;
    struct flush_state all = {get_local_flags(file), commit->is_revoked,
                              commit->success_count + commit->has_polled};
    if (reduce_record(&file->comm, &all, sizeof all, combine_flush_states, error))
        return;
    /* A commit that succeeds leaves no message for the next file that has these tags. */
    while (is_closing && !all.is_revoked && commit->success_count < all.commit_count &&
           commit_poll(commit, &file->comm, 0) != COMMIT_FAILED)
        waiter_poll(&waiter);
    waiter_finish(&waiter);
    if (all.flags & COMMIT_HAS_EXTENTS)
        flush_collectively(
            file, (struct flush_request){.trigger = trigger, .committed_flags = all.flags});
}

void file_quiesce(struct adio_file *file, bool is_closing, struct error *error)
{
    const char *trigger = is_closing ? "close" : "sync, resize, seek or set_atomicity";
    struct error local_error;
    local_error.class = MPI_SUCCESS;
    progress_drain(&file->pending);
    if (is_closing)
        flush_points_stop(file);
    if (file->cache.can_flush_collectively) {
        cache_enter_collective(&file->cache);
        flush_after_reduction(file, is_closing, trigger, &local_error);
    }
    if (file->storage.is_open)
        cache_attach(&file->cache, &local_error);
    /* PnetCDF's independent mode has a handle on MPI_COMM_SELF beside the collective one. */
    file->cache.is_closing = is_closing;
    if (file->cache.cache && !file->cache.can_flush_collectively)
        flush_claimed(cache_claim(file->cache.cache), FLUSH_WAIT_FOR_PEERS, trigger);
    cache_flush_file(&file->cache, trigger);
    if (file->comm.context->size > 1)
        file_flush_all(FLUSH_COLLECTIVE, trigger);
    storage_flush(&file->storage, error);
    deferred_error_report(&file->storage.deferred_error, error);
    if (local_error.class)
        error_set(error, local_error.class, "%s", local_error.text);
}
