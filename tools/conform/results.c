/* results.c - what the checks have found so far. */
#include "tools/conform/results.h"
#include <stdlib.h>

struct results results;

bool results_reserve(int checks)
{
    results.planned = checks;
    results.items = calloc((size_t)checks, sizeof *results.items);
    return results.items != NULL;
}

void results_add(const struct result *result)
{
    results.items[results.count++] = *result;
    results.outcome_counts[result->status.outcome]++;
}
