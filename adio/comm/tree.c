/*
 * tree.c - a reduction and its broadcast over some ranks, as a state machine.
 *
 * Contributions go up two binomial trees, one over the ranks below the highest power of two and one
 * over the rest. The two roots swap theirs, which saves a hop, and pass the result down.
 */
#include "adio/comm/file_comm.h"
#include "adio/comm/mpi_calls.h"
#include <string.h>

enum phase {
    GATHERING,
    RECEIVING_CHILD,
    REPORTING,
    AWAITING_RESULT,
    SWAPPING,
    BROADCASTING,
    FINISHED
};

void contribution_combine(struct contribution *lower, const struct contribution *higher,
                          combine_function *combine)
{
    if (__builtin_add_overflow(lower->sum, higher->sum, &lower->sum))
        lower->sum = INT64_MAX;
    if (higher->class != MPI_SUCCESS &&
        (lower->class == MPI_SUCCESS || higher->rank < lower->rank)) {
        lower->class = higher->class;
        lower->rank = higher->rank;
    }
    if (combine)
        combine(lower->record, higher->record);
}

void tree_start(struct tree *tree, struct file_comm *comm, struct rank_list rank_list, enum tag tag,
                size_t size, combine_function *combine)
{
    tree->comm = comm;
    tree->rank_list = rank_list;
    tree->tag = tag;
    tree->size = offsetof(struct envelope, contribution.record) + size;
    tree->combine = combine;
    tree->phase = GATHERING;
    tree->mask = 1;
    tree->sending = tree->receiving = MPI_REQUEST_NULL;
    tree->local.before = 0;
}

static void send_to(struct tree *tree, unsigned index, struct envelope *envelope)
{
    comm_send(tree->comm, (struct message_buffer){envelope, tree->size},
              rank_list_get_rank(&tree->rank_list, (int)index), tree->tag, false, &tree->sending);
}

static void receive_from(struct tree *tree, unsigned index, struct envelope *envelope)
{
    comm_receive(tree->comm, (struct message_buffer){envelope, tree->size},
                 rank_list_get_rank(&tree->rank_list, (int)index), tree->tag, &tree->receiving);
}

static enum phase gather(struct tree *tree, unsigned own_index, unsigned count)
{
    for (; tree->mask < count; tree->mask <<= 1) {
        unsigned partner = own_index ^ tree->mask;
        bool is_root = 2 * tree->mask >= count;
        if (partner >= count)
            continue;
        if (is_root || partner > own_index)
            receive_from(tree, partner, &tree->incoming);
        if (is_root || partner < own_index)
            send_to(tree, partner, &tree->local);
        return is_root ? SWAPPING : partner > own_index ? RECEIVING_CHILD : REPORTING;
    }
    return FINISHED;
}

/* Both roots combine in the same order, so that they get the same result. */
static void combine_roots(struct tree *tree, unsigned own_index)
{
    if (own_index == 0) {
        contribution_combine(&tree->local.contribution, &tree->incoming.contribution,
                             tree->combine);
        return;
    }
    tree->incoming.before = tree->incoming.contribution.sum;
    contribution_combine(&tree->incoming.contribution, &tree->local.contribution, tree->combine);
    memcpy(&tree->local, &tree->incoming, tree->size);
}

static enum phase broadcast(struct tree *tree, unsigned own_index, unsigned count)
{
    while ((tree->mask >>= 1) != 0)
        if (own_index + tree->mask < count) {
            memcpy(&tree->incoming, &tree->local, tree->size);
            if (__builtin_add_overflow(tree->local.before,
                                       tree->sums_before[__builtin_ctz(tree->mask)],
                                       &tree->incoming.before))
                tree->incoming.before = INT64_MAX;
            send_to(tree, own_index + tree->mask, &tree->incoming);
            return BROADCASTING;
        }
    return FINISHED;
}

/* Called when the messages of the last phase have completed. */
static enum phase next_phase(struct tree *tree)
{
    unsigned own_index = (unsigned)tree->rank_list.index, count = (unsigned)tree->rank_list.count;
    switch (tree->phase) {
    case GATHERING:
        return gather(tree, own_index, count);
    case RECEIVING_CHILD:
        tree->sums_before[__builtin_ctz(tree->mask)] = tree->local.contribution.sum;
        contribution_combine(&tree->local.contribution, &tree->incoming.contribution,
                             tree->combine);
        tree->mask <<= 1;
        return GATHERING;
    case REPORTING:
        receive_from(tree, own_index - tree->mask, &tree->local);
        return AWAITING_RESULT;
    case SWAPPING:
        combine_roots(tree, own_index);
        return BROADCASTING;
    default:
        return broadcast(tree, own_index, count);
    }
}

bool tree_test(struct tree *tree)
{
    while (tree->phase != FINISHED) {
        if (!comm_test(tree->comm, &tree->sending) || !comm_test(tree->comm, &tree->receiving))
            return false;
        tree->phase = (int)next_phase(tree);
    }
    return true;
}

/* A child that this rank has not reached yet has arrived if its message is pending. */
bool tree_awaits_child(const struct tree *tree, unsigned mask)
{
    unsigned own_index = (unsigned)tree->rank_list.index, count = (unsigned)tree->rank_list.count;
    if (tree->phase != RECEIVING_CHILD && tree->phase != SWAPPING)
        return false;
    if (mask <= tree->mask)
        return mask == tree->mask;
    bool is_child = !(own_index & (mask - 1)) && (!(own_index & mask) || 2 * mask >= count);
    return is_child && (own_index ^ mask) < count &&
           !comm_has_message(tree->comm,
                             rank_list_get_rank(&tree->rank_list, (int)(own_index ^ mask)),
                             tree->tag);
}

void tree_abandon(struct tree *tree)
{
    comm_abandon(&tree->sending);
    comm_abandon(&tree->receiving);
}
