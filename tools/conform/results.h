/* results.h - what the checks have found so far. */
#ifndef CONFORM_RESULTS_H
#define CONFORM_RESULTS_H

#include "tools/conform/check.h"

struct result {
    const struct suite *suite;
    const struct check *check;
    struct check_status status;
    bool has_weakness; /* a probe found its weakness, whether or not the driver tolerates it */
    double seconds;
};

struct results {
    struct result *items;
    int count;
    int outcome_counts[OUTCOME_COUNT];
    int planned;
    const char *stopped_in; /* the check that hung, crashed or was killed, if any */
    int kill_signal;        /* SIGINT or SIGTERM, if one ended the run */
};

extern struct results results;

/* Allocates capacity for `checks` results. */
bool results_reserve(int checks);
void results_add(const struct result *result);

#endif
