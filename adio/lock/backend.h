/* backend.h - the implementations of lock.h, and the functions that they share. */
#ifndef ADIO_LOCK_BACKEND_H
#define ADIO_LOCK_BACKEND_H

#include "adio/base/clock.h"
#include "adio/base/debug.h"
#include "adio/lock/lock.h"

enum lock_result {
    LOCK_PENDING,
    LOCK_GRANTED,
    LOCK_SKIPPED,  /* the request only reads lock->value, and no rank has stored one */
    LOCK_FAILED,   /* *error is set */
    LOCK_SHUT_DOWN /* of the lock server; lock->value is its final value */
};

/* The caller has entered lock->lease. */
struct lock_backend {
    const char *name;
    bool has_leases;      /* it works between nodes, and calls lease_begin when it grants */
    bool refreshes_cache; /* a grant makes the filesystem client's cache current */

    /* Never waits. The caller repeats it with the same request while it returns LOCK_PENDING. */
    enum lock_result (*try_acquire)(struct lock *lock, struct lock_request *request,
                                    struct error *error);
    void (*release)(struct lock *lock, struct error *error);
};

extern const struct lock_backend lock_backend_shared_memory, lock_backend_server,
    lock_backend_fcntl, lock_backend_fcntl_whole_file, lock_backend_lock_file;

/* Ranges end here. The offsets above are for the turnstile and for a driver's own locks. */
#define MAX_LOCK_OFFSET (INT64_MAX / 2)

/* Logs an event of `lock`, after the names of the file and the lock. */
#define LOG_LOCK(lock, format, ...)                                                        \
    DEBUG_LOG(DEBUG_LOCK, "file=%s lock=%s " format, (lock)->file->storage->user_filename, \
              (lock)->id == LOCK_ATOMIC ? "atomic" : "pointer", __VA_ARGS__)

/* The end of the range to lock: request->high, or beyond it for a lease on sequential access. */
int64_t lock_get_ahead_limit(const struct lock *lock, const struct lock_request *request);

/* Joins the node's queue, and returns whether no earlier request there conflicts with `range`. */
bool node_queue_try_pass(const struct lock *lock, struct lock_request *request,
                         struct lock_range range);
void node_queue_leave(const struct lock *lock, struct lock_request *request); /* if it has joined */

/* Locks or unlocks [low, high) with fcntl, or else a lock file. Returns an errno value. */
int filesystem_set_lock(struct lock *lock, bool is_turnstile, enum adio_lock operation, int64_t low,
                        int64_t high);

/* Call before each attempt at a filesystem lock. False counts as a failed attempt. */
bool turnstile_try_pass(struct lock *lock, const struct lock_request *request, bool is_exclusive);

/* Call when the rank stops waiting, with or without the lock. Returns an errno value. */
int turnstile_release(struct lock *lock);

/* The value of LOCK_POINTER under a filesystem lock. Those that take `error` return its class. */
int value_file_check_directory(struct file_locks *locks, struct error *error);
bool value_file_exists(const struct file_locks *locks);
int value_file_open(struct file_locks *locks, struct error *error); /* unless it is open */
int value_file_load(struct lock *lock, struct error *error);
int value_file_store(struct file_locks *locks, int64_t value, bool is_leased, struct error *error);
void value_file_close(struct file_locks *locks, struct error *error); /* if it is open */

#endif
