/* lock_file.c - create a lock file, even if the client has cached an earlier one. */
#include "adio/drivers/lock_file.h"
#include "adio/drivers/posix.h"
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PERMISSIONS = 0600 };

/*
 * For up to a second GlusterFS returns EEXIST from its cache of the last holder's file. A chmod
 * must go to the server, whose ENOENT invalidates that entry.
 */
int lock_file_create(struct adio_name name, const struct filesystem *filesystem)
{
    int fd, error = posix_open_name(name, O_WRONLY | O_CREAT | O_EXCL, PERMISSIONS, &fd);
    if (!error)
        (void)close(fd);
    if (error == EEXIST && (filesystem->traits & ADIO_DAEMON_CACHES))
        (void)fchmodat(name.directory, name.path, PERMISSIONS, 0);

    /* ESTALE: the holder removed the file during the lookup. */
    return error == EEXIST || error == EINTR || error == ESTALE ? EAGAIN : error;
}
