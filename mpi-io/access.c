/*
 * access.c - turn a data-access call into a transfer.
 *
 * A rank with invalid arguments still takes part in a collective call, and contributes its error
 * instead of data. A failed call rolls back its file pointer update.
 */
#include "mpi-io/access.h"
#include "adio/comm/wait.h"
#include "adio/device/device.h"
#include "adio/file/collective_flush.h"
#include "adio/file/shared_pointer.h"
#include "adio/independent/fast_path.h"
#include "mpi-io/checks.h"
#include "mpi-io/datarep.h"
#include "mpi-io/errhandler.h"
#include "mpi-io/request.h"
#include <inttypes.h>
#include <string.h>

static bool check_arguments(const struct file *file, const struct access *access,
                            struct error *error)
{
    if (access->count < 0)
        return !error_set(error, MPI_ERR_COUNT, "count is %" PRId64, access->count);
    if ((access->flags & ACCESS_SPLIT) && file->split)
        return !error_set(error, MPI_ERR_IO, "fh has an active split collective, begun by %s",
                          file->split->call);
    return check_not_negative(access->offset, "offset", error) &&
           (!(access->flags & ACCESS_NONBLOCKING) ||
            check_pointer(access->request, "request", error)) &&
           ((access->flags & ACCESS_SHARED_POINTER) || check_not_sequential(file, error)) &&
           check_direction(file, access->flags & ACCESS_WRITE, error);
}

static void open_stream(const struct file *file, const struct access *access, MPI_Datatype type,
                        struct transfer *transfer)
{
    const struct view *view = &file->view;
    struct stream *stream = &transfer->stream;
    if (datatype_open_stream(access->buffer, access->count, type, view->datarep, stream,
                             &transfer->error) ||
        stream_start_device(stream, !(access->flags & ACCESS_NONBLOCKING), &transfer->error) ||
        stream->size == 0)
        return;
    if (stream->size % view->etype_size)
        error_set(&transfer->error, MPI_ERR_TYPE,
                  "count * datatype size is %" PRId64 ", not a multiple of etype size %" PRId64,
                  stream->size, view->etype_size);
    else if (view_is_empty(view) && transfer->writing)
        error_set(&transfer->error, MPI_ERR_TYPE,
                  "cannot write %" PRId64 " bytes: filetype has size 0", stream->size);
    else if (view_is_empty(view))
        stream->size = 0;
}

static void init_transfer(struct file *file, const struct access *access, struct transfer *transfer)
{
    file_begin_transfer(&file->adio, transfer);
    deferred_error_report(&file->adio.storage.deferred_error, &transfer->error);
    transfer->writing = access->flags & ACCESS_WRITE;
    transfer->collective = access->flags & ACCESS_COLLECTIVE;
    transfer->user_datarep = file->view.datarep->kind == DATAREP_REGISTERED;
    transfer->view = file->view.tiling;
    if (!transfer->error.class && check_arguments(file, access, &transfer->error))
        open_stream(file, access, access->type, transfer);
}

static int locate_transfer(const struct file *file, int64_t offset, struct transfer *transfer)
{
    if (view_locate(&file->view, offset, transfer->stream.size, &transfer->position,
                    &transfer->shape, &transfer->error))
        return transfer->error.class;
    if (transfer->writing && !transfer->shape.ordered)
        return error_set(&transfer->error, MPI_ERR_TYPE,
                         "write at offset %" PRId64 " spans overlapping copies of filetype",
                         offset);
    return MPI_SUCCESS;
}

static struct prefix_sum advance_in_rank_order(struct file *file, const struct access *access,
                                               struct transfer *transfer, int64_t etypes)
{
    const struct view *view = &file->view;
    int64_t origin = access->flags & ACCESS_SPLIT ? -1 : view->contiguous_offset;
    progress_drain_collectives(&file->adio.pending);
    struct prefix_sum sum = {.amount = etypes,
                             .inline_record =
                                 inline_record_submit(transfer, origin, view->etype_size)};
    if (shared_pointer_prefix_sum(&file->adio, &sum, &transfer->error) == MPI_SUCCESS)
        inline_record_adopt(transfer, &sum.inline_record, sum.start, sum.total);
    return sum;
}

