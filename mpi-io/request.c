/* request.c - transfers that outlive their call: those of requests, and split collectives. */
#include "mpi-io/request.h"
#include "adio/base/mutex.h"
#include "adio/base/symbol.h"
#include "adio/file/shared_pointer.h"
#include "mpi-io/access.h"
#include "mpi-io/last_error.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>

static atomic_int active_request_count;
static _Atomic(struct pending *) finished_list;
static _Thread_local struct completion_context *current_context;

/* The requests that the MPI library has not freed yet, in a tsearch tree. */
static struct mutex active_requests_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static void *active_requests;

/* The keys of the trees are pointers to handles, and a struct pending begins with its handle. */
static int compare_handles(const void *first, const void *second)
{
    uintptr_t a = (uintptr_t)(*(const MPI_Request *)first);
    uintptr_t b = (uintptr_t)(*(const MPI_Request *)second);
    return (a > b) - (a < b);
}

static struct pending *find_in_tree(void *const *tree, MPI_Request request)
{
    struct pending **node = tfind(&request, tree, compare_handles);
    return node ? *node : NULL;
}

struct pending *request_find(MPI_Request request)
{
    if (request == MPI_REQUEST_NULL)
        return NULL;
    mutex_lock(&active_requests_mutex);
    struct pending *pending = find_in_tree(&active_requests, request);
    mutex_unlock(&active_requests_mutex);
    return pending;
}

struct pending *find_failed_request(const struct completion_context *context, MPI_Request request)
{
    return find_in_tree(&context->failures, request);
}

/* MPICH takes some 3% of a small read's time to encode a size, and sizes mostly repeat. */
static MPI_Status encode_status(int64_t bytes)
{
    static _Thread_local struct {
        MPI_Status status;
        int64_t bytes;
    } last = {.bytes = -1};
    if (last.bytes != bytes) {
        PMPI_Status_set_elements_x(&last.status, MPI_BYTE, bytes);
        PMPI_Status_set_cancelled(&last.status, 0);
        last.bytes = bytes;
    }
    return last.status;
}

void status_set(MPI_Status *status, int64_t bytes)
{
    if (status == MPI_STATUS_IGNORE || !status)
        return;
    MPI_Status filled = encode_status(bytes);
    filled.MPI_SOURCE = status->MPI_SOURCE;
    filled.MPI_TAG = status->MPI_TAG;
    filled.MPI_ERROR = status->MPI_ERROR;
    *status = filled;
}

void pointer_roll_back(struct file *file, unsigned flags, struct pointer_update update)
{
    int64_t advanced_to = update.from + update.amount;
    if (!update.amount)
        return;
    if (access_is_ordered(flags))
        shared_pointer_undo_prefix_sum(&file->adio, update.from, update.amount);
    else if (flags & ACCESS_SHARED_POINTER)
        shared_pointer_undo_advance(&file->adio, update.from, update.amount);
    else
        atomic_compare_exchange_strong(&file->position, &advanced_to, update.from);
}

static struct pending *get_pending(struct transfer *transfer)
{
    return (struct pending *)((char *)transfer - offsetof(struct pending, transfer));
}

struct pending *pending_create(const struct file *file, const char *call, unsigned flags)
{
    struct pending *pending = malloc(sizeof *pending);
    if (!pending)
        return NULL;
    memset(pending, 0, offsetof(struct pending, transfer));
    pending->call = call;
    pending->flags = flags;
    pending->handle = file->handle;
    pending->callback_type = MPI_DATATYPE_NULL;
    pending->request = MPI_REQUEST_NULL;
    pending->can_complete_in_any_thread = file->adio.comm.context->threads_call_mpi;
    pending->unfinished = 1;
    return pending;
}

/* Closes the stream, after which nothing refers to the application's buffer. */
static struct pending *release_buffer(struct transfer *transfer)
{
    struct pending *pending = get_pending(transfer);
    pending->status_bytes = stream_get_memory_bytes(&transfer->stream, transfer->bytes_transferred);
    stream_close(&transfer->stream);
    return pending;
}

static void free_callback_type(struct pending *pending)
{
    if (pending->callback_type != MPI_DATATYPE_NULL)
        PMPI_Type_free(&pending->callback_type);
}

static void request_release(void *state)
{
    struct pending *pending = state;
    if (atomic_fetch_sub(&pending->references, 1) != 1)
        return;
    if (pending->transfer.error.class && !pending->reported)
        handle_leave_error(pending->handle, &pending->transfer.error);
    free(pending);
}

void clear_completion_context(struct completion_context *context)
{
    tdestroy(context->failures, request_release);
}

static int query_request(void *state, MPI_Status *status)
{
    struct pending *pending = state;
    int class = pending->transfer.error.class;
    status_set(status, pending->status_bytes);
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    if (class == MPI_SUCCESS)
        return MPI_SUCCESS;
    if (current_context && find_failed_request(current_context, pending->request))
        return MPI_SUCCESS;
    if (current_context && tsearch(pending, &current_context->failures, compare_handles)) {
        pending->references++;
        return MPI_SUCCESS;
    }
    pending->reported = true;
    last_error_record(pending->call, NULL, &pending->transfer.error);
    return status->MPI_ERROR = class;
}

