/*
 * staging.c - the ranks of a node walk through the file together, a chunk at a time.
 *
 * A rank that has an error goes on contributing nothing, so that the others never wait for it.
 */
#include "adio/collective/staging.h"
#include "adio/base/arithmetic.h"
#include "adio/base/poller.h"
#include "adio/independent/transfer.h"
#include <stdlib.h>

/* A staging area passes between a rank's threads by way of the leader's process, unseen by TSan. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define TSAN_ACQUIRE(area) __tsan_acquire(area)
#define TSAN_RELEASE(area) __tsan_release(area)
#else
#define TSAN_ACQUIRE(area) ((void)0)
#define TSAN_RELEASE(area) ((void)0)
#endif

enum { CHUNK_UNKNOWN = -1, RUNS = 256 };

/* Packing a message frees the buffer, so a single writer needs just one, which stays in its cache.
 */
static int get_buffer_count(const struct staging *staging)
{
    bool packs_at_once = staging->members == 1 && staging->exchange && staging->transfer->writing;
    return packs_at_once ? 1 : STAGING_BUFFERS;
}

static int get_buffer_index(const struct staging *staging, int64_t step)
{
    return (int)(step % get_buffer_count(staging));
}

static struct step_summary *get_summary(const struct staging *staging, int member, int64_t step)
{
    return &staging->area->members[member].summaries[step % STAGING_SUMMARIES];
}

static bool has_contributed(const struct staging *staging, int member, int64_t step)
{
    return atomic_load_explicit(&staging->area->members[member].contributed, memory_order_acquire) >
           step;
}

static bool is_completed(const struct staging *staging, int64_t step)
{
    return step < 0 ||
           atomic_load_explicit(&staging->area->buffers[get_buffer_index(staging, step)].completed,
                                memory_order_acquire) > step;
}

static struct filled_buffer get_filled_buffer(const struct staging *staging, int64_t step)
{
    int buffer = get_buffer_index(staging, step);
    int64_t chunk = staging->steps[buffer].chunk;
    return (struct filled_buffer){
        .coverage = {staging->area->coverage[buffer], chunk, staging->io->domains->shift},
        .base = (uintptr_t)staging->area->data[buffer] - (uintptr_t)chunk};
}

/* A node that reads a whole chunk for itself needs no record of the holes. */
static bool needs_coverage(const struct staging *staging)
{
    return staging->transfer->writing || staging->exchange || !staging->io->reads_holes;
}

static struct next_byte find_next_local_byte(const struct staging *staging, int64_t schedule_offset)
{
    const struct transfer *transfer = staging->transfer;
    return schedule_find_next_byte(staging->io->domains, &transfer->view, transfer->position,
                                   &transfer->shape, schedule_offset);
}

void staging_start(struct staging *staging)
{
    TSAN_ACQUIRE(staging->area);
    staging->contributed = staging->submitted = staging->completed = staging->collected = 0;
    staging->schedule_offset = staging->assigned = 0;
    staging->next_local.schedule_offset = INT64_MAX;
    if (staging->size)
        staging->next_local = find_next_local_byte(staging, 0);
    if (staging->exchange)
        exchange_start(staging->exchange);
}

/* If anybody needs the very next chunk, that is the one, and the other summaries are not needed. */
static void find_next_chunk(struct staging *staging)
{
    const struct file_domains *domains = staging->io->domains;
    int64_t step = staging->contributed - 1,
            lowest = get_summary(staging, staging->member, step)->next;
    int64_t adjacent =
        get_chunk_end(domains, staging->steps[get_buffer_index(staging, step)].chunk);
    bool all_contributed = true;
    for (int member = 0; member < staging->members && lowest != adjacent && adjacent < domains->end;
         member++)
        if (has_contributed(staging, member, step))
            lowest = min64(lowest, get_summary(staging, member, step)->next);
        else
            all_contributed = false;
    if (all_contributed || lowest == adjacent)
        staging->schedule_offset = lowest;
}

