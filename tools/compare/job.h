/* job.h - run the user's command once, and measure it. */
#ifndef TOOLS_COMPARE_JOB_H
#define TOOLS_COMPARE_JOB_H

#include "tools/compare/measurement.h"

struct job_result {
    int wait_status;
    double seconds;
    struct measurement measurement;
};

/* Sets the variables that load Brio's library on every rank. Call it once, before run_job. */
void prepare_job_environment(void);

/* Every run gets the same standard input. After a signal that ends the run, it does not return. */
struct job_result run_job(char **command, bool is_on_brio);

#endif
