/* file.c - what is done to an open file as a whole: close, sync, size, mode and hints. */
#include "adio/file/file.h"
#include "adio/base/arithmetic.h"
#include "adio/collective/aggregator_selection.h"
#include "adio/comm/wait.h"
#include "adio/drivers/posix.h"
#include "adio/file/collective_flush.h"
#include "adio/file/record.h"
#include "adio/lock/manager.h"
#include "adio/report/report.h"
#include "adio/storage/own_writes.h"
#include "adio/storage/sidecar.h"
#include "adio/storage/storage.h"
#include "adio/storage/strided_write.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(struct hints) <= RECORD_SIZE, "ranks agree on hints in one record");

static void combine_ranges(void *lower, const void *higher)
{
    int64_t *accumulator = lower;
    const int64_t *operand = higher;
    accumulator[0] = min64(accumulator[0], operand[0]);
    accumulator[1] = max64(accumulator[1], operand[1]);
}

int require_same_value(struct file_comm *comm, int64_t value, const char *parameter_name,
                       struct error *error)
{
    int64_t range[2] = {value, value};
    if (reduce_record(comm, range, sizeof range, combine_ranges, error) || range[0] == range[1])
        return error->class;
    return error_set(error, MPI_ERR_NOT_SAME,
                     "%s differs between ranks: minimum %" PRId64 ", maximum %" PRId64,
                     parameter_name, range[0], range[1]);
}

static void combine_hints(void *lower, const void *higher)
{
    hints_merge(lower, higher);
}

int reconcile_hints(struct file_comm *comm, struct hints *hints, struct error *error)
{
    return reduce_record(comm, hints, sizeof *hints, combine_hints, error);
}

int file_update_hints(struct adio_file *file, struct hints *requested, struct error *error)
{
    progress_drain(&file->pending);
    if (reconcile_hints(&file->comm, requested, error))
        return error->class;
    hints_update(&file->hints, requested);
    if (file->storage.is_open && requested->source[HINT_ACCESS_STYLE] != SOURCE_DEFAULT)
        storage_advise(&file->storage);
    if (requested->source[HINT_DS_WRITE] == SOURCE_DEFAULT)
        return MPI_SUCCESS;
    cache_flush_file(&file->cache, "romio_ds_write"); /* what the drain has written has no lock */
    storage_flush(&file->storage, error);
    struct write_lock_need need = lock_get_write_lock_need(&file->lock);
    if (!reduce_record(&file->comm, &need, sizeof need, write_lock_need_combine, error))
        lock_apply_write_lock_need(&file->lock, &need, error);
    return need.is_requested ? reduce_error(&file->comm, error) : error->class;
}

static struct hints get_effective_hints(struct adio_file *file)
{
    struct hints used = file->hints;
    used.value[HINT_CB_NODES] = file->two_phase.file_aggregators.count;
    used.value[HINT_QUEUE] = pending_list_get_queue_kind(&file->pending);
    used.value[HINT_SHARED_MEMORY] &= file->comm.memory || file->comm.context->size == 1;
    used.value[HINT_LOCK_MANAGER] = lock_has_server(&file->lock);
    if (file->storage.is_open && file->storage.handle.direct_fd < 0)
        used.value[HINT_DIRECT_READ] = used.value[HINT_DIRECT_WRITE] = false;
    bool maps = (file->storage.driver->capabilities & ADIO_CAP_MAPPING) &&
                (file->storage.filesystem.traits & ADIO_MAPS);
    if (!maps && !strided_write_can_use_rmw(&file->storage))
        used.value[HINT_DS_WRITE] = SWITCH_DISABLE;
    if (used.value[HINT_NO_INDEP_RW])
        used.value[HINT_CB_READ] = used.value[HINT_CB_WRITE] = SWITCH_ENABLE;
    if (file->two_phase.files_may_differ)
        used.value[HINT_CB_READ] = SWITCH_DISABLE;
    if (!used.config_list[0])
        (void)snprintf(
            used.config_list, sizeof used.config_list, "*:%d",
            (file->two_phase.file_aggregators.count - 1) / file->comm.context->leaders.count + 1);
    return used;
}

