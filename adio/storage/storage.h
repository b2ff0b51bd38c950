/*
 * storage.h - one rank's open file. Nothing here calls MPI.
 *
 * It opens the file on first use, transfers data through the driver, and tracks when the filesystem
 * client's cache needs a flush or a refresh. Functions that take an error return an MPI class
 * unless they say otherwise.
 */
#ifndef ADIO_STORAGE_H
#define ADIO_STORAGE_H

#include "adio/base/deferred_error.h"
#include "adio/base/mutex.h"
#include "adio/base/stats.h"
#include "adio/drivers/identity.h"
#include "adio/drivers/request.h"
#include "adio/hints/hints.h"
#include "adio/storage/cost_model.h"
#include "adio/storage/size_limit.h"
#include "adio/storage/version.h"
#include "adio/storage/visibility.h"
#include <fcntl.h>
#include <mpi.h>

struct storage {
    /* The collective open sets this group. */
    struct hints *hints;
    struct stats *stats;
    int access; /* O_RDONLY, O_WRONLY or O_RDWR */
    int rank, nodes;
    int root; /* the rank that opened the file first, and changes its size */
    bool on_root_node;
    atomic_bool has_all_ranks; /* of the job */
    char *user_filename;
    struct adio_name name; /* valid after a chdir, if it is needed later */
    uint64_t unique;       /* the same on all ranks; names the sidecar files */
    struct filesystem filesystem;
    const struct adio_driver *_Atomic driver; /* see storage_switch_driver */
    struct identity identity;                 /* as the root rank found it */
    int leader_pid, leader_fd; /* 0, or a descriptor on this node for a deferred open to reopen */
    int64_t block_size;
    atomic_bool cached; /* nodes see each other's writes only after a flush and a refresh */
    enum {
        READ_AHEAD_OFF,
        READ_AHEAD_FORWARD, /* a coherent client's page cache serves all but a series of tiny reads
                             */
        READ_AHEAD_ON
    } read_ahead_mode;
    bool has_locked_rmw; /* a write may rewrite its holes, since all hold a range lock */
    bool write_behind;   /* the same on all ranks, though cache_mode may differ */

    struct adio_handle handle;
    struct mutex open_mutex;
    atomic_bool is_open;
    struct identity local_identity; /* as this rank found it, or until then its leader */
    bool has_own_path;              /* read-only, and the path is not rank 0's */
    bool has_own_name; /* read-only, and the path or working directory is not rank 0's */
    bool is_copy;      /* read-only, and not the root rank's file */

    /* Counters and not flags, so that no thread skips a call that another has only started. */
    _Atomic uint64_t writes;          /* finished writes and resizes */
    _Atomic uint64_t buffered_writes; /* that the cache accepted, and may flush by another handle */
    _Atomic uint64_t flushed;         /* `writes` at the last flush */
    _Atomic uint64_t synced;          /* writes + buffered_writes at the last sync */
    _Atomic uint64_t refreshed_epoch; /* of the last refresh; 0 after storage_invalidate */
    _Atomic uint64_t refresh_time_ns; /* of its start */
    _Atomic uint64_t write_epoch;     /* the write epoch at the last collective call */

    _Atomic int64_t sequence_end;          /* of the latest independent transfer */
    _Atomic int64_t mappable_extent_count; /* in all strided writes; see strided_write.c */
    _Atomic uint64_t errors_collected_at;  /* of shared_error.c; 0 until the first write */

    struct version_state version;
    struct cost_model cost;
    struct deferred_error deferred_error; /* of all layers */
};

/* Opening: deferred_open.c. */

/* Opens the file by name and describes it. Returns an errno value. */
int storage_open(struct storage *storage, int flags, mode_t permissions, bool exists,
                 struct file_status *status);

/* Opens the file that the root rank has, unless this rank has it already. */
int storage_open_deferred(struct storage *storage, struct error *error);

