/* range_set.c - a small union of byte ranges. */
#include "adio/storage/range_set.h"
#include "adio/base/arithmetic.h"
#include <string.h>

bool range_set_add(struct range_set *set, int64_t low, int64_t high)
{
    struct byte_range merged = {low, high}, *ranges = set->ranges;
    bool intersects = false;
    int first = 0;
    while (first < set->count && ranges[first].high < low)
        first++;
    int end = first;
    for (; end < set->count && ranges[end].low <= high; end++) {
        intersects |= ranges[end].low < high && low < ranges[end].high;
        merged.low = min64(merged.low, ranges[end].low);
        merged.high = max64(merged.high, ranges[end].high);
    }
    if (first == end && set->count == MAX_SET_RANGES) {
        set->is_invalid = true;
        return false;
    }
    memmove(&ranges[first + 1], &ranges[end], (size_t)(set->count - end) * sizeof *ranges);
    ranges[first] = merged;
    set->count += first + 1 - end;
    return intersects;
}

void range_set_merge_disjoint(struct range_set *accumulator, const struct range_set *operand)
{
    accumulator->is_invalid |= operand->is_invalid;
    for (int i = 0; i < operand->count && !accumulator->is_invalid; i++)
        if (range_set_add(accumulator, operand->ranges[i].low, operand->ranges[i].high))
            accumulator->is_invalid = true;
}
