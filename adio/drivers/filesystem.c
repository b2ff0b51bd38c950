/* filesystem.c - which filesystem holds a name, and what is known of it. */
#include "adio/drivers/filesystem.h"
#include "adio/base/clock.h"
#include "adio/base/libc_hook.h"
#include "adio/base/mutex.h"
#include "adio/drivers/mount.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifndef STATX_ATTR_MOUNT_ROOT /* before Linux 5.8 */
#define STATX_ATTR_MOUNT_ROOT 0x2000
#endif

enum {
    DISK = ADIO_LOCAL | ADIO_MAPS,
    DAEMON_CACHE = ADIO_DAEMON_CACHES | FILESYSTEM_SHARED_ERRORS | FILESYSTEM_STALE_AFTER_CLOSE,
    FUSE = ADIO_DAEMON | FILESYSTEM_STALE_OPEN | FILESYSTEM_LOCKS_KEEP_CACHE | DAEMON_CACHE,
    UNTRUSTED = ADIO_NO_LOCKS | ADIO_NO_INODES,
    ATTRIBUTE_CACHE = ADIO_NO_LOCKS | FILESYSTEM_STALE_ATTRIBUTES,
    BENEFICIAL_TRAITS = ADIO_LOCAL | ADIO_MAPS | ADIO_RESERVES,
    V9FS_MAGIC = 0x01021997
};

/* From the most trusted to the least. */
static const struct filesystem_type types[] = {
    {0xEF53, "ext4", "generic", DISK | ADIO_RESERVES},
    {0x58465342, "xfs", "generic", DISK | ADIO_RESERVES},
    {0x9123683E, "btrfs", "generic", DISK},
    {0x01021994, "tmpfs", "generic", DISK},
    {0x794C7630, "overlay", "generic", DISK},
    {0xF2F52010, "f2fs", "generic", ADIO_LOCAL},
    {0x2FC12FC1, "zfs", "generic", ADIO_LOCAL},
    {0x858458F6, "ramfs", "generic", ADIO_LOCAL},
    {0x73717368, "squashfs", "generic", ADIO_LOCAL},
    {0x4D44, "vfat", "generic", ADIO_LOCAL},
    {0xCA451A4E, "bcachefs", "generic", ADIO_LOCAL},
    {0x3153464A, "jfs", "generic", ADIO_LOCAL},
    {0x52654973, "reiserfs", "generic", ADIO_LOCAL},
    {0x3434, "nilfs", "generic", ADIO_LOCAL},
    {0x2011BAB0, "exfat", "generic", ADIO_LOCAL},
    {0x5346544E, "ntfs", "generic", ADIO_LOCAL},
    {0x7366746E, "ntfs3", "generic", ADIO_LOCAL},
    {0xE0F5E1E2, "erofs", "generic", ADIO_LOCAL},
    {0x9660, "iso9660", "generic", ADIO_LOCAL},
    {0x0BD00BD0, "lustre", "lustre", ADIO_MAPS | FILESYSTEM_SLOW_STAT},
    {0x47504653, "gpfs", "gpfs", 0},
    {0xAAD7AAEA, "panfs", "generic", 0},
    {CEPH_MAGIC, "ceph", "ceph", FILESYSTEM_SLOW_STAT},
    {0x18031977, "wekafs", "generic", ADIO_NO_LOCKS},
    {0x01161970, "gfs2", "generic", ADIO_NO_LOCKS},
    {0x7461636F, "ocfs2", "generic", ADIO_NO_LOCKS},
    {ORANGEFS_MAGIC, "pvfs2", "scalable", ATTRIBUTE_CACHE},
    {0x6969, "nfs", "nfs", FILESYSTEM_UNALIGNED_DIRECT_IO},
    {0x19830326, "beegfs", "beegfs", ADIO_NO_LOCKS | FILESYSTEM_NO_DIRECT_IO},
    {0x3E3F, "dvs", "failsafe", ATTRIBUTE_CACHE},
    {0x5346414F, "afs", "failsafe", ADIO_NO_LOCKS},
    {0x6B414653, "kafs", "failsafe", ADIO_NO_LOCKS},
    {V9FS_MAGIC, "9p", "failsafe", UNTRUSTED | ATTRIBUTE_CACHE},
    {0, "unknown", "failsafe", ATTRIBUTE_CACHE | FILESYSTEM_UNKNOWN},
    {0xFF534D42, "cifs", "failsafe", UNTRUSTED},
    {0xFE534D42, "smb2", "failsafe", UNTRUSTED},
    {0x65735546, "fuse", "failsafe", UNTRUSTED | FUSE},
};

