/* mutex.h - mutexes with a rank, whose order a debug build checks. */
#ifndef ADIO_MUTEX_H
#define ADIO_MUTEX_H

#include "adio/base/debug.h"
#include <pthread.h>
#include <stdbool.h>

/*
 * The lock order: a thread blocks on a mutex only if all that it holds are listed before it.
 * mutex_try_lock may take any.
 */
enum mutex_rank {
    /* lock: first, since an MPI call under them can reenter Brio through a progress hook */
    MUTEX_LOCK_MANAGER_LIST, /* the process's list of lock managers */
    MUTEX_LOCK_PROTOCOL,     /* one manager's messages and server; only try-locked */
    MUTEX_FILE_TABLE,        /* the table of open files; held while they are visited */
    MUTEX_ERRHANDLERS,   /* error handlers; held while the MPI library counts their references */
    MUTEX_CACHE_LIST,    /* the list of caches */
    MUTEX_CACHE_IO,      /* one cache's handles, snapshot and read-ahead, and its I/O */
    MUTEX_CACHE_EXTENTS, /* one cache's dirty extents */
    MUTEX_GPU_SHARED_CHANNEL, /* the GPU channels that threads share, during one copy */
    MUTEX_STORAGE_OPEN,       /* one handle's deferred open, refresh and switch of driver */

    MUTEX_LEAF,        /* its owner blocks only on MUTEX_SIGNAL_SAFE */
    MUTEX_SIGNAL_SAFE, /* a leaf that is held with signals blocked, so a handler may take it */
    MUTEX_RANK_COUNT
};

struct mutex {
    pthread_mutex_t native;
    enum mutex_rank rank;
};

#define MUTEX_INITIALIZER(rank)         \
    {                                   \
        PTHREAD_MUTEX_INITIALIZER, rank \
    }

/* How many mutexes of each rank this thread holds. Only a debug build counts. */
extern _Thread_local unsigned char mutex_held_counts[MUTEX_RANK_COUNT];

static inline void mutex_count_held(enum mutex_rank rank, int change)
{
    ASSERT(mutex_held_counts[rank] + change >= 0);
    if (IS_DEBUG_BUILD)
        mutex_held_counts[rank] = (unsigned char)(mutex_held_counts[rank] + change);
}

/* For assertions: whether this thread holds a mutex of `first_rank` or a later one. */
static inline bool mutex_is_any_held(enum mutex_rank first_rank)
{
    for (int rank = first_rank; rank < MUTEX_RANK_COUNT; rank++)
        if (mutex_held_counts[rank])
            return true;
    return false;
}

/* A mutex needs no destructor. A default one cannot fail to lock or to unlock. */
static inline void mutex_init(struct mutex *mutex, enum mutex_rank rank)
{
    *mutex = (struct mutex)MUTEX_INITIALIZER(rank);
}

static inline void mutex_lock(struct mutex *mutex)
{
    ASSERT(!mutex_is_any_held(mutex->rank));
    (void)pthread_mutex_lock(&mutex->native);
    mutex_count_held(mutex->rank, 1);
}

static inline bool mutex_try_lock(struct mutex *mutex)
{
    bool is_locked = pthread_mutex_trylock(&mutex->native) == 0;
    mutex_count_held(mutex->rank, is_locked);
    return is_locked;
}

static inline void mutex_unlock(struct mutex *mutex)
{
    mutex_count_held(mutex->rank, -1);
    (void)pthread_mutex_unlock(&mutex->native);
}

#endif
