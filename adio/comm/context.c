/* context.c - find the context for a communicator among those of the process, or make one. */
#include "adio/comm/context.h"
#include "adio/base/mutex.h"
#include "adio/comm/missing_peers.h"
#include "adio/comm/mpi_calls.h"
#include "adio/comm/nodes.h"
#include "adio/comm/wait.h"
#include <stdlib.h>

/* Two let an application alternate between, say, all its ranks and those of a node. */
enum { MAX_IDLE_CONTEXTS = 2 };

static struct mutex contexts_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct comm_context *contexts; /* the most recently opened first */
static atomic_bool sessions_are_used;

static bool is_world_initialized(void)
{
    int initialized = 0, finalized = 0;
    return PMPI_Initialized(&initialized) == MPI_SUCCESS && initialized &&
           PMPI_Finalized(&finalized) == MPI_SUCCESS && !finalized;
}

void context_expect_sessions(void)
{
    sessions_are_used = true;
}

/*
 * A revoked communicator has messages that nobody will receive. It is never freed, or they might
 * arrive in a later one. A failure to free loses nothing, and no call is left to report it.
 */
static void destroy(struct comm_context *context)
{
    struct error ignored = {.class = MPI_SUCCESS};
    int finalized = 1;
    MPI_CALL(&ignored, MPI_Finalized, &finalized);
    if (!finalized && !context->revoked_by)
        MPI_CALL(&ignored, MPI_Comm_free, &context->mpi_comm);
    if (!finalized && context->group != MPI_GROUP_NULL)
        MPI_CALL(&ignored, MPI_Group_free, &context->group);
    nodes_free(context);
}

static bool accepts_files(const struct comm_context *context)
{
    return !context->is_retired && !context->revoked_by;
}

void context_release(struct comm_context *context)
{
    struct comm_context *evicted = NULL;
    int idle = 0;
    if (!context->id) {
        free(context);
        return;
    }
    mutex_lock(&contexts_mutex);
    context->references--;
    for (struct comm_context **link = &contexts; *link; link = &(*link)->next) {
        struct comm_context *each = *link;
        if (!each->references &&
            (!each->may_idle || !accepts_files(each) || ++idle > MAX_IDLE_CONTEXTS)) {
            evicted = each;
            *link = each->next;
            break;
        }
    }
    mutex_unlock(&contexts_mutex);
    if (evicted)
        destroy(evicted);
    free(evicted);
}

/* Unlike MPI_Comm_dup, MPI_Comm_create runs none of the application's attribute callbacks. */
static bool make_private_comm(MPI_Comm comm, MPI_Group group, MPI_Comm *result, struct error *error)
{
    struct error cause = {.class = MPI_SUCCESS};
    if (!MPI_CALL(&cause, MPI_Comm_create, comm, group, result))
        return !mpi_report_no_communicator(&cause, error);
    MPI_CALL(error, MPI_Comm_set_errhandler, *result, MPI_ERRORS_RETURN);
    return true;
}

static void query_thread_level(struct comm_context *context, struct error *error)
{
    int level = MPI_THREAD_SINGLE;
    bool world = is_world_initialized();
    if (world)
        MPI_CALL(error, MPI_Query_thread, &level);
    context->threads_call_mpi = level == MPI_THREAD_MULTIPLE;
    context->may_have_threads = context->threads_call_mpi || !world || sessions_are_used;
}

/* A single rank sends no messages, so all such contexts borrow one communicator. */
static struct comm_context *create_single_rank_context(MPI_Comm comm, MPI_Group group,
                                                       struct error *error)
{
    static MPI_Comm borrowed;
    static atomic_bool is_created;
    MPI_Comm created;
    if (!is_created) { /* not under the mutex, since MPI's progress hook may run transfers */
        if (!make_private_comm(comm, group, &created, error))
            return NULL;
        mutex_lock(&contexts_mutex);
        bool is_duplicate = is_created;
        if (!is_duplicate)
            borrowed = created;
        is_created = true;
        mutex_unlock(&contexts_mutex);
        if (is_duplicate)
            MPI_CALL(error, MPI_Comm_free, &created);
    }
    struct comm_context *context = calloc(1, sizeof *context);
    if (!context) {
        error_no_memory(error);
        return NULL;
    }
    context->mpi_comm = borrowed;
    context->size = context->local_size = context->leaders.count = context->tree_ranks.count = 1;
    query_thread_level(context, error);
    return context;
}

/* An idle communicator that reaches another job would keep MPI_Comm_disconnect from disconnecting
 * them.
 */
static bool is_subset_of_world(MPI_Group group, int size, struct error *error)
{
    MPI_Group world, common;
    int count = 0;
    if (!is_world_initialized() || sessions_are_used ||
        !MPI_CALL(error, MPI_Comm_group, MPI_COMM_WORLD, &world))
        return false;
    if (MPI_CALL(error, MPI_Group_intersection, group, world, &common)) {
        MPI_CALL(error, MPI_Group_size, common, &count);
        MPI_CALL(error, MPI_Group_free, &common);
    }
    MPI_CALL(error, MPI_Group_free, &world);
    return count == size;
}

static void move_to_front(struct comm_context *context, MPI_Comm opener)
{
    context->opener = opener;
    context->references++;
    context->next = contexts;
    contexts = context;
}

