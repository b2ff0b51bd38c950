/*
 * gpfs.c - the driver for GPFS, or IBM Storage Scale.
 *
 * Nodes pass tokens for byte ranges, in whole blocks, and a node's first token reaches as far as it
 * can. So each aggregator gets one long run of blocks, and tells GPFS so if libgpfs.so is there.
 * IBM warns that F_OFD_SETLK can make nodes fail, so the locks are classic ones.
 */
#include "adio/base/mutex.h"
#include "adio/drivers/classic_lock.h"
#include "adio/drivers/posix.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

/* These are the structures of IBM's gpfs_fcntl.h. */
enum { HINTS_VERSION = 1, ACCESS_RANGE = 1001, FREE_RANGE = 1002 };

struct hints_header {
    int length, version, error_offset, reserved;
};

struct access_range {
    int length, type;
    int64_t start, size;
    int writing, padding;
};

struct free_range {
    int length, type;
    int64_t start, size;
};

struct declared_range {
    struct mutex mutex;
    bool rejected;
    int64_t start, size; /* the declared range; a size of 0 if there is none */
};

static int (*gpfs_fcntl)(int fd, void *hints);

static void load_library(void)
{
    void *library = dlopen("libgpfs.so", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = dlopen("/usr/lpp/mmfs/lib/libgpfs.so", RTLD_NOW | RTLD_LOCAL);
    if (library)
        gpfs_fcntl = (int (*)(int, void *))dlsym(library, "gpfs_fcntl");
}

static bool free_range(int fd, int64_t start, int64_t size)
{
    struct {
        struct hints_header header;
        struct free_range range;
    } hints = {{sizeof hints, HINTS_VERSION, 0, 0}, {sizeof hints.range, FREE_RANGE, start, size}};
    return gpfs_fcntl(fd, &hints) == 0;
}

static bool access_range(int fd, int64_t start, int64_t size, bool writing)
{
    struct {
        struct hints_header header;
        struct access_range range;
    } hints = {{sizeof hints, HINTS_VERSION, 0, 0},
               {sizeof hints.range, ACCESS_RANGE, start, size, writing, 0}};
    return gpfs_fcntl(fd, &hints) == 0;
}

/* An access range promises that nothing else is accessed, so it is freed when the call ends. */
static void gpfs_announce(struct adio_handle *handle, const struct adio_ranges *ranges)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct declared_range *declared = handle->data;
    if (handle->nodes == 1 || ranges->count > 1)
        return;
    if (ranges->count == 1 && (pthread_once(&once, load_library) || !gpfs_fcntl))
        return;
    mutex_lock(&declared->mutex);
    if (declared->size)
        declared->rejected = !free_range(handle->fd, declared->start, declared->size);
    if (ranges->count == 1 && !declared->rejected)
        declared->rejected =
            !access_range(handle->fd, ranges->offset, ranges->length, ranges->writing);
    declared->start = ranges->offset;
    declared->size = declared->rejected ? 0 : ranges->length;
    mutex_unlock(&declared->mutex);
}

static int gpfs_describe(struct adio_handle *handle, struct adio_name name,
                         struct adio_striping *striping)
{
    struct stat status;
    int error = ERRNO_OF(fstat(handle->fd, &status));
    (void)name;
    striping->unit = error ? 0 : status.st_blksize;
    striping->dealing = ADIO_DEAL_LONG;
    return error;
}

static int gpfs_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    struct declared_range *declared = malloc(sizeof *declared);
    int error = declared ? generic_open(handle, request) : ENOMEM;
    if (error) {
        free(declared);
        return error;
    }
    *declared = (struct declared_range){.mutex = MUTEX_INITIALIZER(MUTEX_LEAF)};
    handle->data = declared;
    return 0;
}

static int gpfs_close(struct adio_handle *handle)
{
    free(handle->data);
    return classic_close(handle);
}

const struct adio_driver adio_gpfs = {
    .name = "gpfs",
    .capabilities = COHERENT_CAPABILITIES | ADIO_CAP_ANNOUNCE_END,
    .open = gpfs_open,
    .close = gpfs_close,
    .describe = gpfs_describe,
    .announce = gpfs_announce,
    .start = posix_start,
    .test = posix_test,
    .lock = classic_lock,
    COHERENT_BASE,
};
