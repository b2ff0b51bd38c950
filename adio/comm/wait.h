/* wait.h - how an application thread waits inside Brio without stalling anything else. */
#ifndef ADIO_WAIT_H
#define ADIO_WAIT_H

#include "adio/base/poller.h"
#include "adio/comm/file_comm.h"

/* A network filesystem's client needs the processor, and a yield does not give it enough. */
enum { YIELDS_BEFORE_SLEEPING = 4, FILESYSTEM_SLEEP_NS = 50000 };

/* Start with {.comm = comm}, call waiter_poll while nothing progresses and waiter_finish when it
 * does.
 */
struct waiter {
    const struct file_comm *comm;
    unsigned attempt_count;
    uint64_t since;
    struct poller poller;
    bool for_filesystem; /* and not for other ranks, as the report counts the time */
};

/* What a waiting thread runs meanwhile. It returns whether it made progress. */
typedef bool wait_work(void);
void wait_set_work(wait_work *work);

/* Pauses between two polls that drive MPI's progress. Returns the time since the first pause. */
uint64_t wait_pause(struct poller *poller);

void waiter_poll(struct waiter *waiter);
void waiter_finish(struct waiter *waiter);

/* Runs a reduction to its end, and returns the class that all ranks then have. */
int reduce(struct file_comm *comm, struct reduction *reduction);
int reduce_error(struct file_comm *comm, struct error *error);
int reduce_record(struct file_comm *comm, void *record, size_t size, combine_function *combine,
                  struct error *error);

/* Leaves the bitwise OR of all ranks' bytes in each. For what is done before a file_comm exists,
 * or is too long for a record. Errors are not shared, and a rank that has one still takes part. */
int reduce_bits(MPI_Comm comm, void *bytes, size_t size, struct error *error);

/* While a thread has one, reduce_bits calls it after each test. */
extern _Thread_local struct wait_observer {
    void (*poll)(struct wait_observer *observer);
} * reduce_bits_observer;

#endif
