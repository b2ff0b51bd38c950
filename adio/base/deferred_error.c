/* deferred_error.c - an error that a later call on the same handle must return. */
#include "adio/base/deferred_error.h"
#include "adio/base/mutex.h"
#include "adio/base/signals.h"
#include <mpi.h>

static struct mutex error_mutex = MUTEX_INITIALIZER(MUTEX_SIGNAL_SAFE);

void deferred_error_store(struct deferred_error *deferred, enum deferral deferral,
                          const char *prefix, const struct error *error)
{
    if (!error->class)
        return;
    BLOCK_SIGNALS_IN_SCOPE();
    mutex_lock(&error_mutex);
    error_set(&deferred->error, error->class, "%s%s", prefix, error->text);
    deferred->is_set = true;
    if (deferral == DEFER_TO_NEXT_CALL)
        deferred->is_due = true;
    else
        deferred->is_for_sync = true;
    mutex_unlock(&error_mutex);
}

static bool copy_error(struct deferred_error *deferred, bool clears, struct error *error)
{
    BLOCK_SIGNALS_IN_SCOPE();
    mutex_lock(&error_mutex);
    bool was_set = deferred->is_set;
    if (was_set)
        error_set(error, deferred->error.class, "%s", deferred->error.text);
    if (clears) {
        deferred->error.class = MPI_SUCCESS;
        deferred->is_for_sync = false;
    }
    deferred->is_set = was_set && !clears;
    deferred->is_due = false;
    mutex_unlock(&error_mutex);
    return was_set;
}

void deferred_error_report(struct deferred_error *deferred, struct error *error)
{
    if (deferred->is_due && !error->class)
        (void)copy_error(deferred, false, error);
}

bool deferred_error_consume(struct deferred_error *deferred, struct error *error)
{
    return deferred->is_set && copy_error(deferred, true, error);
}
