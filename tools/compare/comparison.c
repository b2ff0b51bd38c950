/* comparison.c - the statistics of brio compare, and its text output. */
#include "tools/compare/comparison.h"
#include "tools/median.h"
#include "tools/report/arena.h"
#include "tools/report/text.h"
#include <string.h>

enum { MAX_FILES_SHOWN = 10 };

const char *const side_names[] = {"the MPI's own MPI-IO", "Brio"};
const char *const metric_names[] = {"Time in I/O", "Whole job"};

struct spread compute_spread(const struct comparison *comparison, int metric, int side)
{
    double sorted[MAX_RUNS_PER_SIDE];
    memcpy(sorted, comparison->seconds[metric][side], sizeof sorted);
    double median = compute_median(sorted, comparison->runs_per_side);
    return (struct spread){sorted[0], median, sorted[comparison->runs_per_side - 1]};
}

const char *format_spread(struct spread spread)
{
    return arena_printf("%s (%s to %s)", format_seconds(spread.median), format_seconds(spread.min),
                        format_seconds(spread.max));
}

const char *format_gain(const struct comparison *comparison, int metric)
{
    struct spread builtin = compute_spread(comparison, metric, SIDE_BUILTIN);
    struct spread brio = compute_spread(comparison, metric, SIDE_BRIO);
    if (brio.max < builtin.min)
        return arena_printf("Brio is %.2f times as fast", builtin.median / brio.median);
    if (builtin.max < brio.min)
        return arena_printf("Brio is slower: it takes %.2f times as long",
                            brio.median / builtin.median);
    return "no clear difference, since the ranges overlap";
}

void print_comparison_text(FILE *out, const struct comparison *comparison)
{
    fprintf(out, "\n%s\n%s.\nMedian (minimum to maximum) of %d runs on each:\n",
            comparison->command, comparison->transfers, comparison->runs_per_side);
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        fprintf(out, "\n%s: %s\n", metric_names[metric], format_gain(comparison, metric));
        for (int side = 0; side < SIDE_COUNT; side++)
            fprintf(out, "  %-22s%s\n", side_names[side],
                    format_spread(compute_spread(comparison, metric, side)));
    }
    const struct output_results *outputs = &comparison->outputs;
    fprintf(out, "\nFiles: %s\n", outputs->summary);
    for (size_t index = 0; index < outputs->detail_count && index < MAX_FILES_SHOWN; index++)
        fprintf(out, "  %s\n", outputs->details[index]);
    if (outputs->detail_count > MAX_FILES_SHOWN)
        fprintf(out, "  and %zu more, which --html lists\n",
                outputs->detail_count - MAX_FILES_SHOWN);
}
