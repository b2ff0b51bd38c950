/*
 * collective_flush.h - flush the write-behind caches of a file's ranks with one collective write.
 *
 * One rank's dirty extents have holes where the other ranks' extents go. So where all ranks flush
 * at once, their extents are aggregated, and reach the server in a few large calls.
 */
#ifndef ADIO_COLLECTIVE_FLUSH_H
#define ADIO_COLLECTIVE_FLUSH_H

#include "adio/base/measurement.h"
#include "adio/file/file.h"

enum flush_mode {
    FLUSH_COLLECTIVE,     /* collective if the other ranks arrive before the extents are written */
    FLUSH_WAIT_FOR_PEERS, /* and first waits for them until a timeout, since they are expected */
    FLUSH_AT_POINT /* the same, in a file call that synchronizes, and so may be a flush point */
};

/* Within the open, on every rank: sets the cache's mode. */
int file_start_cache(struct adio_file *file, bool intercepts_mpi, bool job_has_other_nodes,
                     struct error *error);

/* Collective, after that and a reduction. All ranks pass the same flags. */
void file_prepare_flushes(struct adio_file *file, bool allows_points, bool may_have_threads,
                          struct error *error);

/* With a claim. Returns the flags of the commit, or -1 if not all ranks came. */
int file_flush_at_point(struct adio_file *file, const char *trigger);

void file_flush_dirty_files(enum flush_mode mode, const char *trigger);

/* Like cache_flush, for a thread that may call MPI. */
static inline void file_flush_all(enum flush_mode mode, const char *trigger)
{
    if (cache_has_dirty_files())
        MEASURE_AS_IO(file_flush_dirty_files(mode, trigger));
}

/* The value of transfer->flush. */
void file_flush_for_transfer(struct transfer *transfer, enum flush_trigger trigger);

/*
 * These enclose every collective call on an open file, since such a call orders its ranks.
 * `mode` is FLUSH_COLLECTIVE unless it blocks. `may_have_written` is about any rank.
 */
void file_begin_collective(struct adio_file *file, enum flush_mode mode);
void file_end_collective(struct adio_file *file, bool may_have_written);

/*
 * In place of file_begin_collective, for a call that changes or stores the whole file: completes
 * this rank's transfers, and flushes collectively, however late the other ranks arrive.
 */
void file_quiesce(struct adio_file *file, bool is_closing, struct error *error);

#endif
