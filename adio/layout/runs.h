/* runs.h - merge extents into the minimum number of runs. */
#ifndef ADIO_LAYOUT_RUNS_H
#define ADIO_LAYOUT_RUNS_H

#include "adio/layout/layout.h"

struct run_array {
    struct run *runs;
    size_t count, capacity;
};

/* Appends `next` to `last` if it continues it. Returns whether it did. */
static inline bool run_try_extend(struct run *last, const struct run *next)
{
    int64_t step;
    if (__builtin_sub_overflow(next->offset, last->offset + (last->count - 1) * last->stride,
                               &step))
        return false;
    if (last->count == 1 && next->count == 1 && step == last->length) {
        last->stride = last->length += next->length;
        return true;
    }
    if (next->length != last->length || (last->count > 1 && step != last->stride) ||
        (next->count > 1 && step != next->stride))
        return false;
    last->stride = step;
    last->count += next->count;
    return true;
}

/* Returns false if the list is full. */
static inline bool run_array_add(struct run_array *list, struct run run)
{
    if (run.count == 1)
        run.stride = run.length;
    if (list->count > 0 && run_try_extend(&list->runs[list->count - 1], &run))
        return true;
    if (list->count == list->capacity)
        return false;
    list->runs[list->count++] = run;
    return true;
}

#endif
