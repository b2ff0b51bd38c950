/*
 * value_file.c - the sidecar file that stores the value of LOCK_POINTER under a filesystem lock.
 *
 * The file is empty, or has one 64-bit value. During a lease it has -1 - rank instead. If that rank
 * then fails to store the value, other ranks get an error, and not a stale position at which they
 * would overwrite its data. Each acquisition reopens the file, since every network filesystem
 * revalidates at open.
 */
#include "adio/lock/backend.h"
#include "adio/storage/sidecar.h"
#include <errno.h>

static int report_errno(const struct file_locks *locks, int errnum, struct error *error)
{
    if (errnum)
        error_from_errno(error, errnum,
                         "cannot access the shared file pointer's sidecar file of '%s'",
                         locks->storage->user_filename);
    return error->class;
}

int value_file_check_directory(struct file_locks *locks, struct error *error)
{
    if (storage_ensure_open(locks->storage, error) == MPI_SUCCESS &&
        (locks->storage->is_copy || locks->has_unshared_directory))
        error_set(error, MPI_ERR_UNSUPPORTED_OPERATION,
                  "independent use of the shared file pointer needs a sidecar file beside '%s', "
                  "but the directory is not shared; the ordered calls need none",
                  locks->storage->user_filename);
    return error->class;
}

bool value_file_exists(const struct file_locks *locks)
{
    struct adio_handle handle;
    if (locks->has_value_file)
        return true;
    int errnum = sidecar_open(locks->storage, SIDECAR_POINTER, 0, &handle);
    if (!errnum)
        (void)locks->storage->driver->close(&handle);
    return errnum != ENOENT;
}

int value_file_open(struct file_locks *locks, struct error *error)
{
    if (locks->is_value_file_open)
        return error->class;
    int errnum = sidecar_open(locks->storage, SIDECAR_POINTER, O_CREAT, &locks->value_file);
    locks->has_value_file = true;
    locks->is_value_file_open = errnum == 0;
    return report_errno(locks, errnum, error);
}

void value_file_close(struct file_locks *locks, struct error *error)
{
    if (locks->is_value_file_open)
        report_errno(locks, locks->storage->driver->close(&locks->value_file), error);
    locks->is_value_file_open = false;
}

/* Returns an errno value. A read of an empty file leaves stored_value unchanged. */
static int transfer_value(struct file_locks *locks, bool writing)
{
    struct io io = {.buffer = (char *)&locks->stored_value,
                    .size = sizeof locks->stored_value,
                    .writing = writing};
    io_start(&locks->value_file, NULL, &io);
    return io.error || io.done == 0 || io.done == io.size ? io.error : EIO;
}

/* If this rank is the one that failed to store the value, lock->value is still current. */
int value_file_load(struct lock *lock, struct error *error)
{
    struct file_locks *locks = lock->file;
    const struct storage *storage = locks->storage;
    if (value_file_open(locks, error))
        return error->class;
    locks->stored_value = lock->value;
    int errnum = lock->backend->refreshes_cache ? 0 : storage->driver->refresh(&locks->value_file);
    if (report_errno(locks, errnum ? errnum : transfer_value(locks, false), error))
        return error->class;
    int64_t lease_rank = -1 - locks->stored_value;
    if (lease_rank < 0)
        lock->value = locks->stored_value;
    else if (lease_rank != storage->rank)
        error_set(error, MPI_ERR_IO,
                  "rank %lld could not store the shared file pointer in the sidecar file of '%s'",
                  (long long)lease_rank, storage->user_filename);
    return error->class;
}

int value_file_store(struct file_locks *locks, int64_t value, bool is_leased, struct error *error)
{
    if (is_leased)
        value = -1 - locks->storage->rank;
    if (locks->stored_value == value)
        return error->class;
    locks->stored_value = value;
    int errnum = transfer_value(locks, true);
    return report_errno(locks, errnum ? errnum : locks->storage->driver->flush(&locks->value_file),
                        error);
}
