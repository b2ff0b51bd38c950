/*
 * classic_lock.c - locks by F_SETLK, made to behave as if they belonged to a handle.
 *
 * They belong to the process. So two of its handles would not exclude each other, and closing any
 * descriptor of a file drops them all. Here one handle at a time may hold locks on a file, and
 * another that is closed meanwhile keeps its descriptors open until those locks are gone.
 */
#include "adio/drivers/classic_lock.h"
#include "adio/base/mutex.h"
#include "adio/drivers/posix.h"
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct closed_handle {
    struct closed_handle *next;
    struct adio_handle handle;
};

struct locked_file {
    struct locked_file *next;
    dev_t device;
    ino_t inode;
    const struct adio_handle *holder;
    int lock_count;
    struct closed_handle *closed;
};

static struct mutex list_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct locked_file *locked_files;

/* Returns the link to the file's entry, or to the end of the list. */
static struct locked_file **find_locked_file(const struct adio_handle *handle, struct stat *status,
                                             int *error)
{
    struct locked_file **link = &locked_files;
    while (*link && (*link)->holder != handle)
        link = &(*link)->next;
    if (*link || (*error = ERRNO_OF(fstat(handle->fd, status))))
        return link;
    link = &locked_files;
    while (*link && ((*link)->device != status->st_dev || (*link)->inode != status->st_ino))
        link = &(*link)->next;
    return link;
}

static void remove_locked_file(struct locked_file **link)
{
    struct locked_file *file = *link;
    *link = file->next;
    for (struct closed_handle *closed = file->closed, *next; closed; closed = next) {
        next = closed->next;
        (void)posix_close(&closed->handle);
        free(closed);
    }
    free(file);
}

static int lock_in_list(struct adio_handle *handle, enum adio_lock how, int64_t offset,
                        int64_t size)
{
    struct stat status = {0};
    int error = 0;
    struct locked_file **link = find_locked_file(handle, &status, &error);
    if (error || (*link && (*link)->holder != handle))
        return error ? error : how == ADIO_UNLOCK ? 0 : EAGAIN;
    if (!*link) {
        if (!(*link = malloc(sizeof **link)))
            return ENOMEM;
        **link =
            (struct locked_file){.device = status.st_dev, .inode = status.st_ino, .holder = handle};
    }
    error = posix_lock_with_command(F_SETLK, handle, how, offset, size);
    if (!error)
        (*link)->lock_count += how == ADIO_UNLOCK ? -1 : 1;
    if ((*link)->lock_count <= 0)
        remove_locked_file(link);
    return error;
}

int classic_lock(struct adio_handle *handle, enum adio_lock how, int64_t offset, int64_t size)
{
    mutex_lock(&list_mutex);
    int error = lock_in_list(handle, how, offset, size);
    mutex_unlock(&list_mutex);
    return error;
}

/* If malloc fails the descriptors leak, which is better than losing the locks. */
static int defer_close(struct locked_file *file, struct adio_handle *handle)
{
    struct closed_handle *closed = malloc(sizeof *closed);
    if (closed) {
        closed->next = file->closed;
        closed->handle.fd = handle->fd;
        closed->handle.direct_fd = handle->direct_fd;
        closed->handle.spare_fd = handle->spare_fd;
        file->closed = closed;
    }
    return handle->modified ? posix_sync(handle) : 0; /* for the errors that close would give */
}

int classic_close(struct adio_handle *handle)
{
    struct stat status;
    int ignored_errnum = 0;
    mutex_lock(&list_mutex);
    struct locked_file **link =
        locked_files ? find_locked_file(handle, &status, &ignored_errnum) : &locked_files;
    bool must_defer = *link && (*link)->holder != handle;
    int error = must_defer ? defer_close(*link, handle) : posix_close(handle);
    if (*link && !must_defer)
        remove_locked_file(link);
    mutex_unlock(&list_mutex);
    return error;
}
