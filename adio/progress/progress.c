/* progress.c - each file's unfinished transfers, and the threads that step them. */
#include "adio/base/arithmetic.h"
#include "adio/base/clock.h"
#include "adio/base/mutex.h"
#include "adio/comm/wait.h"
#include "adio/independent/coalesce.h"
#include "adio/progress/background.h"
#include "adio/progress/run.h"

enum {
    ACTIVE_TRANSFERS = 32, /* of one file; the rest wait, which bounds the memory for buffers */
    BYTES_BEFORE_RETURNING = 4 * MIB /* once a transfer has finished, which may end a Wait call */
};

/* The files that have ever had a nonblocking transfer. The lock is not held during a step. */
static struct mutex registered_files_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct pending_list *registered_files;
static atomic_int all_unfinished;

/* A step may call MPI, whose progress hook then calls progress_advance again. */
static _Thread_local bool in_step;

void pending_list_init(struct pending_list *pending, struct storage *storage,
                       struct file_comm *comm)
{
    pending->storage = storage;
    pending->comm = comm;
    pending->independents.end = &pending->independents.first;
    pending->collectives.end = &pending->collectives.first;
}

/* A thread that has just finished the last transfer may still be using the list. */
void pending_list_destroy(struct pending_list *pending)
{
    if (!pending->listed)
        return;
    mutex_lock(&registered_files_mutex);
    for (struct poller poller = {0}; pending->is_running; mutex_lock(&registered_files_mutex)) {
        mutex_unlock(&registered_files_mutex);
        (void)poller_pause(&poller);
    }
    ASSERT(!pending->unfinished && !pending->arrivals);
    struct pending_list **link = &registered_files;
    while (*link != pending)
        link = &(*link)->next_listed;
    *link = pending->next_listed;
    mutex_unlock(&registered_files_mutex);
}

_Static_assert((int)HINT_QUEUE_URING == QUEUE_URING && (int)HINT_QUEUE_AIO == QUEUE_AIO &&
                   (int)HINT_QUEUE_SYNCHRONOUS == QUEUE_SYNCHRONOUS,
               "the hint's values are the queue's kinds");

static struct queue *get_hinted_queue(const struct pending_list *pending)
{
    const struct hints *hints = pending->storage->hints;
    return queue_acquire(
        queue_choose(hints->value[HINT_QUEUE], hints->source[HINT_QUEUE] != SOURCE_DEFAULT));
}

enum queue_kind pending_list_get_queue_kind(const struct pending_list *pending)
{
    return queue_get_kind(get_hinted_queue(pending));
}

static void dequeue_arrivals(struct pending_list *pending)
{
    struct transfer *oldest = NULL, *next;
    if (!atomic_load_explicit(&pending->arrivals, memory_order_relaxed))
        return;
    if (!pending->has_queue)
        pending->queue = get_hinted_queue(pending);
    pending->has_queue = true;
    for (struct transfer *each = atomic_exchange(&pending->arrivals, NULL); each; each = next) {
        next = each->next;
        each->next = oldest;
        oldest = each;
    }
    coalesce_prepare(oldest);
    for (struct transfer *each = oldest; each; each = next) {
        struct transfer_list *list =
            each->is_independent ? &pending->independents : &pending->collectives;
        next = each->next;
        each->next = NULL;
        *list->end = each;
        list->end = &each->next;
    }
}

static bool may_run(const struct transfer *transfer, enum runner runner)
{
    if (transfer->flushes_collectively && runner != RUNNER_THREAD)
        return runner != RUNNER_OTHER;
    if (transfer->flushes_collectively &&
        (!transfer->flush_deadline_ns || clock_nanoseconds() < transfer->flush_deadline_ns))
        return false;
    bool calls_mpi = transfer->comm->context->threads_call_mpi && !progress_thread_has_left_mpi();
    bool can_run_in_background = progress_thread_exists() && (!transfer->needs_mpi || calls_mpi);
    return runner == RUNNER_WAITING || runner == RUNNER_TESTING ||
           can_run_in_background == (runner == RUNNER_THREAD);
}

/*
 * A queue only hands a copy to or from a local page cache to a thread of the kernel. The
 * application's thread does that copy faster, unless a hint has named the queue. It would also
 * reorder a stream of short transfers, and so defeat the kernel's read-ahead.
 */
static struct queue *select_queue(const struct transfer *transfer, enum runner runner)
{
    const struct storage *storage = transfer->storage;
    enum hint direct = transfer->writing ? HINT_DIRECT_WRITE : HINT_DIRECT_READ;
    bool is_synchronous = ((runner != RUNNER_THREAD && storage_is_local(storage)) ||
                           (transfer->is_streaming && transfer->shape.size < MIB)) &&
                          !storage->hints->value[direct] &&
                          storage->hints->source[HINT_QUEUE] == SOURCE_DEFAULT;
    return is_synchronous ? NULL : transfer->pending->queue;
}