static inline int storage_ensure_open(struct storage *storage, struct error *error)
{
    bool is_open = atomic_load_explicit(&storage->is_open, memory_order_acquire);
    return is_open ? MPI_SUCCESS : storage_open_deferred(storage, error);
}

/* Passes the hint access_style on to the kernel. */
void storage_advise(const struct storage *storage);

/* Closes the file, if it is open, without a flush or a report of errors. */
void storage_abandon(struct storage *storage);

/* Everything else: storage.c. */

int storage_close(struct storage *storage, struct error *error);

static inline bool storage_is_local(const struct storage *storage)
{
    return storage->filesystem.traits & ADIO_LOCAL;
}

/* Transferring this many bytes more costs about what one more call does. */
static inline int64_t storage_get_call_bytes(const struct storage *storage)
{
    return (storage->handle.traits | storage->filesystem.traits) & ADIO_LOCAL
               ? LOCAL_CALL_BYTES
               : cost_model_get_call_bytes(&storage->cost);
}

/* Whether this rank has changed the file through this handle. */
static inline bool storage_has_written(const struct storage *storage)
{
    return storage->writes || storage->buffered_writes;
}

/* Opens the file, and before a read refreshes the client's cache if that is due. */
int storage_prepare(struct storage *storage, bool writing, struct error *error);

/* For a prepared file. The caller sets the io's buffer, offset, size and direction. */
void storage_submit(struct storage *storage, struct queue *queue, struct io *io);

/* Accounts for a finished io. */
int storage_retire(struct storage *storage, const struct io *io, struct error *error);

/* storage_submit and storage_retire, synchronously. Return the bytes transferred. */
int64_t storage_read(struct storage *storage, void *buffer, int64_t offset, int64_t size,
                     struct error *error);
int64_t storage_write(struct storage *storage, const void *buffer, int64_t offset, int64_t size,
                      struct error *error);

/* Says that this rank has changed the file by other means than an io. */
void storage_record_write(struct storage *storage);

/*
 * The minimum size of a reservation: for all ranks together, and for one. Ranks that reserve short
 * ranges in turn would fragment the file on the disk.
 */
enum reservation { RESERVE_FOR_ALL = 256 * 1024, RESERVE_FOR_ONE = 1024 * 1024 };

/* Says that all of [low, high) is about to be written. */
void storage_reserve(struct storage *storage, int64_t low, int64_t high, enum reservation min_size);

int storage_get_size(struct storage *storage, int64_t *size, struct error *error);

/* Has the filesystem's client fetch the size and data again, if it can. Loses no write's error. */
void storage_revalidate(struct storage *storage);

int storage_resize(struct storage *storage, int64_t size, bool allocate, struct error *error);

/* After storage_invalidate: says that another rank has changed the file's size. */
void storage_record_resize(struct storage *storage);

/* This rank's writes reach the disks. */
int storage_sync(struct storage *storage, struct error *error);

/* The same for bytes of other ranks. A failure is also deferred to this rank's next sync. */
void storage_sync_for_peers(struct storage *storage, struct error *error);

/* On a file with `cached` set, lets other nodes see this rank's writes. */
int storage_flush(struct storage *storage, struct error *error);

/* Continues with `driver`, the filesystem's driver for several nodes, which is not coherent. */
void storage_switch_driver(struct storage *storage, const struct adio_driver *driver);

/* Reports a write error of this file that another handle has received since the last call. */
int storage_collect_shared_error(struct storage *storage, struct error *error);

/* Makes the next read refresh first. */
void storage_require_refresh(struct storage *storage);

/* The same, and it also fetches what this process has written. */
void storage_invalidate(struct storage *storage);

/*
 * For a collective call: whether the write epoch has advanced since the last one. If it has on any
 * rank, all must call visibility_acquire_for_group.
 */
bool storage_consume_write_epoch(struct storage *storage);
bool storage_has_new_write_epoch(const struct storage *storage); /* does not consume it */

#endif
