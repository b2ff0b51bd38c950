/* outputs.h - compare the files that each run writes, without copying or changing them. */
#ifndef TOOLS_COMPARE_OUTPUTS_H
#define TOOLS_COMPARE_OUTPUTS_H

#include <stdbool.h>
#include <stddef.h>

/* Runs are indexed from 0, and a run's side is its index modulo SIDE_COUNT. */
enum side { SIDE_BUILTIN, SIDE_BRIO, SIDE_COUNT };
enum { MAX_RUNS_PER_SIDE = 32 };

struct output_results {
    bool has_difference;
    const char *summary;
    const char **details; /* a line for each file that is not simply equal, differences first */
    size_t detail_count;
};

/* Selects `path` as an output of the current run. */
void outputs_add(const char *path);

/* Ends the run with this index, by hashing its outputs. */
void outputs_hash(int run_index);

/* Frees the hashes. The results are in the arena. */
struct output_results outputs_compare(int run_count);

#endif
