/* own_writes.c - a copy of what this process has just written, so that it is not fetched again. */
#include "adio/storage/own_writes.h"
#include "adio/base/arithmetic.h"
#include "adio/base/clock.h"
#include "adio/base/debug.h"
#include "adio/base/descriptors.h"
#include "adio/storage/storage.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXTENT_COUNT = 128, MAX_RETAINED_BYTES = 8 * MIB };

static struct mutex copy_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static atomic_bool is_enabled;
static _Atomic(const struct storage *) writer; /* NULL after its close */

static struct {
    uint64_t device, inode;
    bool has_all_ranks;
    int64_t close_time_ns;    /* on the real-time clock */
    struct range_set written; /* by the writer, retained or not */

    char *buffer; /* is never freed, so that its pages are faulted in only once */
    int64_t capacity, used_bytes;
    uint64_t expiry_ns;
    struct adio_piece extents[MAX_EXTENT_COUNT]; /* disjoint; in the order of the writes */
    int extent_count;
    int first_valid;       /* this extent and the later ones were current in `epochs` */
    struct version epochs; /* of visibility.h */
} copy;

static struct version get_epochs(void)
{
    return (struct version){visibility_get_remote_epoch(), visibility_get_local_epoch()};
}

static void clear_extents(void)
{
    copy.used_bytes = copy.extent_count = copy.first_valid = 0;
}

/* is_enabled is set before the checks, so that a concurrent own_writes_disable is not lost. */
void own_writes_open(const struct storage *storage, bool may_retain)
{
    mutex_lock(&copy_mutex);
    is_enabled = may_retain;
    writer = storage;
    copy.device = storage->local_identity.device;
    copy.inode = storage->local_identity.inode;
    copy.has_all_ranks = storage->has_all_ranks;
    copy.written = (struct range_set){0};
    if (may_retain && !copy.buffer)
        copy.buffer = malloc(MAX_RETAINED_BYTES);
    int64_t budget = storage->hints->value[HINT_WRITE_BEHIND_SIZE] / 4;
    copy.capacity = copy.buffer ? min64(budget, MAX_RETAINED_BYTES) : 0;
    clear_extents();
    mutex_unlock(&copy_mutex);
    if (may_retain &&
        (version_has_other_writers(storage) || application_has_file_open(storage->handle.fd)))
        own_writes_disable();
}

void own_writes_close(const struct storage *storage)
{
    if (writer != storage)
        return;
    mutex_lock(&copy_mutex);
    if (atomic_compare_exchange_strong(&writer, &storage, NULL))
        copy.close_time_ns = (int64_t)clock_read(CLOCK_REALTIME);
    mutex_unlock(&copy_mutex);
}

static void append_extent(const struct io *io)
{
    uint64_t now_ns = clock_nanoseconds();
    struct version epochs = get_epochs();
    if (!copy.extent_count || now_ns >= copy.expiry_ns) {
        clear_extents();
        copy.expiry_ns = now_ns + CACHED_DATA_LIFETIME_NANOSECONDS;
    }
    if (io->size > copy.capacity - copy.used_bytes || copy.extent_count == MAX_EXTENT_COUNT)
        return;
    if (epochs.remote != copy.epochs.remote || epochs.local != copy.epochs.local)
        copy.first_valid = copy.extent_count;
    copy.epochs = epochs;
    char *data = memcpy(copy.buffer + copy.used_bytes, io->buffer, (size_t)io->size);
    copy.used_bytes += io->size;
    struct adio_piece *last = &copy.extents[max64(copy.extent_count - 1, 0)];
    if (copy.extent_count > copy.first_valid && last->size &&
        last->offset + last->size == io->offset)
        last->size += io->size;
    else
        copy.extents[copy.extent_count++] = (struct adio_piece){data, io->offset, io->size};
}

