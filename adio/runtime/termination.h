/*
 * termination.h - a callback that runs before the process ends, by exit or by a fatal signal.
 *
 * It runs in a worker, so it need not be async-signal-safe. The thread that ends the process waits
 * for it with a timeout, since that thread may hold a lock which the callback needs.
 */
#ifndef ADIO_TERMINATION_H
#define ADIO_TERMINATION_H

#include <stdbool.h>

/* `signal_number` is 0 for an exit. */
typedef void termination_callback(int signal_number);

/* Returns false if no thread can be created. Call it before termination_set_callback. */
bool termination_prepare(void);

/* NULL removes the callback. */
void termination_set_callback(termination_callback *callback);

/* Both are async-signal-safe. The callback runs at most once. */
bool termination_has_callback(void);
void termination_run_callback(int signal_number);

#endif
