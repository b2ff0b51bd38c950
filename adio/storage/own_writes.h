/*
 * own_writes.h - a copy of what this process has just written, so that it is not fetched again.
 *
 * It is for clients that are not coherent, and has the synchronous writes of the latest writable
 * handle, also after its close. Timestamps cannot prove that no other node has overwritten them. So
 * an extent is valid only if the process has not acquired since the write (visibility.h), or in a
 * collective read whose plan shows that no two ranks wrote the same byte. For writers outside the
 * job it expires as read-ahead does.
 */
#ifndef ADIO_OWN_WRITES_H
#define ADIO_OWN_WRITES_H

#include "adio/storage/range_set.h"

struct io;
struct storage;

/* Every writable open replaces the copy. `may_retain`: Brio sees every other access to the file. */
void own_writes_open(const struct storage *storage, bool may_retain);
void own_writes_close(const struct storage *storage);

/* After a write has started, while its buffer is still valid. Async-signal-safe. */
void own_writes_add(const struct storage *storage, const struct io *io);

/* Completes the read `io` and returns true, if one valid extent has all of its bytes. */
bool own_writes_complete_read(struct storage *storage, struct io *io);

/*
 * For the plan of a blocking collective read, with no other thread or request in progress. Returns
 * false if this process may have changed more of the file than `ranges`.
 */
bool own_writes_get_ranges(const struct storage *storage, struct range_set *ranges);

/* If all ranks' ranges are known and disjoint: makes the extents valid until the next acquire. */
void own_writes_validate(const struct storage *storage);

/* Discards the extents, if they are of this file. Later writes are retained. */
void own_writes_discard(const struct storage *storage);

/* On every rank, after a resize: discards the extents, and the ranges of the earlier writes. */
void own_writes_restart(const struct storage *storage);

/* After a failed write, or a possible change that own_writes_add misses. Async-signal-safe. */
void own_writes_disable(void);

#endif
