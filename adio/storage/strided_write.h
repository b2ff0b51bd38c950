/*
 * strided_write.h - write many small extents, and change no byte between them.
 *
 * A read-modify-write would undo concurrent writes to the holes. So extents go through a shared
 * mapping where the filesystem allows that, and else one by one, many in flight. It is used only if
 * the amode or a hint allows it, and the caller has excluded other writes (`rmw_allowed`).
 */
#ifndef ADIO_STRIDED_WRITE_H
#define ADIO_STRIDED_WRITE_H

#include "adio/drivers/mapping.h"
#include "adio/layout/coverage.h"
#include "adio/storage/storage.h"

/* Extents of this mean length are worth a system call each. */
enum { LONG_EXTENT_BYTES = 16 * 1024 };

/* A read-modify-write takes two long calls. */
enum { MIN_RMW_EXTENTS = 4 };

/* Whether the amode and the hints allow a read-modify-write. */
bool strided_write_can_use_rmw(const struct storage *storage);

/* Prepares for about `extent_count` extents, which span [low, high). */
void strided_write_begin(struct mapping *mapping, struct storage *storage, int64_t low,
                         int64_t high, int64_t extent_count, bool rmw_allowed);

/* Returns how many of the packed bytes were written. The file must be prepared for writing. */
int64_t strided_write_runs(struct mapping *mapping, struct storage *storage, const struct run *runs,
                           size_t count, const char *packed, bool rmw_allowed, struct error *error);

/* Writes the marked bytes of [low, high), whose offset x is at address base + x. Counts them. */
int64_t strided_write_covered(struct storage *storage, const struct coverage *coverage, int64_t low,
                              int64_t high, uintptr_t base, bool rmw_allowed, struct error *error);

#endif
