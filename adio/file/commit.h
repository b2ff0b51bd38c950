/*
 * commit.h - determine whether all of a file's ranks are in a flush, without waiting for a rank
 * that never arrives.
 *
 * It is a two-phase commit along a binomial tree of the ranks. A rank sends READY to its parent
 * when it and its subtree have arrived, and may leave again. When all have, PREPARE goes down the
 * tree, and a rank that replies READY stays until COMMIT or ABORT. A reply that is too late counts
 * as the first READY of the next commit. So a rank has at most one message in flight to its parent,
 * and none after a commit that succeeded.
 */
#ifndef ADIO_COMMIT_H
#define ADIO_COMMIT_H

#include "adio/comm/file_comm.h"

/* Each rank passes its own, and a commit that succeeds gives all ranks their bitwise OR. */
enum commit_flag {
    COMMIT_HAS_EXTENTS = 1, /* if no rank has, the commit succeeds without its second phase */
    COMMIT_MAY_LEAVE = 2,   /* the rank is not in a call that all ranks make */
    COMMIT_HAS_MISSED = 4,  /* it has had to write extents independently */
    COMMIT_IS_BUSY = 8,     /* it has a collective transfer in progress */
    COMMIT_NEEDS_SYNC = 16, /* see cache_needs_sync */
    COMMIT_FLAG_SETS = 32
};

/* Starts zeroed, and lasts as long as the file. */
struct commit {
    int64_t success_count;
    unsigned flags;          /* the result of the last success */
    unsigned ready_children; /* since the last message to them: their distances in rank, ORed */
    unsigned subtree_flags;  /* of those children */
    bool has_polled;         /* since the last success, so messages may be in flight */
    bool has_replied;        /* the parent's last PREPARE or COMMIT has its READY */
    bool is_asked;           /* the parent has sent PREPARE, and no decision */
    bool is_prepared;        /* the same of this rank and its children */
    bool is_revoked;         /* an MPI call has failed */
    unsigned char last_message;
    uint64_t reduction_ns; /* the time of a reduction over the ranks; 0 if they are few */
};

enum commit_state {
    COMMIT_WAITING,   /* the rank may leave */
    COMMIT_PREPARED,  /* all ranks have arrived; it may leave until it has replied */
    COMMIT_SUCCEEDED, /* all ranks get this result */
    COMMIT_FAILED     /* the rank must leave */
};

/* Never waits. */
enum commit_state commit_poll(struct commit *commit, struct file_comm *comm, unsigned flags);

/* Returns false if the rank must continue with commit_poll. */
bool commit_try_leave(struct commit *commit, struct file_comm *comm);

/* For the debug log: the children whose READY is missing, as file_comm_log_wait takes them. */
unsigned commit_get_missing_children(const struct commit *commit, const struct file_comm *comm);

#endif
