/* posix.c - driver slots for a filesystem with POSIX semantics. */
#include "adio/drivers/posix.h"
#include "adio/base/descriptors.h"
#include "adio/drivers/filesystem.h"
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *posix_get_descriptor_path(int fd, char path[DESCRIPTOR_PATH_SIZE])
{
    (void)snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", fd);
    return path;
}

bool posix_get_current_name(int fd, char name[PATH_MAX])
{
    char path[DESCRIPTOR_PATH_SIZE];
    ssize_t length = readlink(posix_get_descriptor_path(fd, path), name, PATH_MAX);
    if (length <= 0 || length == PATH_MAX)
        return false;
    name[length] = '\0';
    return name[0] == '/';
}

static bool has_same_inode(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}

/*
 * Returns -1 unless the name of `fd` still leads to its file. That is checked before the open too,
 * since closing another file would release the application's locks on it. If a server has reused
 * the inode number, the lookup makes the kernel append " (deleted)" to the name of `fd`.
 */
static int reopen_by_name(int fd, int flags)
{
    ENTER_INTERNAL_SCOPE();
    char name[PATH_MAX];
    struct stat expected, found;
    if (!posix_get_current_name(fd, name) || fstat(fd, &expected) < 0 || lstat(name, &found) < 0 ||
        !has_same_inode(&expected, &found))
        return -1;
    size_t length = strlen(name);
    int new_fd = open(name, flags | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK);
    if (new_fd < 0 || (fstat(new_fd, &found) == 0 && has_same_inode(&expected, &found) &&
                       posix_get_current_name(fd, name) && strlen(name) == length &&
                       fcntl(new_fd, F_SETFL, flags) == 0))
        return new_fd;
    (void)close(new_fd);
    return -1;
}

/* A profiler attributes a descriptor to the name that opened it, and ignores names under /proc. */
int posix_reopen(const struct adio_handle *handle, int flags, int *fd)
{
    char path[DESCRIPTOR_PATH_SIZE];
    if ((flags & O_DIRECT) && (handle->traits & FILESYSTEM_NO_DIRECT_IO))
        return EINVAL;
    if (handle->writable)
        flags |= handle->readable ? O_RDWR : O_WRONLY;
    int errnum = 0;
    if (!posix_calls_are_interposed() || (*fd = reopen_by_name(handle->fd, flags)) < 0)
        errnum =
            ERRNO_OF(*fd = open(posix_get_descriptor_path(handle->fd, path), flags | O_CLOEXEC));
    descriptor_mark_internal(*fd);
    return errnum;
}

bool posix_open_direct(struct adio_handle *handle)
{
    return handle->direct_fd >= 0 || posix_reopen(handle, O_DIRECT, &handle->direct_fd) == 0;
}

/* User-space filesystems such as UnifyFS replace open and unlink, but not openat and unlinkat. */
int posix_open_name(struct adio_name name, int flags, mode_t permissions, int *fd)
{
    flags |= O_CLOEXEC | O_NOCTTY;
    if (name.directory == AT_FDCWD)
        return ERRNO_OF(*fd = open(name.path, flags, permissions));
    return ERRNO_OF(*fd = openat(name.directory, name.path, flags, permissions));
}

int posix_open_parent(struct adio_name name, int *fd)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", name.path);
    name.path = dirname(path);
    return posix_open_name(name, O_RDONLY | O_DIRECTORY, 0, fd);
}

static int open_with_flags(struct adio_handle *handle, const struct adio_open_request *request,
                           int flags)
{
    handle->readable = (flags & O_ACCMODE) != O_WRONLY;
    handle->writable = (flags & O_ACCMODE) != O_RDONLY;
    return posix_open_name(request->name, flags, request->permissions, &handle->fd);
}

void posix_reset(struct adio_handle *handle)
{
    handle->fd = handle->direct_fd = handle->spare_fd = -1;
    handle->readable = handle->writable = false;
    atomic_init(&handle->state, 0);
    atomic_init(&handle->modified, false);
    atomic_init(&handle->nonblocking, false);
}

