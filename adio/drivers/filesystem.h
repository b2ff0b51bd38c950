/* filesystem.h - which filesystem holds a name, and what is known of it. Calls no MPI. */
#ifndef ADIO_FILESYSTEM_H
#define ADIO_FILESYSTEM_H

#include "adio.h"

enum { CEPH_MAGIC = 0x00C36400, ORANGEFS_MAGIC = 0x20030528 };

/* More bits of `traits`. Code outside the drivers tests these, and never a filesystem's type. */
enum filesystem_trait {
    FILESYSTEM_NO_DIRECT_IO = 1 << 16,      /* O_DIRECT breaks the node's unaligned transfers */
    FILESYSTEM_STALE_ATTRIBUTES = 1 << 17,  /* the client may ignore AT_STATX_FORCE_SYNC */
    FILESYSTEM_UNKNOWN = 1 << 18,           /* only a sync is sure to make writes visible */
    FILESYSTEM_SHARDED = 1 << 19,           /* only for the drivers; see gluster_shard.c */
    FILESYSTEM_STALE_OPEN = 1 << 20,        /* an open may return a cached inode and size */
    FILESYSTEM_LOCKS_KEEP_CACHE = 1 << 21,  /* acquiring a lock does not refresh the page cache */
    FILESYSTEM_SHARED_ERRORS = 1 << 22,     /* any process on the node may get a write's error */
    FILESYSTEM_STALE_AFTER_CLOSE = 1 << 23, /* a writer's node retains its cached size and pages */
    FILESYSTEM_REFRESH_TO_WRITE = 1 << 24,  /* a write needs the current size */
    FILESYSTEM_SLOW_LOCKS = 1 << 26, /* despite ADIO_NO_LOCKS they work; a lock file is faster */
    FILESYSTEM_SLOW_STAT = 1 << 27,  /* the size and times cost requests to the servers */
    FILESYSTEM_UNALIGNED_DIRECT_IO = 1 << 28, /* O_DIRECT never rejects an alignment */
    FILESYSTEM_QUEUES_WRITES = 1 << 25 /* the client acknowledges writes before it sends them */
};

/* Trivially copyable, so that ranks can send it. */
struct filesystem {
    uint32_t magic; /* statfs's f_type; 0 if statfs failed */
    unsigned traits;
    bool has_file;     /* the path exists, according to this client */
    bool has_link;     /* or else, it is a dangling symbolic link */
    bool is_in_parent; /* it is a regular file, and no link or mount point */
};

/*
 * Probes the file or, if it does not exist yet, its directory. Reads the mount options only if
 * `several_nodes`. Returns an errno value.
 */
int filesystem_probe(const char *path, bool several_nodes, struct filesystem *filesystem);

/*
 * The same on another node, given the first node's result. If that found no file, this skips the
 * lookup, since a client may cache the negative entry after the file has been created.
 */
void filesystem_reprobe(const char *path, struct filesystem *filesystem);

struct filesystem_type {
    uint32_t magic;
    const char *name;
    const char *driver; /* on several nodes */
    unsigned traits;
};

/* Never NULL: an unknown type is assumed to be noncoherent. */
const struct filesystem_type *filesystem_type(uint32_t magic);

/*
 * Combines two nodes' results, and keeps first->has_file. The less trusted type wins, since an NFS
 * server's own node sees a local disk.
 */
void filesystem_merge(struct filesystem *first, const struct filesystem *other);

const char *filesystem_name(const struct filesystem *filesystem);
bool filesystem_is_type_name(const char *name);

/* Resolves a chain of symbolic links, even a dangling one. `target` has PATH_MAX bytes. */
void follow_links(struct adio_name name, char *target);

#endif
