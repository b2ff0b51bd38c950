/* transfer.c - copy a transfer's bytes to and from the application's buffer. */
#include "adio/independent/transfer.h"
#include <errno.h>

static int report_copy_error(struct transfer *transfer, int errnum)
{
    struct error *error = &transfer->error;
    if (errnum == ENOMEM)
        return error_no_memory(error);
    if (errnum == EFAULT)
        return error_set(error, MPI_ERR_BUFFER, "cannot copy the GPU buffer for '%s': %s",
                         transfer->storage->user_filename,
                         stream_get_device_error(&transfer->stream));
    return error_set(error, MPI_ERR_CONVERSION, "cannot convert data for '%s': %s",
                     transfer->storage->user_filename,
                     errnum == ERANGE ? "a value does not fit the size that it is converted to"
                                      : "the representation's conversion function failed");
}

bool transfer_copy(struct transfer *transfer, int64_t from, int64_t size, uintptr_t base,
                   bool packed)
{
    struct stats *stats = transfer->storage->stats;
    uint64_t started = stats_get_timestamp(stats);
    int errnum = (transfer->writing ? stream_export : stream_import)(
        &transfer->stream, from, size, packed ? NULL : &transfer->view,
        packed ? 0 : transfer->position + from, base);
    stats_add_time(&stats->counters.copy_nanoseconds, started);
    return !errnum || !report_copy_error(transfer, errnum);
}

void transfer_flush_copies(struct transfer *transfer)
{
    int errnum = stream_flush(&transfer->stream);
    if (errnum)
        report_copy_error(transfer, errnum);
}
