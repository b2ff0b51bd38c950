/* commit.c - a two-phase commit among a file's ranks. */
#include "adio/file/commit.h"
#include "adio/comm/mpi_calls.h"

/* A message is one byte: its type times COMMIT_FLAG_SETS, plus flags. */
enum message_type { READY, PREPARE, COMMIT, ABORT, MESSAGE_TYPE_COUNT };

static unsigned char messages[MESSAGE_TYPE_COUNT * COMMIT_FLAG_SETS];

__attribute__((constructor)) static void init_messages(void)
{
    for (unsigned i = 0; i < sizeof messages; i++)
        messages[i] = (unsigned char)i;
}

static void send_message(struct file_comm *comm, enum message_type type, unsigned flags, int rank)
{
    comm_send_constant(comm, (struct message_buffer){&messages[type * COMMIT_FLAG_SETS + flags], 1},
                       rank, TAG_COMMIT);
}

/* The message has arrived when its receive starts, so the wait is short. */
static bool receive_message(struct commit *commit, struct file_comm *comm, int *rank)
{
    struct message_buffer buffer = {&commit->last_message, 1};
    MPI_Request request;
    if (!comm_receive_any(comm, &buffer, TAG_COMMIT, rank, &request))
        return false;
    while (!comm_test(comm, &request))
        if (comm->context->revoked_by) {
            comm_abandon(&request);
            return false;
        }
    return true;
}

/* The distances in rank to this rank's children, which are powers of two, ORed. */
static unsigned get_children(const struct file_comm *comm)
{
    unsigned rank = (unsigned)comm->context->rank, size = (unsigned)comm->context->size;
    unsigned children = 0;
    for (unsigned distance = 1; !(rank & distance) && distance < size - rank; distance *= 2)
        children |= distance;
    return children;
}

/* The largest subtree comes first. The children's replies to a PREPARE remain valid after ABORT. */
static void send_to_children(struct commit *commit, struct file_comm *comm, enum message_type type,
                             unsigned flags)
{
    for (unsigned distance = (get_children(comm) + 1) / 2; distance; distance /= 2)
        send_message(comm, type, flags, comm->context->rank + (int)distance);
    commit->is_prepared = type == PREPARE;
    if (type != ABORT)
        commit->ready_children = commit->subtree_flags = 0;
}

static bool succeed(struct commit *commit, struct file_comm *comm, unsigned flags)
{
    send_to_children(commit, comm, COMMIT, flags);
    commit->has_polled = commit->has_replied = commit->is_asked = false;
    commit->flags = flags;
    commit->success_count++;
    return true;
}

/* Returns whether the commit has succeeded. */
static bool receive_messages(struct commit *commit, struct file_comm *comm)
{
    for (int rank; receive_message(commit, comm, &rank);) {
        enum message_type type = (enum message_type)(commit->last_message / COMMIT_FLAG_SETS);
        unsigned flags = commit->last_message % COMMIT_FLAG_SETS;
        if (type == COMMIT)
            return succeed(commit, comm, flags);
        if (type == READY) {
            commit->ready_children |= (unsigned)(rank - comm->context->rank);
            commit->subtree_flags |= flags;
            continue;
        }
        commit->is_asked = type == PREPARE;
        commit->has_replied &= type == ABORT;
        if (commit->is_prepared)
            send_to_children(commit, comm, ABORT, 0);
    }
    return false;
}

/* Returns whether the commit has succeeded. */
static bool reply_if_ready(struct commit *commit, struct file_comm *comm, unsigned flags)
{
    int rank = comm->context->rank;
    flags |= commit->subtree_flags;
    if (commit->has_replied || commit_get_missing_children(commit, comm))
        return false;
    bool must_prepare = rank ? commit->is_asked && get_children(comm) : flags & COMMIT_HAS_EXTENTS;
    if (must_prepare && !commit->is_prepared) {
        send_to_children(commit, comm, PREPARE, 0);
        return false;
    }
    if (rank == 0)
        return succeed(commit, comm, flags);
    send_message(comm, READY, flags, rank & (rank - 1));
    commit->has_replied = true;
    return false;
}

unsigned commit_get_missing_children(const struct commit *commit, const struct file_comm *comm)
{
    return get_children(comm) & ~commit->ready_children;
}

enum commit_state commit_poll(struct commit *commit, struct file_comm *comm, unsigned flags)
{
    comm_poll(comm->context);
    commit->is_revoked = comm->context->revoked_by;
    if (commit->is_revoked)
        return COMMIT_FAILED;
    commit->has_polled = true;
    if (receive_messages(commit, comm) || reply_if_ready(commit, comm, flags))
        return COMMIT_SUCCEEDED;
    return commit->is_asked || commit->is_prepared ? COMMIT_PREPARED : COMMIT_WAITING;
}

bool commit_try_leave(struct commit *commit, struct file_comm *comm)
{
    if (commit->is_asked && commit->has_replied)
        return commit->is_revoked;
    if (commit->is_prepared)
        send_to_children(commit, comm, ABORT, 0);
    return true;
}
