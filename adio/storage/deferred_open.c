/* deferred_open.c - one rank opens the file, perhaps long after the root rank did. */
#include "adio/storage/deferred_open.h"
#include "adio/base/descriptors.h"
#include "adio/drivers/posix.h"
#include "adio/storage/shared_error.h"
#include "adio/storage/striping.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

void storage_advise(const struct storage *storage)
{
    int64_t style = storage->hints->value[HINT_ACCESS_STYLE];
    int advice = style & STYLE_SEQUENTIAL ? POSIX_FADV_SEQUENTIAL : POSIX_FADV_NORMAL;
    if (style & (STYLE_RANDOM | STYLE_REVERSE_SEQUENTIAL))
        advice = POSIX_FADV_RANDOM;
    if (storage->hints->source[HINT_ACCESS_STYLE] != SOURCE_DEFAULT)
        posix_advise(&storage->handle, advice);
}

void storage_fill_handle(const struct storage *storage, struct adio_handle *handle)
{
    handle->driver = storage->driver;
    handle->posix = &adio_generic;
    handle->traits = storage->filesystem.traits;
    handle->rank = storage->rank;
    handle->nodes = storage->nodes;
    handle->hints = striping_get_hints(storage);
    handle->data = NULL;
}

/* Returns an errno value, and sets *opened if it was not the open that failed. */
static int open_and_describe(struct storage *storage, const struct adio_open_request *request,
                             struct file_status *status, bool *opened)
{
    storage_fill_handle(storage, &storage->handle);
    storage->handle.direct_read = storage->hints->value[HINT_DIRECT_READ];
    storage->handle.direct_write = storage->hints->value[HINT_DIRECT_WRITE];
    int errnum = storage->driver->open(&storage->handle, request);
    *opened = errnum == 0;
    if (*opened && (errnum = identity_describe(&storage->handle, storage->nodes > 1, status)))
        (void)storage->driver->close(&storage->handle);
    return errnum;
}

/* A client may open a cached entry, and only then find that another node deleted the file. */
int storage_open_as(struct storage *storage, struct adio_open_request request,
                    struct file_status *status)
{
    bool opened;
    if (!request.name.path)
        request.name = storage->name;
    request.flags |= storage->access;
    int errnum = open_and_describe(storage, &request, status, &opened);
    if (opened && !(request.flags & O_EXCL) && (errnum == ENOENT || errnum == ESTALE)) {
        request.disputed = storage->filesystem.traits & FILESYSTEM_STALE_OPEN;
        errnum = open_and_describe(storage, &request, status, &opened);
    }
    if (errnum)
        return errnum;
    descriptor_mark_internal(storage->handle.fd);
    descriptor_mark_internal(storage->handle.direct_fd);
    storage->local_identity = status->identity;
    storage->handle.seen.size = status->size;
    storage->handle.seen.time = (int64_t)status->identity.changed;
    storage_advise(storage);
    return 0;
}

int storage_open(struct storage *storage, int flags, mode_t permissions, bool exists,
                 struct file_status *status)
{
    struct adio_open_request request = {
        .flags = flags, .permissions = permissions, .exists = exists};
    return storage_open_as(storage, request, status);
}

int storage_create(struct storage *storage, mode_t permissions, bool *created,
                   struct file_status *status)
{
    struct adio_open_request request = {storage->name, O_CREAT | O_EXCL | storage->access,
                                        permissions, false, false};
    storage_fill_handle(storage, &storage->handle);
    int errnum =
        storage->driver->create ? storage->driver->create(&storage->handle, &request) : EOPNOTSUPP;
    if (errnum == EEXIST)
        return errnum;
    *created = errnum == 0;
    errnum = storage_open(storage, *created ? 0 : O_CREAT | O_EXCL, permissions, *created, status);
    *created |= storage->handle.modified;
    return errnum;
}

static int report_unshared_directory(const struct storage *storage, const char *result,
                                     struct error *error)
{
    return error_set(error, MPI_ERR_NO_SUCH_FILE,
                     "the directory is not shared between the nodes: host %s %s '%s'; use a "
                     "shared one, or collective calls with the hint romio_no_indep_rw=true",
                     error_get_host_name(), result, storage->user_filename);
}

/* Returns an errno value. A client may resolve the name to a file that another node renamed. */
static int open_root_file(struct storage *storage, bool is_open, struct file_status *found)
{
    struct adio_open_request request = {.exists = !storage->has_own_path};
    int errnum = is_open ? 0 : storage_open_as(storage, request, found);
    if (errnum || storage->has_own_name || found->identity.inode == storage->identity.inode)
        return errnum;
    request.disputed = storage->filesystem.traits & FILESYSTEM_STALE_OPEN;
    if (!is_open && !request.disputed)
        return 0;
    (void)storage->driver->close(&storage->handle);
    return storage_open_as(storage, request, found);
}

