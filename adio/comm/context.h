/*
 * context.h - a group of ranks, sorted into nodes.
 *
 * A context has one private communicator, and one segment of shared memory on each node. The files
 * of all communicators with the same ranks in the same order share it, and each has a file_comm of
 * it: its own tags and mailboxes. A communicator that can be freed holds nothing. The process
 * keeps the last few contexts whose files are all closed, so that the next open need not make one.
 */
#ifndef ADIO_CONTEXT_H
#define ADIO_CONTEXT_H

#include "adio/base/error.h"
#include "adio/comm/segment.h"
#include <mpi.h>

/* Some of a context's ranks. */
struct rank_list {
    const int *ranks; /* NULL for 0, 1, 2... */
    int count;
    int index; /* this rank's index, or -1 */
};

static inline int rank_list_get_rank(const struct rank_list *rank_list, int index)
{
    return rank_list->ranks ? rank_list->ranks[index] : index;
}

struct comm_context {
    MPI_Comm mpi_comm;
    int rank, size;
    int local_rank, local_size;
    int leader;                  /* the lowest rank of this node */
    struct rank_list leaders;    /* of all nodes, in rising order */
    struct rank_list tree_ranks; /* the leaders, and every rank of a node that has no segment */
    struct segment *segment;     /* NULL on all ranks of a node if one could not have it */
    bool is_oversubscribed;      /* this node has more ranks than they may use processors */
    bool threads_call_mpi;       /* this rank has MPI_THREAD_MULTIPLE */
    bool may_have_threads;       /* it has, or it uses sessions and its level is unknown */

    atomic_int revoked_by;                  /* one more than that rank, or 0; see mpi_calls.h */
    atomic_bool area_in_use[STAGING_AREAS]; /* the leader's copy decides */
    atomic_bool file_comm_used[FILE_COMMS];
    uint64_t reductions[FILE_COMMS]; /* numbers go on from file to file, as the mailboxes stay */

    /* How context.c finds it again. */
    struct comm_context *next;
    uint64_t id; /* the same on all ranks; 0 for a single rank, whose communicator is borrowed */
    MPI_Group group;
    MPI_Comm opener; /* the application's communicator that last opened a file here */
    int references;
    bool is_retired;
    bool may_idle; /* it belongs to no session and connects no other job */
};

/* This file_comm carries the reductions of the opens themselves. */
enum { OPEN_FILE_COMM = 0 };

/* Collective; all ranks fail or none. Returns a reference. */
int context_acquire(MPI_Comm comm, struct comm_context **result, struct error *error);

/* On all ranks, once it is revoked or its file_comms are all in use: later opens take another. */
void context_retire(struct comm_context *context);

void context_release(struct comm_context *context);

/* From now on no context outlives its files, since its communicator may belong to a session. */
void context_expect_sessions(void);

/* Rank 0 picks a file_comm (-1 if none is free), and then every rank takes it. */
int context_find_free_file_comm(const struct comm_context *context);
void context_acquire_file_comm(struct comm_context *context, int index);
void context_release_file_comm(struct comm_context *context, int index);

#endif
