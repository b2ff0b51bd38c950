/* mount.c - what the kernel's table of mounts says about a path. */
#include "adio/drivers/mount.h"
#include "adio/base/mutex.h"
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The last of the longest mount points above the path is the one in force. */
static bool search_mount_table(const char *path, struct mount *mount)
{
    static char resolved[PATH_MAX], line[2 * PATH_MAX]; /* too large for a small thread stack */
    FILE *table = realpath(path, resolved) ? setmntent("/proc/self/mounts", "re") : NULL;
    struct mntent entry;
    size_t max_length = 0;
    bool found = false;
    if (!table)
        return false;
    while (getmntent_r(table, &entry, line, sizeof line)) {
        size_t length = strcmp(entry.mnt_dir, "/") == 0 ? 0 : strlen(entry.mnt_dir);
        if (length < max_length || strncmp(resolved, entry.mnt_dir, length) != 0 ||
            (resolved[length] != '/' && resolved[length] != '\0'))
            continue;
        found = true;
        max_length = length;
        (void)snprintf(mount->point, sizeof mount->point, "%s", entry.mnt_dir);
        (void)snprintf(mount->source, sizeof mount->source, "%s", entry.mnt_fsname);
        mount->is_ceph_fuse = strcmp(entry.mnt_type, "fuse.ceph-fuse") == 0;
        mount->is_glusterfs = strcmp(entry.mnt_type, "fuse.glusterfs") == 0;
        mount->is_9p = strcmp(entry.mnt_type, "9p") == 0;
        mount->local_locks = mount_has_local_locks(&entry);
    }
    endmntent(table);
    return found;
}

bool mount_find(const char *path, struct mount *mount)
{
    static struct mutex buffer_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
    mutex_lock(&buffer_mutex);
    bool found = search_mount_table(path, mount);
    mutex_unlock(&buffer_mutex);
    return found;
}

bool mount_find_parent(const char *path, struct mount *mount)
{
    return mount_find(dirname(strndupa(path, PATH_MAX - 1)), mount);
}