/* `is_ambiguous` is NULL in a deferred open, where no collective check can follow. */
static int open_and_compare(struct storage *storage, bool is_open, struct file_status *found,
                            bool *is_ambiguous, struct error *error)
{
    int errnum = open_root_file(storage, is_open, found);
    if (errnum == ENOENT && !storage->on_root_node && !storage->has_own_path)
        return report_unshared_directory(storage, "cannot see", error);
    if (errnum)
        return error_from_errno(error, errnum, "cannot open '%s'", storage->user_filename);
    enum identity_match match =
        identity_compare(&storage->handle, &found->identity, &storage->identity);
    if (storage->has_own_name) {
        storage->is_copy =
            match != IDENTITY_SAME || found->identity.inode != storage->identity.inode;
        return MPI_SUCCESS;
    }
    if (match == IDENTITY_SAME || (match == IDENTITY_AMBIGUOUS && storage->identity.shared))
        return MPI_SUCCESS;
    if (match != IDENTITY_REPLACED && storage->access == O_RDONLY) {
        storage->is_copy = true;
        return MPI_SUCCESS;
    }
    if (match == IDENTITY_AMBIGUOUS && is_ambiguous) {
        *is_ambiguous = true;
        return MPI_SUCCESS;
    }
    (void)storage->driver->close(&storage->handle);
    if (match != IDENTITY_REPLACED)
        return report_unshared_directory(storage, "has another file as", error);
    return error_set(error, MPI_ERR_NOT_SAME,
                     "'%s' is not the file that rank %d opened: it has been replaced, the ranks "
                     "passed different filenames, or the directory is not shared",
                     storage->user_filename, storage->root);
}

int storage_open_same_file(struct storage *storage, struct file_status *found, bool *is_ambiguous,
                           struct error *error)
{
    int class = open_and_compare(storage, storage->is_open, found, is_ambiguous, error);
    storage->is_open = class == MPI_SUCCESS;
    return class;
}

int storage_reject_copy(struct storage *storage, struct error *error)
{
    storage_abandon(storage);
    return report_unshared_directory(storage, "has another file as", error);
}

/* Opens `name` if it leads to the file that this node's leader has open. */
static bool open_leader_file(struct storage *storage, struct adio_name name,
                             struct file_status *found)
{
    struct identity leader = storage->local_identity;
    struct stat status;
    if (fstatat(name.directory, name.path, &status, 0) < 0 || status.st_dev != leader.device ||
        status.st_ino != leader.inode ||
        storage_open_as(storage, (struct adio_open_request){.name = name}, found))
        return false;
    if (found->identity.device == leader.device && found->identity.inode == leader.inode)
        return true;
    (void)storage->driver->close(&storage->handle);
    storage->local_identity = leader;
    return false;
}

/*
 * The name under /proc works after a rename or an unlink, unless the leader is in another PID
 * namespace. A profiler ignores it, so with one the file's name is tried first.
 */
static bool reopen_leader_descriptor(struct storage *storage, struct file_status *found)
{
    char path[sizeof "/proc/2147483647/fd/2147483647"];
    (void)snprintf(path, sizeof path, "/proc/%u/fd/%u", (unsigned)storage->leader_pid,
                   (unsigned)storage->leader_fd);
    return storage->leader_pid &&
           ((posix_calls_are_interposed() && open_leader_file(storage, storage->name, found)) ||
            open_leader_file(storage, (struct adio_name){AT_FDCWD, path}, found));
}

int storage_open_deferred(struct storage *storage, struct error *error)
{
    struct file_status found;
    struct error local_error;
    local_error.class = MPI_SUCCESS;
    mutex_lock(&storage->open_mutex);
    uint64_t start_ns = debug_get_time(DEBUG_OPEN);
    if (!storage->is_open &&
        (reopen_leader_descriptor(storage, &found) ||
         open_and_compare(storage, false, &found, NULL, &local_error) == MPI_SUCCESS))
        storage->is_open = true;
    DEBUG_LOG(DEBUG_OPEN, "file=%s call=deferred_open class=%d " DURATION_FORMAT,
              storage->user_filename, local_error.class, DURATION_SINCE(start_ns));
    mutex_unlock(&storage->open_mutex);
    return local_error.class ? error_set(error, local_error.class, "%s", local_error.text)
                             : MPI_SUCCESS;
}

void storage_abandon(struct storage *storage)
{
    if (atomic_exchange(&storage->is_open, false))
        (void)shared_error_call(storage, storage->driver->close);
}