/* Adds the bytes transferred to *bytes. Unlinks the transfer if the step was its last. */
static enum step step_transfer(struct transfer_list *list, struct transfer **link,
                               enum runner runner, int64_t *bytes)
{
    struct transfer *transfer = *link;
    struct pending_list *pending = transfer->pending;
    int64_t before = transfer->bytes_transferred;
    transfer->polled = runner == RUNNER_TESTING;
    transfer->flushes_collectively &=
        transfer->polled || runner == RUNNER_WAITING; /* it may block */
    if (!transfer->polled)
        transfer->flush_deadline_ns = 0;
    transfer->queue = select_queue(transfer, runner);
    enum step step = transfer_step(transfer);
    *bytes += transfer->bytes_transferred - before;
    if (step != STEP_DONE)
        return step;
    if (!(*link = transfer->next))
        list->end = link;
    bool is_collective = !transfer->is_independent;
    transfer->finished(transfer);
    pending->unfinished_collectives -= is_collective;
    pending->unfinished--;
    all_unfinished--;
    return STEP_DONE;
}

static bool step_transfers(struct transfer_list *list, int limit, enum runner runner)
{
    bool has_progressed = false;
    int64_t bytes = 0;
    for (struct transfer **link = &list->first; *link && limit > 0; limit--) {
        enum step step =
            may_run(*link, runner) ? step_transfer(list, link, runner, &bytes) : STEP_BLOCKED;
        has_progressed |= step != STEP_BLOCKED;
        if (step == STEP_DONE ? bytes >= BYTES_BEFORE_RETURNING
                              : step == STEP_PROGRESSED && runner == RUNNER_TESTING)
            break;
        if (step != STEP_DONE)
            link = &(*link)->next;
    }
    return has_progressed;
}

bool progress_advance(enum runner runner)
{
    bool has_progressed = false;
    if (!all_unfinished || in_step)
        return false;
    in_step = true;
    mutex_lock(&registered_files_mutex);
    for (struct pending_list *pending = registered_files; pending; pending = pending->next_listed) {
        if (!pending->unfinished || atomic_exchange(&pending->is_running, true))
            continue;
        mutex_unlock(&registered_files_mutex);
        dequeue_arrivals(pending);
        has_progressed |= step_transfers(&pending->collectives, 1, runner);
        has_progressed |= step_transfers(&pending->independents, ACTIVE_TRANSFERS, runner);
        mutex_lock(&registered_files_mutex);
        pending->is_running = false;
    }
    mutex_unlock(&registered_files_mutex);
    in_step = false;
    return has_progressed;
}

static bool advance_while_waiting(void)
{
    return progress_advance(RUNNER_WAITING);
}

static void register_file(struct pending_list *pending)
{
    wait_set_work(advance_while_waiting);
    mutex_lock(&registered_files_mutex);
    if (!pending->listed) {
        pending->next_listed = registered_files;
        registered_files = pending;
        pending->listed = true;
    }
    mutex_unlock(&registered_files_mutex);
}

void progress_submit(struct transfer *transfer)
{
    struct pending_list *pending = transfer->pending;
    if (!pending->listed)
        register_file(pending);
    pending->unfinished_collectives += !transfer->is_independent;
    pending->unfinished++;
    all_unfinished++;
    transfer->next = pending->arrivals;
    while (!atomic_compare_exchange_weak(&pending->arrivals, &transfer->next, transfer)) {
    }
    progress_thread_wake();
}

bool progress_pause(bool paused)
{
    bool before = in_step;
    in_step = paused;
    return before;
}

bool progress_is_busy(void)
{
    return all_unfinished > 0;
}

void progress_wait_for(struct pending_list *pending, const atomic_int *count)
{
    struct waiter waiter = {pending->comm, .for_filesystem = !pending->unfinished_collectives};
    if (!*count)
        return;
    progress_thread_count_waiting(1);
    while (*count)
        if (progress_advance(RUNNER_WAITING))
            waiter_finish(&waiter);
        else
            waiter_poll(&waiter);
    progress_thread_count_waiting(-1);
    waiter_finish(&waiter);
}

void progress_drain(struct pending_list *pending)
{
    progress_wait_for(pending, &pending->unfinished);
}

void progress_drain_collectives(struct pending_list *pending)
{
    progress_wait_for(pending, &pending->unfinished_collectives);
}