/* Some MPI libraries call this at MPI_Request_free, while the transfer is still running. */
static int free_request(void *state)
{
    mutex_lock(&active_requests_mutex);
    (void)tdelete(state, &active_requests, compare_handles);
    mutex_unlock(&active_requests_mutex);
    active_request_count--;
    if (current_context && !((struct pending *)state)->unfinished)
        current_context->freed++;
    request_release(state);
    return MPI_SUCCESS;
}

static void complete_request(struct pending *pending)
{
    ASSERT(pending->unfinished && pending->references > 0);
    free_callback_type(pending);
    PMPI_Grequest_complete(pending->request); /* also frees it after MPI_Request_free */
    pending->unfinished = 0;
    request_release(pending);
}

void requests_complete_finished(void)
{
    if (!atomic_load_explicit(&finished_list, memory_order_relaxed))
        return;
    for (struct pending *pending = atomic_exchange(&finished_list, NULL), *next; pending;
         pending = next) {
        next = pending->next_finished;
        complete_request(pending);
    }
}

static void on_request_finished(struct transfer *transfer)
{
    struct pending *pending = release_buffer(transfer);
    if (pending->can_complete_in_any_thread) {
        complete_request(pending);
        return;
    }
    pending->next_finished = finished_list;
    while (!atomic_compare_exchange_weak(&finished_list, &pending->next_finished, pending)) {
    }
}

static bool poll_from_mpi_library(void)
{
    if (current_context) /* Brio's own Wait and Test calls make progress themselves */
        return true;
    progress_advance(RUNNER_HOOK);
    bool busy = progress_is_busy();
    requests_complete_finished();
    return busy;
}

static void launch_transfer(struct pending *pending, void (*finished)(struct transfer *))
{
    if (!pending->can_complete_in_any_thread && !progress_is_busy())
        mpi_library_set_progress_hook(poll_from_mpi_library);
    pending->transfer.finished = finished;
    transfer_launch(&pending->transfer);
}

int request_create(struct pending *pending, struct error *error)
{
    progress_callback *poll = pending->can_complete_in_any_thread ? NULL : poll_from_mpi_library;
    if (mpi_library_start_request(query_request, free_request, poll, pending, &pending->request)) {
        pending->request = MPI_REQUEST_NULL;
        return error_set(error, MPI_ERR_NO_MEM, "MPI_Grequest_start failed for request");
    }
    pending->references = 2; /* the MPI library's and the transfer's */
    active_request_count++;
    mutex_lock(&active_requests_mutex);
    bool listed = tsearch(pending, &active_requests, compare_handles) != NULL;
    mutex_unlock(&active_requests_mutex);
    return listed ? MPI_SUCCESS : error_no_memory(error);
}

void request_launch(struct pending *pending, MPI_Request *request)
{
    *request = pending->request;
    launch_transfer(pending, on_request_finished);
    requests_complete_finished();
}

static void on_abandoned_finished(struct transfer *transfer)
{
    free(release_buffer(transfer));
}

void pending_abandon(struct pending *pending)
{
    MPI_Request request = pending->request;
    stream_close(&pending->transfer.stream);
    free_callback_type(pending);
    if ((pending->flags & ACCESS_SPLIT) && transfer_would_stall(&pending->transfer)) {
        transfer_run(&pending->transfer); /* as split_launch does on the other ranks */
        free(pending);
        return;
    }
    if (request == MPI_REQUEST_NULL) {
        launch_transfer(pending, on_abandoned_finished);
        return;
    }
    pending->reported = true;
    request_launch(pending, &request);
    NEXT(PMPI_Request_free)(&request);
}

static void on_split_finished(struct transfer *transfer)
{
    release_buffer(transfer)->unfinished = 0;
}

/* A split collective may block for the other ranks, which is faster than independent I/O. */
void split_launch(struct file *file, struct pending *pending)
{
    ASSERT(!file->split);
    file->split = pending;
    if (!transfer_would_stall(&pending->transfer)) {
        launch_transfer(pending, on_split_finished);
        return;
    }
    transfer_run(&pending->transfer);
    on_split_finished(&pending->transfer);
}

void split_finish(struct file *file, MPI_Status *status, struct error *error)
{
    struct pending *pending = file->split;
    progress_wait_for(&file->adio.pending, &pending->unfinished);
    status_set(status, pending->status_bytes);
    if (pending->transfer.error.class && !error->class)
        *error = pending->transfer.error;
    if (pending->transfer.error.class)
        pointer_roll_back(file, pending->flags, pending->update);
    free_callback_type(pending);
    free(pending);
    file->split = NULL;
}

bool requests_exist(void)
{
    return atomic_load_explicit(&active_request_count, memory_order_relaxed) > 0 ||
           progress_is_busy();
}

struct completion_context *set_completion_context(struct completion_context *context)
{
    struct completion_context *last = current_context;
    current_context = context;
    return last;
}
