/* striping.h - between the hints on a file's layout, its driver, and collective calls. */
#ifndef ADIO_STRIPING_H
#define ADIO_STRIPING_H

#include "adio/storage/storage.h"

/* The hints in the form that a driver gets. */
struct adio_hints striping_get_hints(const struct storage *storage);

/* Queries the layout of the file that this rank has open. The unit is 0 if it is unknown. */
struct adio_striping striping_describe(struct storage *storage);

/*
 * Every rank calls this with the root rank's description. It sets handle.striping, makes the hints
 * show the real layout, and notes those that were not followed.
 */
void striping_apply(struct storage *storage, struct adio_striping described);

/* An aggregator says which ranges of a prepared file it may read or write in this call. */
static inline void storage_advise_ranges(struct storage *storage, const struct adio_ranges *ranges)
{
    if (storage->driver->announce && ranges->count > 0 && ranges->length > 0)
        storage->driver->announce(&storage->handle, ranges);
}

/* Ends the ranges of storage_advise_ranges, once all of their I/O has completed. */
static inline void storage_end_ranges(struct storage *storage)
{
    if ((storage->driver->capabilities & ADIO_CAP_ANNOUNCE_END) && storage->driver->announce &&
        storage->is_open)
        storage->driver->announce(&storage->handle, &(struct adio_ranges){.count = 0});
}

#endif
