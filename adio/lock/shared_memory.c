/*
 * shared_memory.c - the queue of a node's requests, and the back end that needs nothing else.
 *
 * Lamport's bakery algorithm, for ranges: a request takes a ticket, and waits for the lower tickets
 * that it conflicts with.
 */
#include "adio/lock/backend.h"

#define TICKET_PENDING UINT64_MAX

_Static_assert((int)LOCK_COUNT == (int)SHARED_LOCK_REQUESTS, "each lock has a queue");

static struct shared_lock_request *get_slot(const struct lock *lock, int member)
{
    return &lock->file->comm->memory->members[member].lock_requests[lock->id];
}

static uint64_t take_ticket(const struct lock *lock, struct lock_range range)
{
    const struct file_comm *comm = lock->file->comm;
    struct shared_lock_request *slot = get_slot(lock, comm->member);
    slot->ticket = TICKET_PENDING;
    atomic_store_explicit(&slot->low, range.low, memory_order_release);
    atomic_store_explicit(&slot->high, range.high, memory_order_release);
    atomic_store_explicit(&slot->writing, range.is_exclusive, memory_order_release);
    uint64_t ticket = atomic_fetch_add(&comm->memory->tickets, 1) + 1;
    atomic_store_explicit(&slot->ticket, ticket, memory_order_release);
    return ticket;
}

/*
 * A slot that changes while it is read has been released, so a torn read only costs a retry. A
 * member that has been passed can only take a higher ticket, so the search resumes where it ended.
 */
bool node_queue_try_pass(const struct lock *lock, struct lock_request *request,
                         struct lock_range range)
{
    int member_count = lock->file->comm->members;
    if (member_count == 1) /* entering the lease has excluded the other threads */
        return true;
    if (!request->ticket) {
        request->ticket = take_ticket(lock, range);
        request->passed_members = 0;
    }
    for (; request->passed_members < member_count; request->passed_members++) {
        const struct shared_lock_request *other = get_slot(lock, request->passed_members);
        uint64_t ticket = other->ticket;
        if (ticket == TICKET_PENDING ||
            (ticket && ticket < request->ticket && (range.is_exclusive || other->writing) &&
             other->low < range.high && range.low < other->high))
            return false;
    }
    return true;
}

void node_queue_leave(const struct lock *lock, struct lock_request *request)
{
    if (request->ticket)
        atomic_store_explicit(&get_slot(lock, lock->file->comm->member)->ticket, 0,
                              memory_order_release);
    request->ticket = 0;
}

/* A lock orders ranks, so it flushes the caches and revalidates them. */
static enum lock_result try_ticket(struct lock *lock, struct lock_request *request,
                                   struct error *error)
{
    struct lock_range range = {request->low, request->high, .is_exclusive = request->writing};
    (void)error;
    if (!request->ticket)
        cache_flush("lock");
    return node_queue_try_pass(lock, request, range) ? LOCK_GRANTED : LOCK_PENDING;
}

/* lock_release has left the queue. */
static void revalidate_caches(struct lock *lock, struct error *error)
{
    (void)lock, (void)error;
    visibility_acquire();
}

const struct lock_backend lock_backend_shared_memory = {
    .name = "shared_memory", .try_acquire = try_ticket, .release = revalidate_caches};
