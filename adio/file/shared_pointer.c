/*
 * shared_pointer.c - the file pointer that all ranks share.
 *
 * The pointer is base + sum. The sum is of all amounts that independent calls have added, and is
 * the value of LOCK_POINTER. Each rank has a copy of the base, which only collective calls change.
 * They get the sum by a reduction of the ranks' local sums. So they need no lock and no sidecar
 * file, and a rank that returns from one early cannot affect a rank that is still in it.
 */
#include "adio/file/shared_pointer.h"
#include "adio/comm/wait.h"
#include <errno.h>
#include <inttypes.h>

static int report_overflow(int64_t position, int64_t amount, struct error *error)
{
    return error_set(error, MPI_ERR_ARG,
                     "the shared file pointer would overflow: position %" PRId64 " + %" PRId64
                     " etypes",
                     position, amount);
}

int shared_pointer_advance(struct adio_file *file, int64_t amount, int64_t *old_position,
                           struct error *error)
{
    struct lock_addition addition = {.amount = amount, .base = file->shared_pointer_base};
    int errnum = lock_add_to_value(&file->lock, &addition, error);
    if (errnum == EOVERFLOW)
        report_overflow(shared_pointer_get_position(file, addition.previous), amount, error);
    else if (!errnum)
        *old_position = shared_pointer_get_position(file, addition.previous);
    if (addition.is_leased) /* a write that waits for a slow server would end the lease */
        cache_expect_burst(&file->cache);
    return error->class;
}

void shared_pointer_end_transfer(struct adio_file *file, int64_t size)
{
    if (size < LONG_EXTENT_BYTES && !storage_is_local(&file->storage))
        file->lock.locks[LOCK_POINTER].lease.last_use_ns = clock_nanoseconds();
}

/* If this fails too the pointer stays, and the call's first error is the one to report. */
void shared_pointer_undo_advance(struct adio_file *file, int64_t old_position, int64_t amount)
{
    struct error ignored = {.class = MPI_SUCCESS};
    struct lock_addition addition = {.amount = -amount, .base = file->shared_pointer_base};
    if (!__builtin_sub_overflow(old_position + amount, addition.base, &addition.previous))
        (void)lock_add_to_value(&file->lock, &addition, &ignored);
}

int64_t shared_pointer_get_local_sum(const struct adio_file *file)
{
    return file->lock.local_sum;
}

int64_t shared_pointer_get_position(const struct adio_file *file, int64_t sum)
{
    return file->shared_pointer_base + sum;
}

void shared_pointer_set(struct adio_file *file, int64_t sum, int64_t position)
{
    file->shared_pointer_base = position - sum;
}

struct prefix_record {
    int64_t sum;
    struct inline_record inline_record;
};
_Static_assert(sizeof(struct prefix_record) <= INLINE_RECORD_OFFSET,
               "inline data follows the record in a mailbox");

static void combine_prefix_records(void *lower, const void *higher)
{
    struct prefix_record *accumulator = lower;
    const struct prefix_record *operand = higher;
    accumulator->sum += operand->sum;
    inline_record_combine(&accumulator->inline_record, &operand->inline_record);
}

int shared_pointer_prefix_sum(struct adio_file *file, struct prefix_sum *sum, struct error *error)
{
    struct prefix_record record = {shared_pointer_get_local_sum(file), sum->inline_record};
    struct reduction amounts = {.error = error,
                                .record = &record,
                                .size = sizeof record,
                                .combine = combine_prefix_records,
                                .needs_prefix_sum = true,
                                .sum = sum->amount};
    if (reduce(&file->comm, &amounts))
        return error->class;
    int64_t start = shared_pointer_get_position(file, record.sum), end;
    if (amounts.sum == INT64_MAX || __builtin_add_overflow(record.sum, amounts.sum, &end) ||
        __builtin_add_overflow(start, amounts.sum, &end))
        return report_overflow(start, amounts.sum, error);
    sum->inline_record = record.inline_record;
    sum->start = start;
    sum->local_start = start + amounts.before;
    file->shared_pointer_base += sum->total = amounts.sum;
    return MPI_SUCCESS;
}

void shared_pointer_undo_prefix_sum(struct adio_file *file, int64_t start, int64_t total)
{
    struct error ignored = {.class = MPI_SUCCESS};
    struct reduction reduction = {.error = &ignored, .sum = shared_pointer_get_local_sum(file)};
    progress_drain_collectives(&file->pending);
    reduce(&file->comm, &reduction);
    if (shared_pointer_get_position(file, reduction.sum) == start + total)
        shared_pointer_set(file, reduction.sum, start);
}
