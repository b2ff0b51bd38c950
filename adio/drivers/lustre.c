/*
 * lustre.c - the driver for Lustre.
 *
 * A client locks page ranges of each stripe's object, and the server expands every lock as far as
 * it can. Two nodes that write different stripes of one object through the page cache thus revoke
 * each other's lock at every write. So between nodes a long write uses O_DIRECT, which takes no
 * client lock and copies nothing. A sequence of short ones requests exact locks: lock-ahead.
 */
#include "adio/base/arithmetic.h"
#include "adio/base/debug.h"
#include "adio/drivers/client_cache.h"
#include "adio/drivers/lustre_layout.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/*
 * A direct write waits for the server's disk, so it must be long, or else replace a revocation. The
 * first is the size from which Lustre 2.17 makes a write direct by itself.
 */
enum { MIN_DIRECT_BYTES = 2 * MIB, MIN_ANNOUNCED_DIRECT_BYTES = 64 * KIB };

/* Of an aggregator in one call; the size from which Lustre 2.17 makes a read direct. */
enum { MIN_DIRECT_READ_BYTES = 8 * MIB };

enum { MIN_SEQUENTIAL_WRITES = 3, MIN_LOCK_BYTES = 16 * KIB, MAX_LOCK_BYTES = 64 * MIB };

/* Races between threads only change which advice is given. */
struct lustre_file {
    atomic_bool prefers_direct[2]; /* during a collective call, for reads and for writes */
    _Atomic int64_t sequence_start, sequence_end,
        sequence_count;       /* of the latest adjacent writes */
    _Atomic int64_t lock_end; /* of its last lock-ahead */
};

/* struct llapi_lu_ladvise of lustre_user.h, with one item. */
struct lock_advice {
    uint32_t magic, count;
    uint8_t header_rest[24];
    uint16_t advice, mode;
    uint32_t flags;
    uint64_t first, last;
    uint32_t result, item_rest;
};

enum { ADVICE_NO_EXPAND = 3, ADVICE_LOCK_AHEAD = 4, MODE_WRITE = 2, UNSET_ADVICE = 2 };

/* Returns an errno value. A client before Lustre 2.11 rejects all advice. */
static int send_advice(const struct adio_handle *handle, struct lock_advice advice)
{
    advice.magic = 0x1ADF1CE0;
    advice.count = 1;
    return ERRNO_OF(
        ioctl(handle->fd, _IOR('f', 250, char[offsetof(struct lock_advice, advice)]), &advice));
}

/*
 * Locks as much ahead as the sequence has written, so ranks that advance alike through adjacent
 * ranges never meet. The request is synchronous, since an asynchronous one is dropped if another
 * node has a lock. If this node's lock covers the range, it costs no RPC. If it fails, as before
 * Lustre 2.11 or on the MDT, the write takes its own lock.
 */
static void lock_ahead(const struct adio_handle *handle, const struct adio_piece *extent)
{
    struct lustre_file *file = handle->data;
    int64_t end = extent->offset + extent->size;
    if (atomic_exchange(&file->sequence_end, end) != extent->offset) {
        file->sequence_start = extent->offset;
        file->sequence_count = file->lock_end = 0;
    }
    if (++file->sequence_count < MIN_SEQUENTIAL_WRITES || end <= file->lock_end)
        return;
    int64_t limit = min64(MAX_LOCK_BYTES, handle->hints.lock_ahead_ranges * handle->striping.unit);
    int64_t length = min64(max64(extent->offset - file->sequence_start, MIN_LOCK_BYTES), limit);
    int64_t lock_end = round_down(add_saturating(extent->offset, max64(length, 2 * extent->size)),
                                  DIRECT_ALIGNMENT);
    uint64_t start_ns = debug_get_time(DEBUG_LOCK);
    file->lock_end = lock_end;
    int errnum = send_advice(handle, (struct lock_advice){.advice = ADVICE_LOCK_AHEAD,
                                                          .mode = MODE_WRITE,
                                                          .first = (uint64_t)extent->offset,
                                                          .last = (uint64_t)lock_end - 1});
    DEBUG_LOG(DEBUG_LOCK, "lock-ahead: low=%" PRId64 " high=%" PRId64 " errno=%d " DURATION_FORMAT,
              extent->offset, lock_end, errnum, DURATION_SINCE(start_ns));
}

