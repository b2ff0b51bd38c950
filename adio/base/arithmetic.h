/* arithmetic.h - arithmetic on sizes and offsets. */
#ifndef ADIO_ARITHMETIC_H
#define ADIO_ARITHMETIC_H

#include <stdint.h>

enum { KIB = 1024, MIB = 1024 * KIB };

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* For nonnegative operands. Returns INT64_MAX if the sum would overflow. */
static inline int64_t add_saturating(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static inline int64_t round_down(int64_t value, int64_t unit)
{
    return value - value % unit;
}

#endif
