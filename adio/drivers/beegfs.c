/*
 * beegfs.c - the driver for BeeGFS.
 *
 * Its clients' caches are not coherent, and by default its locks reach only their own node. A
 * client writes back exactly the bytes that were written, so transfers use its cache, which is
 * flushed and refreshed between nodes. O_DIRECT is never used: a server passes it to its disk, for
 * all of the node's descriptors, and the disk rejects unaligned transfers.
 *
 * The structures are those of beegfs_client.h, written out so that the build needs no BeeGFS.
 */
#include "adio/base/arithmetic.h"
#include "adio/drivers/fuse.h"
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct new_file {
    const char *name;              /* within the directory */
    uint32_t mode, targets, chunk; /* 0 for the directory's own number of targets, or chunk size */
};

struct stripe_pattern {
    uint32_t type, chunk;
    uint16_t targets;
};

#define CREATE_WITH_PATTERN _IOW('f', 27, struct new_file)
#define GET_PATTERN _IOR('f', 25, struct stripe_pattern)

static bool is_chunk_size(int64_t size)
{
    return size >= 64 * (int64_t)1024 && size <= UINT32_MAX && (size & (size - 1)) == 0;
}

/* The server lowers the number of targets to what it has, so the greatest one means all. */
static int beegfs_create(const struct adio_handle *handle, const struct adio_open_request *request)
{
    const struct adio_hints *hints = &handle->hints;
    const char *slash = strrchr(request->name.path, '/');
    struct new_file file = {.name = slash ? slash + 1 : request->name.path,
                            .mode = request->permissions,
                            .targets = hints->count < 0 ? UINT16_MAX
                                                        : (uint32_t)min64(hints->count, UINT16_MAX),
                            .chunk = is_chunk_size(hints->unit) ? (uint32_t)hints->unit : 0};
    int directory;
    int error =
        file.targets || file.chunk ? posix_open_parent(request->name, &directory) : EOPNOTSUPP;
    if (error)
        return error;
    error = ERRNO_OF(ioctl(directory, CREATE_WITH_PATTERN, &file));
    (void)close(directory);
    return error;
}

static int beegfs_describe(struct adio_handle *handle, struct adio_name name,
                           struct adio_striping *striping)
{
    struct stripe_pattern pattern = {0};
    int error = ERRNO_OF(ioctl(handle->fd, GET_PATTERN, &pattern));
    (void)name;
    striping->unit = pattern.chunk;
    striping->count = striping->targets = pattern.targets;
    return error;
}

static int beegfs_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    enum { TIMEOUT_MILLISECONDS = 5000 };
    return uncached_open(handle, request, TIMEOUT_MILLISECONDS);
}

/* A forced statx writes the client's cache back. Unlike a sync, it waits for no server's disk. */
static int beegfs_flush(struct adio_handle *handle)
{
    int64_t size;
    return client_cache_size(handle, &size);
}

#define BEEGFS_SLOTS .name = "beegfs", .create = beegfs_create, .describe = beegfs_describe

const struct adio_driver adio_beegfs = {BEEGFS_SLOTS, COHERENT_SLOTS};
const struct adio_driver adio_beegfs_cached = {
    BEEGFS_SLOTS,
    .open = beegfs_open,
    .close = posix_close,
    .start = posix_start,
    .test = posix_test,
    .size = client_cache_size,
    .flush = beegfs_flush,
    .refresh = refresh_any_client,
    POSIX_BASE,
};
