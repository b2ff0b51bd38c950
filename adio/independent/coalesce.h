/*
 * coalesce.h - nonblocking requests that wait in one list and are adjacent. One by one, small ones
 * take 3 times as long on a local disk.
 */
#ifndef ADIO_COALESCE_H
#define ADIO_COALESCE_H

#include "adio/independent/transfer.h"

/*
 * For each such series in a list of transfers that have not started: makes its first part of the
 * stream, and reserves space if it writes.
 */
void coalesce_prepare(struct transfer *first);

/*
 * Does the rest of a transfer in the application's memory together with those that continue it,
 * up to `limit` bytes in one synchronous call. Returns false, having done nothing, if there are
 * none.
 */
bool coalesce_transfer(struct transfer *transfer, int64_t limit);

#endif
