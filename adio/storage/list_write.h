/* list_write.h - hand many extents at once to a driver that has the slot `start`. */
#ifndef ADIO_LIST_WRITE_H
#define ADIO_LIST_WRITE_H

#include "adio/layout/runs.h"
#include "adio/storage/storage.h"

/*
 * Takes the bytes from `packed`, or if that is NULL offset x from address base + x. The file must
 * be prepared for writing. Returns the bytes written.
 */
int64_t list_write(struct storage *storage, const struct run *runs, size_t count,
                   const char *packed, uintptr_t base, struct error *error);

#endif
