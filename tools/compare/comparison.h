/* comparison.h - the results of brio compare, and their two presentations. */
#ifndef TOOLS_COMPARE_COMPARISON_H
#define TOOLS_COMPARE_COMPARISON_H

#include "tools/compare/outputs.h"
#include <stdio.h>

enum metric { METRIC_IO, METRIC_JOB, METRIC_COUNT };

struct comparison {
    const char *command, *transfers;
    int runs_per_side;
    double seconds[METRIC_COUNT][SIDE_COUNT][MAX_RUNS_PER_SIDE];
    struct output_results outputs;
};

struct spread {
    double min, median, max;
};

extern const char *const side_names[SIDE_COUNT], *const metric_names[METRIC_COUNT];

struct spread compute_spread(const struct comparison *comparison, int metric, int side);
const char *format_spread(struct spread spread);

/* Says which side is faster and by how much, or that their ranges overlap. */
const char *format_gain(const struct comparison *comparison, int metric);

void print_comparison_text(FILE *out, const struct comparison *comparison);
void print_comparison_page(FILE *out, const struct comparison *comparison);

#endif
