/* sidecar.c - hidden files in the data file's directory. */
#include "adio/storage/sidecar.h"
#include "adio/drivers/lock_file.h"
#include "adio/drivers/posix.h"
#include "adio/storage/deferred_open.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* The name does not contain the data file's name, which may already have NAME_MAX bytes. */
static int get_sidecar_path(const struct storage *storage, enum sidecar kind, char *path)
{
    static const char *const suffixes[] = {"pointer",     "pointer-lock",     "pointer-turnstile",
                                           "atomic-lock", "atomic-turnstile", "probe"};
    follow_links(storage->name, path);
    const char *slash = strrchr(path, '/');
    size_t directory_length = slash ? (size_t)(slash + 1 - path) : 0;
    int length = snprintf(path + directory_length, PATH_MAX - directory_length,
                          ".brio-%016" PRIx64 ".%s", storage->unique, suffixes[kind]);
    return directory_length + (size_t)length < PATH_MAX ? 0 : ENAMETOOLONG;
}

int sidecar_open(const struct storage *storage, enum sidecar kind, int flags,
                 struct adio_handle *handle)
{
    char path[PATH_MAX];
    struct adio_open_request request = {
        .name = {storage->name.directory, path}, .flags = O_RDWR | flags, .permissions = 0600};
    *handle = (struct adio_handle){0};
    storage_fill_handle(storage, handle);
    int errnum = get_sidecar_path(storage, kind, path);
    return errnum ? errnum : storage->driver->open(handle, &request);
}

/* A lock file that stays would block every other rank, so a failed removal is retried. */
int sidecar_remove(const struct storage *storage, enum sidecar kind)
{
    enum { MAX_ATTEMPTS = 3 };
    char path[PATH_MAX];
    struct adio_name name = {storage->name.directory, path};
    int errnum = get_sidecar_path(storage, kind, path), attempt_count = 0;
    if (errnum)
        return errnum;
    do
        errnum = storage->driver->remove(name);
    while (errnum && errnum != ENOENT && ++attempt_count < MAX_ATTEMPTS);
    return errnum == ENOENT ? 0 : errnum;
}

bool sidecar_exists(const struct storage *storage, enum sidecar kind)
{
    char path[PATH_MAX];
    return get_sidecar_path(storage, kind, path) == 0 &&
           posix_exists((struct adio_name){storage->name.directory, path});
}

int lock_file_try_acquire(const struct storage *storage, enum sidecar kind)
{
    char path[PATH_MAX];
    struct adio_name name = {storage->name.directory, path};
    int errnum = get_sidecar_path(storage, kind, path);
    return errnum ? errnum : lock_file_create(name, &storage->filesystem);
}
