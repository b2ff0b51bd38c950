/* identity.h - what an open file is, and whether two ranks have opened the same one. */
#ifndef ADIO_IDENTITY_H
#define ADIO_IDENTITY_H

#include "adio/drivers/filesystem.h"

/* Trivially copyable, so that ranks can send it. */
struct identity {
    uint64_t inode, device;
    uint64_t kernel;  /* a hash of the boot ID; 0 within one node */
    uint64_t changed; /* st_ctim, in nanoseconds */
    unsigned traits;  /* of the filesystem as this rank has it mounted */
    bool shared;      /* the directory has proved to be shared, though the ranks' mounts differ */
};

struct file_status {
    struct identity identity;
    int64_t block_size, size;
};

/*
 * Returns an errno value, also for a kind of file that has no offsets. The traits that it gives
 * are the handle's, which all nodes share.
 */
int identity_describe(struct adio_handle *handle, bool several_nodes, struct file_status *status);

enum identity_match {
    IDENTITY_SAME,
    IDENTITY_REPLACED, /* another file of the same filesystem */
    IDENTITY_COPY,     /* a file of another filesystem */
    IDENTITY_AMBIGUOUS /* either that, or the same file through another mount */
};

/* Compares the handle's file, which `local` describes, with the root rank's. */
enum identity_match identity_compare(const struct adio_handle *handle, const struct identity *local,
                                     const struct identity *root);

/* A number that differs between two containers of one machine. */
uint64_t identity_get_mount_namespace(void);

#endif
