/*
 * cache.h - write-behind and read-ahead for small independent calls.
 *
 * A process has one cache for a file, whichever handles it uses. The cache is flushed before any
 * call through which the application could observe it: see visibility.h for MPI calls, and
 * libc_events.c for the C library's. Nothing here calls MPI.
 */
#ifndef ADIO_CACHE_H
#define ADIO_CACHE_H

#include "adio/cache/dirty_extents.h"
#include "adio/storage/storage.h"

/* Writes whose extents have this mean length are not buffered: it would save nothing. */
enum { MAX_BUFFERED_EXTENT_BYTES = REMOTE_CALL_BYTES };

enum cache_mode {
    CACHE_OFF,      /* the filesystem makes each write visible without a flush */
    CACHE_ON,       /* bursts of writes are buffered, and small reads use read-ahead */
    CACHE_IMMEDIATE /* every call goes to the server, and bypasses the client's cache too */
};

/* One handle's use of its file's cache. Starts zeroed. */
struct cache_handle {
    struct storage *storage;

    bool can_flush_collectively;
    int rank_count; /* if it can */
    atomic_bool is_closing;
    atomic_int collective_call_count; /* in progress; they exclude cache_claim */

    _Atomic(struct cache *) cache;
    _Atomic uint64_t seen_cache_count;
    struct cache_handle *next; /* of the same cache */
};

/*
 * The number of reasons why ranks may be ordered without a call that Brio intercepts, such as
 * passive-target epochs. While it is positive, no write is buffered.
 */
extern atomic_int cache_bypass_count;

static inline enum cache_mode cache_mode(const struct cache_handle *handle)
{
    const struct storage *storage = handle->storage;
    if (storage->write_behind && !cache_bypass_count)
        return CACHE_ON;
    return storage->cached ? CACHE_IMMEDIATE : CACHE_OFF;
}

/* If not, an access needs none of the functions below, except for a collective flush. */
static inline bool cache_is_involved(const struct cache_handle *handle)
{
    return cache_mode(handle) != CACHE_OFF || atomic_load(&visibility.caching_handles);
}

/* Hooks the C library's functions, once. Returns whether the application's calls reach the hook. */
bool cache_intercept_libc(void);

/* The maximum memory that the process's caches may use in total. */
int64_t cache_get_budget(void);

/* Attaches to the file's cache, which it creates if the handle needs one. Needs an open file. */
int cache_attach(struct cache_handle *handle, struct error *error);

/* Flushes the cache, and detaches from it. */
void cache_detach(struct cache_handle *handle, struct error *error);

/* Accesses, on a handle that has been attached. */

/* Makes the next small write begin a burst. */
void cache_expect_burst(struct cache_handle *handle);

/*
 * Starts an independent write, and returns whether its data may stay in the cache after the call.
 * `extent_count` is 0 for a write that is not eligible.
 */
bool cache_begin_write(struct cache_handle *handle, int64_t extent_count);

/* Ends it. Returns true if the file exceeds its extent limit, so that the caller must flush it. */
bool cache_end_write(struct cache_handle *handle, bool is_buffered);

/* Whether the caller must flush all files before it buffers `bytes` more. */
bool cache_is_full(int64_t bytes);

/* The maximum number of dirty extents that a write may leave in the cache. */
int64_t cache_get_extent_limit(const struct cache_handle *handle);

/* Buffers a write's runs, which must ascend. Returns the number of bytes that it stored. */
int64_t cache_buffer_runs(struct cache_handle *handle, const struct run *runs, size_t count,
                          const char *packed, struct error *error);

/* Before a write that ends at `end` bypasses the cache. Appends then reach the file in order. */
void cache_write_back(struct cache_handle *handle, int64_t end);

/* Opens the file and attaches the handle, before storage_prepare. */
int cache_begin_read(struct cache_handle *handle, struct error *error);

