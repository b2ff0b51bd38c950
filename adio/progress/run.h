/* run.h - run a transfer, now or in the background. */
#ifndef ADIO_RUN_H
#define ADIO_RUN_H

#include "adio/comm/wait.h"
#include "adio/independent/transfer.h"
#include "adio/progress/progress.h"

enum step transfer_step(struct transfer *transfer);

/* For a blocked transfer. Counts the time as the filesystem's if it has I/O in flight. */
void transfer_poll_wait(const struct transfer *transfer, struct waiter *waiter);

/* Runs it to its end in this thread. */
void transfer_run(struct transfer *transfer);

/* Calls transfer->finished at its end, from any thread, perhaps before returning. */
void transfer_launch(struct transfer *transfer);

/* Whether a collective transfer must be done independently if nobody waits for it. */
bool transfer_would_stall(const struct transfer *transfer);

#endif
