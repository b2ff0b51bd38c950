/*
 * sidecar.h - hidden files in the data file's directory, for ranks that share no memory.
 *
 * They are created on first use, and removed by the time the file is closed.
 */
#ifndef ADIO_SIDECAR_H
#define ADIO_SIDECAR_H

#include "adio/storage/storage.h"

enum sidecar {
    SIDECAR_POINTER,
    SIDECAR_POINTER_LOCK,
    SIDECAR_POINTER_TURNSTILE,
    SIDECAR_ATOMIC_LOCK,
    SIDECAR_ATOMIC_TURNSTILE,
    SIDECAR_PROBE
};

/* Opens one through the file's driver. Returns an errno value. */
int sidecar_open(const struct storage *storage, enum sidecar kind, int flags,
                 struct adio_handle *handle);
int sidecar_remove(const struct storage *storage, enum sidecar kind);
bool sidecar_exists(const struct storage *storage, enum sidecar kind);

/* Returns an errno value, which is EAGAIN if the lock is held. */
int lock_file_try_acquire(const struct storage *storage, enum sidecar kind);

#endif
