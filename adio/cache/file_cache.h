/* file_cache.h - one file's cache, as the files of this directory share it. */
#ifndef ADIO_FILE_CACHE_H
#define ADIO_FILE_CACHE_H

#include "adio/base/libc_hook.h"
#include "adio/base/mutex.h"
#include "adio/cache/cache.h"
#include "adio/cache/read_ahead.h"

/* A pause of this length between two writes ends a burst. */
enum { BURST_IDLE_NANOSECONDS = 25000000 };

/*
 * Data moves from `dirty`, perhaps through `snapshot`, to `in_flight`, and is freed only after it
 * has been written, so that emergency_flush.c finds it at any instant. The application can append
 * to `dirty` meanwhile. A thread that must see all earlier writes, in the cache or in the file,
 * calls cache_lock_io.
 *
 * The mutexes check for errors, so a signal handler can tell that it has interrupted their owner.
 * A thread that holds one is in an internal scope (libc_hook.h).
 */
struct cache {
    uint64_t device, inode;
    bool is_local;
    uint64_t sequence_number; /* ranks flush their files in the order of the opens */
    struct cache *next;

    /* Of dirty_list.c. */
    _Atomic uint64_t write_count;
    atomic_bool is_dirty; /* here or in the filesystem's client */
    struct cache *_Atomic next_dirty;
    atomic_int reference_count; /* of cache_acquire_next_dirty; cache_detach waits for 0 */

    struct mutex io_mutex;
    struct cache_handle *handles;
    struct read_ahead read_ahead;
    struct dirty_extents snapshot; /* of a flush */
    uint64_t snapshot_write_count, snapshot_time;
    _Atomic pthread_t snapshot_owner; /* of a collective flush; else 0 */
    _Atomic(struct cache_handle *) claimed_handle;
    int64_t lost_low, lost_high; /* reads of this range fail with lost_errnum */
    int lost_errnum;

    struct mutex extents_mutex;
    struct dirty_extents dirty;
    struct dirty_block *in_flight;
    atomic_bool has_extents;               /* in any of the three */
    _Atomic(struct cache_handle *) writer; /* through which they go to the file */
    _Atomic int64_t added_extents;         /* since the last complete flush */

    /* Of burst.c. Times are in nanoseconds. Races between threads only shift a threshold. */
    atomic_bool is_in_burst, has_sampled;
    atomic_int unbuffered_write_count;  /* in progress; their time is not idle time */
    atomic_int rank_count;              /* of the last handle that can flush collectively */
    atomic_bool can_flush_collectively; /* such a handle has been attached */
    _Atomic uint64_t burst_cost, last_activity;
    _Atomic uint64_t drained_extents, drain_time; /* since the last collective flush */
    _Atomic uint64_t exclusive_generation;        /* a descriptor_generation without a descriptor */

    /* Of flush_task.c, under io_mutex. */
    struct background_flush {
        uint64_t seen_write_count, seen_time; /* when it first saw that value of write_count */
        _Atomic uint64_t dirty_since;         /* 0 until it sees the cache dirty */
        atomic_bool is_active;                /* is also read without the lock */
        int64_t cursor, end;
        uint64_t start_write_count, start_time;
    } background;

    _Atomic uint64_t replayed_write_count; /* of emergency_flush.c */
};

extern struct mutex cache_list_mutex;
extern struct cache *cache_list;

/* dirty_list.c: the caches that a flush must visit. */

/* After a write has reached `dirty` or the filesystem's client. */
void cache_mark_dirty(struct cache *cache);

/* After a complete flush that began at `write_count`. No effect if a write has come since. */
void cache_mark_clean(struct cache *cache, uint64_t write_count);

/* Returns the next dirty cache, or NULL. The caller decrements its reference_count. */
struct cache *cache_acquire_next_dirty(uint64_t *cursor);

/* flush.c. */

/* Lock io_mutex while no collective flush has the snapshot. The first waits with it unlocked. */
void cache_lock_io(struct cache *cache);
bool cache_try_lock_io(struct cache *cache);

/* Increases with each batch that is written, so that a waiter can detect a stall. */
extern _Atomic uint64_t cache_flush_progress;

/*
 * With io_mutex: writes up to `max_extents` of the first block of `source` that has bytes in
 * [*cursor, end), and advances *cursor. Returns false if there is none. A failure becomes the
 * deferred error.
 */
bool cache_write_next(struct cache *cache, struct dirty_extents *source, int64_t *cursor,
                      int64_t end, int64_t max_extents);

/* With io_mutex: ends a flush that began at `write_count`, by flushing the filesystem's client. */
void cache_finish_flush(struct cache *cache, uint64_t write_count);

/* burst.c. */

/* Whether every access of this process to the file goes through Brio. */
bool cache_is_exclusive(struct cache_handle *handle);

void cache_end_burst(struct cache_handle *handle, const char *observer, uint64_t idle_ns);

/* The number of extents to write between two polls of a commit, or in one run of the task. */
int64_t cache_get_batch_extents(const struct cache *cache);

/* flush_task.c. */

/* Returns whether the task can run. */
bool flush_task_start(void);

/* After a cache has become dirty. */
void flush_task_wake(void);

/* Has the task flush every cache, and waits for that unless it stalls. Async-signal-safe. */
void flush_task_flush_all(void);

/* emergency_flush.c: cache_flush_for_exit, for a process that may continue. */
void cache_replay_all(void);

/* fatal_signals.c. */

/* After data has been buffered. */
void fatal_signals_install(void);

/*
 * Installs the handlers if a cache is dirty, and else restores the application's. Pass 1 before a
 * call that reads or changes dispositions, -1 after it, and else 0. Async-signal-safe.
 */
void fatal_signals_update(int suspension_change);

#endif