static void lustre_announce(struct adio_handle *handle, const struct adio_ranges *ranges)
{
    const struct adio_striping *striping = &handle->striping;
    struct lustre_file *file = handle->data;
    bool has_ranges = ranges->count > 0;
    file->prefers_direct[true] = has_ranges && ranges->writing &&
                                 (ranges->count > MIN_DIRECT_BYTES / ranges->length ||
                                  (striping->varies && ranges->aggregators > 1) ||
                                  striping->count % ranges->aggregators != 0);
    file->prefers_direct[false] = has_ranges && !ranges->writing &&
                                  ranges->count > (MIN_DIRECT_READ_BYTES - 1) / ranges->length;
}

/* Without the descriptor every write goes through the page cache. */
static int open_direct_descriptor(struct adio_handle *handle)
{
    (void)posix_open_direct(handle);
    return 0;
}

/*
 * From Lustre 2.16 on a synchronous call may be direct at any alignment. An older client returns
 * EINVAL, and the write then goes through the page cache.
 */
static int lustre_start(struct adio_handle *handle, struct adio_request *request)
{
    const struct lustre_file *file = handle->data;
    bool writing = request->writing;
    if (handle->nodes == 1 || (writing ? handle->direct_write : handle->direct_read) ||
        handle->hints.lock_ahead == ADIO_NEVER)
        return posix_start(handle, request);
    int64_t min_size = file->prefers_direct[writing] ? MIN_ANNOUNCED_DIRECT_BYTES
                       : writing                     ? MIN_DIRECT_BYTES
                                                     : INT64_MAX;
    if (request->pieces->size < min_size) {
        if (writing && handle->striping.locks_ahead)
            lock_ahead(handle, request->pieces);
        return posix_start(handle, request);
    }
    (void)client_cache_once(handle, open_direct_descriptor);
    bool is_congruent = ((uintptr_t)request->pieces->buffer - (uintptr_t)request->pieces->offset) %
                            DIRECT_ALIGNMENT ==
                        0;
    return posix_start_on(request, handle->fd, handle->direct_fd,
                          request->may_defer || is_congruent ? DIRECT_ALIGNMENT : 1);
}

/* Unsetting ADVICE_NO_EXPAND changes nothing, but shows whether a hint can be followed. */
static int lustre_describe(struct adio_handle *handle, struct adio_name name,
                           struct adio_striping *striping)
{
    int error = lustre_read_layout(handle->fd, name, striping);
    if (!error && handle->writable && handle->hints.lock_ahead == ADIO_ALWAYS)
        striping->locks_ahead = !send_advice(
            handle, (struct lock_advice){.advice = ADVICE_NO_EXPAND, .flags = UNSET_ADVICE});
    return error;
}

static int lustre_open(struct adio_handle *handle, const struct adio_open_request *request)
{
    struct lustre_file *file = calloc(1, sizeof *file);
    int error = file ? generic_open(handle, request) : ENOMEM;
    if (error)
        free(file);
    else
        handle->data = file;
    return error;
}

static int lustre_close(struct adio_handle *handle)
{
    free(handle->data);
    return posix_close(handle);
}

const struct adio_driver adio_lustre = {
    .name = "lustre",
    .capabilities = COHERENT_CAPABILITIES | ADIO_CAP_ANNOUNCE_END,
    .open = lustre_open,
    .close = lustre_close,
    .create = lustre_create,
    .describe = lustre_describe,
    .announce = lustre_announce,
    .start = lustre_start,
    .test = posix_test,
    .lock = posix_lock,
    COHERENT_BASE,
};
