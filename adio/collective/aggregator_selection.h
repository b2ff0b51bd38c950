/*
 * aggregator_selection.h - which ranks do a file's collective I/O.
 *
 * The rest of the engine takes any list of distinct ranks, as long as all ranks have the same one.
 * So another way to choose aggregators needs only another choose_aggregators.
 */
#ifndef ADIO_AGGREGATOR_SELECTION_H
#define ADIO_AGGREGATOR_SELECTION_H

#include "adio/collective/two_phase.h"

/*
 * Collective, within the open, over the open's own file_comm. Sets the lists of aggregators.
 * `cannot_see_file` says that this rank tried to open the file, and its node does not have it.
 */
int choose_aggregators(struct two_phase *collective, struct file_comm *opening,
                       bool cannot_see_file, struct error *error);

void free_aggregators(struct two_phase *collective);

#endif
