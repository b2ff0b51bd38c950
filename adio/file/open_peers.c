/* open_peers.c - the step of a collective open in which the other ranks open the root's file. */
#include "adio/collective/aggregator_selection.h"
#include "adio/file/collective_flush.h"
#include "adio/file/opening.h"
#include "adio/lock/manager.h"
#include "adio/storage/deferred_open.h"
#include "adio/storage/own_writes.h"
#include "adio/storage/sidecar.h"

/*
 * Collective. Whether this rank sees a temporary sidecar file of the root rank. If none can be
 * created, the files' ctimes are compared instead.
 */
static bool shares_directory(struct opening *opening)
{
    const struct storage *storage = &opening->file->storage;
    bool is_created =
        storage->rank == storage->root && lock_file_try_acquire(storage, SIDECAR_PROBE) == 0;
    struct reduction creators = {.error = opening->error, .sum = is_created};
    reduce(&opening->comm, &creators);
    bool shared = creators.sum ? sidecar_exists(storage, SIDECAR_PROBE)
                               : storage->is_open &&
                                     opening->found.identity.changed == storage->identity.changed;
    reduce_error(&opening->comm, opening->error);
    if (is_created)
        (void)sidecar_remove(storage, SIDECAR_PROBE);
    return shared;
}

struct open_outcome {
    bool is_ambiguous;   /* a rank cannot tell whether its mount has the root rank's file */
    bool is_missing;     /* a node cannot see the file */
    bool has_copy;       /* a node has its own read-only file under the same name */
    bool has_other_file; /* a rank's name leads, or may lead, to another read-only file */
    bool lacks_manager;
    bool lacks_flush_points; /* a rank might not see a call on MPI_COMM_WORLD */
    bool may_have_threads;
    struct write_lock_need write_locks;
};

static void combine_outcomes(void *lower, const void *higher)
{
    struct open_outcome *accumulator = lower;
    const struct open_outcome *operand = higher;
    accumulator->is_ambiguous |= operand->is_ambiguous;
    accumulator->is_missing |= operand->is_missing;
    accumulator->has_copy |= operand->has_copy;
    accumulator->has_other_file |= operand->has_other_file;
    accumulator->lacks_manager |= operand->lacks_manager;
    accumulator->lacks_flush_points |= operand->lacks_flush_points;
    accumulator->may_have_threads |= operand->may_have_threads;
    write_lock_need_combine(&accumulator->write_locks, &operand->write_locks);
}

/* With romio_no_indep_rw a node that cannot see the file is left out, and is no error. */
static bool may_exclude_nodes(const struct opening *opening)
{
    return spans_nodes(opening) && opening->file->hints.value[HINT_NO_INDEP_RW];
}

/* Collective. Adds this rank's error to its argument, and returns all ranks' outcome. */
static struct open_outcome reduce_outcome(struct opening *opening, struct open_outcome *local)
{
    if (opening->error->class == MPI_ERR_NO_SUCH_FILE && may_exclude_nodes(opening) &&
        !opening->file->storage.on_root_node && !opening->file->storage.has_own_path) {
        opening->error->class = MPI_SUCCESS;
        local->is_missing = true;
    }
    struct open_outcome all = *local;
    reduce_record(&opening->comm, &all, sizeof all, combine_outcomes, opening->error);
    return all;
}

int open_on_peers(struct opening *opening)
{
    struct adio_file *file = opening->file;
    struct storage *storage = &file->storage;
    struct error *error = opening->error;
    struct open_outcome local = {0};
    bool opens_now = (!file->two_phase.deferred && !is_open_left_to_leader(file)) ||
                     (may_exclude_nodes(opening) && file->comm.context->local_rank == 0);
    if (storage->rank != storage->root && opens_now)
        storage_open_same_file(storage, &opening->found, &local.is_ambiguous, error);
    else if (opening->root_mounts && storage->on_root_node) /* a deferred open cannot check */
        local.is_ambiguous = identity_get_mount_namespace() != opening->root_mounts;
    share_leader_descriptor(opening);
    uint64_t inode = storage->is_open || storage->leader_pid ? storage->local_identity.inode
                                                             : storage->identity.inode;
    if (storage->access != O_RDONLY && !(file->lock.writers = writers_attach(inode)))
        error_no_memory(error);
    /* In a deferred open, a rank may later get another inode number. */
    bool is_known_to_all = storage->has_all_ranks && !file->two_phase.deferred;
    if (storage->access != O_RDONLY)
        version_register_writer(storage, inode, is_known_to_all);
    else if (storage->cached && is_known_to_all && !opening->names_differ)
        version_register_reader(storage, inode);
    if (storage->is_copy && (file->amode & MPI_MODE_APPEND)) /* the open may have omitted it */
        storage_get_size(storage, &opening->found.size, error);
    local.has_copy = storage->is_copy;
    local.has_other_file = storage->has_own_name && storage->is_open &&
                           (storage->is_copy || (storage->filesystem.traits & ADIO_NO_INODES));
    file_start_cache(file, opening->arguments->intercepts_mpi, opening->job_has_other_nodes, error);
    if (storage->access != O_RDONLY)
        own_writes_open(storage, storage->cached && storage->is_open &&
                                     file->hints.value[HINT_WRITE_BEHIND]);
    local.lacks_flush_points = !opening->arguments->intercepts_mpi ||
                               !file->comm.context->may_idle || flush_points_have_timed_out();
    local.may_have_threads = file->comm.context->may_have_threads;
    local.write_locks = lock_get_write_lock_need(&file->lock);
    local.lacks_manager = !lock_create_manager(&file->lock);
    struct open_outcome all = reduce_outcome(opening, &local);
    version_confirm_reader(storage);
    if (error->class == MPI_SUCCESS && all.is_ambiguous) {
        storage->identity.shared = shares_directory(opening);
        if (local.is_ambiguous && storage->is_open && !storage->identity.shared)
            storage_reject_copy(storage, error);
        all = reduce_outcome(opening, &local);
    }
    if (all.is_missing && all.has_other_file)
        error_set(error, MPI_ERR_NOT_SAME,
                  "the ranks named different files, and a node cannot see '%s'",
                  storage->user_filename);
    if (error->class != MPI_SUCCESS)
        return error->class;
    lock_choose_backend(&file->lock, !all.lacks_manager, all.is_missing);
    file->two_phase.aggregators_only = all.is_missing;
    file->two_phase.files_may_differ = (all.has_copy || all.has_other_file) && !all.is_missing;
    lock_apply_write_lock_need(&file->lock, &all.write_locks, error);
    if (all.write_locks.is_requested && !file->lock.locks_writes && storage->has_all_ranks)
        file->hints.value[HINT_UNIQUE_OPEN] = true; /* which excludes writers without a lock */
    if (choose_aggregators(&file->two_phase, &opening->comm, local.is_missing, error) ==
        MPI_SUCCESS)
        file_prepare_flushes(file, !all.lacks_flush_points, all.may_have_threads, error);
    return error->class;
}
