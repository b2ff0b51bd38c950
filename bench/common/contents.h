/* contents.h - make and check files and buffers, by plain system calls and never by MPI-IO. */
#ifndef BENCH_CONTENTS_H
#define BENCH_CONTENTS_H

#include "bench/common/shapes.h"
#include <stdint.h>

/* Word i of the file is mix(seed + i). */
struct contents {
    const char *path;
    uint64_t seed;
    bool big_endian;
};

static inline uint64_t mix(uint64_t x)
{
    x = (x + 1) * 0x9E3779B97F4A7C15U;
    return (x ^ x >> 29) * 0xBF58476D1CE4E5B9U;
}

/* Collective. Differs each time, so that stale data from an earlier run fails verification. */
uint64_t generate_seed(void);

void fill_buffer(const struct share *share, uint64_t seed, uint64_t *buffer);
bool verify_buffer(const struct share *share, uint64_t seed, const uint64_t *buffer);

/* If `extent_words` is not 0, writes only the holes of the shape `holey`, and zeros elsewhere. */
void make_file(const struct contents *contents, long words, int extent_words);

/* Whether the file has words [first, first + count) at byte `offset`. */
bool verify_range(const struct contents *contents, long offset, long first, long count);

/* Whether the file has these words and no more: in order, or for a log in any order. */
bool verify_file(const struct contents *contents, long words);
bool verify_log(const struct contents *contents, long words);

/* Writes the file back. If `evict`, also drops it from the page cache, or exits. */
void write_back_file(const char *path, bool evict);

#endif
