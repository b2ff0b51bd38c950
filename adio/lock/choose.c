/* choose.c - set up a file's locks at open, and choose their back end. */
#include "adio/lock/backend.h"
#include "adio/lock/manager.h"

void lock_init(struct file_locks *locks, struct storage *storage, struct file_comm *comm)
{
    locks->storage = storage;
    locks->comm = comm;
    if (comm->memory && comm->member == 0)
        comm->memory->lock_value = 0;
}

static const struct lock_backend *get_fcntl_backend(const struct storage *storage)
{
    return storage->filesystem.traits & FILESYSTEM_LOCKS_KEEP_CACHE ? &lock_backend_fcntl_whole_file
                                                                    : &lock_backend_fcntl;
}

static const struct lock_backend *choose_filesystem_backend(const struct storage *storage)
{
    if (!(storage->driver->capabilities & ADIO_CAP_LOCKS) ||
        (storage->nodes > 1 && (storage->filesystem.traits & ADIO_NO_LOCKS)))
        return &lock_backend_lock_file;
    return get_fcntl_backend(storage);
}

void lock_choose_backend(struct file_locks *locks, bool all_have_manager,
                         bool has_unshared_directory)
{
    const struct file_comm *comm = locks->comm;
    const struct lock_backend *backend = choose_filesystem_backend(locks->storage);
    locks->filesystem_backend = backend;
    locks->has_unshared_directory = has_unshared_directory;
    if (file_comm_is_one_node(comm))
        backend = &lock_backend_shared_memory;
    else if (all_have_manager)
        backend = &lock_backend_server;
    DEBUG_LOG(DEBUG_LOCK,
              "file=%s backend=%s ranks=%d nodes=%d brio_lock_manager=%d thread_multiple=%d "
              "all_have_manager=%d driver=%s filesystem_backend=%s",
              locks->storage->user_filename, backend->name, comm->context->size,
              comm->leaders.count, (int)locks->storage->hints->value[HINT_LOCK_MANAGER],
              comm->context->threads_call_mpi, all_have_manager, locks->storage->driver->name,
              locks->filesystem_backend->name);
    if (!all_have_manager)
        lock_destroy_manager(locks);
    for (enum lock_id id = 0; id < LOCK_COUNT; id++)
        locks->locks[id] = (struct lock){.file = locks, .id = id, .backend = backend};
}

/* A local filesystem that has mappings needs no read-modify-write. */
struct write_lock_need lock_get_write_lock_need(const struct file_locks *locks)
{
    const struct storage *storage = locks->storage;
    const struct writers *writers = locks->writers;
    if (!writers || locks->locks_writes ||
        (storage_is_local(storage) && (storage->filesystem.traits & ADIO_MAPS) &&
         (storage->driver->capabilities & ADIO_CAP_MAPPING)))
        return (struct write_lock_need){0};
    int locking_count = writers->locking_count;
    return (struct write_lock_need){
        .is_requested = storage->hints->value[HINT_DS_WRITE] == SWITCH_ENABLE,
        .is_inherited = locking_count > 0,
        .has_unlocked_handle = writers->handle_count - 1 > locking_count};
}

void write_lock_need_combine(void *lower, const void *higher)
{
    struct write_lock_need *accumulator = lower;
    const struct write_lock_need *operand = higher;
    accumulator->is_requested |= operand->is_requested;
    accumulator->is_inherited |= operand->is_inherited;
    accumulator->has_unlocked_handle |= operand->has_unlocked_handle;
}

/* Only a lock of the filesystem excludes the file's other opens. */
void lock_apply_write_lock_need(struct file_locks *locks, const struct write_lock_need *need,
                                struct error *error)
{
    struct storage *storage = locks->storage;
    unsigned traits = storage->filesystem.traits;
    bool has_locks =
        storage->driver->lock && !locks->has_unshared_directory &&
        ((traits & FILESYSTEM_SLOW_LOCKS) ||
         ((storage->driver->capabilities & ADIO_CAP_LOCKS) && !(traits & ADIO_NO_LOCKS)));
    bool may_rewrite = has_locks && need->is_requested && !need->has_unlocked_handle;
    if (need->is_requested || need->is_inherited)
        DEBUG_LOG(DEBUG_LOCK,
                  "file=%s romio_ds_write=%d inherited=%d has_locks=%d has_unlocked_handle=%d",
                  storage->user_filename, need->is_requested, need->is_inherited, has_locks,
                  need->has_unlocked_handle);
    if (!has_locks || !(need->is_requested || need->is_inherited))
        return;
    if (locks->locks_writes || !locks->writers)
        return;
    lock_end_leases(locks, error);
    locks->locks[LOCK_ATOMIC].backend = get_fcntl_backend(storage);
    locks->locks_writes = true;
    locks->writers->locking_count++;
    storage->has_locked_rmw = may_rewrite;
}
