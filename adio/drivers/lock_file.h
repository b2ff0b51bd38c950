/*
 * lock_file.h - a lock that is held by whoever has created a name.
 *
 * Exclusive creation is atomic on filesystems whose byte-range locks are not.
 */
#ifndef ADIO_LOCK_FILE_H
#define ADIO_LOCK_FILE_H

#include "adio/drivers/filesystem.h"

/* Returns an errno value, which is EAGAIN if the lock is held. */
int lock_file_create(struct adio_name name, const struct filesystem *filesystem);

#endif