const struct filesystem_type *filesystem_type(uint32_t magic)
{
    const struct filesystem_type *unknown = NULL;
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (types[i].magic == magic)
            return &types[i];
        if (types[i].magic == 0)
            unknown = &types[i];
    }
    return unknown;
}

const char *filesystem_name(const struct filesystem *filesystem)
{
    return filesystem_type(filesystem->magic)->name;
}

bool filesystem_is_type_name(const char *name)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(types[i].name, name) == 0)
            return true;
    return false;
}

void filesystem_merge(struct filesystem *first, const struct filesystem *other)
{
    if (!first->magic) {
        first->magic = other->magic;
        first->traits = other->traits;
    } else if (other->magic) {
        unsigned either = first->traits | other->traits, both = first->traits & other->traits;
        first->traits = (either & ~(unsigned)BENEFICIAL_TRAITS) | both;
        if (filesystem_type(other->magic) > filesystem_type(first->magic))
            first->magic = other->magic;
    }
}

void follow_links(struct adio_name name, char *target)
{
    enum { MAX_LINKS = 40 };
    char link[PATH_MAX];
    (void)snprintf(target, PATH_MAX, "%s", name.path);
    for (int i = 0; i < MAX_LINKS; i++) {
        ssize_t length = name.directory == AT_FDCWD
                             ? readlink(target, link, sizeof link)
                             : readlinkat(name.directory, target, link, sizeof link);
        if (length <= 0)
            return;
        const char *slash = strrchr(target, '/');
        size_t prefix_length = link[0] == '/' || !slash ? 0 : (size_t)(slash + 1 - target);
        if (prefix_length + (size_t)length >= PATH_MAX)
            return;
        memcpy(target + prefix_length, link, (size_t)length);
        target[prefix_length + (size_t)length] = '\0';
    }
}

/* ESTALE ends once the client has repeated the lookup. */
static int query_statfs(const char *path, struct statfs *statfs_result)
{
    enum { MAX_ATTEMPTS = 8 };
    int error = 0;
    for (int i = 0; i < MAX_ATTEMPTS; i++) {
        error = statfs(path, statfs_result) < 0 ? errno : 0;
        if (error != ESTALE && error != EINTR)
            break;
    }
    return error;
}

/*
 * On a network filesystem statfs may query all servers, and finding the mount resolves the path.
 * That can take longer than the rest of an open, so the last result is cached for a second.
 */
static struct {
    struct mutex mutex;
    _Atomic uint64_t expiry;
    char directory[PATH_MAX];
    dev_t device;
    struct filesystem filesystem;
} statfs_cache = {.mutex = MUTEX_INITIALIZER(MUTEX_LEAF)};

/* A file, or the directory that would contain it. */
struct probe_target {
    const char *path, *directory;
    dev_t device; /* 0 until it is known */
};

