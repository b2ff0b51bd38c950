/* buffer_io.c - move a staging buffer or an aggregator's buffer to or from the file. */
#include "adio/collective/buffer_io.h"
#include "adio/base/arithmetic.h"
#include "adio/storage/strided_write.h"

/* As much from `low` on as one call takes, with the buffer's address there. */
static struct io get_next_call(const struct buffer_io *io, uintptr_t base, int64_t low,
                               int64_t high)
{
    int64_t end = min64(high, get_block_end(io->domains, low));
    int64_t capacity = io->max_call_bytes - low % io->domains->block % io->max_call_bytes;
    return (struct io){.buffer = (char *)(base + (uintptr_t)low),
                       .offset = schedule_get_file_offset(io->domains, low),
                       .size = min64(end - low, capacity)};
}

void buffer_io_write(struct buffer_io *io, const struct filled_buffer *buffer)
{
    struct storage *storage = io->batch.storage;
    struct error *error = io->batch.error;
    for (int64_t low = buffer->low; low < buffer->high && !error->class;) {
        struct io call = get_next_call(io, buffer->base, low, buffer->high);
        struct coverage coverage = buffer->coverage;
        coverage.origin += call.offset - low;
        call.writing = true;
        if (coverage_is_full(&buffer->coverage, low, low + call.size)) {
            io_batch_add(&io->batch, call);
            io->written += call.size;
        } else if (storage_prepare(storage, true, error) == MPI_SUCCESS) {
            io->written += strided_write_covered(
                storage, &coverage, call.offset, call.offset + call.size,
                (uintptr_t)call.buffer - (uintptr_t)call.offset, io->rmw_allowed, error);
        }
        low += call.size;
    }
}

void buffer_io_read(struct buffer_io *io, uintptr_t base, int64_t low, int64_t high)
{
    while (low < high) {
        struct io call = get_next_call(io, base, low, high);
        int64_t skipped = max64(io->low - call.offset, 0);
        low += call.size;
        call.size = min64(call.size, io->high - call.offset) - skipped;
        if (call.size <= 0)
            continue;
        call.buffer += skipped;
        call.offset += skipped;
        io_batch_add(&io->batch, call);
    }
}

/* Each node requests its extents of a range, and the first request has read most of it. */
static void read_range(struct buffer_io *io, uintptr_t base, int64_t low, int64_t high,
                       const struct coverage *loaded)
{
    const int64_t block = 1 << READ_BLOCK_SHIFT;
    if (loaded) {
        low -= (low - loaded->origin) % block;
        high = low + round_down(high - low + block - 1, block);
        while (low < high && coverage_is_full(loaded, low, low + block))
            low += block;
        while (low < high && coverage_is_full(loaded, high - block, high))
            high -= block;
        coverage_mark_runs(loaded, &(struct run){low, high - low, 0, 1}, 1);
        high = min64(high, loaded->origin + io->domains->domain);
    }
    buffer_io_read(io, base, low, high);
}

void buffer_io_read_runs(struct buffer_io *io, uintptr_t base, const struct run *runs, size_t count,
                         const struct coverage *loaded)
{
    int64_t max_gap = storage_get_call_bytes(io->batch.storage);
    int64_t low = runs->offset, high = low;
    for (const struct run *run = runs; run < runs + count; run++) {
        int64_t group_count = run->stride - run->length <= max_gap ? run->count : 1;
        for (int64_t i = 0; i < run->count; i += group_count) {
            int64_t offset = run->offset + i * run->stride;
            if (offset - high > max_gap) {
                read_range(io, base, low, high, loaded);
                low = offset;
            }
            high = offset + (group_count - 1) * run->stride + run->length;
        }
    }
    read_range(io, base, low, high, loaded);
}