/* A pointer advances by the requested size, as the standard specifies, even past end of file. */
static struct pointer_update assign_offset(struct file *file, const struct access *access,
                                           struct transfer *transfer)
{
    struct error *error = &transfer->error;
    int64_t offset = access->offset, etypes = 0;
    struct pointer_update update = {0, 0};
    if (!error->class && (access->flags & (ACCESS_INDIVIDUAL_POINTER | ACCESS_SHARED_POINTER)))
        etypes = transfer->stream.size / file->view.etype_size;
    if (access_is_ordered(access->flags)) {
        struct prefix_sum sum = advance_in_rank_order(file, access, transfer, etypes);
        offset = sum.local_start;
        update = (struct pointer_update){sum.start, sum.total};
    } else if (etypes && (access->flags & ACCESS_SHARED_POINTER)) {
        if (shared_pointer_advance(&file->adio, etypes, &offset, error) == MPI_SUCCESS)
            update = (struct pointer_update){offset, etypes};
    } else if (etypes) {
        update.from = file->position;
        do
            if (locate_transfer(file, update.from, transfer))
                return update;
        while (!atomic_compare_exchange_weak(&file->position, &update.from, update.from + etypes));
        update.amount = etypes;
        return update;
    }
    if (!error->class)
        locate_transfer(file, offset, transfer);
    return update;
}

static void run_blocking(struct file *file, const struct access *access, struct transfer *transfer)
{
    struct pointer_update update = assign_offset(file, access, transfer);
    transfer_run(transfer);
    if ((access->flags & ACCESS_SHARED_POINTER) && !(access->flags & ACCESS_COLLECTIVE))
        shared_pointer_end_transfer(&file->adio, transfer->stream.size);
    status_set(access->status,
               stream_get_memory_bytes(&transfer->stream, transfer->bytes_transferred));
    stream_close(&transfer->stream);
    if (transfer->error.class)
        pointer_roll_back(file, access->flags, update);
}

/* The application may free the datatype at once, but conversion callbacks receive it later. */
static void retain_type_for_callbacks(const struct file *file, const struct access *access,
                                      struct pending *pending)
{
    struct transfer *transfer = &pending->transfer;
    struct retained_type retained;
    if (transfer->error.class || !transfer->stream.has_callbacks ||
        datatype_retain(access->type, &retained, &transfer->error))
        return;
    if (retained.derived &&
        !datatype_copy_retained(&retained, &pending->callback_type, &transfer->error)) {
        stream_close(&transfer->stream);
        open_stream(file, access, pending->callback_type, transfer);
    }
    datatype_release(&retained);
}

/* Without a struct pending, the error can reach the other ranks only by a blocking transfer. */
static void fail_without_memory(struct file *file, const struct access *access, struct error *error)
{
    struct transfer transfer;
    init_transfer(file, access, &transfer);
    error_no_memory(&transfer.error);
    transfer.is_independent =
        (access->flags & ACCESS_NONBLOCKING) && transfer_would_stall(&transfer);
    run_blocking(file, access, &transfer);
    *error = transfer.error;
}

static void start_nonblocking(struct file *file, const struct access *access, struct error *error)
{
    bool split = access->flags & ACCESS_SPLIT;
    struct pending *pending = pending_create(file, access->call, access->flags);
    if (access->request)
        *access->request = MPI_REQUEST_NULL;
    if (!pending) {
        fail_without_memory(file, access, error);
        return;
    }
    struct transfer *transfer = &pending->transfer;
    init_transfer(file, access, transfer);
    retain_type_for_callbacks(file, access, pending);
    if (!split && !transfer->error.class)
        request_create(pending, &transfer->error);
    pending->update = assign_offset(file, access, transfer);
    if (access_is_ordered(access->flags) &&
        pending->update.amount) /* all ranks roll back, or none */
        reduce_error(&file->adio.comm, &transfer->error);
    if (transfer->error.class) {
        *error = transfer->error;
        pointer_roll_back(file, access->flags, pending->update);
        pending_abandon(pending);
    } else if (split) {
        split_launch(file, pending);
    } else {
        request_launch(pending, access->request);
    }
}

/* Returns the size in bytes of a call that qualifies for the fast path; else 0. */
static int64_t get_fast_path_size(const struct file *file, const struct access *access)
{
    const struct view *view = &file->view;
    int forbidden_modes = access->flags & ACCESS_WRITE ? MPI_MODE_RDONLY : MPI_MODE_WRONLY;
    if (!(access->flags & ACCESS_SHARED_POINTER))
        forbidden_modes |= MPI_MODE_SEQUENTIAL;
    bool may_race_with_rmw =
        file->adio.comm.context->may_have_threads && file->adio.hints.value[HINT_UNIQUE_OPEN];
    if ((access->flags & (ACCESS_COLLECTIVE | ACCESS_NONBLOCKING)) || may_race_with_rmw ||
        (cache_is_involved(&file->adio.cache) &&
         (access->flags & (ACCESS_WRITE | ACCESS_SHARED_POINTER))) ||
        (file->adio.amode & forbidden_modes) || view->contiguous_offset < 0 ||
        view->datarep != datarep_get_native() || !access->buffer || access->count <= 0 ||
        access->count > FAST_PATH_SIZE || device_classify_address(access->buffer) != BUFFER_HOST)
        return 0;
    int64_t size = access->count * datatype_get_contiguous_size(access->type);
    return size <= FAST_PATH_SIZE &&
                   !lock_is_required(&file->adio.lock, access->flags & ACCESS_WRITE) &&
                   size % view->etype_size == 0
               ? size
               : 0;
}

