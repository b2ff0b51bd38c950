/*
 * version.h - how long what a rank has read from a file stays valid.
 *
 * It is invalid after an acquire (visibility.h) or a change by this process. But a read-only handle
 * whose refresh finds a file that has not changed for 2 s gets a read lease: for 10 ms MPI calls do
 * not invalidate it. A writer that such a handle may not know of waits that long after its flush.
 *
 * Writers do not wait for a more recent file, unless they know of its reader. They know of one that
 * all ranks of the job have opened, which thus gets leases of 50 ms in the 2 s after its open.
 */
#ifndef ADIO_VERSION_H
#define ADIO_VERSION_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct storage;
struct file_slot;

/* So that a polling application sees the writes of processes outside the job. */
enum { CACHED_DATA_LIFETIME_NANOSECONDS = 1000000000 };

/* The two parts of a version. Their sum never decreases. */
struct version {
    uint64_t remote; /* advances when this process acquires from other ranks */
    uint64_t local;  /* advances when it changes the file, or acquires by other means */
};

/* Starts zeroed. */
struct version_state {
    _Atomic uint64_t lease_end_ns; /* 0 without a read lease */
    _Atomic uint64_t leased_remote, leased_local;

    uint64_t inode; /* of a registered reader or writer */

    /* Of a registered reader. */
    struct version_state *next_reader;
    uint64_t recent_lease_limit_ns;      /* until then it gets leases of a recent file */
    _Atomic uint64_t peers_lease_end_ns; /* by then those of all its ranks have ended */

    struct file_slot *writer_slot;   /* set while it is a registered writer */
    atomic_bool has_unknown_readers; /* some ranks of the job do not know of this writer */
    uint64_t lease_deadline_ns;      /* of the leases that began before the open */
    _Atomic int64_t write_time_ns;   /* of the last successful write, on the real-time clock */
    _Atomic int64_t flushed_time_ns; /* its value at the last flush; the ctime is no older */
    _Atomic uint64_t write_epoch;    /* visibility_get_remote_epoch at the last write */
};

/* Data that was read stays valid while this returns the same value as before the read. */
uint64_t version_get(const struct storage *storage);

/* Whether the handle has a read lease that covers all acquires since its last refresh. */
bool version_has_lease(const struct storage *storage);

/* Says that this process has changed the file, or expects that another has. */
void version_advance(const struct storage *storage);

/* The state before a refresh, which version_end_refresh needs if the refresh succeeds. */
struct refresh_start {
    struct version version;
    uint64_t time_ns; /* 0 if the handle can get no lease */
};
struct refresh_start version_begin_refresh(struct storage *storage);
void version_end_refresh(struct storage *storage, const struct refresh_start *start);

/*
 * Ends this process's read leases of the file `inode`, and prevents new ones until the close. Call
 * it before the last reduction of the open. `is_known_to_all`: every rank of the job does so.
 */
void version_register_writer(struct storage *storage, uint64_t inode, bool is_known_to_all);

/* For a read-only open by all ranks of the job: before and after its last reduction. */
void version_register_reader(struct storage *storage, uint64_t inode);
void version_confirm_reader(struct storage *storage);

/* Before processes connect that do not know of this reader: waits until its ranks have no lease. */
void version_wait_for_peers(const struct storage *storage);

void version_unregister(struct storage *storage);

/* For a registered writer: whether the process may have another writable handle of the file. */
bool version_has_other_writers(const struct storage *storage);

/* After a write has succeeded. */
void version_record_write(struct storage *storage);

/* After a flush or a sync of new writes: waits until other ranks' read leases have ended. */
void version_wait_for_leases(struct storage *storage);

/* After a close that has flushed this rank's writes. */
void version_record_close(const struct storage *storage);

#endif
