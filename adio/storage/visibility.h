/*
 * visibility.h - the process's counters for release consistency.
 *
 * What a rank wrote is seen by another once an MPI call has ordered the two. So a process flushes
 * before a call that can signal another rank. After a call that can receive from one it acquires:
 * it invalidates what it has read. That costs a load and a branch if it has read nothing.
 */
#ifndef ADIO_VISIBILITY_H
#define ADIO_VISIBILITY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * An epoch lasts from one acquire to the next. Its lowest bit is set once cached data depends on
 * it; until then an acquire changes nothing. The upper 32 bits count the acquires that the other
 * ranks of a file may not have made.
 */
#define EPOCH_IN_USE UINT64_C(1)
#define EPOCH_OF_FILE_CALL UINT64_C(2)
#define EPOCH_OF_MPI_CALL (UINT64_C(1) << 32)

extern struct visibility {
    _Atomic uint64_t remote_epoch; /* of the MPI calls, which can receive from other ranks */
    _Atomic uint64_t local_epoch;  /* of the C library's calls, and opens by one rank */
    _Atomic uint64_t write_count;  /* of writes that other ranks may not see until a flush */
    atomic_int caching_handles;    /* that may buffer writes or read ahead, on any file */
    const void *_Atomic group;     /* whose file call acquired last */
} visibility;

static inline void epoch_advance(_Atomic uint64_t *epoch)
{
    uint64_t value = atomic_load(epoch);
    while ((value & EPOCH_IN_USE) &&
           !atomic_compare_exchange_weak(epoch, &value, value - EPOCH_IN_USE + EPOCH_OF_MPI_CALL)) {
    }
}

static inline uint64_t epoch_use(_Atomic uint64_t *epoch)
{
    uint64_t value = atomic_load(epoch);
    return value & EPOCH_IN_USE ? value : atomic_fetch_or(epoch, EPOCH_IN_USE) | EPOCH_IN_USE;
}

/* After one of the application's MPI calls. */
static inline void visibility_acquire(void)
{
    epoch_advance(&visibility.remote_epoch);
}

/* After a call that involves no other rank, but may follow or make a change of any file. */
static inline void visibility_acquire_locally(void)
{
    epoch_advance(&visibility.local_epoch);
}

/*
 * Advances the epoch after a collective file call on `group`. If the previous call used another
 * group, it advances the upper 32 bits, so that the next plan sets PLAN_WRITTEN.
 */
static inline void visibility_acquire_for_group(const void *group)
{
    bool is_same = atomic_exchange(&visibility.group, group) == group;
    atomic_fetch_add(&visibility.remote_epoch, is_same ? EPOCH_OF_FILE_CALL : EPOCH_OF_MPI_CALL);
}

/* Call these before reading. What is then read is valid while they return the same values. */
static inline uint64_t visibility_get_remote_epoch(void)
{
    return epoch_use(&visibility.remote_epoch);
}

static inline uint64_t visibility_get_local_epoch(void)
{
    return epoch_use(&visibility.local_epoch);
}

static inline uint64_t visibility_get_epoch(void)
{
    return visibility_get_remote_epoch() + visibility_get_local_epoch();
}

/* Changes when this process writes, or makes an acquire that a file's other ranks may not. */
static inline uint64_t visibility_get_write_epoch(void)
{
    return visibility_get_remote_epoch() / EPOCH_OF_MPI_CALL +
           visibility_get_local_epoch() / EPOCH_OF_MPI_CALL + atomic_load(&visibility.write_count);
}

/* Raises a counter that several threads may be raising, and never lowers it. */
static inline void counter_raise(_Atomic uint64_t *counter, uint64_t value)
{
    uint64_t previous = atomic_load(counter);
    while (previous < value && !atomic_compare_exchange_weak(counter, &previous, value)) {
    }
}

#endif
