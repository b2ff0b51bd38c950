/* storage.c - one rank's reads, writes and other calls on its open file. */
#include "adio/storage/storage.h"
#include "adio/base/arithmetic.h"
#include "adio/drivers/posix.h"
#include "adio/storage/own_writes.h"
#include "adio/storage/shared_error.h"
#include <inttypes.h>

struct visibility visibility;

static void log_call(const struct storage *storage, const char *call, int errnum, uint64_t start_ns)
{
    DEBUG_LOG(DEBUG_IO, "file=%s call=%s errno=%d " DURATION_FORMAT, storage->user_filename, call,
              errnum, DURATION_SINCE(start_ns));
}

/* Calls the driver's `flush` or `sync`, and returns an errno value. */
static int call_timed(struct storage *storage, int (*slot)(struct adio_handle *), const char *name)
{
    uint64_t started = stats_get_timestamp(storage->stats), start_ns = debug_get_time(DEBUG_IO);
    int errnum = shared_error_call(storage, slot);
    stats_add_time(&storage->stats->counters.filesystem_nanoseconds, started);
    log_call(storage, name, errnum, start_ns);
    return errnum;
}

static int report_write_error(const struct storage *storage, int errnum, struct error *error)
{
    if (!errnum)
        return MPI_SUCCESS;
    own_writes_disable();
    return error_from_errno(error, errnum, "cannot flush written data to '%s'",
                            storage->user_filename);
}

static void defer_write_error(struct storage *storage, int errnum)
{
    struct error error = {.class = MPI_SUCCESS};
    report_write_error(storage, errnum, &error);
    deferred_error_store(&storage->deferred_error, DEFER_TO_SYNC, "", &error);
}

/* A refresh may flush. A daemon then gives it the error of any rank's write on this node. */
static bool may_be_write_error(const struct storage *storage)
{
    return storage->flushed < storage->writes ||
           (storage->handle.writable && (storage->handle.traits & FILESYSTEM_SHARED_ERRORS));
}

/* A reader has published the error of another handle's write, and is not affected by it. */
static int refresh_client(struct storage *storage)
{
    enum { READER_ATTEMPT_COUNT = 4 };
    for (int attempt = 1; !storage->handle.writable && attempt < READER_ATTEMPT_COUNT; attempt++) {
        int errnum = shared_error_forward(storage, storage->driver->refresh);
        if (errnum != EAGAIN)
            return errnum;
    }
    return shared_error_call(storage, storage->driver->refresh);
}

/* Values of refreshed_epoch. After a refresh it is REFRESH_DONE plus the visibility epoch. */
enum { REFRESH_NEEDED, REFRESH_RUNNING, REFRESH_DONE };

/* An invalidation during the refresh makes the exchange fail, so that it is not lost. */
static int refresh_storage(struct storage *storage, uint64_t epoch, struct error *error)
{
    int errnum = 0;
    mutex_lock(&storage->open_mutex);
    if (storage->refreshed_epoch < epoch) {
        uint64_t start_ns = debug_get_time(DEBUG_IO), expected = REFRESH_RUNNING;
        storage->refreshed_epoch = REFRESH_RUNNING;
        storage->refresh_time_ns = clock_nanoseconds();
        struct refresh_start start = version_begin_refresh(storage);
        if (!(errnum = refresh_client(storage)) &&
            atomic_compare_exchange_strong(&storage->refreshed_epoch, &expected, epoch))
            version_end_refresh(storage, &start);
        log_call(storage, "refresh", errnum, start_ns);
    }
    mutex_unlock(&storage->open_mutex);
    if (errnum && may_be_write_error(storage))
        defer_write_error(storage, errnum);
    return errnum ? error_from_errno(error, errnum, "cannot refresh '%s'", storage->user_filename)
                  : MPI_SUCCESS;
}

