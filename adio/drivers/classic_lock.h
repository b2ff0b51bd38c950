/* classic_lock.h - locks by F_SETLK, made to behave as if they belonged to a handle. */
#ifndef ADIO_CLASSIC_LOCK_H
#define ADIO_CLASSIC_LOCK_H

#include "adio.h"

/* The slots `lock` and `close`. */
int classic_lock(struct adio_handle *handle, enum adio_lock how, int64_t offset, int64_t size);
int classic_close(struct adio_handle *handle);

#endif
