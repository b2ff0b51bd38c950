/*
 * lock.h - a file's two locks: the byte ranges of atomic mode, and the shared pointer's.
 *
 * The second carries a 64-bit value. Both have one back end (backend.h), chosen at open. No back
 * end needs another rank's application to call MPI. A rank has one request per lock at a time.
 */
#ifndef ADIO_LOCK_H
#define ADIO_LOCK_H

#include "adio/cache/cache.h"
#include "adio/comm/file_comm.h"
#include "adio/lock/lease.h"
#include "adio/lock/table.h"
#include "adio/lock/writers.h"

enum lock_id { LOCK_ATOMIC, LOCK_POINTER, LOCK_COUNT };

struct lock {
    struct file_locks *file;
    enum lock_id id;
    struct lease lease;                 /* a request enters it; that guards the members below */
    const struct lock_backend *backend; /* changes once, if the lock server shuts down */
    struct lock_range held;             /* while lease.is_held */
    int64_t value;                      /* current while lease.is_held */
    struct cache_handle *cache;         /* NULL, or the cache to flush before unlocking */
    int64_t sequential_low, sequential_high; /* the latest run of adjacent requests */

    uint64_t turnstile_pass_ns;
    bool holds_turnstile;
};

/* One rank's state. Other layers use only the first group. */
struct file_locks {
    bool atomic;                  /* the file is in atomic mode */
    bool locks_writes;            /* see struct write_lock_need */
    struct writers *writers;      /* in any mode; NULL if the handle is read-only */
    struct lock_manager *manager; /* NULL unless the file was opened with a lock server */
    _Atomic int64_t local_sum;    /* of the amounts that this rank has added to the value */
    bool has_value_file; /* this rank has opened SIDECAR_POINTER, and may have created it */

    struct storage *storage;
    struct file_comm *comm;
    const struct lock_backend *filesystem_backend; /* also what follows a lock server */
    bool has_unshared_directory;
    struct adio_handle value_file;
    bool is_value_file_open;
    int64_t stored_value;
    struct lock locks[LOCK_COUNT];
};

/* The caller sets the first group, and zeroes the rest. */
struct lock_request {
    enum lock_id id;
    int64_t low, high;
    bool writing;
    struct cache_handle *cache; /* not NULL if the access may go through the cache */

    bool leased; /* the lock outlasts the request, and the cache is flushed before the unlock */
    bool has_entered, leases_whole_file, has_logged_wait;
    uint64_t start_ns;                               /* only for the debug log */
    uint64_t first_refusal_ns;                       /* of lease_enter */
    uint64_t ticket;                                 /* in the node's queue */
    int passed_members;                              /* that precede it no longer */
    uint64_t first_failure_ns, retry_ns, backoff_ns; /* of a filesystem lock */
};

/* An addition to the value. One with amount < 0 applies only if the value equals `previous`. */
struct lock_addition {
    int64_t amount;
    int64_t base;     /* base + the new value must fit in 64 bits */
    int64_t previous; /* on return, the value before the addition */
    bool is_leased;   /* output: this rank retains the lock, since its calls follow each other */
};

/* At open, before a reduction on `comm`. `locks` is zeroed. */
void lock_init(struct file_locks *locks, struct storage *storage, struct file_comm *comm);

/* Every rank passes the same flags. For the first, see lock_create_manager. */
void lock_choose_backend(struct file_locks *locks, bool all_have_manager,
                         bool has_unshared_directory);

static inline bool lock_is_required(const struct file_locks *locks, bool writing)
{
    return locks->atomic || (writing && locks->locks_writes);
}

/*
 * With romio_ds_write=enable every write takes a range lock of the filesystem, so that any may be a
 * read-modify-write. A handle that a process opens later does so too. The ranks combine their needs
 * in a reduction, and all apply the result.
 */
struct write_lock_need {
    bool is_requested, is_inherited;
    bool has_unlocked_handle; /* of the file, in some rank's process */
};

struct write_lock_need lock_get_write_lock_need(const struct file_locks *locks);
combine_function write_lock_need_combine;
void lock_apply_write_lock_need(struct file_locks *locks, const struct write_lock_need *need,
                                struct error *error);

/* Never waits. Returns true once the range is held, or *error is set. */
bool lock_try_acquire(struct file_locks *locks, struct lock_request *request, struct error *error);

/* `request` may be in any state. */
void lock_release(struct file_locks *locks, struct lock_request *request, struct error *error);

/* Waits for LOCK_POINTER. Returns 0, EOVERFLOW, ECANCELED, or EIO if *error is set. */
int lock_add_to_value(struct file_locks *locks, struct lock_addition *addition,
                      struct error *error);

/* Releases what this rank retains as a lease. Must precede the close of the file. */
void lock_end_leases(struct file_locks *locks, struct error *error);

#endif