int storage_prepare(struct storage *storage, bool writing, struct error *error)
{
    int class = storage_ensure_open(storage, error);
    if (class != MPI_SUCCESS ||
        (writing && !(storage->filesystem.traits & FILESYSTEM_REFRESH_TO_WRITE)))
        return class;
    if (storage->cached &&
        clock_nanoseconds() >= storage->refresh_time_ns + CACHED_DATA_LIFETIME_NANOSECONDS)
        storage_require_refresh(storage); /* a read-ahead window may be a copy of stale pages */
    uint64_t epoch = REFRESH_DONE + (storage->cached ? visibility_get_epoch() : 0);
    return storage->refreshed_epoch >= epoch || version_has_lease(storage)
               ? MPI_SUCCESS
               : refresh_storage(storage, epoch, error);
}

void storage_submit(struct storage *storage, struct queue *queue, struct io *io)
{
    uint64_t started = stats_get_timestamp(storage->stats);
    if (io->writing && !io->is_batched && exceeds_size_limit(io->offset + io->size)) {
        io_complete(io, EFBIG);
        return;
    }
    if (io->writing)
        shared_error_subscribe(storage);
    else if (storage->cached && own_writes_complete_read(storage, io))
        return;
    io->start_ns = io->is_batched ? 0 : debug_get_time(DEBUG_IO);
    uint64_t sample_start_ns =
        queue || io->writing || storage_is_local(storage) ? 0 : clock_nanoseconds();
    io_start(&storage->handle, queue, io);
    if (io->writing && storage->cached)
        own_writes_add(storage, io);
    if (sample_start_ns && io->done)
        cost_model_add_read(&storage->cost, io->done,
                            (int64_t)(clock_nanoseconds() - sample_start_ns));
    stats_add(&storage->stats->counters.filesystem_calls, 1);
    if (!io->writing && storage->stats->timed)
        stats_add(&storage->stats->filesystem_reads, 1);
    stats_add_time(&storage->stats->counters.filesystem_nanoseconds, started);
}

static void count_write(struct storage *storage)
{
    if (!atomic_load_explicit(&storage->handle.modified, memory_order_relaxed))
        storage->handle.modified = true;
    storage->writes++;
    version_advance(storage);
    if (storage->cached || visibility.caching_handles)
        visibility.write_count++;
}

void storage_record_write(struct storage *storage)
{
    own_writes_disable();
    count_write(storage);
}

static const char *get_descriptor_kind(const struct queue_entry *entry)
{
    if (!entry->size)
        return "driver";
    int flags = fcntl(entry->is_direct ? entry->direct_fd : entry->fd, F_GETFL);
    return flags & O_DIRECT ? "O_DIRECT" : flags & O_DSYNC ? "O_DSYNC" : "buffered";
}

int storage_retire(struct storage *storage, const struct io *io, struct error *error)
{
    if (io->start_ns)
        DEBUG_LOG(DEBUG_IO,
                  "file=%s call=%s offset=%" PRId64 " size=%" PRId64 " done=%" PRId64
                  " descriptor=%s queue=%s errno=%d " DURATION_FORMAT,
                  storage->user_filename, io->writing ? "write" : "read", io->offset, io->size,
                  io->done, get_descriptor_kind(&io->queue_entry),
                  queue_get_name(queue_get_kind(io->queue_entry.queue)), io->error,
                  DURATION_SINCE(io->start_ns));
    if (io->writing)
        count_write(storage);
    if (io->writing && !io->error)
        version_record_write(storage);
    if (!io->error)
        return MPI_SUCCESS;
    own_writes_disable();
    return error_from_errno(error, io->error, "cannot %s '%s' at byte %" PRId64,
                            io->writing ? "write" : "read", storage->user_filename,
                            io->offset + io->done);
}

/* Sets only the io's inputs, since zeroing all of it would slow a small call. */
static int64_t transfer_extent(struct storage *storage, struct adio_piece extent, bool writing,
                               struct error *error)
{
    struct io io;
    io.extent = extent;
    io.writing = writing;
    io.is_batched = false;
    storage_submit(storage, NULL, &io);
    storage_retire(storage, &io, error);
    return io.done;
}

