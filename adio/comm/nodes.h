/* nodes.h - sort the ranks of a new context into nodes, and give each node its shared memory. */
#ifndef ADIO_NODES_H
#define ADIO_NODES_H

#include "adio/comm/context.h"

/*
 * Collective over the context's communicator. Sets the fields from `local_rank` to
 * `is_oversubscribed`, and `id`. A rank may come with an error; then all ranks fail.
 */
int nodes_find(struct comm_context *context, struct error *error);

/* Frees what nodes_find made, also after a failure. */
void nodes_free(struct comm_context *context);

#endif
