/* launcher.h - the rank and the job id, from the launcher's environment. Calls no MPI. */
#ifndef ADIO_REPORT_LAUNCHER_H
#define ADIO_REPORT_LAUNCHER_H

#include "adio/base/launcher_rank.h"

enum { LAUNCHER_ID_SIZE = 128 };

/* An id that is equal on all ranks of the job, and valid in a file name. Empty if unknown. */
void launcher_get_job_id(char id[LAUNCHER_ID_SIZE]);

#endif