/* In a read this rank must also have collected the buffer's last step, as its owner assumes. */
static bool buffer_is_free(const struct staging *staging)
{
    int64_t previous = staging->contributed - get_buffer_count(staging);
    return staging->completed > previous &&
           (staging->transfer->writing ? is_completed(staging, previous)
                                       : staging->collected > previous);
}

/* What a rank has in one block of a chunk. `lead` converts schedule offsets to file offsets. */
struct slice {
    int64_t from, bytes; /* of its stream */
    int64_t end, lead;
};

static struct slice get_slice(const struct staging *staging, const struct next_byte *first)
{
    const struct transfer *transfer = staging->transfer;
    const struct file_domains *domains = staging->io->domains;
    struct slice slice = {.from = first->from, .lead = first->offset - first->schedule_offset};
    slice.end = min64(get_chunk_end(domains, first->schedule_offset),
                      get_block_end(domains, first->schedule_offset));
    slice.bytes = tiling_count_bytes_below(
        &transfer->view, transfer->position + slice.from, transfer->stream.size - slice.from,
        add_saturating(first->offset, slice.end - first->schedule_offset));
    return slice;
}

/* Neighbouring extents share words of the coverage, so one rank marks at a time. */
static void mark(const struct staging *staging, struct coverage coverage, const struct slice *slice)
{
    const struct transfer *transfer = staging->transfer;
    atomic_bool *marking =
        &staging->area->buffers[get_buffer_index(staging, staging->contributed)].marking;
    coverage.origin += slice->lead;
    for (struct poller poller = {0}; atomic_exchange_explicit(marking, true, memory_order_acquire);)
        (void)poller_pause(&poller);
    coverage_mark_tiling(&coverage, &transfer->view, transfer->position + slice->from,
                         slice->bytes);
    atomic_store_explicit(marking, false, memory_order_release);
}

/* Ranks that start at one offset contend for its cache lines, so each starts further in and wraps.
 */
static bool copy_to_buffer(const struct staging *staging, uintptr_t base, const struct slice *slice)
{
    struct transfer *transfer = staging->transfer;
    int64_t skipped = round_down(slice->bytes / staging->members * staging->member, KIB);
    base -= (uintptr_t)slice->lead;
    if (!skipped || stream_prefers_order(&transfer->stream))
        return transfer_copy(transfer, slice->from, slice->bytes, base, false);
    return transfer_copy(transfer, slice->from + skipped, slice->bytes - skipped, base, false) &&
           transfer_copy(transfer, slice->from, skipped, base, false);
}

/* Marks this rank's bytes of the next step. In a write only those that it could copy count. */
static struct step_summary add_local_bytes(struct staging *staging)
{
    const struct transfer *transfer = staging->transfer;
    const struct file_domains *domains = staging->io->domains;
    struct filled_buffer filled = get_filled_buffer(staging, staging->contributed);
    struct next_byte *next = &staging->next_local;
    struct step_summary summary = {.low = INT64_MAX, .next = INT64_MAX};
    for (int64_t end = get_chunk_end(domains, staging->schedule_offset);
         next->schedule_offset < end && !transfer->error.class;) {
        struct slice slice = get_slice(staging, next);
        if (transfer->writing && !copy_to_buffer(staging, filled.base, &slice))
            break;
        if (needs_coverage(staging))
            mark(staging, filled.coverage, &slice);
        int64_t last = transfer->position + slice.from + slice.bytes - 1;
        summary.low = min64(summary.low, next->schedule_offset);
        summary.high = tiling_get_offset(&transfer->view, last) - slice.lead + 1;
        staging->assigned += slice.bytes;
        next->schedule_offset = INT64_MAX;
        if (staging->assigned < transfer->stream.size)
            *next = find_next_local_byte(staging, slice.end);
    }
    if (transfer->error.class)
        next->schedule_offset = INT64_MAX;
    if (next->schedule_offset != INT64_MAX)
        summary.next = get_chunk_start(domains, next->schedule_offset);
    return summary;
}

