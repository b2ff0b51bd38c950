/* list_write.c - hand many extents at once to a driver that has the slot `start`. */
#include "adio/storage/list_write.h"
#include "adio/base/arithmetic.h"
#include "adio/drivers/request.h"
#include "adio/storage/own_writes.h"
#include <errno.h>
#include <stdlib.h>

enum { MAX_EXTENTS = 512 };

static int64_t write_extents(struct storage *storage, const struct adio_piece *extents,
                             size_t count, struct error *error)
{
    struct adio_request request = {.pieces = extents, .count = count, .writing = true};
    uint64_t started = stats_get_timestamp(storage->stats);
    int64_t end = 0;
    for (size_t i = 0; i < count; i++)
        end = max64(end, extents[i].offset + extents[i].size);
    int errnum = exceeds_size_limit(end) ? EFBIG : request_run(&storage->handle, &request);
    own_writes_disable();
    stats_add(&storage->stats->counters.filesystem_calls, 1);
    stats_add_time(&storage->stats->counters.filesystem_nanoseconds, started);

    /* Accounts for it as for the extent in which it ended, so that an error names the right byte.
     */
    struct io last = {.writing = true, .done = request.done, .error = errnum};
    for (; count > 1 && last.done >= extents->size; count--)
        last.done -= extents++->size;
    last.offset = extents->offset;
    storage_retire(storage, &last, error);
    return request.done;
}

int64_t list_write(struct storage *storage, const struct run *runs, size_t count,
                   const char *packed, uintptr_t base, struct error *error)
{
    struct adio_piece *extents = malloc(MAX_EXTENTS * sizeof *extents);
    if (!extents) {
        error_no_memory(error);
        return 0;
    }
    size_t extent_count = 0;
    int64_t done = 0;
    uintptr_t next = (uintptr_t)packed;
    for (const struct run *run = runs; run < runs + count; run++) {
        for (int64_t i = 0; i < run->count && !error->class; i++, next += (uintptr_t)run->length) {
            int64_t offset = run->offset + i * run->stride;
            char *bytes = (char *)(packed ? next : base + (uintptr_t)offset);
            extents[extent_count++] = (struct adio_piece){bytes, offset, run->length};
            if (extent_count == MAX_EXTENTS) {
                done += write_extents(storage, extents, extent_count, error);
                extent_count = 0;
            }
        }
    }
    if (extent_count)
        done += write_extents(storage, extents, extent_count, error);
    free(extents);
    return done;
}