void file_drop_repeated_hints(struct adio_file *file, struct hints *requested)
{
    if (!hints_has_any(requested))
        return;
    struct hints used = get_effective_hints(file);
    hints_drop_repeats(requested, &used);
}

void file_visit_hints(struct adio_file *file, hint_visitor *visit, void *state)
{
    enum { MAX_LISTED_RANKS = 256 }; /* more than fit any MPI library's info value */
    struct hints used = get_effective_hints(file);
    int ranks[MAX_LISTED_RANKS],
        count = (int)min64(file->two_phase.file_aggregators.count, MAX_LISTED_RANKS);
    for (int i = 0; i < count; i++)
        ranks[i] = rank_list_get_rank(&file->two_phase.file_aggregators, i);
    struct effective_hints effective = {.filename = file->storage.user_filename,
                                        .driver = file->storage.driver->name,
                                        .filesystem_type = file->choice.romio_type,
                                        .aggregators = ranks,
                                        .aggregator_count = count,
                                        .visibility_immediate = true};
    hints_visit(&used, &effective, visit, state);
}

void file_begin_transfer(struct adio_file *file, struct transfer *transfer)
{
    memset(transfer, 0, offsetof(struct transfer, error.text));
    transfer->storage = &file->storage;
    transfer->cache = &file->cache;
    transfer->flush = file_flush_for_transfer;
    transfer->comm = &file->comm;
    transfer->lock = &file->lock;
    transfer->two_phase = &file->two_phase;
    transfer->pending = &file->pending;
}

/* Returns the error's class. */
static int log_call(const struct adio_file *file, const char *call, const struct error *error,
                    uint64_t start_ns)
{
    DEBUG_LOG(DEBUG_OPEN, "file=%s call=%s class=%d " DURATION_FORMAT, file->storage.user_filename,
              call, error->class, DURATION_SINCE(start_ns));
    return error->class;
}

int file_sync(struct adio_file *file, struct error *error)
{
    uint64_t start_ns = debug_get_time(DEBUG_OPEN);
    file_quiesce(file, false, error);
    cache_consume_error(&file->cache, error);
    storage_sync(&file->storage, error);
    if (reduce_error(&file->comm, error)) /* the next sync must not report another rank's again */
        storage_collect_shared_error(&file->storage, error);
    storage_invalidate(&file->storage);
    file_end_collective(file, true);
    return log_call(file, "sync", error, start_ns);
}

int file_resize(struct adio_file *file, int64_t size, bool allocate, struct error *error)
{
    uint64_t start_ns = debug_get_time(DEBUG_OPEN);
    file_quiesce(file, false, error);
    if (require_same_value(&file->comm, size, "size", error) == MPI_SUCCESS) {
        if (file->comm.context->rank == file->storage.root)
            storage_resize(&file->storage, size, allocate, error);
        reduce_error(&file->comm, error);
    }
    storage_invalidate(&file->storage);
    file_end_collective(file, true);
    storage_record_resize(&file->storage);
    return log_call(file, allocate ? "preallocate" : "set_size", error, start_ns);
}

int file_set_atomic(struct adio_file *file, bool atomic, struct error *error)
{
    file_quiesce(file, false, error);
    if (atomic && file->two_phase.aggregators_only && !(file->amode & MPI_MODE_RDONLY))
        error_set(error, MPI_ERR_UNSUPPORTED_OPERATION,
                  "atomic mode needs every node to see '%s', but the directory is not shared",
                  file->storage.user_filename);
    if (require_same_value(&file->comm, atomic, "flag", error) == MPI_SUCCESS)
        file->lock.atomic = atomic;
    storage_invalidate(&file->storage);
    file_end_collective(file, true);
    return error->class;
}

void file_apply_permissions(struct adio_file *file)
{
    mode_t temporary_bits = 0600 & ~(mode_t)file->permissions;
    if (file->permissions >= 0 && temporary_bits)
        posix_revoke_permissions(&file->storage.handle, temporary_bits);
    file->permissions = -1;
}

void file_prepare_connect(struct adio_file *file)
{
    if (file->lock.writers && !(file->amode & MPI_MODE_UNIQUE_OPEN))
        file->lock.writers->has_unknown_handles = true;
    file->storage.version.has_unknown_readers = true;
    file->storage.has_all_ranks = false;
    version_wait_for_peers(&file->storage);
    if (!file->storage.cached && !(file->multi_node_driver->capabilities & ADIO_CAP_COHERENT))
        storage_switch_driver(&file->storage, file->multi_node_driver);
}

