/* identity.c - what an open file is, and whether two ranks have opened the same one. */
#include "adio/drivers/identity.h"
#include "adio/base/arithmetic.h"
#include "adio/drivers/posix.h"
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

static uint64_t boot_id_hash;

static void read_boot_id(void)
{
    ENTER_INTERNAL_SCOPE();
    FILE *source = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!source)
        return;
    for (int c; (c = getc(source)) != EOF;)
        boot_id_hash = boot_id_hash * 131 + (uint64_t)c;
    (void)fclose(source);
}

/* A coherent driver needs neither the size nor the times, so they are 0 where they are slow. */
static int get_status(const struct adio_handle *handle, struct stat *status)
{
    struct statx cached;
    if (!(handle->traits & FILESYSTEM_SLOW_STAT) ||
        !(handle->driver->capabilities & ADIO_CAP_COHERENT) ||
        ERRNO_OF(statx(handle->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO,
                       &cached)) ||
        !S_ISREG(cached.stx_mode))
        return ERRNO_OF(fstat(handle->fd, status));
    *status = (struct stat){.st_mode = cached.stx_mode,
                            .st_ino = cached.stx_ino,
                            .st_dev = makedev(cached.stx_dev_major, cached.stx_dev_minor),
                            .st_blksize = cached.stx_blksize};
    return 0;
}

int identity_describe(struct adio_handle *handle, bool several_nodes, struct file_status *found)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat status;
    int errnum = get_status(handle, &status);
    if (errnum)
        return errnum;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return ESPIPE;
    if (!S_ISREG(status.st_mode))
        handle->traits &= ~(unsigned)(ADIO_MAPS | ADIO_RESERVES);
    if (several_nodes)
        pthread_once(&once, read_boot_id);
    found->identity = (struct identity){.inode = status.st_ino,
                                        .device = status.st_dev,
                                        .kernel = several_nodes ? boot_id_hash : 0,
                                        .changed = (uint64_t)status.st_ctim.tv_sec * 1000000000U +
                                                   (uint64_t)status.st_ctim.tv_nsec,
                                        .traits = handle->traits};
    if (!S_ISREG(status.st_mode)) /* each node has its own /dev/null */
        found->identity = (struct identity){.inode = status.st_rdev};
    found->block_size = max64(status.st_blksize, 1);
    found->size = status.st_size;
    return 0;
}

/*
 * Each client of a network filesystem, and each container's overlay, has another device for one
 * file. A FUSE mount may give it another inode number too, and two disks can give two files one.
 */
enum identity_match identity_compare(const struct adio_handle *handle, const struct identity *local,
                                     const struct identity *root)
{
    struct statfs statfs_result;
    bool same_inode = local->inode == root->inode;
    bool same_mount = local->device == root->device && local->kernel == root->kernel;
    if (same_inode && (same_mount || !(handle->traits & ADIO_LOCAL)))
        return IDENTITY_SAME;

    const struct filesystem_type *type = filesystem_type(
        ERRNO_OF(fstatfs(handle->fd, &statfs_result)) ? 0 : (uint32_t)statfs_result.f_type);
    if (type->traits & root->traits & ADIO_NO_INODES)
        return IDENTITY_SAME;
    if (same_mount || (type->magic && !((type->traits | root->traits) & ADIO_LOCAL)))
        return IDENTITY_REPLACED;
    bool two_disks = !same_inode && (type->traits & root->traits & ADIO_LOCAL);
    return two_disks ? IDENTITY_COPY : IDENTITY_AMBIGUOUS;
}

uint64_t identity_get_mount_namespace(void)
{
    struct stat status;
    return ERRNO_OF(stat("/proc/self/ns/mnt", &status)) == 0 ? status.st_ino : 0;
}
