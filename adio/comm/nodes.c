/*
 * nodes.c - sort the ranks of a new context into nodes, and give each node its shared memory.
 *
 * A rank that fails takes part until all have received its error, so none waits for another.
 */
#include "adio/comm/nodes.h"
#include "adio/base/unique.h"
#include "adio/comm/mpi_calls.h"
#include "adio/comm/wait.h"
#include "adio/device/device.h"
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum role { LEADS_NODE = 1, IN_TREE = 2 };

static void share_memory(struct comm_context *context, MPI_Comm node, struct error *error)
{
    struct {
        struct segment_name name;
        int64_t leader;
    } leader_info = {{0, 0}, 0};
    if (context->local_rank == 0) {
        leader_info.leader = context->rank;
        context->segment = segment_create(context->local_size, &leader_info.name);
    }
    reduce_bits(node, &leader_info, sizeof leader_info, error);
    context->leader = (int)leader_info.leader;
    if (context->local_rank != 0 && !error->class)
        context->segment = segment_attach(&leader_info.name);
    bool lacks_segment = !context->segment;
    reduce_bits(node, &lacks_segment, sizeof lacks_segment, error);
    if (lacks_segment) {
        segment_detach(context->segment);
        context->segment = NULL;
    }
}

/* Those that any rank of the node may run on. A cpuset and a launcher's binding both limit them. */
static int count_processors(MPI_Comm node, struct error *error)
{
    cpu_set_t processors;
    if (sched_getaffinity(0, sizeof processors, &processors) != 0) /* more than CPU_SETSIZE */
        memset(&processors, 0xff, sizeof processors);
    reduce_bits(node, &processors, sizeof processors, error);
    return CPU_COUNT(&processors);
}

static void split_by_node(struct comm_context *context, struct error *error)
{
    MPI_Comm node;
    struct error cause = {.class = MPI_SUCCESS};
    if (!MPI_CALL(&cause, MPI_Comm_split_type, context->mpi_comm, MPI_COMM_TYPE_SHARED,
                  context->rank, MPI_INFO_NULL, &node)) {
        mpi_report_no_communicator(&cause, error);
        return;
    }
    MPI_CALL(error, MPI_Comm_rank, node, &context->local_rank);
    MPI_CALL(error, MPI_Comm_size, node, &context->local_size);
    context->is_oversubscribed = context->local_size > count_processors(node, error);
    share_memory(context, node, error);
    MPI_CALL(error, MPI_Comm_free, &node);
}

/* A single leader needs no list, and a rank_list without one can also name the ranks after it. */
static struct rank_list list_ranks(const struct comm_context *context, const uint8_t *roles,
                                   enum role role, struct error *error)
{
    struct rank_list list = {.index = -1};
    for (int rank = 0; rank < context->size; rank++) {
        if (rank == context->rank && (roles[rank] & role))
            list.index = list.count;
        list.count += (roles[rank] & role) != 0;
    }
    int *ranks = list.count > 1 ? malloc((size_t)list.count * sizeof *ranks) : NULL;
    if (list.count > 1 && !ranks)
        error_no_memory(error);
    list.ranks = ranks;
    for (int rank = 0; ranks && rank < context->size; rank++)
        if (roles[rank] & role)
            *ranks++ = rank;
    return list;
}

/* No file_comm exists yet, so only the class of an error can be sent to the other ranks. */
static int share_error(const struct comm_context *context, struct error *error)
{
    bool failed[] = {error->class == MPI_ERR_NO_MEM, error->class != MPI_SUCCESS};
    reduce_bits(context->mpi_comm, failed, sizeof failed, error);
    if (failed[0])
        return error_no_memory(error);
    return failed[1] ? error_set(error, MPI_ERR_OTHER, "the MPI library failed on another rank")
                     : error->class;
}

int nodes_find(struct comm_context *context, struct error *error)
{
    struct {
        uint64_t id;
        uint8_t roles[];
    } *all = calloc(1, sizeof *all + (size_t)context->size);
    if (!all)
        error_no_memory(error);
    split_by_node(context, error);
    if (share_error(context, error) == MPI_SUCCESS && all) {
        all->id = context->rank == 0 ? generate_unique_id() | 1 : 0;
        all->roles[context->rank] = context->local_rank == 0 ? LEADS_NODE | IN_TREE
                                    : context->segment       ? 0
                                                             : IN_TREE;
        reduce_bits(context->mpi_comm, all, sizeof *all + (size_t)context->size, error);
        context->id = all->id;
        context->leaders = list_ranks(context, all->roles, LEADS_NODE, error);
        context->tree_ranks = list_ranks(context, all->roles, IN_TREE, error);
        share_error(context, error);
    }
    free(all);
    return error->class;
}

void nodes_free(struct comm_context *context)
{
    for (int index = 0; context->segment && index < STAGING_AREAS; index++)
        device_unpin(segment_get_staging_area(context->segment, index));
    segment_detach(context->segment);
    free((void *)context->leaders.ranks);
    free((void *)context->tree_ranks.ranks);
}
