/* value.c - add to the value that LOCK_POINTER carries. */
#include "adio/comm/wait.h"
#include "adio/lock/backend.h"
#include <errno.h>
#include <inttypes.h>

static int check_addition(struct lock_addition *addition, int64_t value)
{
    if (addition->amount < 0 && value != addition->previous)
        return ECANCELED;
    addition->previous = value;
    bool overflows = __builtin_add_overflow(value, addition->amount, &value) ||
                     __builtin_add_overflow(value, addition->base, &value);
    return overflows ? EOVERFLOW : 0;
}

/* Within a node, compare-and-swap replaces the lock. */
static int add_in_memory(_Atomic int64_t *value, struct lock_addition *addition)
{
    int64_t expected = atomic_load_explicit(value, memory_order_relaxed);
    int errnum;
    while (!(errnum = check_addition(addition, expected)) &&
           !atomic_compare_exchange_weak(value, &expected, expected + addition->amount)) {
    }
    return errnum;
}

/* If the value file cannot be written, the value stays as it was. */
static int add_under_lock(struct file_locks *locks, struct lock_addition *addition,
                          struct error *error)
{
    struct lock *lock = &locks->locks[LOCK_POINTER];
    struct lock_request request = {.id = LOCK_POINTER, .high = 1, .writing = addition->amount != 0};
    struct waiter waiter = {.comm = locks->comm};
    while (!lock_try_acquire(locks, &request, error))
        waiter_poll(&waiter);
    waiter_finish(&waiter);
    int errnum = error->class ? EIO : check_addition(addition, lock->value);
    int64_t value = lock->value + (errnum ? 0 : addition->amount);
    if (!error->class && locks->is_value_file_open)
        value_file_store(locks, value, request.leased, error);
    if (!error->class)
        lock->value = value;
    addition->is_leased = request.leased;
    lock_release(locks, &request, error);
    return error->class ? EIO : errnum;
}

int lock_add_to_value(struct file_locks *locks, struct lock_addition *addition, struct error *error)
{
    int errnum;
    if (locks->comm->context->size == 1)
        return add_in_memory(&locks->local_sum, addition);
    if (file_comm_is_one_node(locks->comm)) {
        cache_flush("shared pointer"); /* the addition orders ranks, as a lock does */
        errnum = add_in_memory(&locks->comm->memory->lock_value, addition);
        visibility_acquire();
    } else {
        errnum = error->class ? EIO : add_under_lock(locks, addition, error);
    }
    if (!errnum)
        atomic_fetch_add_explicit(&locks->local_sum, addition->amount, memory_order_relaxed);
    LOG_LOCK(&locks->locks[LOCK_POINTER], "add: previous=%" PRId64 " amount=%" PRId64 " errno=%d",
             addition->previous, addition->amount, errnum);
    return errnum;
}