static bool find_device(struct probe_target *target)
{
    ENTER_INTERNAL_SCOPE();
    struct statx status;
    if (!target->device &&
        statx(AT_FDCWD, target->path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0)
        target->device = makedev(status.stx_dev_major, status.stx_dev_minor);
    return target->device;
}

/* The device tells whether the path, through links or after a chdir, still leads to that mount. */
static bool find_cached_result(struct probe_target *target, struct filesystem *filesystem)
{
    uint64_t expiry = statfs_cache.expiry;
    if (!expiry || clock_nanoseconds() > expiry || !find_device(target))
        return false;
    mutex_lock(&statfs_cache.mutex);
    bool is_cached =
        target->device == statfs_cache.device && !strcmp(target->directory, statfs_cache.directory);
    if (is_cached)
        *filesystem = statfs_cache.filesystem;
    mutex_unlock(&statfs_cache.mutex);
    return is_cached;
}

static void cache_result(struct probe_target *target, const struct filesystem *filesystem)
{
    if (!find_device(target))
        return;
    mutex_lock(&statfs_cache.mutex);
    (void)snprintf(statfs_cache.directory, sizeof statfs_cache.directory, "%s", target->directory);
    statfs_cache.device = target->device;
    statfs_cache.filesystem = *filesystem;
    statfs_cache.expiry = clock_nanoseconds() + 1000000000U;
    mutex_unlock(&statfs_cache.mutex);
}

/* The client lists its translators under .meta. The source is SERVER:[/]VOLUME[/SUBDIRECTORY]. */
static bool is_sharded_volume(const struct mount *mount)
{
    ENTER_INTERNAL_SCOPE();
    char *path;
    const char *colon = strrchr(mount->source, ':'), *volume = colon ? colon + 1 : mount->source;
    volume += strspn(volume, "/");
    if (asprintf(&path, "%s/.meta/graphs/active/%.*s-shard", mount->point,
                 (int)strcspn(volume, "/"), volume) < 0)
        return true; /* the precautions are correct on any volume */
    bool is_sharded = access(path, F_OK) == 0;
    free(path);
    return is_sharded;
}

static void add_daemon_traits(const struct mount *mount, struct filesystem *filesystem)
{
    if (mount->is_glusterfs)
        filesystem->traits |= ADIO_GLUSTERFS | FILESYSTEM_QUEUES_WRITES | FILESYSTEM_SLOW_LOCKS;
    if (mount->is_glusterfs && is_sharded_volume(mount))
        filesystem->traits |= FILESYSTEM_SHARDED | FILESYSTEM_REFRESH_TO_WRITE;
    if (mount->is_ceph_fuse) {
        filesystem->magic = CEPH_MAGIC;
        /* Its metadata server keeps the daemons' caches coherent, and grants their locks. */
        filesystem->traits &= ~(unsigned)(DAEMON_CACHE | ADIO_NO_LOCKS);
    }
}

static int probe_path(struct probe_target target, bool mount_options, struct filesystem *filesystem)
{
    const char *path = target.path;
    struct statfs statfs_result;
    struct mount mount;
    if (find_cached_result(&target, filesystem))
        return 0;
    int error = query_statfs(path, &statfs_result);
    filesystem->magic = error ? 0 : (uint32_t)statfs_result.f_type;
    filesystem->traits = filesystem_type(filesystem->magic)->traits;
    bool has_mount =
        (mount_options || (filesystem->traits & ADIO_DAEMON)) && mount_find(path, &mount);
    if (!error && has_mount && mount.is_9p) { /* whose statfs reports the server's type */
        filesystem->magic = V9FS_MAGIC;
        filesystem->traits = filesystem_type(V9FS_MAGIC)->traits;
    }
    if (mount_options && !(filesystem->traits & ADIO_LOCAL) && (!has_mount || mount.local_locks))
        filesystem->traits |= ADIO_NO_LOCKS;
    if ((filesystem->traits & ADIO_DAEMON) && has_mount)
        add_daemon_traits(&mount, filesystem);
    if ((filesystem->traits & ADIO_DAEMON) ||
        (!error && mount_options && !(filesystem->traits & ADIO_LOCAL)))
        cache_result(&target, filesystem);
    return error;
}

static int probe_parent(char *path, bool mount_options, struct filesystem *filesystem)
{
    const char *directory = dirname(path);
    return probe_path((struct probe_target){directory, directory, 0}, mount_options, filesystem);
}

/* Each lookup of a missing name is a round trip, so between nodes this makes only one. */
int filesystem_probe(const char *path, bool several_nodes, struct filesystem *filesystem)
{
    ENTER_INTERNAL_SCOPE();
    char *copy = malloc(PATH_MAX);
    if (!copy)
        return ENOMEM;
    struct statx status = {0};
    (void)snprintf(copy, PATH_MAX, "%s", path);
    bool missing =
        several_nodes &&
        statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC, STATX_TYPE, &status) < 0 &&
        errno == ENOENT;
    dev_t device =
        S_ISREG(status.stx_mode) ? makedev(status.stx_dev_major, status.stx_dev_minor) : 0;
    int error = missing ? probe_parent(copy, several_nodes, filesystem)
                        : probe_path((struct probe_target){path, dirname(copy), device},
                                     several_nodes, filesystem);
    bool has_file = !error && !missing, has_link = false;
    if (!missing && (error == ENOENT || error == ESTALE)) {
        follow_links((struct adio_name){AT_FDCWD, path}, copy);
        has_link = strcmp(copy, path) != 0;
        error = probe_parent(copy, several_nodes, filesystem);
    }
    filesystem->has_file = has_file;
    filesystem->has_link = has_link;
    filesystem->is_in_parent = device && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
    free(copy);
    return error;
}

/* A lookup of the file costs every node a request, and on Lustre a lock that a close revokes. */
void filesystem_reprobe(const char *path, struct filesystem *filesystem)
{
    char *copy = strndupa(path, PATH_MAX - 1);
    struct filesystem first = *filesystem;
    bool is_shared_file = first.is_in_parent && !(first.traits & ADIO_LOCAL);
    bool needs_file = first.has_link || (first.has_file && !is_shared_file);
    if (!needs_file)
        (void)probe_parent(copy, true, filesystem);
    if (needs_file || (is_shared_file && filesystem->magic != first.magic))
        (void)filesystem_probe(path, true, filesystem);
    filesystem->has_file = first.has_file;
    filesystem->has_link = first.has_link;
}
