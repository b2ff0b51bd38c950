/*
 * queue.c - split an entry into system calls and resume it until it finishes, on any back end.
 *
 * A task submits the parts, never the caller. io_uring cancels a request when the submitting thread
 * exits, and makes that thread's system calls fail with EINTR. io_submit blocks without O_DIRECT.
 */
#include "adio/base/arithmetic.h"
#include "adio/base/mutex.h"
#include "adio/queue/backend.h"
#include "adio/runtime/task.h"
#include <errno.h>
#include <unistd.h>

enum { MAX_PART_BYTES = 1 << 30 };
#define RESULT_PENDING INT64_MIN

struct queue {
    const struct queue_backend *backend;
    atomic_bool is_created;
    atomic_int part_count; /* in the submission list or in the kernel */
};

static struct queue queues[] = {
    [QUEUE_URING] = {.backend = &uring_backend}, [QUEUE_AIO] = {.backend = &aio_backend}};

/* Guards the submission list, and the creation of a back end. */
static struct mutex list_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct queue_entry *list_head, **list_tail = &list_head;

static atomic_bool is_submit_task_stalled; /* it has timed out, and has not run since */
static void submit_parts(void);
static struct task submit_task = {.run = submit_parts};

const char *queue_get_name(enum queue_kind kind)
{
    static const char *const names[] = {"io_uring", "libaio", "plain"};
    return names[kind];
}

static bool create_queue(struct queue *queue)
{
    if (!queue->is_created && queue->backend->create) {
        mutex_lock(&list_mutex);
        queue->is_created = queue->is_created || queue->backend->create();
        mutex_unlock(&list_mutex);
    }
    return queue->is_created;
}

struct queue *queue_acquire(enum queue_kind requested)
{
    for (enum queue_kind kind = requested; kind < QUEUE_SYNCHRONOUS; kind++)
        if (create_queue(&queues[kind]) && task_register(&submit_task))
            return &queues[kind];
    return NULL;
}

enum queue_kind queue_get_kind(const struct queue *queue)
{
    return queue ? (enum queue_kind)(queue - queues) : QUEUE_SYNCHRONOUS;
}

enum queue_kind queue_find_available(enum queue_kind requested)
{
    return queue_get_kind(queue_acquire(requested));
}

bool queue_is_available(enum queue_kind kind)
{
    return queue_find_available(kind) == kind;
}

/* Aligned blocks use direct_fd. The unaligned head and tail go through the page cache. */
static struct io_part get_next_part(struct queue_entry *entry)
{
    struct io_part part = {entry->fd, entry->buffer + entry->done, entry->offset + entry->done, 0};
    int64_t size = min64(entry->size - entry->done, MAX_PART_BYTES);
    entry->is_direct = false;
    if (entry->direct_fd >= 0) {
        int64_t mask = entry->direct_alignment - 1, head = -part.offset & mask;
        bool congruent = (((uintptr_t)part.buffer - (uintptr_t)part.offset) & (uintptr_t)mask) == 0;
        if (congruent && size - head > mask) {
            entry->is_direct = head == 0;
            size = head ? head : size & ~mask;
        }
    }
    if (entry->is_direct)
        part.fd = entry->direct_fd;
    part.size = (size_t)size;
    return part;
}

static void apply_result(struct queue_entry *entry, int64_t result)
{
    if (result > 0) {
        entry->done += result;
        ASSERT(entry->done <= entry->size);
        entry->is_finished = entry->done == entry->size;
    } else if (entry->is_direct && (result == -EINVAL || result == -ENOTBLK)) {
        entry->direct_fd = -1; /* this device needs another alignment */
    } else if (result == -EINTR || result == -EAGAIN || (result == -ECANCELED && entry->queue)) {
        entry->queue = NULL; /* io_uring cancels a request if it cannot create a worker */
    } else {
        bool is_invalid = result == 0 ? entry->writing : result == -EINPROGRESS; /* means pending */
        entry->errnum = is_invalid ? EIO : (int)-result;
        entry->is_finished = true;
    }
}

void queue_complete(struct queue_entry *entry, int64_t result)
{
    int64_t previous_result = entry->result;
    ASSERT(previous_result == RESULT_PENDING);
    entry->queue->part_count--;
    entry->result = result;
}

/* Unlinks `entry`, or the first entry if that is NULL. Returns NULL if it is not in the list. */
static struct queue_entry *remove_entry(const struct queue_entry *entry)
{
    mutex_lock(&list_mutex);
    struct queue_entry **link = &list_head;
    while (entry && *link && *link != entry)
        link = &(*link)->next;
    struct queue_entry *removed = *link;
    if (removed && !(*link = removed->next))
        list_tail = link;
    mutex_unlock(&list_mutex);
    return removed;
}

/* After a rejection, the synchronous call succeeds or returns the file's own error. */
static void submit_parts(void)
{
    is_submit_task_stalled = false;
    for (struct queue_entry *entry; (entry = remove_entry(NULL));) {
        struct io_part part = get_next_part(entry);
        const struct queue_backend *backend = entry->queue->backend;
        bool writing = entry->writing;
        entry->result = RESULT_PENDING; /* publishes the part to the thread that reaps it */
        if (!backend->submit(entry, writing, &part))
            queue_complete(entry, -EAGAIN);
    }
}

/* Does nothing if the queue is full. */
static void enqueue_part(struct queue_entry *entry)
{
    struct queue *queue = entry->queue;
    if (queue->part_count >= QUEUE_DEPTH)
        queue->backend->reap(false);
    entry->result = RESULT_PENDING;
    entry->queued_ns = clock_nanoseconds();
    entry->next = NULL;
    mutex_lock(&list_mutex);
    if ((entry->is_queued = queue->part_count < QUEUE_DEPTH)) {
        queue->part_count++;
        *list_tail = entry;
        list_tail = &entry->next;
    }
    mutex_unlock(&list_mutex);
    task_schedule(&submit_task, 0);
}

/* The timeout prevents a deadlock if the caller is the only worker and no other can be created. */
static bool poll_part(struct queue_entry *entry)
{
    if (entry->result == RESULT_PENDING)
        entry->queue->backend->reap(false);
    if (entry->result == RESULT_PENDING && clock_nanoseconds() - entry->queued_ns > NS_PER_SECOND &&
        remove_entry(entry)) {
        is_submit_task_stalled = true;
        task_schedule(&submit_task, 0);
        queue_complete(entry, -EAGAIN);
    }
    return entry->result != RESULT_PENDING;
}

bool queue_advance(struct queue_entry *entry)
{
    if (entry->is_queued) {
        if (!poll_part(entry))
            return false;
        entry->is_queued = false;
        apply_result(entry, entry->result);
    }
    while (!entry->is_finished && (!entry->queue || is_submit_task_stalled)) {
        struct io_part part = get_next_part(entry);
        ssize_t result = entry->writing ? pwrite(part.fd, part.buffer, part.size, part.offset)
                                        : pread(part.fd, part.buffer, part.size, part.offset);
        apply_result(entry, result < 0 ? -errno : result);
    }
    if (!entry->is_finished)
        enqueue_part(entry);
    return entry->is_finished;
}

void queue_wait(struct queue *queue)
{
    if (queue && queue->part_count)
        queue->backend->reap(true);
}