int posix_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    /* Opening a FIFO would wait for its other end, and all ranks with it. */
    int flags = request->flags | O_NONBLOCK, error = EACCES;
    posix_reset(handle);

    /* Mappings and shared locks need a readable descriptor, but nothing depends on them. */
    if ((flags & O_ACCMODE) == O_WRONLY)
        error = open_with_flags(handle, request, (flags & ~O_ACCMODE) | O_RDWR);
    if (error == EACCES)
        error = open_with_flags(handle, request, flags);
    if (error == EWOULDBLOCK) /* a file server on this machine must first give up its lease */
        error = open_with_flags(handle, request, request->flags);
    if (error)
        return error;
    handle->modified = flags & O_CREAT;
    handle->nonblocking = handle->traits & ADIO_LOCAL; /* there only a queue honours the flag */
    if (!handle->nonblocking)
        (void)fcntl(handle->fd, F_SETFL, 0);
    if (handle->direct_read || handle->direct_write)
        (void)posix_reopen(handle, O_DIRECT, &handle->direct_fd); /* the hint is only advice */
    return 0;
}

int posix_close(struct adio_handle *handle)
{
    const int fds[] = {handle->direct_fd, handle->spare_fd, handle->fd};
    int error = 0;
    for (size_t i = 0; i < sizeof fds / sizeof *fds; i++)
        if (fds[i] >= 0 && close(fds[i]) < 0 && errno != EINTR && !error)
            error = errno;
    handle->fd = handle->direct_fd = handle->spare_fd = -1;
    return error;
}

int posix_remove(struct adio_name name)
{
    if (name.directory == AT_FDCWD)
        return ERRNO_OF(unlink(name.path));
    return ERRNO_OF(unlinkat(name.directory, name.path, 0));
}

int posix_test(struct adio_handle *handle, struct adio_request *request)
{
    struct queue_entry *entry = request->queue_entry;
    (void)handle;
    if (!queue_advance(entry))
        return EINPROGRESS;
    request->done = entry->done;
    return entry->errnum;
}

int posix_start_on(struct adio_request *request, int fd, int direct_fd, int direct_alignment)
{
    struct queue_entry local_entry;
    struct queue_entry *entry = request->queue_entry ? request->queue_entry : &local_entry;
    bool is_asynchronous = request->may_defer && request->queue_entry && request->count == 1;
    request->done = 0;
    for (size_t i = 0; i < request->count; i++) {
        const struct adio_piece *extent = &request->pieces[i];
        *entry = (struct queue_entry){is_asynchronous ? entry->queue : NULL,
                                      extent->buffer,
                                      extent->offset,
                                      extent->size,
                                      request->writing,
                                      fd,
                                      direct_fd,
                                      direct_alignment,
                                      .is_finished = extent->size == 0};
        if (!queue_advance(entry))
            return EINPROGRESS;
        request->done += entry->done;
        if (entry->done < extent->size)
            return entry->errnum;
    }
    return 0;
}

bool posix_write_would_hang(const struct adio_handle *handle, const struct adio_request *request)
{
    if (!request->writing || (handle->traits & (ADIO_DAEMON | ADIO_DAEMON_CACHES)) != ADIO_DAEMON)
        return false;
    for (size_t i = 0; i < request->count; i++)
        if (request->pieces[i].size == INT64_MAX - request->pieces[i].offset)
            return true;
    return false;
}

int posix_start(struct adio_handle *handle, struct adio_request *request)
{
    bool direct = request->writing ? handle->direct_write : handle->direct_read;
    if (posix_write_would_hang(handle, request))
        return EFBIG;
    if (request->may_defer && handle->nonblocking && atomic_exchange(&handle->nonblocking, false))
        (void)fcntl(handle->fd, F_SETFL, 0);
    return posix_start_on(request, handle->fd, direct ? handle->direct_fd : -1, DIRECT_ALIGNMENT);
}

