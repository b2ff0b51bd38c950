/*
 * file_comm.h - one file's share of a context, and the reductions that run over it.
 *
 * A reduction combines one small record from every rank and gives all of them the result, and the
 * same error if any had one. Ranks of a node meet in shared memory; only the nodes' leaders
 * send messages, along a tree. A rank without shared memory counts as a node of its own.
 */
#ifndef ADIO_FILE_COMM_H
#define ADIO_FILE_COMM_H

#include "adio/base/stats.h"
#include "adio/comm/context.h"

/* Combines the record of higher ranks into that of lower ones. Must be associative. */
typedef void combine_function(void *lower, const void *higher);
combine_function combine_flags; /* the bitwise OR of two uint32_t */

enum tag {
    TAG_REDUCTION,
    TAG_MESSAGE,
    TAG_ODD_MESSAGE,
    TAG_REPLY,
    TAG_ROUTED, /* one for each stage; see collective/router.c */
    TAG_LAST_ROUTED = TAG_ROUTED + 9,
    TAG_COMMIT,
    TAG_LOCK_REQUEST,
    TAG_ATOMIC_GRANT,
    TAG_POINTER_GRANT,
    TAG_LOCK_SHUTDOWN,
    TAGS
};

struct file_comm;

/* Combines contributions up a binomial tree and passes the result down, never waiting. */
struct tree {
    struct file_comm *comm;
    struct rank_list rank_list;
    enum tag tag;
    size_t size;
    combine_function *combine;

    int phase;
    unsigned mask;
    MPI_Request sending, receiving;
    int64_t sums_before[32]; /* of what this rank held when each child reported */
    struct envelope {
        int64_t before; /* the sum of all lower members; set on the way down */
        struct contribution contribution;
    } local, incoming;
};

/* The caller fills in tree->local.contribution, and finds the result there. */
void tree_start(struct tree *tree, struct file_comm *comm, struct rank_list rank_list, enum tag tag,
                size_t size, combine_function *combine);
bool tree_test(struct tree *tree); /* never, once the context is revoked */
void tree_abandon(struct tree *tree);
/* Whether a contribution is missing from the index that differs from this rank's by `mask`. */
bool tree_awaits_child(const struct tree *tree, unsigned mask);
void contribution_combine(struct contribution *lower, const struct contribution *higher,
                          combine_function *combine);

struct reduction {
    struct error *error; /* this rank's going in, everybody's coming out */
    void *record;        /* may be NULL, with size 0 */
    size_t size;
    combine_function *combine;

    bool needs_prefix_sum;
    int64_t sum;    /* this rank's number going in; the total, or INT64_MAX, coming out */
    int64_t before; /* the total of the lower ranks */
};

struct file_comm {
    struct comm_context *context;
    int index;
    struct stats *stats;             /* may be NULL */
    struct file_comm_memory *memory; /* NULL if this rank counts as a node */
    int member, members;             /* of this node */
    struct rank_list leaders;        /* of all nodes */
    struct error failure; /* the first MPI call that failed, even if a repeat succeeded */

    /* What the open found out, since a nonblocking call cannot ask the other ranks. */
    bool lacks_thread; /* some rank could not start its progress thread */
    bool may_stall;    /* some rank does not advance its messages while it waits for other things */

    struct reduction *reduction; /* the one in progress */
    int phase, gathered;
    bool fetching_text; /* of an error whose class all ranks know */
    uint64_t sequence_number;
    uint64_t start_ns, next_log_ns; /* for the debug log, like `filename` */
    const char *filename;
    struct tree tree;
};

void file_comm_init(struct file_comm *comm, struct comm_context *context, int index,
                    bool shared_memory, struct stats *stats);

/* Whether the ranks can work together without calling MPI. */
static inline bool file_comm_is_one_node(const struct file_comm *comm)
{
    return comm->leaders.count == 1;
}

static inline int file_comm_get_tag(const struct file_comm *comm, enum tag tag)
{
    return comm->index * TAGS + (int)tag;
}

/*
 * The record that a member of a single node gave to the last reduction, followed by the rest of its
 * mailbox. That lasts until this rank has taken part in the next reduction.
 */
const char *file_comm_get_record(const struct file_comm *comm, int member);

/* This rank's mailbox for the next reduction, for data that follows its record. */
char *file_comm_get_next_record(const struct file_comm *comm);

/* For the debug log: starts to time a wait for other ranks. */
void file_comm_start_wait(struct file_comm *comm);

/* Each field may be 0 or NULL. */
struct awaited_ranks {
    unsigned children; /* their distances from this rank, ORed */
    bool (*is_member_missing)(const void *state, int member);
    bool (*is_peer_awaited)(const void *state, int rank); /* for a message to or from it */
    const void *state;
};

/* Once the wait is long, logs these ranks, and those that a reduction's tree waits for. */
void file_comm_log_wait(struct file_comm *comm, struct awaited_ranks awaited);

/* One at a time on a file_comm, and in the same order on every rank. */
void reduction_start(struct file_comm *comm, struct reduction *reduction);
bool reduction_test(struct file_comm *comm);
void reduction_abandon(struct file_comm *comm); /* the last one started, in a revoked context */

#endif