static bool contribute(struct staging *staging)
{
    int64_t step = staging->contributed;
    if (staging->schedule_offset == CHUNK_UNKNOWN)
        find_next_chunk(staging);
    if (staging->schedule_offset == CHUNK_UNKNOWN || staging->schedule_offset == INT64_MAX ||
        !buffer_is_free(staging))
        return false;
    if (staging->copies_in_order && staging->member &&
        !has_contributed(staging, staging->member - 1, step))
        return false;
    staging->steps[get_buffer_index(staging, step)] =
        (struct staging_step){.chunk = staging->schedule_offset, .first = staging->next_local};
    *get_summary(staging, staging->member, step) = add_local_bytes(staging);
    atomic_store_explicit(&staging->area->members[staging->member].contributed,
                          ++staging->contributed, memory_order_release);
    staging->schedule_offset = CHUNK_UNKNOWN;
    return true;
}

/*
 * On one node an aggregator owns the steps of its file domains. Between nodes the leader owns those
 * that it aggregates, and the next few ranks pack and send the rest round-robin.
 */
static bool is_step_owner(const struct staging *staging, int64_t step)
{
    const struct file_comm *comm = staging->transfer->comm;
    int64_t chunk = staging->steps[get_buffer_index(staging, step)].chunk;
    if (file_comm_is_one_node(comm))
        return chunk / staging->io->domains->domain % staging->aggregators->count ==
               staging->aggregators->index;
    if (!staging->exchange || staging->members == 1 ||
        exchange_get_aggregator(staging->exchange, chunk) == comm->context->leader)
        return staging->member == 0;
    return staging->member == 1 + step % min64(staging->members - 1, STAGING_BUFFERS);
}

static bool buffer_is_filled(const struct staging *staging, int64_t step,
                             struct filled_buffer *filled)
{
    *filled = get_filled_buffer(staging, step);
    filled->low = INT64_MAX;
    for (int member = 0; member < staging->members; member++) {
        if (!has_contributed(staging, member, step))
            return false;
        filled->low = min64(filled->low, get_summary(staging, member, step)->low);
        filled->high = max64(filled->high, get_summary(staging, member, step)->high);
    }
    return true;
}

static void read_covered_runs(const struct staging *staging, const struct filled_buffer *filled)
{
    struct run *runs = malloc(RUNS * sizeof *runs);
    if (!runs)
        error_no_memory(&staging->transfer->error);
    for (int64_t low = filled->low; runs && low < filled->high;) {
        size_t count = coverage_get_runs(&filled->coverage, &low, filled->high, runs, RUNS);
        if (count)
            buffer_io_read_runs(staging->io, filled->base, runs, count, NULL);
    }
    free(runs);
}

static void transfer_buffer(const struct staging *staging, const struct filled_buffer *filled)
{
    if (staging->transfer->writing)
        buffer_io_write(staging->io, filled);
    else if (staging->io->reads_holes)
        buffer_io_read(staging->io, filled->base, filled->low, filled->high);
    else
        read_covered_runs(staging, filled);
}

/* Returns whether the step's buffer was submitted. */
static bool submit_step(struct staging *staging, int64_t step)
{
    struct filled_buffer filled;
    if (!buffer_is_filled(staging, step, &filled))
        return false;
    if (filled.low >= filled.high)
        return true;
    if (!staging->exchange) {
        transfer_buffer(staging, &filled);
        staging->steps[get_buffer_index(staging, step)].last_io = staging->io->batch.started;
    } else if (!exchange_submit(
                   staging->exchange, &filled,
                   &staging->area->buffers[get_buffer_index(staging, step)].end_of_file)) {
        return false;
    }
    if (needs_coverage(staging))
        coverage_clear(&filled.coverage, filled.low, filled.high);
    return true;
}

static bool submit_next_step(struct staging *staging)
{
    for (; staging->submitted < staging->contributed; staging->submitted++) {
        int64_t chunk = staging->steps[get_buffer_index(staging, staging->submitted)].chunk;
        if (staging->exchange && !exchange_is_due(staging->exchange, chunk))
            return false;
        if (is_step_owner(staging, staging->submitted)) {
            bool completed = submit_step(staging, staging->submitted);
            staging->submitted += completed;
            return completed;
        }
    }
    return false;
}