/*
 * Completes a read from the cache, or else calls storage_submit. Either way the file is at least
 * *min_file_size bytes long, whatever size the server reports.
 */
void cache_submit_read(struct cache_handle *handle, struct queue *queue, struct io *io,
                       bool may_read_ahead, int64_t *min_file_size);

/*
 * After the unbuffered write `io`: keeps its bytes, and the rest of the read-ahead, for later
 * reads. `version` is the result of version_get before the write.
 */
void cache_retain_write(struct cache_handle *handle, const struct io *io, uint64_t version);

/* What lies between the server's end of the file and a buffered write is a hole. */
void cache_finish_read(struct io *io, int64_t min_file_size);

int cache_get_file_size(struct cache_handle *handle, int64_t *size, struct error *error);

/* Calls deferred_error_consume. Once a writer has the error, the lost range is readable again. */
void cache_consume_error(struct cache_handle *handle, struct error *error);

/* Independent flushes. `trigger` is for the debug log. */

extern struct cache *_Atomic cache_dirty_list;

/* While it is set, this thread starts no other flush. The MPI library may call Brio's wrappers. */
extern _Thread_local bool cache_is_flushing;

static inline bool cache_has_dirty_files(void)
{
    return atomic_load(&cache_dirty_list) != NULL;
}

/* Makes all that the process has written, to any file, visible to other ranks. */
void cache_flush(const char *trigger);

void cache_flush_file(struct cache_handle *handle, const char *trigger);

/*
 * Writes all dirty data when the process is about to end, and prints the errors that no call will
 * return. It may run in a signal handler that has interrupted Brio or malloc.
 */
void cache_flush_for_exit(void);

/*
 * The steps of a collective flush, which adio/file/collective_flush.c drives. No mutex stays held
 * between them. The last three need an internal scope (libc_hook.h).
 *
 * A claim reserves a handle's communicator while the thread waits for the other ranks. The extents
 * stay in the cache, where any thread may flush them. Only once all ranks have committed do they
 * become a snapshot, for which this process's other I/O on the file waits. No thread waits for a
 * snapshot or a claim while it has a snapshot, or after it has committed, so there is no cycle.
 */

/* For how long the cache has been dirty, to within a tick of the flush task. */
uint64_t cache_get_dirty_age(const struct cache_handle *handle);

/* The number of dirty extents, or 0 if a collective flush of them would gain nothing. */
int64_t cache_count_aggregable_extents(const struct cache_handle *handle);

/*
 * Whether the aggregators must sync the extents. A coherent filesystem gets no flush, so a sync of
 * the handle that buffered them, if that is another, would miss the aggregators' pages.
 */
bool cache_needs_sync(const struct cache_handle *handle);

/* Returns false if the handle is not available. Takes no mutex. */
bool cache_claim_handle(struct cache_handle *handle);

/* Claims the first available handle of the cache. Returns NULL if there is none. */
struct cache_handle *cache_claim(struct cache *cache);

/* The same for the next dirty file that has such a handle. *cursor starts at 0. */
struct cache_handle *cache_claim_next(uint64_t *cursor);

void cache_unclaim(struct cache_handle *handle);

/* Increments collective_call_count, which ends a wait for a commit, and waits for the unclaim. */
void cache_enter_collective(struct cache_handle *handle);

/* Writes one batch of [range[0], range[1]), and advances range[0]. Returns false at its end. */
bool cache_write_batch(struct cache_handle *handle, int64_t range[2]);

/*
 * Moves the dirty extents to the snapshot. Returns false if another thread has it. Sets *file and
 * *memory as dirty_make_layouts does, or to NULL if this rank must contribute no extents.
 */
bool cache_take_snapshot(struct cache_handle *handle, bool will_sync, struct layout **file,
                         struct layout **memory);

/* Frees the snapshot, which it first writes independently unless `is_written`. */
void cache_finish_snapshot(struct cache_handle *handle, bool is_written, const char *trigger);

#endif
