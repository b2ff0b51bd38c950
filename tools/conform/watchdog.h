/* watchdog.h - end the run with a report when a check hangs or crashes, or the job is stopped. */
#ifndef CONFORM_WATCHDOG_H
#define CONFORM_WATCHDOG_H

#include "tools/conform/check.h"

bool watchdog_start(void);

/* Results may be added and printed only outside a watch. */
void watch_begin(const struct suite *suite, const struct check *check);
void watch_end(void);

/* Lets signals act as they did before watchdog_start. */
void watchdog_stop(void);

#endif
