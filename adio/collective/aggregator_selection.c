/* aggregator_selection.c - which ranks do a file's collective I/O. */
#include "adio/collective/aggregator_selection.h"
#include "adio/base/arithmetic.h"
#include "adio/comm/mpi_calls.h"
#include "adio/comm/wait.h"
#include <limits.h>
#include <stdlib.h>

/* How many aggregators a node can have. From these each rank computes its index.
 */
struct node_quota {
    int item, listed; /* the item of cb_config_list that matches, and the ranks that it allows */
    int ranks, cannot_see_file;
};

/*
 * One for each node. A single node has one for each staging buffer, to keep all of them busy,
 * unless romio_no_indep_rw asks for few opens.
 */
static int get_aggregator_count(const struct two_phase *collective, int available, bool listed,
                                int nodes)
{
    int64_t requested = two_phase_get_hint(collective, HINT_CB_NODES);
    bool one_per_node = collective->comm->context->leaders.count > 1 ||
                        two_phase_get_hint(collective, HINT_NO_INDEP_RW);
    if (requested <= 0)
        requested = listed ? available : one_per_node ? nodes : STAGING_BUFFERS;
    return (int)min64(requested, available);
}

static int compare_ranks(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int get_local_node_index(const struct comm_context *context)
{
    const int *leaders = context->leaders.ranks;
    if (!leaders)
        return 0;
    const int *local_node = bsearch(&context->leader, leaders, (size_t)context->leaders.count,
                                    sizeof *leaders, compare_ranks);
    return (int)(local_node - leaders);
}

static struct node_quota get_local_quota(const struct two_phase *collective, bool cannot_see_file,
                                         struct error *error)
{
    struct node_quota quota = {.ranks = collective->comm->context->local_size,
                               .cannot_see_file = cannot_see_file};
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    int length;
    if (collective->storage->hints->config_list[0] &&
        MPI_CALL(error, MPI_Get_processor_name, host, &length)) {
        quota.listed = config_list_count_aggregators(collective->storage->hints->config_list, host,
                                                     quota.ranks, &quota.item);
    }
    return quota;
}

/* Limits each node's ranks to its quota, and returns the aggregator count. */
static int apply_quotas(struct two_phase *collective, struct node_quota *all, int per_node)
{
    int available = 0, nodes = 0;
    const struct node_quota *end = all + collective->comm->context->leaders.count;
    bool listed = false;
    for (const struct node_quota *node = all; node < end; node++)
        listed |= !node->cannot_see_file && node->listed > 0;
    for (struct node_quota *node = all; node < end; node++) {
        node->ranks = node->cannot_see_file ? 0 : listed ? node->listed : node->ranks;
        node->item = listed ? node->item : 0;
        available += node->ranks;
        nodes += node->ranks > 0;
    }
    if (collective->storage->hints->config_list[0] && !listed)
        hints_ignore(collective->storage->hints, HINT_CB_CONFIG_LIST);
    return get_aggregator_count(collective, available, listed, per_node * nodes);
}

/* Ranks are selected in the order of the list's items, round-robin among the nodes of one item. */
static int get_selection_index(const struct comm_context *context, const struct node_quota *all)
{
    int local_node = get_local_node_index(context), index = 0;
    if (context->local_rank >= all[local_node].ranks)
        return INT_MAX;
    for (int node = 0; node < context->leaders.count; node++)
        if (all[node].item < all[local_node].item)
            index += all[node].ranks;
        else if (all[node].item == all[local_node].item)
            index += (int)min64(all[node].ranks, context->local_rank + (node < local_node));
    return index;
}

static void find_self(struct rank_list *rank_list, int rank)
{
    rank_list->index = -1;
    for (int i = 0; i < rank_list->count; i++)
        if (rank_list_get_rank(rank_list, i) == rank)
            rank_list->index = i;
}

static int share_selection(struct two_phase *collective, struct file_comm *opening, int index,
                           int count, struct rank_list *result, struct error *error)
{
    const struct comm_context *context = collective->comm->context;
    int *ranks = calloc((size_t)max64(count, 1), sizeof *ranks);
    *result = (struct rank_list){ranks, count, index < count ? index : -1};
    if (!ranks)
        error_no_memory(error);
    if (reduce_error(opening, error) || !ranks)
        return error->class;
    if (index < count)
        ranks[index] = context->rank;
    reduce_bits(context->mpi_comm, ranks, (size_t)count * sizeof *ranks, error);
    return reduce_error(opening, error);
}

static int select_by_quota(struct two_phase *collective, struct file_comm *opening,
                           bool cannot_see_file, int per_node, struct rank_list *result,
                           struct error *error)
{
    const struct comm_context *context = collective->comm->context;
    int nodes = context->leaders.count;
    struct node_quota *all = calloc((size_t)nodes, sizeof *all);
    if (!all)
        error_no_memory(error);
    if (reduce_error(opening, error) == MPI_SUCCESS && all) {
        all[get_local_node_index(context)] = get_local_quota(collective, cannot_see_file, error);
        reduce_bits(context->mpi_comm, all, (size_t)nodes * sizeof *all, error);
    }
    if (reduce_error(opening, error) == MPI_SUCCESS && all) {
        int count = apply_quotas(collective, all, per_node);
        share_selection(collective, opening, get_selection_index(context, all), count, result,
                        error);
    }
    free(all);
    return error->class;
}

/* One process cannot fill a network link, so a node gets an aggregator for so many ranks. */
static int count_wide_aggregators_per_node(const struct two_phase *collective)
{
    enum { RANKS_PER_AGGREGATOR = 32, MAX_PER_NODE = 4 };
    const struct comm_context *context = collective->comm->context;
    if (context->leaders.count == 1 || collective->deferred ||
        two_phase_get_hint(collective, HINT_CB_NODES) > 0 ||
        two_phase_get_hint(collective, HINT_NO_INDEP_RW))
        return 1;
    return (int)min64(context->size / context->leaders.count / RANKS_PER_AGGREGATOR, MAX_PER_NODE);
}

static int choose_file_aggregators(struct two_phase *collective, struct file_comm *opening,
                                   bool cannot_see_file, struct error *error)
{
    const struct comm_context *context = collective->comm->context;
    bool has_list = collective->storage->hints->config_list[0];
    int nodes = context->leaders.count,
        count = get_aggregator_count(collective, context->size, false, nodes);
    bool is_default_selection =
        !has_list && !collective->aggregators_only && (nodes == 1 || count <= nodes);
    if (context->size > 1 && !is_default_selection)
        return select_by_quota(collective, opening, cannot_see_file, 1,
                               &collective->file_aggregators, error);
    if (has_list && get_local_quota(collective, false, error).listed <= 0)
        hints_ignore(collective->storage->hints, HINT_CB_CONFIG_LIST);
    collective->file_aggregators = (struct rank_list){context->leaders.ranks, count, -1};
    find_self(&collective->file_aggregators, context->rank);
    int per_node = count_wide_aggregators_per_node(collective);
    return per_node > 1 ? select_by_quota(collective, opening, false, per_node,
                                          &collective->wide_aggregators, error)
                        : error->class;
}

int choose_aggregators(struct two_phase *collective, struct file_comm *opening,
                       bool cannot_see_file, struct error *error)
{
    int class = choose_file_aggregators(collective, opening, cannot_see_file, error);
    collective->aggregators = collective->file_aggregators;
    return class;
}

void free_aggregators(struct two_phase *collective)
{
    if (collective->file_aggregators.ranks != collective->comm->context->leaders.ranks)
        free((void *)collective->file_aggregators.ranks);
    free((void *)collective->wide_aggregators.ranks);
}