static bool publish_completed(struct staging *staging)
{
    struct io_batch *batch = &staging->io->batch;
    int64_t before = staging->completed;
    for (; staging->completed < staging->submitted; staging->completed++) {
        int64_t step = staging->completed;
        struct staging_buffer *buffer = &staging->area->buffers[get_buffer_index(staging, step)];
        if (!is_step_owner(staging, step))
            continue;
        if (staging->exchange ? exchange_is_receiving(staging->exchange, &buffer->end_of_file)
                              : !io_batch_has_retired(
                                    batch, staging->steps[get_buffer_index(staging, step)].last_io))
            break;
        if (!staging->exchange)
            buffer->end_of_file = batch->end_of_file;
        atomic_store_explicit(&buffer->completed, step + 1, memory_order_release);
    }
    return staging->completed != before;
}

/* A schedule may pass the end of the file and then come back before it, so `size` only shrinks. */
static void collect_slice(struct staging *staging, int64_t step, const struct slice *slice)
{
    struct transfer *transfer = staging->transfer;
    int64_t found = tiling_count_bytes_below(
        &transfer->view, transfer->position + slice->from, slice->bytes,
        staging->area->buffers[get_buffer_index(staging, step)].end_of_file);
    if (found < slice->bytes)
        staging->size = slice->from + found;
    if (found)
        transfer_copy(transfer, slice->from, found,
                      get_filled_buffer(staging, step).base - (uintptr_t)slice->lead, false);
}

static bool collect(struct staging *staging)
{
    int64_t step = staging->collected;
    if (step == staging->contributed || !is_completed(staging, step))
        return false;
    struct next_byte next = staging->steps[get_buffer_index(staging, step)].first;
    int64_t end =
        get_chunk_end(staging->io->domains, staging->steps[get_buffer_index(staging, step)].chunk);
    while (next.schedule_offset < end && !staging->transfer->error.class) {
        struct slice slice = get_slice(staging, &next);
        if (slice.from < staging->size)
            collect_slice(staging, step, &slice);
        if (slice.end == end)
            break;
        next = find_next_local_byte(staging, slice.end);
    }
    staging->collected++;
    return true;
}

static bool is_behind(const void *state, int member)
{
    const struct staging *staging = state;
    return member < staging->members && !has_contributed(staging, member, staging->contributed - 1);
}

static bool is_peer_awaited(const void *state, int rank)
{
    const struct staging *staging = state;
    return staging->exchange && exchange_awaits_rank(staging->exchange, rank);
}

/* Filling comes first, so that whoever is next in the kernel never waits for this rank's part. */
enum step staging_advance(struct staging *staging)
{
    struct transfer *transfer = staging->transfer;
    bool has_progressed = contribute(staging) || submit_next_step(staging);
    has_progressed |= publish_completed(staging);
    ASSERT(staging->completed <= staging->submitted && staging->submitted <= staging->contributed);
    if (!has_progressed && !transfer->writing)
        has_progressed = collect(staging);

    bool all_submitted =
        staging->schedule_offset == INT64_MAX && staging->submitted == staging->contributed;
    enum step others =
        staging->exchange ? exchange_step(staging->exchange, all_submitted) : STEP_DONE;
    if (has_progressed || others == STEP_PROGRESSED)
        file_comm_start_wait(transfer->comm);
    else
        file_comm_log_wait(transfer->comm,
                           (struct awaited_ranks){0, is_behind, is_peer_awaited, staging});
    if (!all_submitted || others != STEP_DONE || staging->completed < staging->contributed ||
        (!transfer->writing && staging->collected < staging->contributed))
        return has_progressed || others == STEP_PROGRESSED ? STEP_PROGRESSED : STEP_BLOCKED;
    TSAN_RELEASE(staging->area);
    transfer->bytes_transferred = transfer->writing ? staging->assigned : staging->size;
    return STEP_DONE;
}