struct close_result {
    int sidecar_creator; /* its node is sure to see the sidecar file, and removes it */
    bool report;
};

static void combine_close_results(void *lower, const void *higher)
{
    struct close_result *accumulator = lower;
    const struct close_result *operand = higher;
    accumulator->sidecar_creator =
        (int)max64(accumulator->sidecar_creator, operand->sidecar_creator);
    accumulator->report |= operand->report;
}

static void remove_files(struct adio_file *file, int sidecar_creator, struct error *error)
{
    if (file->comm.context->rank == sidecar_creator)
        sidecar_remove(&file->storage, SIDECAR_POINTER);
    bool owns_copy = file->storage.is_copy &&
                     (file->storage.has_own_name || file->comm.context->local_rank == 0);
    if ((file->amode & MPI_MODE_DELETE_ON_CLOSE) &&
        (file->comm.context->rank == file->storage.root || owns_copy)) {
        int errnum = file->storage.driver->remove(file->storage.name);
        if (errnum && errnum != ENOENT)
            error_from_errno(error, errnum, "cannot delete '%s'", file->storage.user_filename);
    }
    reduce_error(&file->comm, error);
}

/* After close, stat(2) and read(2) on this node would return the cached size and stale pages. */
static void revalidate_client_caches(struct adio_file *file, struct error *error)
{
    struct storage *storage = &file->storage;
    if (storage->nodes == 1 || storage->access == O_RDONLY ||
        !(storage->filesystem.traits & FILESYSTEM_STALE_AFTER_CLOSE))
        return;
    struct reduction writers = {.error = error, .sum = storage_has_written(storage)};
    reduce(&file->comm, &writers);
    bool has_other_writers = writers.sum > storage_has_written(storage);
    if (has_other_writers && storage->is_open && file->comm.context->local_rank == 0)
        storage_revalidate(storage);
}

int file_close(struct adio_file *file, struct error *error)
{
    uint64_t start_ns = debug_get_time(DEBUG_OPEN);
    struct stats_timer timer = stats_start_timer(&file->stats);
    file_quiesce(file, true, error);
    cache_detach(&file->cache, error);
    lock_close_manager(&file->lock, error);
    struct close_result result = {file->lock.has_value_file ? file->comm.context->rank : -1,
                                  file->comm.context->rank == 0 && file->stats.timed &&
                                      report_is_enabled()};

    /* A deferred open may still need the temporary permissions, or the leader's descriptor. */
    if (file->is_open_partial ||
        (file->two_phase.deferred && file->hints.value[HINT_FILE_PERM] >= 0)) {
        reduce_error(&file->comm, error);
        file_apply_permissions(file);
    }
    revalidate_client_caches(file, error);
    storage_close(&file->storage, error);
    reduce_record(&file->comm, &result, sizeof result, combine_close_results, error);
    if (result.sidecar_creator >= 0 || (file->amode & MPI_MODE_DELETE_ON_CLOSE))
        remove_files(file, result.sidecar_creator, error);
    file_end_collective(file, true);
    record_close(file, timer, result.report);

    /* The error handler may call MPI_Finalize, where a manager would send to ranks that have left.
     */
    lock_destroy_manager(&file->lock);
    return log_call(file, "close", error, start_ns);
}

void file_destroy(struct adio_file *file)
{
    cache_detach(&file->cache, &(struct error){.class = MPI_SUCCESS});
    visibility.caching_handles -= file->storage.write_behind;
    pending_list_destroy(&file->pending);
    lock_destroy_manager(&file->lock);
    if (file->lock.locks_writes)
        file->lock.writers->locking_count--;
    writers_detach(file->lock.writers);
    version_unregister(&file->storage);
    own_writes_close(&file->storage);
    free_aggregators(&file->two_phase);
    if (file->storage.name.directory != AT_FDCWD)
        (void)close(file->storage.name.directory);
    free(file->storage.user_filename);
    context_release_file_comm(file->comm.context, file->comm.index);
    context_release(file->comm.context);
}