int64_t storage_read(struct storage *storage, void *buffer, int64_t offset, int64_t size,
                     struct error *error)
{
    return transfer_extent(storage, (struct adio_piece){buffer, offset, size}, false, error);
}

int64_t storage_write(struct storage *storage, const void *buffer, int64_t offset, int64_t size,
                      struct error *error)
{
    return transfer_extent(storage, (struct adio_piece){(char *)buffer, offset, size}, true, error);
}

void storage_reserve(struct storage *storage, int64_t low, int64_t high, enum reservation min_size)
{
    if (high - low >= (int64_t)min_size && (storage->handle.traits & ADIO_RESERVES) &&
        !exceeds_size_limit(high))
        posix_reserve(&storage->handle, low, high - low);
}

/* A failed flush has lost its data. The kernel reports that once, to the first caller. */
static int flush_writes(struct storage *storage, bool has_changes, struct error *error)
{
    uint64_t writes = storage->writes;
    if (storage->flushed >= writes)
        return MPI_SUCCESS;
    int errnum = call_timed(storage, storage->driver->flush, "flush");
    if (errnum)
        defer_write_error(storage, errnum);
    if (has_changes)
        version_wait_for_leases(storage);
    counter_raise(&storage->flushed, writes);
    return report_write_error(storage, errnum, error);
}

int storage_flush(struct storage *storage, struct error *error)
{
    return storage->cached ? flush_writes(storage, true, error) : MPI_SUCCESS;
}

int storage_get_size(struct storage *storage, int64_t *size, struct error *error)
{
    if (storage_prepare(storage, false, error))
        return error->class;
    int errnum = storage->driver->size(&storage->handle, size);
    return errnum ? error_from_errno(error, errnum, "cannot get the size of '%s'",
                                     storage->user_filename)
                  : MPI_SUCCESS;
}

/* Querying the size refreshes the kernel's attributes from the client's. */
void storage_revalidate(struct storage *storage)
{
    struct error deferred_to_close = {.class = MPI_SUCCESS};
    int64_t size;
    bool has_changes = storage->flushed < storage->writes++;
    if (flush_writes(storage, has_changes, &deferred_to_close) != MPI_SUCCESS)
        return;
    if (storage->driver->revalidate)
        storage->driver->revalidate(&storage->handle);
    (void)storage->driver->size(&storage->handle, &size);
    posix_advise(&storage->handle, POSIX_FADV_DONTNEED);
}

/* Holes before the old end stay: filling them could overwrite what another handle writes. */
static void append_zeros(struct storage *storage, int64_t end, int64_t size, struct error *error)
{
    static char zeros[MIB];
    while (error->class == MPI_SUCCESS && end < size)
        end += storage_write(storage, zeros, end, min64(size - end, MIB), error);
}

/* The size is read first: after a rejected fallocate, a Lustre client reports the requested one. */
int storage_resize(struct storage *storage, int64_t size, bool allocate, struct error *error)
{
    int64_t old_size = 0;
    int errnum = EFBIG;
    bool exceeds_limit = exceeds_size_limit(size);
    if (storage_prepare(storage, true, error) ||
        ((allocate || exceeds_limit) && storage_get_size(storage, &old_size, error)))
        return error->class;
    if (!exceeds_limit || size <= old_size)
        errnum = (allocate ? storage->driver->allocate : storage->driver->resize)(&storage->handle,
                                                                                  size);
    uint64_t writes = storage->writes;
    bool needs_flush = storage->flushed < writes || allocate ||
                       !(storage->driver->capabilities & DRIVER_CAP_EXACT_WRITES);
    if (allocate && errnum == EOPNOTSUPP)
        append_zeros(storage, old_size, size, error);
    else if (errnum)
        error_from_errno(error, errnum, "cannot %s '%s' to %" PRId64 " bytes",
                         allocate ? "preallocate" : "resize", storage->user_filename, size);
    count_write(storage);
    if (needs_flush) {
        storage_flush(storage, error);
    } else {
        version_wait_for_leases(storage);
        counter_raise(&storage->flushed, writes + 1);
    }
    return error->class;
}

