/* mount.h - what the kernel's table of mounts says about a path. */
#ifndef ADIO_MOUNT_H
#define ADIO_MOUNT_H

#include <limits.h>
#include <mntent.h>
#include <stdbool.h>
#include <string.h>

struct mount {
    char point[PATH_MAX];
    char source[256];
    bool is_ceph_fuse, is_glusterfs, is_9p;
    bool local_locks; /* byte-range locks do not reach other nodes */
};

/* Inline, since brio-conform must judge a mount as the library does. */
static inline bool mount_has_local_locks(const struct mntent *entry)
{
    static const char *const options[] = {"nolock", "local_lock=all", "local_lock=posix",
                                          "localflock", "noflock"};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        if (hasmntopt(entry, options[i]))
            return true;
    return strcmp(entry->mnt_type, "lustre") == 0 && !hasmntopt(entry, "flock");
}

/* Return false if the path, or the directory that would hold it, or the table cannot be read. */
bool mount_find(const char *path, struct mount *mount);
bool mount_find_parent(const char *path, struct mount *mount);

#endif
