/* workloads.h - the access patterns of bench/patterns and of brio-bench. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "bench/common/measure.h"

extern const struct suite pattern_suite;

#endif
