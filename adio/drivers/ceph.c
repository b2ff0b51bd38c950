/*
 * ceph.c - the driver for CephFS, through the kernel's client or ceph-fuse.
 *
 * Once two nodes have a file open, every write is a round trip to an OSD, and one that covers part
 * of a stripe unit costs as many operations as one that covers it all. So file domains are whole
 * units. The kernel's client is coherent. With ceph-fuse the page cache lags, and is bypassed.
 */
#include "adio/base/arithmetic.h"
#include "adio/drivers/fuse.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ATTRIBUTE "ceph.file.layout"

/* The metadata server accepts more, but OSDs then reject the writes, or deleting takes for ever. */
enum {
    UNIT_MULTIPLE = 64 * 1024,
    MAX_UNIT_BYTES = 64 * 1024 * 1024,
    MAX_STRIPES = 4096,
    DEFAULT_OBJECT_BYTES = 4 * 1024 * 1024,
    LAYOUT_SIZE = 512
};

/* Fields that it leaves out keep the directory's values. An object holds whole units. */
static size_t write_layout(const struct adio_hints *hints, char text[LAYOUT_SIZE])
{
    int length = 0;
    if (hints->unit > 0 && hints->unit <= MAX_UNIT_BYTES && hints->unit % UNIT_MULTIPLE == 0)
        length =
            snprintf(text, LAYOUT_SIZE, "stripe_unit=%" PRId64 " object_size=%" PRId64, hints->unit,
                     max64(round_down(DEFAULT_OBJECT_BYTES, hints->unit), hints->unit));
    if (hints->count > 0 && hints->count <= MAX_STRIPES)
        length += snprintf(text + length, (size_t)(LAYOUT_SIZE - length), "%sstripe_count=%d",
                           length ? " " : "", hints->count);
    return (size_t)length;
}

static int ceph_create(const struct adio_handle *handle, const struct adio_open_request *request)
{
    char text[LAYOUT_SIZE];
    size_t length = write_layout(&handle->hints, text);
    int fd, error = length ? posix_open_name(request->name, O_WRONLY | O_CREAT | O_EXCL,
                                             request->permissions, &fd)
                           : EOPNOTSUPP;
    if (error)
        return error;
    (void)ERRNO_OF(fsetxattr(fd, ATTRIBUTE, text, length, 0)); /* `describe` shows a rejection */
    (void)close(fd);
    return 0;
}

static int64_t read_field(const char *text, const char *key)
{
    const char *field = strstr(text, key);
    return field ? strtoll(field + strlen(key), NULL, 10) : 0;
}

/* Sends no request to the metadata server. */
static int get_cached_status(const struct adio_handle *handle, struct statx *status)
{
    return ERRNO_OF(statx(handle->fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                          STATX_TYPE | STATX_INO | STATX_CTIME | STATX_SIZE, status));
}

static bool is_same_version(const struct statx *a, const struct statx *b)
{
    return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
           a->stx_dev_minor == b->stx_dev_minor && a->stx_ctime.tv_sec == b->stx_ctime.tv_sec &&
           a->stx_ctime.tv_nsec == b->stx_ctime.tv_nsec;
}

/*
 * The kernel's client sends each query of ATTRIBUTE to the metadata server, although it can reopen
 * a file without a request. So the last result is reused until the file's ctime changes.
 */
static int ceph_describe(struct adio_handle *handle, struct adio_name name,
                         struct adio_striping *striping)
{
    static _Thread_local struct {
        struct statx status;
        char text[LAYOUT_SIZE];
    } last;
    struct statx status;
    int error = get_cached_status(handle, &status);
    (void)name;
    if (error)
        return error;
    if (!is_same_version(&status, &last.status)) {
        memset(&last, 0, sizeof last);
        error = ERRNO_OF(fgetxattr(handle->fd, ATTRIBUTE, last.text, sizeof last.text - 1));
        if (!error)
            last.status = status;
    }
    striping->unit = read_field(last.text, "stripe_unit=");
    striping->count = (int)min64(read_field(last.text, "stripe_count="), INT32_MAX);
    return error;
}

static bool exceeds_cached_size(const struct adio_handle *handle, int64_t end)
{
    struct statx status;
    return get_cached_status(handle, &status) ||
           (S_ISREG(status.stx_mode) && (int64_t)status.stx_size < end);
}

static int read_up_to_size(struct adio_handle *handle, struct adio_request *request, int64_t size)
{
    for (size_t i = 0; i < request->count; i++) {
        struct adio_piece extent = request->pieces[i];
        extent.size = min64(extent.size, max64(size - extent.offset, 0));
        struct adio_request clipped = {.pieces = &extent, .count = 1};
        int error = posix_start(handle, &clipped);
        request->done += clipped.done;
        if (error || clipped.done < request->pieces[i].size)
            return error;
    }
    return 0;
}

/*
 * If another node has extended the file, Linux 6.1 mishandles a read past the size that this client
 * has cached: it returns that size minus the offset, even if negative, or misplaces data in the
 * buffer. So such a read fetches the size first, and stops there, since the file may grow again.
 */
static int ceph_start(struct adio_handle *handle, struct adio_request *request)
{
    if (request->writing || (handle->traits & ADIO_DAEMON))
        return posix_start(handle, request);
    int64_t end = 0, size;
    for (size_t i = 0; i < request->count; i++)
        end = max64(end, request->pieces[i].offset + request->pieces[i].size);
    if (!exceeds_cached_size(handle, end))
        return posix_start(handle, request);
    int error = posix_size(handle, &size);
    if (error)
        return error;
    return size < end ? read_up_to_size(handle, request, size) : posix_start(handle, request);
}

#define CEPH_SLOTS .name = "ceph", .create = ceph_create, .describe = ceph_describe

const struct adio_driver adio_ceph = {
    CEPH_SLOTS,           COHERENT_BASE,        .capabilities = COHERENT_CAPABILITIES,
    .open = generic_open, .close = posix_close, .start = ceph_start,
    .test = posix_test,   .lock = posix_lock};

/*
 * The metadata server journals the new size only at its next tick, up to 5 s later, unless a client
 * syncs. Until then a stat(2) on another node can block.
 */
static int ceph_fuse_close(struct adio_handle *handle)
{
    int errnum = handle->modified && handle->nodes > 1 ? posix_sync(handle) : 0;
    int close_errnum = posix_close(handle);
    return errnum ? errnum : close_errnum;
}

#define NONCOHERENT_CEPH_SLOTS                                                    \
    CEPH_SLOTS, POSIX_BASE, .capabilities = ADIO_CAP_LOCKS, .open = generic_open, \
                            .test = posix_test, .size = client_cache_size, .lock = posix_lock

const struct adio_driver adio_ceph_fuse = {NONCOHERENT_CEPH_SLOTS, FUSE_SLOTS,
                                           .close = ceph_fuse_close};
const struct adio_driver adio_ceph_cached = {NONCOHERENT_CEPH_SLOTS, CLIENT_CACHE_SLOTS,
                                             .close = posix_close};
