/*
 * deferred_error.h - an error that a later call on the same handle must return.
 *
 * Any thread may call these functions, and so may a signal handler.
 */
#ifndef ADIO_DEFERRED_ERROR_H
#define ADIO_DEFERRED_ERROR_H

#include "adio/base/error.h"
#include <stdatomic.h>
#include <stdbool.h>

/* Starts zeroed. */
struct deferred_error {
    atomic_bool is_set, is_due; /* is_due: the next call must return it */
    atomic_bool is_for_sync;    /* only a sync or close may clear it */
    struct error error;
};

/* The next sync or close returns every deferred error. */
enum deferral { DEFER_TO_SYNC, DEFER_TO_NEXT_CALL };

/* Stores `error`, if it is set, with `prefix` before its text. An earlier one takes precedence. */
void deferred_error_store(struct deferred_error *deferred, enum deferral deferral,
                          const char *prefix, const struct error *error);

/* For any call: if *error is not set, sets it to a deferred error that is due. */
void deferred_error_report(struct deferred_error *deferred, struct error *error);

/* For sync and close: passes the error to error_set, and clears it. Returns whether it was set. */
bool deferred_error_consume(struct deferred_error *deferred, struct error *error);

#endif