/* A queued write is part of a large transfer, which would not fit. */
void own_writes_add(const struct storage *storage, const struct io *io)
{
    if (!is_enabled || writer != storage || !io->size)
        return;
    if (!mutex_try_lock(&copy_mutex)) {
        own_writes_disable();
        return;
    }
    int64_t end = io->offset + io->size;
    (void)range_set_add(&copy.written, io->offset, end);
    for (struct adio_piece *extent = copy.extents; extent < copy.extents + copy.extent_count;
         extent++)
        if (extent->offset < end && io->offset < extent->offset + extent->size)
            extent->size = 0;
    if (writer == storage && !io->request.may_defer && !io->error)
        append_extent(io);
    mutex_unlock(&copy_mutex);
}

/* With copy_mutex. */
static bool is_same_file(const struct storage *storage)
{
    return is_enabled && storage->is_open && storage->local_identity.inode == copy.inode &&
           storage->local_identity.device == copy.device;
}

/*
 * With copy_mutex. A later handle has refreshed, and so its ctime shows most writes from outside
 * the job. That replaces the local epoch, which its own open may have advanced.
 */
static bool has_valid_extents(const struct storage *storage)
{
    const struct adio_attributes *seen = &storage->handle.seen;
    struct version epochs = get_epochs();
    return epochs.remote == copy.epochs.remote &&
           (writer ? writer == storage && epochs.local == copy.epochs.local
                   : seen->refreshed && seen->time <= copy.close_time_ns);
}

bool own_writes_complete_read(struct storage *storage, struct io *io)
{
    const char *data = NULL;
    if (!is_enabled || !storage->cached || !mutex_try_lock(&copy_mutex))
        return false;
    int end = is_same_file(storage) ? copy.extent_count : 0;
    if (end && clock_nanoseconds() >= copy.expiry_ns) {
        clear_extents();
        storage_require_refresh(storage); /* the filesystem client's copy is as old */
    }
    end = end && has_valid_extents(storage) ? copy.extent_count : 0;
    for (int i = copy.first_valid; i < end && !data; i++) {
        const struct adio_piece *extent = &copy.extents[i];
        if (extent->offset <= io->offset && io->offset + io->size <= extent->offset + extent->size)
            data = extent->buffer + (io->offset - extent->offset);
    }
    if (data)
        memcpy(io->buffer, data, (size_t)io->size);
    mutex_unlock(&copy_mutex);
    if (!data)
        return false;
    DEBUG_LOG(DEBUG_CACHE, "read of own write: file=%s offset=%" PRId64 " size=%" PRId64,
              storage->user_filename, io->offset, io->size);
    io_complete(io, 0);
    io->done = io->size;
    return true;
}

/* The ranks' ranges are of one open: in each process the latest, on all ranks of the job. */
bool own_writes_get_ranges(const struct storage *storage, struct range_set *ranges)
{
    if (!is_enabled || !storage->cached || !storage->has_all_ranks)
        return false;
    mutex_lock(&copy_mutex);
    bool is_known = is_same_file(storage) && copy.has_all_ranks;
    if (is_known)
        *ranges = copy.written;
    mutex_unlock(&copy_mutex);
    return is_known;
}

void own_writes_validate(const struct storage *storage)
{
    mutex_lock(&copy_mutex);
    if (is_same_file(storage)) {
        copy.first_valid = 0;
        copy.epochs = get_epochs();
    }
    mutex_unlock(&copy_mutex);
}

void own_writes_discard(const struct storage *storage)
{
    if (!is_enabled)
        return;
    mutex_lock(&copy_mutex);
    if (is_same_file(storage))
        clear_extents();
    mutex_unlock(&copy_mutex);
}

void own_writes_restart(const struct storage *storage)
{
    if (!is_enabled)
        return;
    mutex_lock(&copy_mutex);
    if (writer == storage) {
        clear_extents();
        copy.written = (struct range_set){0};
    }
    mutex_unlock(&copy_mutex);
}

void own_writes_disable(void)
{
    if (is_enabled)
        is_enabled = false;
}
