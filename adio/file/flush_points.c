/* flush_points.c - let ranks that have nothing to flush take part in a collective flush. */
#include "adio/base/arithmetic.h"
#include "adio/base/libc_hook.h"
#include "adio/file/collective_flush.h"

enum { MIN_SERIES_LENGTH = 16 };

static struct mutex list_mutex = MUTEX_INITIALIZER(MUTEX_LEAF);
static struct adio_file *_Atomic file_list; /* in the order of the opens, which all ranks share */
static atomic_bool has_timed_out;           /* on any file */

void flush_points_start(struct adio_file *file, bool may_have_threads)
{
    static uint64_t started_count;
    struct adio_file *_Atomic *link = &file_list;
    mutex_lock(&list_mutex);
    file->flush_points = (struct flush_points){.series_length = MIN_SERIES_LENGTH,
                                               .may_have_threads = may_have_threads,
                                               .sequence_number = started_count++};
    while (*link)
        link = &(*link)->flush_points.next;
    *link = file;
    mutex_unlock(&list_mutex);
}

bool flush_points_have_timed_out(void)
{
    return has_timed_out;
}

void flush_points_stop(struct adio_file *file)
{
    struct adio_file *_Atomic *link = &file_list;
    mutex_lock(&list_mutex);
    while (*link && *link != file)
        link = &(*link)->flush_points.next;
    if (*link)
        *link = file->flush_points.next;
    mutex_unlock(&list_mutex);
    struct flush_points *points = &file->flush_points;
    for (uint64_t i = 0; i < min_u64(points->comparison_count, MAX_COMPARED_GROUPS); i++)
        (void)PMPI_Group_free(&points->groups[i].group);
    points->comparison_count = 0;
}

/* A communicator always returns the same group handle, so the handle is the key of the cache. */
static bool has_file_ranks(MPI_Comm comm, struct adio_file *file)
{
    struct flush_points *points = &file->flush_points;
    int is_inter = 0, comparison = MPI_UNEQUAL;
    MPI_Group group;
    if (PMPI_Comm_test_inter(comm, &is_inter) || is_inter || PMPI_Comm_group(comm, &group))
        return false;
    for (uint64_t i = 0; i < min_u64(points->comparison_count, MAX_COMPARED_GROUPS); i++) {
        if (points->groups[i].group == group) {
            (void)PMPI_Group_free(&group);
            return points->groups[i].has_file_ranks;
        }
    }
    struct compared_group *entry = &points->groups[points->comparison_count % MAX_COMPARED_GROUPS];
    if (points->comparison_count++ >= MAX_COMPARED_GROUPS)
        (void)PMPI_Group_free(&entry->group);
    entry->group = group;
    entry->has_file_ranks =
        PMPI_Group_compare(group, file->comm.context->group, &comparison) == MPI_SUCCESS &&
        comparison != MPI_UNEQUAL;
    return entry->has_file_ranks;
}

/* A comparison costs time for each rank, so MPI_COMM_WORLD and its duplicates avoid it. */
static bool includes_file(MPI_Comm comm, bool has_connected, struct adio_file *file)
{
    const struct comm_context *context = file->comm.context;
    int size = 0, world_size = 0;
    if (comm == MPI_COMM_WORLD || comm == context->mpi_comm)
        return true;
    if (PMPI_Comm_size(comm, &size) || size != context->size ||
        PMPI_Comm_size(MPI_COMM_WORLD, &world_size))
        return false;
    return (size == world_size && !has_connected) || has_file_ranks(comm, file);
}

static bool count_call(struct flush_points *points)
{
    int64_t count = ++points->call_count;
    return !points->has_timed_out && (count <= points->series_length || !(count & (count - 1)));
}

/* Counts the call for each file from *cursor on, up to the first for which it is a flush point. */
static struct adio_file *claim_next_file(MPI_Comm comm, bool has_connected, uint64_t *cursor)
{
    mutex_lock(&list_mutex);
    struct adio_file *file = file_list;
    for (; file; file = file->flush_points.next)
        if (file->flush_points.sequence_number >= *cursor &&
            includes_file(comm, has_connected, file) && count_call(&file->flush_points) &&
            !lock_is_required(&file->lock, true) && cache_claim_handle(&file->cache))
            break;
    if (file)
        *cursor = file->flush_points.sequence_number + 1;
    mutex_unlock(&list_mutex);
    return file;
}

void flush_points_enter_call(MPI_Comm comm, bool has_connected, const char *trigger)
{
    if (!file_list || cache_is_flushing || comm == MPI_COMM_NULL)
        return;
    ENTER_INTERNAL_SCOPE();
    uint64_t cursor = 0;
    for (struct adio_file *file; (file = claim_next_file(comm, has_connected, &cursor));) {
        struct flush_points *points = &file->flush_points;
        int flags = file_flush_at_point(file, trigger);
        if (flags < 0 && !file->commit.is_revoked)
            has_timed_out = points->has_timed_out = true;
        if (flags > 0 && (flags & COMMIT_HAS_MISSED) && points->call_count > points->series_length)
            points->series_length = 2 * points->call_count;
        if (flags > 0 && (flags & (COMMIT_HAS_EXTENTS | COMMIT_HAS_MISSED)))
            points->call_count = 0;
        cache_unclaim(&file->cache);
    }
}
