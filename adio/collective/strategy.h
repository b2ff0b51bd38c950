/*
 * strategy.h - choose the route of a collective transfer.
 *
 * These follow from the plan and the hints alone, so all ranks get the same result.
 */
#ifndef ADIO_STRATEGY_H
#define ADIO_STRATEGY_H

#include "adio/collective/two_phase.h"

/* Whether the first aggregator writes the bytes that came with the plan. */
bool strategy_writes_inline(const struct two_phase *collective);

/* Whether this rank reads its bytes before the plan. Only here may the ranks differ. */
bool strategy_reads_early(const struct transfer *transfer);

/* Whether ranks pass data to aggregators. If not, each transfers independently. */
bool strategy_aggregates(const struct two_phase *collective);

/* If they do, whether each node does the I/O of its staging area and sends no messages. */
bool strategy_is_node_local(const struct two_phase *collective);

/* If there is an exchange: the maximum radix of a routed one, or 0 for a direct one. */
int strategy_get_max_radix(const struct two_phase *collective);

/* Whether so many nodes read the same few bytes that a routed exchange sends them to all ranks. */
bool strategy_broadcasts(const struct two_phase *collective);

/* Whether aggregators may use read-modify-write. */
bool strategy_allows_rmw(const struct two_phase *collective);

/* For a transfer with an exchange: whether each node uses several aggregators. */
bool strategy_uses_wide_aggregators(const struct two_phase *collective);

#endif
