/* median.h - the median of measured times, for the tools and the benchmarks. */
#ifndef TOOLS_MEDIAN_H
#define TOOLS_MEDIAN_H

#include <stdlib.h>

static inline int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts `values`. `count` is positive. */
static inline double compute_median(double *values, long count)
{
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

#endif
