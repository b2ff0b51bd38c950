/* advice.h - run every check on a job. */
#ifndef TOOLS_REPORT_ADVICE_H
#define TOOLS_REPORT_ADVICE_H

#include "tools/report/job.h"

/* One finding. The strings are escaped, and describe the file with the largest potential saving. */
struct advice {
    const char *name, *title, *evidence, *fix;
    const char *library;       /* whose API `fix` uses; NULL for MPI */
    const struct group *group; /* NULL if it is about the whole job */
    double other_files;
    double seconds; /* in the affected calls of all files: the upper bound of the saving */
};

/*
 * Sorted by descending `seconds`. Ends with an entry whose `name` is NULL. A finding is negligible
 * if it would save under 1% of the job's time.
 */
const struct advice *run_checks(const struct job *job, bool includes_negligible);

#endif
