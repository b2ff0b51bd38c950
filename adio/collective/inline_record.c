/* inline_record.c - the fast path of an ordered write, for records such as those of a log. */
#include "adio/collective/inline_record.h"
#include "adio/collective/two_phase.h"
#include "adio/comm/wait.h"
#include "adio/independent/transfer.h"
#include "adio/storage/storage.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_RECORD_BYTES = 1024, MAX_WRITE_BYTES = 16 * 1024 };

struct inline_bytes {
    int64_t size;
    char bytes[MAX_RECORD_BYTES];
};
_Static_assert(INLINE_RECORD_OFFSET + sizeof(struct inline_bytes) <= RECORD_SIZE,
               "it fits a mailbox");

struct inline_record inline_record_submit(const struct transfer *transfer, int64_t origin,
                                          int64_t etype_size)
{
    const struct two_phase *collective = transfer->two_phase;
    const struct stream *stream = &transfer->stream;
    const int64_t *hints = collective->storage->hints->value;
    if (origin < 0 || !transfer->writing || !collective->comm->memory ||
        lock_is_required(transfer->lock, true) || !file_comm_is_one_node(collective->comm) ||
        stream->size > MAX_RECORD_BYTES || (stream->size && !stream->contiguous) ||
        hints[HINT_CB_WRITE] == SWITCH_DISABLE || !hints[HINT_COLLECTIVE_BUFFERING] ||
        transfer->error.class)
        return (struct inline_record){.origin = -1};
    struct inline_bytes *local =
        (void *)(file_comm_get_next_record(collective->comm) + INLINE_RECORD_OFFSET);
    local->size = stream->size;
    if (stream->size)
        memcpy(local->bytes, stream->contiguous, (size_t)stream->size);
    return (struct inline_record){origin, etype_size};
}

void inline_record_combine(struct inline_record *lower, const struct inline_record *higher)
{
    if (lower->origin != higher->origin || lower->etype_size != higher->etype_size)
        lower->origin = -1;
}

void inline_record_adopt(struct transfer *transfer, const struct inline_record *all,
                         int64_t first_etype, int64_t etypes)
{
    int64_t offset;
    if (all->origin < 0 || etypes > MAX_WRITE_BYTES || etypes * all->etype_size > MAX_WRITE_BYTES ||
        __builtin_mul_overflow(first_etype, all->etype_size, &offset) ||
        offset > INT64_MAX - MAX_WRITE_BYTES - all->origin)
        return;
    transfer->is_inline = etypes > 0;
    transfer->inline_offset = all->origin + offset;
}

static void concatenate_and_write(struct transfer *transfer)
{
    struct two_phase *collective = transfer->two_phase;
    char *concatenated = malloc(MAX_WRITE_BYTES);
    if (!concatenated) {
        error_no_memory(&transfer->error);
        return;
    }
    int64_t size = 0;
    for (int member = 0; member < collective->comm->members; member++) {
        const struct inline_bytes *operand =
            (const void *)(file_comm_get_record(collective->comm, member) + INLINE_RECORD_OFFSET);
        memcpy(concatenated + size, operand->bytes, (size_t)operand->size);
        size += operand->size;
    }
    if (storage_prepare(collective->storage, true, &transfer->error) == MPI_SUCCESS)
        storage_write(collective->storage, concatenated, transfer->inline_offset, size,
                      &transfer->error);
    free(concatenated);
    storage_flush(collective->storage, &transfer->error);
}

void inline_record_write(struct transfer *transfer)
{
    if (transfer->two_phase->aggregators.index == 0)
        concatenate_and_write(transfer);
    if (reduce_error(transfer->comm, &transfer->error) == MPI_SUCCESS)
        transfer->bytes_transferred = transfer->stream.size;
}
