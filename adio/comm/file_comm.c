/* file_comm.c - reductions: through shared memory within a node, by a tree between nodes. */
#include "adio/comm/file_comm.h"
#include "adio/base/debug.h"
#include "adio/comm/mpi_calls.h"
#include <stdio.h>
#include <string.h>

enum phase { GATHERING, IN_TREE, AWAITING_LEADER, COMPLETE };

void file_comm_init(struct file_comm *comm, struct comm_context *context, int index,
                    bool shared_memory, struct stats *stats)
{
    bool shares = shared_memory && context->segment;
    comm->context = context;
    comm->index = index;
    comm->stats = stats;
    comm->memory = shares ? segment_get_file_comm(context->segment, index) : NULL;
    comm->member = shares ? context->local_rank : 0;
    comm->members = shares ? context->local_size : 1;
    comm->leaders = shared_memory ? context->tree_ranks
                                  : (struct rank_list){NULL, context->size, context->rank};
    comm->failure.class = MPI_SUCCESS;
    comm->sequence_number = context->reductions[index];
    if (shares)
        comm->memory->members[comm->member].rank = context->rank;
}

void combine_flags(void *lower, const void *higher)
{
    *(uint32_t *)lower |= *(const uint32_t *)higher;
}

static void combine_errors(void *lower, const void *higher)
{
    const struct error *operand = higher, *accumulator = lower;
    if (operand->class != MPI_SUCCESS &&
        (accumulator->class == MPI_SUCCESS || operand->rank < accumulator->rank))
        memcpy(lower, higher, sizeof *operand);
}

static size_t get_record_size(const struct file_comm *comm)
{
    return comm->fetching_text ? sizeof(struct error) : comm->reduction->size;
}

static combine_function *get_combine_function(const struct file_comm *comm)
{
    return comm->fetching_text ? combine_errors : comm->reduction->combine;
}

static void copy_contribution(const struct file_comm *comm, struct contribution *to,
                              const struct contribution *from)
{
    memcpy(to, from, offsetof(struct contribution, record) + get_record_size(comm));
}

static void post(const struct file_comm *comm, struct mailbox *mailbox,
                 const struct contribution *contribution)
{
    copy_contribution(comm, &mailbox->contribution, contribution);
    atomic_store_explicit(&mailbox->sequence_number, comm->sequence_number, memory_order_release);
}

static bool has_arrived(const struct file_comm *comm, const struct mailbox *mailbox)
{
    return atomic_load_explicit(&mailbox->sequence_number, memory_order_acquire) ==
           comm->sequence_number;
}

static struct mailbox *get_mailbox(const struct file_comm *comm, int member)
{
    return &comm->memory->members[member].mailboxes[comm->sequence_number & 1];
}

const char *file_comm_get_record(const struct file_comm *comm, int member)
{
    return get_mailbox(comm, member)->contribution.record;
}

char *file_comm_get_next_record(const struct file_comm *comm)
{
    return comm->memory->members[comm->member]
        .mailboxes[~comm->sequence_number & 1]
        .contribution.record;
}

static enum phase enter_tree(struct file_comm *comm, struct rank_list rank_list)
{
    tree_start(&comm->tree, comm, rank_list, TAG_REDUCTION, get_record_size(comm),
               get_combine_function(comm));
    return IN_TREE;
}

/* A prefix sum needs rank order. A node's ranks may not be consecutive, so all form the tree. */
static bool is_hierarchical(const struct file_comm *comm)
{
    return file_comm_is_one_node(comm) || !comm->reduction->needs_prefix_sum;
}

static void contribute_record(struct file_comm *comm, const void *record)
{
    const struct comm_context *context = comm->context;
    struct contribution *contribution = &comm->tree.local.contribution;
    contribution->sum = comm->reduction->sum;
    contribution->class = comm->reduction->error->class;
    contribution->rank = context->rank;
    if (record)
        memcpy(contribution->record, record, get_record_size(comm));
    if (!comm->memory || !is_hierarchical(comm)) {
        struct rank_list all = {NULL, context->size, context->rank};
        comm->phase = (int)enter_tree(comm, is_hierarchical(comm) ? comm->leaders : all);
        return;
    }
    comm->context->reductions[comm->index] = ++comm->sequence_number;
    post(comm, get_mailbox(comm, comm->member), contribution);
    comm->gathered = 0;
    comm->phase = file_comm_is_one_node(comm) || comm->member == 0 ? GATHERING : AWAITING_LEADER;
}

void file_comm_start_wait(struct file_comm *comm)
{
    comm->start_ns = debug_get_time(debug_categories);
    comm->next_log_ns = comm->start_ns + DEBUG_LONG_WAIT_NS;
}

void reduction_start(struct file_comm *comm, struct reduction *reduction)
{
    ASSERT(reduction->size <= RECORD_SIZE && reduction->error);
    comm->reduction = reduction;
    comm->fetching_text = false;
    file_comm_start_wait(comm);
    contribute_record(comm, reduction->record);
}