static struct comm_context *make_context(MPI_Comm comm, MPI_Group group, int size,
                                         struct error *error)
{
    struct comm_context draft = {.size = size, .group = MPI_GROUP_NULL};
    if (!make_private_comm(comm, group, &draft.mpi_comm, error))
        return NULL;
    MPI_CALL(error, MPI_Comm_rank, comm, &draft.rank);
    MPI_CALL(error, MPI_Comm_group, comm, &draft.group);
    draft.may_idle = is_subset_of_world(group, size, error);
    query_thread_level(&draft, error);
    struct comm_context *context = malloc(sizeof *context);
    if (!context)
        error_no_memory(error);
    if (nodes_find(&draft, error) != MPI_SUCCESS || !context) {
        destroy(&draft);
        free(context);
        return NULL;
    }
    *context = draft;
    mutex_lock(&contexts_mutex);
    move_to_front(context, comm);
    mutex_unlock(&contexts_mutex);
    return context;
}

/*
 * Opens on one context must not overlap. The application ensures that for one communicator, but its
 * threads may open files on two at once.
 */
static bool can_reuse_context(const struct comm_context *context, MPI_Comm comm, MPI_Group group)
{
    int comparison = MPI_UNEQUAL;
    bool is_free = context->may_idle && !sessions_are_used &&
                   (!context->references || !context->may_have_threads);
    return accepts_files(context) && (is_free || context->opener == comm) &&
           PMPI_Group_compare(group, context->group, &comparison) == MPI_SUCCESS &&
           comparison == MPI_IDENT;
}

/* Each process drops idle contexts by itself, so the ranks must check that they found the same. */
static struct comm_context *find_context(MPI_Comm comm, MPI_Group group, struct error *error)
{
    mutex_lock(&contexts_mutex);
    struct comm_context **link = &contexts;
    while (*link && !can_reuse_context(*link, comm, group))
        link = &(*link)->next;
    struct comm_context *context = *link;
    if (context) {
        *link = context->next;
        move_to_front(context, comm);
    }
    mutex_unlock(&contexts_mutex);

    uint64_t id = context ? context->id : 0, bits[] = {0, id, ~id};
    bool has_result = reduce_bits(comm, bits, sizeof bits, error) == MPI_SUCCESS;
    if (has_result)
        missing_peers_verify_result(comm, bits[0]);
    if (has_result && !(bits[1] & bits[2]))
        return context;
    if (context)
        context_release(context);
    return NULL;
}

static struct comm_context *get_group_context(MPI_Comm comm, MPI_Group group, struct error *error)
{
    int size = 0;
    if (!MPI_CALL(error, MPI_Group_size, group, &size))
        return NULL;
    if (size == 1 && is_world_initialized())
        return create_single_rank_context(comm, group, error);
    struct comm_context *context = find_context(comm, group, error);
    return context || error->class ? context : make_context(comm, group, size, error);
}

/* The application's error handler is replaced meanwhile, since by default it would end the job. */
static int get_comm_context(MPI_Comm comm, struct comm_context **result, struct error *error)
{
    struct error ignored; /* the other ranks continue, so cleanup must not fail the open here */
    MPI_Errhandler handler;
    MPI_Group group;
    ignored.class = MPI_SUCCESS;
    *result = NULL;
    if (!MPI_CALL(error, MPI_Comm_get_errhandler, comm, &handler))
        return error->class;
    MPI_CALL(&ignored, MPI_Comm_set_errhandler, comm, MPI_ERRORS_RETURN);
    if (MPI_CALL(error, MPI_Comm_group, comm, &group)) {
        *result = get_group_context(comm, group, error);
        MPI_CALL(&ignored, MPI_Group_free, &group);
    }
    MPI_CALL(&ignored, MPI_Comm_set_errhandler, comm, handler);
    MPI_CALL(&ignored, MPI_Errhandler_free, &handler);
    if (error->class && *result)
        context_release(*result);
    return error->class;
}

/*
 * MPI_COMM_WORLD is never freed, so it can keep its context and skip the check. That
 * holds on one node only: between nodes they could not agree through a context that is revoked.
 */
int context_acquire(MPI_Comm comm, struct comm_context **result, struct error *error)
{
    static struct comm_context *world_context;
    if (comm != MPI_COMM_WORLD)
        return get_comm_context(comm, result, error);
    if (world_context && world_context->is_retired) {
        context_release(world_context);
        world_context = NULL;
    }
    if (!world_context) {
        if (get_comm_context(comm, result, error) || !*result || !(*result)->segment ||
            (*result)->tree_ranks.count > 1)
            return error->class;
        world_context = *result;
    }
    mutex_lock(&contexts_mutex);
    world_context->references++;
    mutex_unlock(&contexts_mutex);
    *result = world_context;
    return MPI_SUCCESS;
}

void context_retire(struct comm_context *context)
{
    mutex_lock(&contexts_mutex);
    context->is_retired = true;
    mutex_unlock(&contexts_mutex);
}

int context_find_free_file_comm(const struct comm_context *context)
{
    for (int index = OPEN_FILE_COMM + 1; index < FILE_COMMS; index++)
        if (!context->file_comm_used[index])
            return index;
    return -1;
}

/* If rank 0 has closed the file_comm's last file, a thread here is at most finishing that close. */
void context_acquire_file_comm(struct comm_context *context, int index)
{
    for (struct poller poller = {0}; atomic_exchange(&context->file_comm_used[index], true);)
        (void)poller_pause(&poller);
}

void context_release_file_comm(struct comm_context *context, int index)
{
    context->file_comm_used[index] = false;
}
