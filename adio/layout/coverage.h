/*
 * coverage.h - which bytes of a buffer hold data.
 *
 * Counting bytes is not enough: two ranks that overlap would hide a hole, and writing the hole
 * would destroy the file's data there. So there is one bit for each granule of the buffer. The
 * words may be in shared memory; the caller serializes writers.
 */
#ifndef ADIO_COVERAGE_H
#define ADIO_COVERAGE_H

#include "adio/layout/layout.h"

/* Bit 0 represents the 2^shift bytes at `origin`. All offsets passed here are granule-aligned. */
struct coverage {
    uint64_t *words;
    int64_t origin;
    unsigned shift;
};

void coverage_mark_runs(const struct coverage *coverage, const struct run *runs, size_t count);
void coverage_mark_tiling(const struct coverage *coverage, const struct tiling *tiling,
                          int64_t position, int64_t size);

bool coverage_is_full(const struct coverage *coverage, int64_t low, int64_t high);

/*
 * Describes the marked bytes of [*from, high) in at most `capacity` runs, in order, with equal and
 * evenly spaced extents as one run. Returns the run count, and advances *from past them: to `high`
 * at the end.
 */
size_t coverage_get_runs(const struct coverage *coverage, int64_t *from, int64_t high,
                         struct run *runs, size_t capacity);

/* Clears every word that [low, high) touches. */
void coverage_clear(const struct coverage *coverage, int64_t low, int64_t high);

#endif
