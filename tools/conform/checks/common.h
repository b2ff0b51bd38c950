/* common.h - all that a file of checks needs. */
#ifndef CONFORM_CHECKS_COMMON_H
#define CONFORM_CHECKS_COMMON_H

#include "tools/conform/calls.h"
#include "tools/conform/check.h"
#include "tools/conform/checks/suites.h"
#include "tools/conform/expect.h"
#include "tools/conform/job.h"
#include "tools/conform/options.h"
#include "tools/conform/posix_files.h"
#include "tools/conform/scratch.h"
#include "tools/conform/workdir.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A row of a table of checks. */
#define CHECK(name, section, function, summary_text)       \
    {                                                      \
        name, section, function, .summary = (summary_text) \
    }

#define NO_LARGE_COUNTS "this MPI has no large-count functions"
#define ONE_RANK "needs two ranks"

#define GIB (1LL << 30)
#define INT_BYTES ((MPI_Offset)sizeof(int))

#endif
