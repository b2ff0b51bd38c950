/* suites.h - the checks, a file for each topic. */
#ifndef CONFORM_SUITES_H
#define CONFORM_SUITES_H

#include "tools/conform/check.h"

extern const struct suite filesystem_suite, file_suite, view_suite, access_suite, pointer_suite,
    request_suite, datarep_suite, consistency_suite, visibility_suite, driver_suite, error_suite,
    thread_suite;

#endif