int posix_size(struct adio_handle *handle, int64_t *size)
{
    struct stat status;
    int error = ERRNO_OF(fstat(handle->fd, &status));
    *size = error ? 0 : status.st_size;
    return error;
}

/*
 * After extending an empty file, DAOS's dfuse answers this node's reads with zeros, whatever other
 * nodes write. A second ftruncate ends that.
 */
int posix_resize(struct adio_handle *handle, int64_t size)
{
    bool may_be_dfuse =
        (handle->traits & (ADIO_DAEMON_CACHES | ADIO_GLUSTERFS)) == ADIO_DAEMON_CACHES;
    int error = ERRNO_OF(ftruncate(handle->fd, size));
    return !error && size && may_be_dfuse ? ERRNO_OF(ftruncate(handle->fd, size)) : error;
}

int posix_allocate(struct adio_handle *handle, int64_t size)
{
    enum { KERNEL_ENOTSUPP = 524 }; /* which some filesystems return to user space */
    int error = size ? ERRNO_OF(fallocate(handle->fd, 0, 0, size)) : 0;
    return error == ENOSYS || error == KERNEL_ENOTSUPP ? EOPNOTSUPP : error;
}

/*
 * A device such as /dev/null has nothing to store, and returns EINVAL. From GlusterFS that is the
 * error of a write that it had already acknowledged.
 */
static int call_sync(int (*call)(int fd), const struct adio_handle *handle)
{
    int error = ERRNO_OF(call(handle->fd));
    return error == EINVAL && !(handle->traits & ADIO_GLUSTERFS) ? 0 : error;
}

int posix_sync(struct adio_handle *handle)
{
    return call_sync(fsync, handle);
}

int posix_sync_data(const struct adio_handle *handle)
{
    return call_sync(fdatasync, handle);
}

int posix_no_op(struct adio_handle *handle)
{
    (void)handle;
    return 0;
}

int posix_lock_with_command(int command, const struct adio_handle *handle, enum adio_lock how,
                            int64_t offset, int64_t size)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = size};
    if (how == ADIO_UNLOCK)
        lock.l_type = F_UNLCK;
    else if (how == ADIO_LOCK_SHARED && handle->readable)
        lock.l_type = F_RDLCK;
    int error = ERRNO_OF(fcntl(handle->fd, command, &lock));
    return error == EACCES ? EAGAIN : error;
}

/* These locks belong to the descriptor, so closing the file elsewhere does not drop them. */
int posix_lock(struct adio_handle *handle, enum adio_lock how, int64_t offset, int64_t size)
{
    return posix_lock_with_command(F_OFD_SETLK, handle, how, offset, size);
}

void posix_advise(const struct adio_handle *handle, int advice)
{
    (void)posix_fadvise(handle->fd, 0, 0, advice);
}

/* Allocating a range at once is faster than page by page. The write will report a full disk. */
void posix_reserve(const struct adio_handle *handle, int64_t offset, int64_t size)
{
    (void)fallocate(handle->fd, FALLOC_FL_KEEP_SIZE, offset, size);
}

void posix_revoke_permissions(const struct adio_handle *handle, mode_t permissions)
{
    struct stat status;
    if (fstat(handle->fd, &status) == 0)
        (void)fchmod(handle->fd, status.st_mode & 07777 & ~permissions);
}

bool posix_is_kernel_file(const struct adio_handle *handle)
{
    struct stat reported;
    struct statx actual;
    return fstat(handle->fd, &reported) == 0 &&
           syscall(SYS_statx, handle->fd, "", AT_EMPTY_PATH, STATX_INO, &actual) == 0 &&
           actual.stx_ino == reported.st_ino;
}

bool posix_exists(struct adio_name name)
{
    struct stat status;
    if (name.directory == AT_FDCWD)
        return ERRNO_OF(stat(name.path, &status)) == 0;
    return ERRNO_OF(fstatat(name.directory, name.path, &status, 0)) == 0;
}