static void transfer_at_shared_pointer(struct file *file, const struct access *access, int64_t size,
                                       struct error *error)
{
    struct layout_shape shape;
    struct pointer_update update = {0, size / file->view.etype_size};
    int64_t position, transferred = 0;
    if (shared_pointer_advance(&file->adio, update.amount, &update.from, error) == MPI_SUCCESS) {
        if (view_locate(&file->view, update.from, size, &position, &shape, error) == MPI_SUCCESS)
            transferred = fast_path_transfer(&file->adio.cache, access->flags & ACCESS_WRITE,
                                             access->buffer, shape.low, size, error);
        if (error->class)
            pointer_roll_back(file, access->flags, update);
    }
    status_set(access->status, transferred);
}

/* Returns false, with no side effect, if the call needs a struct transfer. */
static bool try_fast_path(struct file *file, const struct access *access, struct error *error)
{
    const struct view *view = &file->view;
    bool is_individual = access->flags & ACCESS_INDIVIDUAL_POINTER;
    int64_t size = get_fast_path_size(file, access), offset;
    if (size && (access->flags & ACCESS_SHARED_POINTER)) {
        transfer_at_shared_pointer(file, access, size, error);
        return true;
    }
    struct pointer_update update = {is_individual ? file->position : access->offset, 0};
    if (!size || update.from < 0 ||
        __builtin_mul_overflow(update.from, view->etype_size, &offset) ||
        offset > INT64_MAX - size - view->contiguous_offset)
        return false;
    if (is_individual) {
        update.amount = size / view->etype_size;
        if (!atomic_compare_exchange_strong(&file->position, &update.from,
                                            update.from + update.amount))
            return false;
    }
    status_set(access->status,
               fast_path_transfer(&file->adio.cache, access->flags & ACCESS_WRITE, access->buffer,
                                  view->contiguous_offset + offset, size, error));
    if (error->class)
        pointer_roll_back(file, access->flags, update);
    return true;
}

int access_start(MPI_File handle, const struct access *access)
{
    struct transfer transfer;
    struct file *file = handle_enter(handle, &transfer.error);
    if (file && (access->flags & ACCESS_SHARED_POINTER) && !(access->flags & ACCESS_COLLECTIVE))
        stats_record_feature(&file->adio.stats, FEATURE_SHARED_POINTER);
    bool collective = file && (access->flags & ACCESS_COLLECTIVE);
    if (collective)
        file_begin_collective(&file->adio, access->flags & ACCESS_NONBLOCKING ? FLUSH_COLLECTIVE
                                           : access->flags & ACCESS_SPLIT     ? FLUSH_WAIT_FOR_PEERS
                                                                              : FLUSH_AT_POINT);
    if (file && (access->flags & (ACCESS_NONBLOCKING | ACCESS_SPLIT))) {
        start_nonblocking(file, access, &transfer.error);
    } else if (file && !try_fast_path(file, access, &transfer.error)) {
        init_transfer(file, access, &transfer);
        run_blocking(file, access, &transfer);
    }
    if (collective)
        file_end_collective(&file->adio, access->flags & ACCESS_WRITE);
    return errhandler_raise(handle, access->call, &transfer.error);
}

int access_end_split(MPI_File handle, const char *call, unsigned flags, MPI_Status *status)
{
    struct error error;
    struct file *file = handle_enter(handle, &error);
    if (file && !file->split) {
        error_set(&error, MPI_ERR_IO, "fh has no active split collective");
    } else if (file && file->split->flags != flags) {
        error_set(&error, MPI_ERR_IO, "the split collective of fh was begun by %s",
                  file->split->call);
    } else if (file) {
        file_begin_collective(&file->adio, FLUSH_WAIT_FOR_PEERS);
        split_finish(file, status, &error);
        file_end_collective(&file->adio, false);
    }
    return errhandler_raise(handle, call, &error);
}
