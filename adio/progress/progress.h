/*
 * progress.h - transfers that run while the application does something else.
 *
 * They run in the progress task, a thread of the application that is waiting or
 * testing, or the MPI library's progress engine. One thread at a time runs those of one file.
 */
#ifndef ADIO_PROGRESS_H
#define ADIO_PROGRESS_H

#include "adio/queue/queue.h"
#include <stdatomic.h>

struct file_comm;
struct storage;
struct transfer;

struct transfer_list {
    struct transfer *first, **end;
};

/* A file's unfinished transfers. */
struct pending_list {
    struct storage *storage;
    struct file_comm *comm;
    _Atomic(struct transfer *) arrivals; /* newest first */
    atomic_int unfinished, unfinished_collectives;
    atomic_bool listed;
    struct pending_list *next_listed;

    /* Set by the one thread that uses the rest. It is no mutex: others skip the file meanwhile. */
    atomic_bool is_running;
    struct transfer_list independents, collectives;
    struct queue *queue;
    bool has_queue; /* NULL is a queue too */
};

void pending_list_init(struct pending_list *pending, struct storage *storage,
                       struct file_comm *comm);
void pending_list_destroy(struct pending_list *pending); /* with nothing unfinished */

/* The back end that the file's nonblocking transfers use, or would. */
enum queue_kind pending_list_get_queue_kind(const struct pending_list *pending);

void progress_submit(struct transfer *transfer);

/* Which thread is stepping the transfers. */
enum runner {
    RUNNER_THREAD,  /* may call MPI only under MPI_THREAD_MULTIPLE */
    RUNNER_HOOK,    /* inside an unrelated MPI call: runs only what the progress thread cannot */
    RUNNER_OTHER,   /* the same, in a Wait or Test call that has none of Brio's requests */
    RUNNER_TESTING, /* in a Test call, so it must be back soon */
    RUNNER_WAITING  /* waits for a transfer, or for other ranks inside Brio */
};

/* Gives each transfer that this runner may run one step. Returns whether any progressed. */
bool progress_advance(enum runner runner);

/* While it is paused, this thread steps no transfer. Returns whether it was paused before. */
bool progress_pause(bool paused);

bool progress_is_busy(void);

/* Wait until a file has no unfinished transfers, or no collective ones. */
void progress_drain(struct pending_list *pending);
void progress_drain_collectives(struct pending_list *pending);

/* Waits until a count, which a transfer's `finished` function lowers, is zero. */
void progress_wait_for(struct pending_list *pending, const atomic_int *count);

#endif