/* A client that has cached the old size would pad or truncate its next write to it. */
void storage_record_resize(struct storage *storage)
{
    struct error ignored = {.class = MPI_SUCCESS};
    own_writes_restart(storage);
    if (storage->cached && storage->is_open &&
        !(storage->driver->capabilities & DRIVER_CAP_EXACT_WRITES))
        (void)storage_prepare(storage, false, &ignored);
}

int storage_sync(struct storage *storage, struct error *error)
{
    uint64_t writes = storage->writes, all = writes + storage->buffered_writes;
    if (storage->synced >= all)
        return storage_collect_shared_error(storage, error);
    int errnum = call_timed(storage, storage->driver->sync, "sync");
    if (errnum)
        return error_from_errno(error, errnum, "cannot sync '%s'", storage->user_filename);
    if (storage->flushed < writes)
        version_wait_for_leases(storage);
    counter_raise(&storage->synced, all);
    counter_raise(&storage->flushed, writes);
    return storage_collect_shared_error(storage, error);
}

void storage_sync_for_peers(struct storage *storage, struct error *error)
{
    int errnum = storage->synced < storage->writes + storage->buffered_writes
                     ? call_timed(storage, storage->driver->sync, "sync")
                     : 0;
    if (errnum)
        defer_write_error(storage, errnum); /* the kernel reports it once */
    report_write_error(storage, errnum, error);
}

int storage_collect_shared_error(struct storage *storage, struct error *error)
{
    return report_write_error(storage, shared_error_collect(storage), error);
}

/* The next sync or close reports a failure of the flush. */
void storage_switch_driver(struct storage *storage, const struct adio_driver *driver)
{
    struct error ignored = {.class = MPI_SUCCESS};
    mutex_lock(&storage->open_mutex);
    storage->driver = storage->handle.driver = driver;
    storage->cached = true;
    mutex_unlock(&storage->open_mutex);
    storage_flush(storage, &ignored);
}

void storage_require_refresh(struct storage *storage)
{
    storage->refreshed_epoch = REFRESH_NEEDED;
    version_advance(storage);
}

void storage_invalidate(struct storage *storage)
{
    own_writes_discard(storage);
    storage_require_refresh(storage);
}

bool storage_has_new_write_epoch(const struct storage *storage)
{
    return storage->write_epoch != visibility_get_write_epoch();
}

bool storage_consume_write_epoch(struct storage *storage)
{
    uint64_t write_epoch = visibility_get_write_epoch();
    return atomic_exchange(&storage->write_epoch, write_epoch) != write_epoch;
}

/* close(2) does not report every error that a flush does, so one node flushes too. */
int storage_close(struct storage *storage, struct error *error)
{
    if (storage->is_open && !(storage->driver->capabilities & ADIO_CAP_COHERENT))
        flush_writes(storage, true, error);
    (void)deferred_error_consume(&storage->deferred_error, error);
    if (!storage->is_open)
        return error->class;
    bool is_reader = storage->access == O_RDONLY;
    int errnum =
        (is_reader ? shared_error_forward : shared_error_call)(storage, storage->driver->close);
    if (storage->version.write_epoch && !errnum && !error->class)
        version_record_close(storage);
    storage->is_open = false;
    storage_collect_shared_error(storage, error);
    if (errnum && !(is_reader && errnum == EAGAIN))
        error_from_errno(error, errnum, "cannot close '%s'", storage->user_filename);
    if (error->class)
        own_writes_disable();
    return error->class;
}