static bool gather(struct file_comm *comm)
{
    struct envelope *total = &comm->tree.local;
    for (; comm->gathered < comm->members; comm->gathered++) {
        const struct mailbox *mailbox = get_mailbox(comm, comm->gathered);
        if (!has_arrived(comm, mailbox))
            return false;
        if (comm->gathered == comm->member)
            total->before = comm->gathered ? total->contribution.sum : 0;
        if (comm->gathered)
            contribution_combine(&total->contribution, &mailbox->contribution,
                                 get_combine_function(comm));
        else
            copy_contribution(comm, &total->contribution, &mailbox->contribution);
    }
    return true;
}

static bool advance_reduction(struct file_comm *comm)
{
    struct contribution *total = &comm->tree.local.contribution;
    if (comm->phase == GATHERING && gather(comm))
        comm->phase =
            (int)(file_comm_is_one_node(comm) ? COMPLETE : enter_tree(comm, comm->leaders));
    if (comm->phase == IN_TREE && tree_test(&comm->tree)) {
        if (comm->memory && is_hierarchical(comm))
            post(comm, &comm->memory->results[comm->sequence_number & 1], total);
        comm->phase = COMPLETE;
    }
    if (comm->phase == AWAITING_LEADER) {
        const struct mailbox *result = &comm->memory->results[comm->sequence_number & 1];
        if (!has_arrived(comm, result))
            return false;
        copy_contribution(comm, total, &result->contribution);
        comm->phase = COMPLETE;
    }
    return comm->phase == COMPLETE;
}

static void fetch_error_text(struct file_comm *comm)
{
    const struct error *local = comm->reduction->error;
    struct error report = {local->class, comm->context->rank, ""};
    if (local->class != MPI_SUCCESS && local->rank >= 0)
        (void)snprintf(report.text, sizeof report.text, "%s", local->text);
    else if (local->class != MPI_SUCCESS)
        (void)snprintf(report.text, sizeof report.text, "rank %d on %.40s: %.443s", report.rank,
                       error_get_host_name(), local->text);
    comm->fetching_text = true;
    contribute_record(comm, &report);
}

/* A rank knows its node's members and its children in the tree. Those log their own subtrees. */
void file_comm_log_wait(struct file_comm *comm, struct awaited_ranks awaited)
{
    if (!comm->start_ns || clock_nanoseconds() < comm->next_log_ns)
        return;
    char ranks[400] = "";
    const struct rank_list *list = &comm->tree.rank_list;
    int length = 0;
    for (int mask = 1; comm->phase == IN_TREE && mask < list->count; mask *= 2)
        if (tree_awaits_child(&comm->tree, (unsigned)mask) && length < (int)sizeof ranks)
            length +=
                snprintf(ranks + length, sizeof ranks - (size_t)length, " %d (or its subtree)",
                         rank_list_get_rank(list, list->index ^ mask));
    for (unsigned children = awaited.children; children && length < (int)sizeof ranks;
         children &= children - 1)
        length += snprintf(ranks + length, sizeof ranks - (size_t)length, " %d (or its subtree)",
                           comm->context->rank + (int)(children & -children));
    for (int member = 0; awaited.is_member_missing && comm->memory && member < comm->members;
         member++)
        if (awaited.is_member_missing(awaited.state, member) && length < (int)sizeof ranks)
            length += snprintf(ranks + length, sizeof ranks - (size_t)length, " %d",
                               comm->memory->members[member].rank);
    for (int rank = 0; awaited.is_peer_awaited && rank < comm->context->size; rank++)
        if (length < (int)sizeof ranks && awaited.is_peer_awaited(awaited.state, rank))
            length +=
                snprintf(ranks + length, sizeof ranks - (size_t)length, " %d (or its peers)", rank);
    debug_print(DEBUG_PLAN,
                "file=%s: rank %d of %d has waited %.0f s in a collective call; missing:%s",
                comm->filename ? comm->filename : "", comm->context->rank, comm->context->size,
                DURATION_SINCE(comm->start_ns) / 1e6, length ? ranks : " none that this rank sees");
    comm->next_log_ns += clock_nanoseconds() - comm->start_ns;
}

static bool lacks_contribution(const void *state, int member)
{
    const struct file_comm *comm = state;
    return comm->phase != IN_TREE && !has_arrived(comm, get_mailbox(comm, member));
}

bool reduction_test(struct file_comm *comm)
{
    struct reduction *reduction = comm->reduction;
    const struct envelope *total = &comm->tree.local;
    while (advance_reduction(comm)) {
        if (comm->fetching_text) {
            memcpy(reduction->error, total->contribution.record, sizeof *reduction->error);
            return true;
        }
        if (comm->start_ns && clock_nanoseconds() - comm->start_ns > NS_PER_MILLISECOND)
            DEBUG_LOG(DEBUG_PLAN, "waited for the other ranks: " DURATION_FORMAT,
                      DURATION_SINCE(comm->start_ns));
        reduction->sum = total->contribution.sum;
        reduction->before = total->before;
        if (reduction->record)
            memcpy(reduction->record, total->contribution.record, reduction->size);
        if (total->contribution.class == MPI_SUCCESS)
            return true;
        fetch_error_text(comm);
    }
    file_comm_log_wait(
        comm, (struct awaited_ranks){.is_member_missing = lacks_contribution, .state = comm});
    if (!comm_is_revoked(comm, reduction->error))
        return false;
    reduction_abandon(comm);
    return true;
}

void reduction_abandon(struct file_comm *comm)
{
    if (comm->phase == IN_TREE)
        tree_abandon(&comm->tree);
}
