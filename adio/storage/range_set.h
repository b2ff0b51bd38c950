/* range_set.h - a small union of byte ranges. Trivially copyable, so that ranks can reduce it. */
#ifndef ADIO_RANGE_SET_H
#define ADIO_RANGE_SET_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_SET_RANGES = 63 };

/* Zeroed, it is empty. */
struct range_set {
    int count;
    bool is_invalid; /* it has overflowed, or two merged sets have intersected */
    struct byte_range {
        int64_t low, high;
    } ranges[MAX_SET_RANGES]; /* ascending; no two adjoin */
};

/* Adds [low, high), which is not empty. Returns whether the set had any of these bytes. */
bool range_set_add(struct range_set *set, int64_t low, int64_t high);

/* Adds the ranges of `operand`, and invalidates `accumulator` unless the two are disjoint. */
void range_set_merge_disjoint(struct range_set *accumulator, const struct range_set *operand);

#endif
